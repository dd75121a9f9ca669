"""The manual's commands run, and what it says of them is so."""

import re

import pytest

from benchmarks import manual
from phylowf.alignment.read import write_fasta
from phylowf.studies.sequences import evolve, random_tree
from phylowf.workflow.schema import DATASET_KEYS, SCHEMA
from tests.examples import ROOT
from tests.runs import copy_of_project, run


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run_script(folder, script):
    return run(folder, "bash", "-eu", "-o", "pipefail", "-c", script)


@pytest.mark.xdist_group("example")
def test_the_readme(example, random, tmp_path):
    run(tmp_path, "cp", "-a", example, folder := tmp_path / "phylowf")
    write_fasta(folder / "my.fasta", evolve(random_tree(4, random), 300, random))
    commands = [
        re.sub(" *#.*", "", line) for line in "".join(blocks("README.md", "sh")).split("\n")
    ]
    commands.remove("make test")  # which is what runs this
    assert "my: no violation" in run_script(folder, "\n".join(commands))


@pytest.mark.slow
def test_the_tutorial(data_dir, tmp_path):
    script = "".join(blocks("docs/tutorial.md", "sh"))
    output = run_script(
        copy_of_project(tmp_path / "phylowf"), f"PHYLOWF_DATA='{data_dir}'\n{script}"
    )
    for shown in "".join(blocks("docs/tutorial.md", "text")).splitlines():
        assert shown in output


def test_the_python_examples(monkeypatch):
    monkeypatch.chdir(ROOT)
    exec("".join(blocks("docs/python.md", "python")), names := {})
    assert names["general"].log_likelihood > names["reversible"].log_likelihood
    assert "artefact" in set(names["found"].tables["clades"]["status"])


@pytest.mark.parametrize("path", manual.PAGES, ids=lambda path: path.name)
def test_the_manual_shows_the_benchmarks_own_tables(path):
    page = path.read_text()
    assert "<!--" in page
    assert manual.with_current_tables(page) == page


def test_every_setting_is_described():
    described = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/configuration.md").read_text(), re.M)
    assert {*SCHEMA["properties"], *DATASET_KEYS} <= set(described)


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```", "", page.read_text())
        for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", prose):
            text = (page.parent / path).read_text(errors="ignore").lower()
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in text, (page.name, anchor)
