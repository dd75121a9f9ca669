import pytest

from tests.fuzz import READERS, fuzz


@pytest.mark.parametrize("kind", READERS)
def test_damaged_files_are_read_or_refused(kind):
    assert 0 < fuzz(kind, rounds=1500, seed=1) < 1500
