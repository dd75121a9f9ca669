import re
import sys

import pytest
import yaml
from snakemake.cli import parse_config

from phylowf.errors import UserError
from phylowf.workflow.configuration import as_typed, load_configuration
from phylowf.workflow.preflight import check_dataset
from phylowf.workflow.record import Shape
from phylowf.workflow.registry import plan_for
from phylowf.workflow.resources import (
    Size,
    forecast_megabytes,
    forecast_minutes,
    megabytes,
    minutes,
)
from phylowf.workflow.schema import DATASET_KEYS
from phylowf.workflow.shape import shape_of
from phylowf.workflow.template import write_template
from tests.examples import ROOT, random_alignment


@pytest.fixture
def load(file):
    file(">a\nACGT\n>b\nACGA\n>c\nACCA\n", "project/my.fasta")

    def loaded(settings="", **options):
        text = f"\ufeffdatasets:\r\n  d:\r\n    alignment: my.fasta\r\n    {settings}\r\n"
        return load_configuration([file(text, "project/my.yaml")], options).settings("d")

    return loaded


def test_paths_are_relative_to_their_file_and_defaults_are_filled_in(load, tmp_path):
    dataset = load("outgroup: a", bootstrap=5)
    assert dataset["alignment"] == str(tmp_path / "project/my.fasta")
    assert [dataset[key] for key in ("outgroup", "bootstrap", "rates")] == [["a"], 5, "gamma"]


def test_nested_numbers_on_the_command_line(load):
    dataset = load(ages=[{"taxa": ["a", "010"], "age": "6.5"}], codon_start={"1": "2"})
    assert dataset["ages"] == [{"taxa": ["a", "010"], "age": 6.5}]
    assert dataset["codon_start"] == {"1": 2}


def test_a_stage_brings_in_what_it_needs(load):
    assert load("stages: [model_test]")["stages"] == ["likelihood", "model_test", "symmetry"]
    assert "clock" in load("paralogues: [[a], [b]]")["stages"]


def test_one_file_replaces_the_example():
    options = {"alignment": str(ROOT / "resources/irbp.fasta"), "codon_start": 2}
    assert list(load_configuration([], options).datasets) == ["irbp"]
    assert list(load_configuration([], options | {"name": "x"}).datasets) == ["x"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("bootstraps: 9", "no setting 'bootstraps' (did you mean 'bootstrap'?)"),
        ("rates: free", "Choose from gamma, invariant, equal"),
        ("bootstrap: .inf", "'.inf' is not of type 'integer'"),
        ("bootstrap: 2.5", "2.5 is not of type 'integer'"),
        ("ages: [{taxa: [a, b], age: nan}]", "'nan' is not of type 'number'"),
        ("alignment: other.fasta", "line 4: 'alignment' is given twice"),
        ("trees: none.nwk", "which is not a file"),
        ("distances: my.fasta", "exactly one of"),
        ("outgroup: aa", "'aa' (did you mean 'a'?)"),
        ("exclude: [a, b]", "fewer than two taxa"),
        ("analyse: passing", "It needs `partitions`"),
        ("split: loci", "needs `partitions`"),
        ("ages: [{taxa: [a, b], min: 3}]", "minimum ages alone"),
    ],
)
def test_mistakes_are_named_before_any_job_runs(load, settings, message):
    with pytest.raises(UserError, match=re.escape(message)):
        check_dataset(load(settings))


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("outgroup: 2023_02", ["2023_02"]),
        ("exclude: [010, NO, 2020-01-02, 1.10]", ["010", "NO", "2020-01-02", "1.10"]),
        ("bootstrap: 0100", 100),
        ("bootstrap: 1e3", 1000),
        ("genetic_code: 011", 11),
        ("codon_start: {12: 2}", {"12": 2}),
        ("intercept: yes", True),
        ("support: null", 100),
    ],
)
def test_names_stay_as_typed_and_numbers_are_decimal(load, line, value):
    assert load(line)[line.partition(":")[0]] == value


def test_snakemakes_guesses_at_options_are_undone(load):
    words = ["outgroup=2023_02", "exclude=1e5", "bootstrap=0100", "intercept=True"]
    settings = load(**as_typed(parse_config(words), words))
    assert (settings.outgroup, settings.exclude) == (["2023_02"], ["1e5"])
    assert (settings["bootstrap"], settings["intercept"]) == (100, True)


@pytest.mark.parametrize("value", [".nan", ".inf", "nan", float("nan"), "0"])
def test_a_batch_takes_a_finite_time(load, value):
    with pytest.raises(UserError, match="at batch_seconds"):
        load(batch_seconds=value)


def test_the_template_shows_the_defaults(load, tmp_path):
    write_template(path := tmp_path / "project/new.yaml")
    uncommented = re.sub(r"# (\w+: .*\n)(?=\n|$)", r"\1", path.read_text())
    shown, defaults = yaml.safe_load(uncommented)["datasets"]["mine"], load()
    assert set(shown) == set(DATASET_KEYS) - {"download"}
    for key, rule in DATASET_KEYS.items():
        if "default" in rule and "examples" not in rule:
            assert shown[key] == rule["default"]
    assert load_configuration([path], {}).settings("mine") == defaults


def test_a_stage_that_cannot_take_the_size_leaves_the_others(load, random):
    plan = plan_for(shape_of(random_alignment(random, 700, 20)), load()).only(load().stages)
    assert plan.stages == ["symmetry", "likelihood", "model_test", "distance"]
    assert "at most 600 taxa" in plan.skipped["parsimony"]
    assert plan.roles == ["reversible", "recommended"]
    assert "parameters for 20 sites" in plan.skipped["general_model"]


@pytest.mark.parametrize("kind", ["reading", "pairs", "trees"])
def test_cluster_resources_grow_with_the_data(kind):
    small, large = Size(0.01, 0.0001), Size(100, 0.01)
    assert megabytes(kind, small) < 2000 < megabytes(kind, large)
    assert minutes(kind, small) < minutes(kind, large)


@pytest.mark.parametrize("alphabet", ["dna", "protein"])
def test_the_long_jobs_threads_and_resources_follow_from_the_shape(alphabet):
    small, large = (
        Shape(taxa, n, n, alphabet).forecast(1) for taxa, n in ((8, 300), (200, 100_000))
    )
    assert (small.threads, large.threads, large.within(8).threads) == (1, 64, 8)
    assert forecast_megabytes(large.within(1)) < forecast_megabytes(large.within(8))
    assert forecast_megabytes(small) < 2000 < large.megabytes < forecast_megabytes(large)
    assert forecast_minutes(small) < 30 < forecast_minutes(large)
    assert large.cpu_seconds / 60 < forecast_minutes(large)  # even if the threads bring nothing


def test_only_the_study_of_recombination_needs_msprime(monkeypatch):
    monkeypatch.setitem(sys.modules, "msprime", None)
    assert load_configuration([], {"studies": {"felsenstein": 1}}).studies == {"felsenstein": 1}
    with pytest.raises(UserError, match="extra `studies`"):
        load_configuration([], {"studies": {"recombination": 1}})
