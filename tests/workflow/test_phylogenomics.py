"""A folder of DNA and protein loci, a rooted tree and IQ-TREE's dates, through the workflow."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from snakemake.iocontainers import Namedlist

from phylowf.alignment.alphabet import PROTEIN
from phylowf.alignment.read import write_fasta
from phylowf.files.text import read_json
from phylowf.seeds import generator
from phylowf.studies.sequences import evolve
from phylowf.tables import read_table
from phylowf.tree.newick import parse_tree
from phylowf.workflow.clock_inputs import ClockInputs
from phylowf.workflow.registry import STEPS
from tests.examples import related_sequences
from tests.runs import configured, phylowf

pytestmark = pytest.mark.xdist_group("phylogenomics")

# A clock would put the root on the long branch to A.
TREE = parse_tree("(((A:0.5,B:0.04):0.04,C:0.08):0.03,(D:0.06,E:0.06):0.05);")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("phylogenomics"), generator(1, "phylogenomics")
    protein = replace(related_sequences(random, 5, 80, 0.3, PROTEIN.states), taxa=TREE.taxa)
    write_fasta(folder / "loci/ef.faa", protein.without(["E"]))
    write_fasta(
        folder / "loci/rare.faa",
        replace(related_sequences(random, 2, 80, 0.3, PROTEIN.states), taxa=("D", "E")),
    )
    write_fasta(folder / "loci/ssu.fna", evolve(TREE, 600, random))
    (folder / "rooted.nwk").write_text("(Far,(((A,B),C),((D,Near),E)));")
    (folder / "dates.txt").write_text("A,D -40\nD,E -15\n")
    dataset = {
        "alignment": "loci",
        "min_occupancy": 0.5,
        "fixed_tree": "rooted.nwk",
        "dates": "dates.txt",
        "analyse": "dna",
        "rates": "equal",
        "stages": "clock",
    }
    return folder / "results/d", phylowf(folder, *configured(folder, {"d": dataset}))


def test_the_users_root_and_calibrations_date_the_tree(finished):
    results, output = finished
    roots = read_table(results / "clock/dna/roots.tsv").set_index("method")
    assert roots["below"][["outgroup", "clock"]].tolist() == ["D,E", "A"]
    ages = read_table(results / "clock/dna/node_ages.tsv").set_index("below")["age"]
    assert ages[["D,E", "A,B,C,D,E"]].tolist() == [15, 40]
    assert ages.max() == 40
    for text in (output, (results.parent / "report.html").read_text()):
        assert "rooted.nwk is rooted between D, E and the other taxa" in text
        assert "rooted.nwk was pruned of" in text


def test_each_subset_keeps_its_alphabet(finished):
    shape = read_json(finished[0] / "work/plans.json")["dna"]["shape"]
    assert (shape["alphabet"], shape["sites"]) == ("dna", 600)
    sites = read_table(finished[0] / "symmetry/subsets.tsv").set_index("subset")["sites"]
    assert sites[["all", "protein", "ef", "ssu"]].tolist() == [680, 80, 80, 600]


def test_the_report_shows_who_lacks_what(finished):
    results = finished[0]
    table = read_table(results / "alignment/occupancy.tsv").query("taxon == 'E'")
    assert table[["locus", "sites", "analysed"]].to_numpy().tolist() == [
        ["ef", 0, True],
        ["rare", 80, False],
        ["ssu", 600, True],
    ]
    assert "rare" in (results / "figures/dna/occupancy.svg").read_text()
    assert (
        "1 of the 2 analysed loci have every taxon" in (results.parent / "report.html").read_text()
    )


def test_of_both_alphabets_the_clock_takes_the_dna(finished):
    results = finished[0]
    files = {
        "sequences": results / "alignment/all.fasta",
        "summary": results / "work/summary.json",
        "fits": results / STEPS["likelihood"].outputs["fits"].format(subset="dna"),
    }
    inputs = ClockInputs(
        SimpleNamespace(
            input=Namedlist(fromdict={name: str(path) for name, path in files.items()}),
            wildcards=SimpleNamespace(subset="all"),
            params=SimpleNamespace(job={"settings": {"codon_start": None}}),
        )
    )
    assert inputs.sites("all").tolist() == [*range(80, 680)]
    free = inputs.free()
    assert (free.part.site_count, free.tree) == (600, TREE)
