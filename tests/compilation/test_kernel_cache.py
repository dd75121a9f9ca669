"""Compiled code is reused when it can be, and never when it is out of date."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from phylowf.compilation import cache
from phylowf.compilation.source import PACKAGE
from tests.runs import run

INNER = """from phylowf.compilation.jit import inlined
STEP = 1
@inlined
def stepped(x):
    return x + STEP
"""
OUTER = """from phylowf.compilation.jit import kernel
from phylowf.inner import stepped
@kernel
def doubled(x):
    return 2 * stepped(x)
"""
CALL = "from phylowf.outer import doubled as f; print(f(10), len(f.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    shutil.copytree(PACKAGE / "compilation", tmp_path / "phylowf/compilation")
    shutil.copy(PACKAGE / "__init__.py", tmp_path / "phylowf")
    (tmp_path / "phylowf/inner.py").write_text(INNER)
    (tmp_path / "phylowf/outer.py").write_text(OUTER)
    return tmp_path / "phylowf"


def called(package, code=CALL, *prefix):
    """The kernel's result, and whether it came from the cache."""
    command = *prefix, sys.executable, "-B", "-c", code
    result, hits = run(package.parent, *command, PHYLOWF_CACHE=package.parent / "cache").split()
    return int(result), hits == "1"


def test_a_kernel_is_compiled_again_only_for_what_it_reaches(package):
    assert called(package) == (22, False)
    (package / "outer.py").write_text(f'"""New words."""\n{OUTER}\ndef other():\n    pass\n')
    assert called(package) == (22, True)
    (package / "inner.py").write_text(INNER.replace("STEP = 1", "STEP = 2"))
    assert called(package) == (24, False)


def test_an_edit_while_a_process_runs_leaves_no_outdated_code(package):
    new = INNER.replace("STEP = 1", "STEP = 2")
    edit = f"import phylowf.inner as m, pathlib; pathlib.Path(m.__file__).write_text({new!r})"
    assert called(package, f"{edit}; {CALL}") == (22, False)
    assert called(package) == (24, False)


def test_an_unwritable_cache_leaves_no_outdated_code(package):
    (package.parent / "cache").write_text("a file, where the folder should be")
    assert called(package) == (22, False)
    (package / "inner.py").write_text(INNER.replace("STEP = 1", "STEP = 2"))
    assert called(package) == (24, False)


def test_a_full_or_damaged_cache_costs_only_time(package):
    assert called(package, CALL, "prlimit", "--fsize=100") == (22, False)
    assert list(package.parent.glob("cache/kernels/*")) == []
    assert called(package) == (22, False)
    (entry,) = package.parent.glob("cache/kernels/*")
    entry.write_bytes(b"")
    assert called(package) == (22, False)
    assert called(package) == (22, True)


def test_an_entry_is_whole_or_missing_and_is_read_without_writing(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(30, os.strerror(30))

    monkeypatch.setenv("PHYLOWF_CACHE", str(tmp_path))
    cache.save("a/whole", b"code")
    cache.save("a/damaged", b"code")
    (tmp_path / "a/damaged").write_bytes((tmp_path / "a/damaged").read_bytes()[:-1] + b"a")
    shutil.copy(tmp_path / "a/whole", tmp_path / "a/misplaced")
    for name in ("mkdir", "write_bytes", "unlink"):  # permissions would not stop root
        monkeypatch.setattr(Path, name, refuse)
    cache.save("a/new", b"code")
    found = [cache.load(f"a/{name}") for name in ("whole", "damaged", "misplaced", "new")]
    assert found == [b"code", None, None, None]


@pytest.mark.parametrize("setting", [{"NUMBA_CPU_NAME": "generic"}, {"NUMBA_ENABLE_AVX": 0}])
def test_instructions_are_those_of_numbas_target(tmp_path, setting):
    code = "from phylowf.compilation.jit import *; print(lane_lookup(), vector_registers())"
    assert run(tmp_path, sys.executable, "-c", code, **setting).strip() == "None (16, 32)"
