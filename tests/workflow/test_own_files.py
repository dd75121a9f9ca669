"""Settings that choose among the user's loci and trees, up to the first job."""

import re

import numpy as np
import pytest

from phylowf.alignment.occupancy import occupancy_table
from phylowf.errors import UserError
from phylowf.report.occupancy import figure
from phylowf.tree.newick import read_trees, topology
from phylowf.workflow.configuration import load_configuration
from phylowf.workflow.ingest import ingest
from phylowf.workflow.naming import with_own_names
from phylowf.workflow.preflight import check_dataset
from phylowf.workflow.settings import Settings
from phylowf.workflow.user_trees import fixed_root

TAXA = ("Ant", "Bee", "Fly", "Moth", "Wasp")
ROWS = {
    "Ant": "ACGTACGTACGT",
    "Bee": "ACGAAC??ACTT",
    "Fly": "TCGA----NNNN",
    "Moth": "TCCA----ACTA",
    "Wasp": "ACGT----GCTA",
}
LOCI = "DNA, a = 1-4\nDNA, b = 5-8\nDNA, c = 9-12\n"


@pytest.fixture
def settings(file):
    def load(**options):
        path = file("".join(f">{name}\n{row}\n" for name, row in ROWS.items()), "d.fa")
        for name in {"partitions", "trees", "fixed_tree"} & {*options}:
            options[name] = str(file(options[name], f"{name}.txt"))
        return load_configuration([], {"alignment": str(path), "name": "d"} | options).settings("d")

    return load


def ingested(settings):
    check_dataset(settings)
    return ingest(settings.origin, settings)


@pytest.mark.parametrize(
    "options",
    [
        {"partitions": LOCI, "exclude_loci": "b"},
        {"partitions": LOCI, "min_occupancy": "0.8"},
        {"partitions": LOCI.replace("DNA, b = 5-8\n", ""), "exclude_loci": "unassigned"},
        {"exclude_loci": "5-6,7-8"},
    ],
)
def test_loci_are_left_out_and_the_columns_keep_their_numbers(settings, options):
    reading = ingested(settings(**options)).reading
    assert dict(reading.alignment.records()) == {n: row[:4] + row[8:] for n, row in ROWS.items()}
    assert (reading.layout.kept + 1).tolist() == [1, 2, 3, 4, 9, 10, 11, 12]
    assert "leaves out" in reading.notes[-1]


def test_a_folders_loci_are_left_out_by_name_or_by_occupancy(settings, file):
    for number, name in enumerate("abc"):
        rows = ((taxon, row[4 * number :][:4]) for taxon, row in ROWS.items())
        folder = file(
            "".join(f">{t}\n{r}\n" for t, r in rows if r != "----"), f"g/{name}.fa"
        ).parent
    options = {"exclude_loci": "a.fa", "min_occupancy": 0.5, "codon_start": {"a": 1, "c": 1}}
    found = ingested(settings(alignment=str(folder), **options))
    assert dict(found.reading.alignment.records()) == {n: row[8:] for n, row in ROWS.items()}


def test_occupancy_counts_the_taxa_that_are_analysed(settings):
    assert ingested(settings(partitions=LOCI, min_occupancy=0.9)).analysed == ["a"]
    assert ingested(settings(partitions=LOCI, min_occupancy=0.9, exclude="Fly")).analysed == [
        "a",
        "c",
    ]


def test_the_table_and_the_figure_show_who_lacks_what(settings):
    found = ingested(settings(partitions=LOCI, exclude_loci="c"))
    table = occupancy_table(found.unfiltered, found.loci, found.analysed)
    assert table.query("taxon == 'Bee'").to_numpy().tolist() == [
        ["Bee", "a", 4, 1.0, True],
        ["Bee", "b", 2, 0.5, True],
        ["Bee", "c", 4, 1.0, False],
    ]
    shares = table.pivot(index="taxon", columns="locus", values="share")
    axes = figure(shares, table.groupby("locus")["analysed"].first()).axes[0]
    assert axes.get_yticklabels()[-1].get_text() == "Fly"
    assert np.array_equal(axes.images[0].get_array()[[1, -1]], [[100, 50, 100], [100, 0, 0]])


