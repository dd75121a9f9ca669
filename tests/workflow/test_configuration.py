import re

import pytest
import yaml

from phylowf.errors import UserError
from phylowf.workflow.configuration import DATASET_KEYS, load_configuration
from phylowf.workflow.plan import plan_subset
from phylowf.workflow.preflight import check_dataset, preflight
from phylowf.workflow.resources import Size, megabytes, minutes
from phylowf.workflow.run import STEPS, Run
from phylowf.workflow.template import write_template
from tests.examples import ROOT, random_alignment


@pytest.fixture
def load(file):
    file(">a\nACGT\n>b\nACGA\n>c\nACCA\n", "project/my.fasta")

    def loaded(settings="", **options):
        text = f"\ufeffdatasets:\r\n  d:\r\n    alignment: my.fasta\r\n    {settings}\r\n"
        return load_configuration([file(text, "project/my.yaml")], options)["datasets"]["d"]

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
    assert list(load_configuration([], options)["datasets"]) == ["irbp"]
    assert list(load_configuration([], options | {"name": "x"})["datasets"]) == ["x"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("bootstraps: 9", "no setting 'bootstraps' (did you mean 'bootstrap'?)"),
        ("rates: free", "Choose from gamma, invariant, equal"),
        ("outgroup: 010", "Put it in quotes"),
        ("exclude: [NO]", "Put it in quotes"),
        ("alignment: other.fasta", "line 4: 'alignment' is given twice"),
        ("trees: none.nwk", "which is not a file"),
        ("distances: my.fasta", "exactly one of"),
        ("outgroup: A", "'A' (did you mean 'a'?)"),
        ("exclude: [a, b]", "fewer than two taxa"),
        ("analyse: passing", "It needs `partitions`"),
        ("split: loci", "needs `partitions`"),
        ("ages: [{taxa: [a, b], min: 3}]", "minimum ages alone"),
    ],
)
def test_mistakes_are_named_before_any_job_runs(load, settings, message):
    with pytest.raises(UserError, match=re.escape(message)):
        check_dataset(load(settings))


def test_results_never_go_among_the_users_files(file, tmp_path):
    options = {"alignment": str(file(">a\nAC\n>b\nAG\n", "d/alignment/d.fasta"))}
    run = Run(load_configuration([], options | {"results": str(tmp_path)}))
    with pytest.raises(UserError, match="does not hold phylowf's results"):
        preflight(run, unnamed=False)
    file('"earlier.fasta"', "d/work/origin.json")
    with pytest.raises(UserError, match="Copy it elsewhere"):
        preflight(run, unnamed=False)


def test_every_setting_decides_some_steps_reruns():
    assert set(DATASET_KEYS) <= {key for keys in STEPS.values() for key in keys}


def test_the_template_shows_the_defaults(load, tmp_path):
    write_template(path := tmp_path / "project/new.yaml")
    uncommented = re.sub(r"# (\w+: .*\n)(?=\n|$)", r"\1", path.read_text())
    shown, defaults = yaml.safe_load(uncommented)["datasets"]["mine"], load()
    assert set(shown) == set(DATASET_KEYS) - {"download"}
    for key, rule in DATASET_KEYS.items():
        if "default" in rule and "examples" not in rule:
            assert shown[key] == rule["default"]
    assert load_configuration([path], {})["datasets"]["mine"] == defaults


def test_a_stage_that_cannot_take_the_size_leaves_the_others(load, random):
    plan = plan_subset(random_alignment(random, 700, 20), load() | {"batch_seconds": 30})
    assert plan["stages"] == ["distance", "likelihood", "model_test"]
    assert "at most 600 taxa" in plan["skipped"]["parsimony"]
    assert (plan["models"], plan["too_few_data"]) == (["GTR+G"], True)


@pytest.mark.parametrize("kind", ["reading", "pairs", "trees"])
def test_cluster_resources_grow_with_the_data(kind):
    small, large = Size(0.01, 0.0001), Size(100, 0.01)
    assert megabytes(kind, small) < 2000 < megabytes(kind, large)
    assert minutes(kind, small) < minutes(kind, large)
