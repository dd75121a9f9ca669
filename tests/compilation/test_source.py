"""A digest changes with the code that can be reached, and with nothing else."""

import sys
from pathlib import Path

import pytest

from phylowf.alignment.subsets import Subsets
from phylowf.compilation import source
from phylowf.symmetry import stage as symmetry
from tests.runs import simulated

FILES = {
    "__init__.py": "LEVEL = 0.05\nVERSION = 1\n",
    "top.py": '''"""The top."""
from phylowf import LEVEL, numbers
from phylowf.models import Model, rate as speed

def run(name):
    import phylowf.late
    study = import_module(f"phylowf.studies.{name}")
    return Model().fit(speed(), numbers.half(LEVEL)), phylowf.late.last(), render("page.html")
''',
    "numbers.py": '''from math import floor as whole
import phylowf.operators
_TWO = 2  # a comment
_THREE = 3
SIZES = {}
SIZES["a"] = 10

def half(x):
    """A docstring."""
    return whole(x / _TWO) + SIZES["a"]

def third(x):
    return x / _THREE
''',
    "operators.py": "@overload(add)\ndef _add(a, b):\n    return 20\n\ndef spare():\n    return 21",
    "late.py": "def last():\n    return 30\n",
    "models/__init__.py": "from .parts import Model, rate\n",
    "models/parts.py": """class Base:
    def inherited(self):
        return 40

class Table(dict):
    def get(self, key):
        return 41

class Model(Base):
    size = 42

    def __len__(self):
        return 43

    def fit(self, *values):
        return self.inherited(), getattr(self, "named")(), Table(), read(f"tables/{values}.tsv")

    def named(self):
        return 44

    @property
    def shown(self):
        return 45

    def describe(self):
        return 46

def rate():
    return 47
""",
    "models/tables/lg.tsv": "50",
    "studies/__init__.py": "",
    "studies/one.py": "def run():\n    return 60\n",
    "page.html": '{{ model.shown }} {% include "style.css" %}',
    "style.css": "70",
    "unused.py": 'read("own.tsv")',
    "own.tsv": "80",
}


@pytest.fixture
def digest(tmp_path, monkeypatch):
    """Of `top.py`, in a new copy of those files with one replacement."""

    def forget():
        for function in vars(source).values():
            getattr(function, "cache_clear", lambda: None)()

    def of_copy(name="top.py", old="", new=""):
        package = tmp_path / str(len(list(tmp_path.iterdir()))) / "phylowf"
        assert old in FILES[name]
        for path, text in (FILES | {name: FILES[name].replace(old, new)}).items():
            (package / path).parent.mkdir(parents=True, exist_ok=True)
            (package / path).write_text(text)
        monkeypatch.setattr(source, "PACKAGE", package)
        forget()
        return source.module_hash(package / "top.py")

    monkeypatch.setenv("PHYLOWF_CACHE", str(tmp_path / "cache"))
    yield of_copy
    forget()


@pytest.mark.parametrize(
    "edit",
    [
        ("top.py", "The top.", "Other words."),
        ("top.py", "LEVEL, numbers", "(\n    numbers,\n    LEVEL,\n)"),
        ("numbers.py", "a comment", "another"),
        ("numbers.py", '    """A docstring."""\n', ""),
        ("numbers.py", "_THREE = 3", "_THREE = 4"),
        ("numbers.py", "def third", "import os\n\ndef new():\n    return os\n\ndef third"),
        ("__init__.py", "VERSION = 1", "VERSION = 2"),
        ("operators.py", "21", "0"),
        ("models/parts.py", "46", "0"),
        ("unused.py", "read", "write"),
        ("own.tsv", "80", "0"),
    ],
)
def test_what_cannot_change_a_result_changes_no_digest(digest, edit):
    assert digest(*edit) == digest()


@pytest.mark.parametrize(
    "edit",
    [
        ("__init__.py", "0.05", "0.01"),
        ("numbers.py", "_TWO = 2", "_TWO = 2.0"),
        ("numbers.py", "floor as", "ceil as"),
        ("numbers.py", "10", "0"),
        ("operators.py", "20", "0"),
        ("late.py", "30", "0"),
        *(("models/parts.py", str(number), "0") for number in (40, 41, 42, 43, 44, 45, 47)),
        ("models/tables/lg.tsv", "50", "0"),
        ("studies/one.py", "60", "0"),
        ("style.css", "70", "0"),
    ],
)
def test_whatever_can_be_reached_changes_the_digest(digest, edit):
    assert digest(*edit) != digest()


def test_a_damaged_cache_of_outlines_changes_no_digest(digest, tmp_path):
    before, entries = digest(), list(tmp_path.glob("cache/outlines/*"))
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes().replace(b"plain", b"other"))
    assert digest() == before


def test_all_that_a_real_stage_calls_is_reached():
    alignment, subsets, called = simulated(5, 60), Subsets(60, {}), set()
    symmetry.symmetry_tables(alignment, subsets, True)  # which compiles
    sys.setprofile(lambda frame, event, _: event == "call" and called.add(frame.f_code))
    try:
        symmetry.symmetry_tables(alignment, subsets, True)
    finally:
        sys.setprofile(None)
    own = [code for code in called if source.PACKAGE in Path(code.co_filename).parents]
    ran = {(Path(c.co_filename), c.co_qualname.partition(".<")[0]) for c in own}
    reached = {
        (node.path, ".".join(filter(None, [name, node.definition.method])))
        for node in source._reach(Path(symmetry.__file__)).nodes
        if node.path.suffix == ".py"
        for name in node.definition.binds
    }
    assert len(ran) > 10
    assert {path.name for path, _ in ran - reached} <= {"progress.py"}