def test_sites_in_no_locus_are_said(settings):
    (note,) = check_dataset(settings(partitions="DNA, a = 1-4\nDNA, c = 9-11"))
    assert note.startswith("5 sites (5-8, 12) are in no locus")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"partitions": LOCI, "exclude_loci": "bb"}, "no locus 'bb' (did you mean 'b'?)"),
        ({"partitions": LOCI, "exclude_loci": "a,b,c"}, "leaves no site"),
        ({"partitions": LOCI, "exclude_loci": "a", "analyse": "a"}, "sites of 'a' are left out"),
        ({"min_occupancy": 0.5}, "`min_occupancy` needs `partitions`"),
        ({"min_occupancy": 75}, "greater than the maximum of 1"),
        ({"genetic_code": 7}, "7 is not allowed"),
        ({"genetic_code": {"a": 7}}, "7 is not allowed"),
        ({"exclude": "Beee"}, "`exclude` names 'Beee' (did you mean 'Bee'?)"),
        ({"exclude": "Flea", "trees": "(Ant,Bee,(Fly,Moth),Wasp);"}, "`exclude` names 'Flea'"),
        ({"outgroup": "Fly,Mothh"}, "'Mothh' (did you mean 'Moth'?)"),
        ({"trees": "((Ant,Bee),(Fly,Mothh),Wasp);"}, "lacks 'Mothh' (did you mean 'Moth'?)"),
        ({"fixed_tree": "((Ant,Bee),(Fly,Moth));"}, "the tree lacks 'Wasp'"),
    ],
)
def test_a_slip_stops_the_run(settings, options, message):
    with pytest.raises(UserError, match=re.escape(message)):
        check_dataset(settings(**options))


def test_lists_need_no_brackets(settings):
    found = settings(
        outgroup="Fly, Moth",
        stages="distance,parsimony",
        analyse="all,pos1",
        clades={"stinging": "Ant,Bee,Wasp"},
        genetic_code="32",
    )
    assert with_own_names(Settings, found, TAXA, []).outgroup == ["Fly", "Moth"]
    assert found.stages == ["distance", "parsimony", "symmetry"]
    assert (found.analyse, found["genetic_code"]) == (["all", "pos1"], 32)
    assert found["clades"] == {"stinging": ["Ant", "Bee", "Wasp"]}
    assert ingested(settings(exclude="Ant,Bee")).reading.alignment.taxa == TAXA[2:]
    assert with_own_names(Settings, found, [*TAXA, "Fly, Moth"], []).outgroup == ["Fly, Moth"]


@pytest.mark.parametrize("exclude", [[], ["Flea", "Louse"]])
def test_a_larger_tree_is_pruned_and_said(settings, exclude):
    given = settings(trees="(Louse,(Ant,Bee),(Wasp,((Flea,Fly),Moth)));", exclude=exclude)
    assert check_dataset(given) == [
        "trees.txt was pruned of 'Flea', 'Louse', which the analysis lacks."
    ]
    assert [*map(topology, read_trees(given.trees, TAXA))] == ["(Ant,Bee,((Fly,Moth),Wasp));"]


def test_a_smaller_tree_is_a_constraint_on_its_own_taxa(settings):
    given = settings(trees="[&U] ((Ant,Fly),(Bee,(Moth,Louse)));")
    assert "lacks 'Wasp', so it is a constraint" in check_dataset(given)[1]
    (tree,) = read_trees(given.trees, TAXA, partial=True)
    assert (tree.taxa, topology(tree)) == (TAXA[:4], "(Ant,(Bee,Moth),Fly);")


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ("((Fly,Moth),(Wasp,(Ant,Bee)));", ["Fly", "Moth"]),
        ("[&U] ((Fly,Moth),(Wasp,(Ant,Bee)));", []),
        ("((Fly,Moth),Wasp,(Ant,Bee));", []),
        ("(Louse,(((Flea,Fly),Moth),(Wasp,(Ant,Bee))));", ["Fly", "Moth"]),
        ("(Louse,(Fly,Moth),(Wasp,(Ant,Bee)));", []),
        ("#NEXUS\nbegin trees; tree a = [&R] (Ant,(Bee,(Wasp,(Fly,Moth)))); end;", ["Ant"]),
        ("#NEXUS\nbegin trees; tree a [&lnP=-1] = [&U] (Ant,(Bee,(Wasp,(Fly,Moth)))); end;", []),
    ],
)
def test_a_fixed_trees_root_stands_for_the_outgroup(settings, text, side):
    given = settings(fixed_tree=text)
    root = fixed_root(given.fixed_tree, TAXA, [])
    assert with_own_names(Settings, given, TAXA, [], root).outgroup == side
    assert ("keeps that root" in " ".join(check_dataset(given))) == bool(side)


def test_what_a_fixed_tree_declares_in_vain_is_said(settings):
    given = settings(fixed_tree="((Fly,Moth),(Wasp,(Ant,Bee)'B(1.0,1.6)'));", outgroup="Wasp")
    assert with_own_names(Settings, given, TAXA, [], ["Fly", "Moth"]).outgroup == ["Wasp"]
    calibrations, root = check_dataset(given)
    assert "calibrations in fixed_tree.txt are not used" in calibrations
    assert root.startswith("`outgroup` overrules the root")
