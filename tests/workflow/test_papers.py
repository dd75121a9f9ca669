"""config/papers.yaml, with few replicates in the slower studies."""

import re
import shutil

import pandas as pd
import pytest

from phylowf.files.text import read_json
from phylowf.replication.ledger import read_published
from phylowf.replication.papers import replication_table
from phylowf.tables import read_table, write_table
from phylowf.tree.newick import parse_trees, topology
from tests.examples import ROOT
from tests.runs import run, snakemake

pytestmark = pytest.mark.xdist_group("example")

STUDIES = "studies={admixture: 2000, felsenstein: 1, recombination: 2}"
VERDICTS = {
    "hominoid/comparison/pos12": ["hold", "rejected", "same"],
    "bacteria/comparison/all": ["violated", "rejected", "differs"],
}


@pytest.fixture(scope="module")
def arguments(data_dir):
    return "--configfile", ROOT / "config/papers.yaml", "--config", f"data_dir={data_dir}", STUDIES


@pytest.fixture(scope="module")
def results(tmp_path_factory, example, arguments):
    folder = tmp_path_factory.mktemp("papers")
    run(folder, "cp", "-a", example / "results", ".")  # three of the five datasets
    # With no download among its jobs, the run reaches for no network.
    assert "download" not in snakemake(folder, "--dry-run", "--quiet", "rules", *arguments)
    snakemake(folder, *arguments)
    return folder / "results"


def test_a_second_run_does_nothing(results, arguments):
    assert "Nothing to be done" in snakemake(results.parent, *arguments)


@pytest.mark.parametrize(
    ("ours", "known", "count"),
    [
        ("hominoid/likelihood/pos12", "hominoid_nd5/topologies_pos12.tsv", 945),
        ("bacteria/likelihood/all", "bacteria_16s/topologies.tsv", 15),
    ],
)
def test_every_topology_nears_its_best_known_value(results, data_dir, ours, known, count):
    table, known = read_table(results / ours / "topologies.tsv"), read_table(data_dir / known)
    assert table["model"].value_counts()[["BH", "GTR"]].tolist() == [count, count]
    fitted = table[table["model"] == "BH"].set_index("tree")["log_likelihood"]
    best = known["bh_best_known"].to_numpy()
    short = best - fitted[[topology(tree) for tree in parse_trees("".join(known["tree"]))]]
    assert short[best > best.max() - 50].max() <= 0.01
    assert short.max() <= 2.5


def test_the_model_tests(results):
    test = read_table(results / "hominoid/model_test/pos12/lrt.tsv").iloc[0]
    simulated = read_table(results / "hominoid/model_test/pos12/bootstrap.tsv")["statistic"]
    assert (test["statistic"], test["df"]) == pytest.approx((189.69, 116), abs=0.005)
    assert len(simulated) == 1000
    assert simulated.mean() == pytest.approx(111, abs=2.5)
    assert simulated.max() < test["statistic"]
    bacteria = read_table(results / "bacteria/model_test/all/lrt.tsv")
    assert bacteria["statistic"][0] == pytest.approx(210.195, abs=0.001)


def test_the_ledger_has_a_row_for_every_published_value(results):
    ledger = pd.read_csv(results / "replication.tsv", sep="\t")
    assert ledger["item"].tolist() == read_published()["item"].tolist()
    assert set(ledger["source"]) == {"Jayaswal", "Weng", "Hein", "Kim"}
    assert (ledger["explanation"].notna() == (ledger["status"] != "matches")).all()
    tables = ledger["item"].str.extract(r"Table (\d+)")[0][ledger["source"] == "Jayaswal"]
    assert set(tables.dropna()) == {str(number) for number in range(1, 17)}
    statuses = ledger["status"][tables.index[tables.isin(["1", "2", "3"])]]
    assert statuses.value_counts().to_dict() == {"matches": 149, "explained": 40}


def test_the_manual_has_the_ledgers_counts(results):
    """Kim's rows come from the studies, which have too few replicates here."""
    ledger = read_table(results / "replication.tsv")
    counts = pd.crosstab(ledger["source"], ledger["status"])[["matches", "explained", "differs"]]
    manual = (ROOT / "docs/replication.md").read_text()
    for source in ("Jayaswal", "Weng", "Hein"):
        (row,) = re.findall(rf"(?m)^\| {source}\b[^|]*\| (\d+) \| (\d+) \| (\d+) \|$", manual)
        assert [*map(int, row)] == counts.loc[source].tolist()
    assert not ledger["explanation"].str.contains("again gives another").any()


def test_a_corrupted_result_differs(results, tmp_path):
    copy = shutil.copytree(results, tmp_path / "results")
    pairs = read_table(copy / "hominoid/symmetry/pairs.tsv")
    row = pairs.query("subset == 'pos1' and taxon1 == 'Ppan' and taxon2 == 'Ptro'").index
    pairs.loc[row, ["bowker_p", "stuart_p"]] += 0.01
    write_table(copy / "hominoid/symmetry/pairs.tsv", pairs)
    before, after = read_table(results / "replication.tsv"), replication_table(copy, seed=1)
    changed = before["status"] != after["status"]
    assert sorted(before["status"][changed]) == ["explained", "matches"]
    assert set(after["status"][changed]) == {"differs"}


def test_the_report_has_the_replication(results, opened):
    with opened(results / "report.html", 390) as page:
        figures = list((results / "figures").glob("*.svg"))
        assert page.locator("#replication img").count() == len(figures) >= 8


def test_the_verdicts_with_gamma_rates(data_dir, tmp_path):
    (tmp_path / "my.yaml").write_text(f"""
        datasets:
          hominoid: {{alignment: '{data_dir}/hominoid_nd5/alignment.fasta', codon_start: 1,
                      genetic_code: 2, analyse: pos12, outgroup: Msyl}}
          bacteria: {{alignment: '{data_dir}/bacteria_16s/alignment.fasta', outgroup: Apyr}}""")
    targets = [f"results/{name}/verdict.json" for name in VERDICTS]
    options = "--configfile", "my.yaml", "--config", "split=none", "stages=model_test"
    options += ("models=[GTR+G, BH+G]",)
    snakemake(tmp_path, *targets, *options)
    hominoid, bacteria = (read_json(tmp_path / target) for target in targets)
    for verdict, expected in zip((hominoid, bacteria), VERDICTS.values(), strict=True):
        assert [verdict[key] for key in ("assumptions", "model_fit", "tree")] == expected
    assert hominoid["recommended_tree"] == "(Ggor,(((Hlar,Msyl),Ppyg),Hsap),(Ppan,Ptro));"
    assert "(Ggor,((Hlar,Msyl),Ppyg),(Hsap,(Ppan,Ptro)));" in hominoid["plausible_trees"]
    (supported,) = parse_trees(hominoid["supported_tree"])
    assert supported.clade_of(["Hlar", "Msyl"]) in supported.splits
    assert supported.clade_of(["Hlar", "Msyl", "Ppyg", "Hsap"]) not in supported.splits
    assert bacteria["recommended_model"] == "BH+G"
    assert bacteria["p_au"] == pytest.approx(0.17, abs=0.05)
