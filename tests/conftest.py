import os
import shutil
from pathlib import Path

import pytest

from phylowf.alignment.read import read_alignment
from phylowf.seeds import generator


def lacking(reason):
    """Skip, unless the run is one that must leave nothing out."""
    (pytest.fail if os.environ.get("PHYLOWF_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("PHYLOWF_DATA"):
        lacking("PHYLOWF_DATA does not name the folder of reference datasets")
    return Path(os.environ["PHYLOWF_DATA"]).resolve()


@pytest.fixture(scope="session")
def dataset(data_dir):
    return lambda name: read_alignment(data_dir / name / "alignment.fasta")


@pytest.fixture(scope="session")
def installed():
    return lambda program: shutil.which(program) or lacking(f"{program} is not installed")


@pytest.fixture
def random(request):
    """Seeded by the test's name and parameters."""
    return generator(1, request.node.name)


@pytest.fixture
def file(tmp_path):
    def write(content, name="input.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
