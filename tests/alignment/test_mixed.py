"""Datasets with DNA and protein loci."""

import numpy as np
import pytest

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, MIXED, PROTEIN
from phylowf.alignment.read import (
    alphabet_to_json,
    read_portable_fasta,
    read_result_fasta,
    write_fasta,
    write_portable_fasta,
)
from phylowf.workflow.shape import shape_of


@pytest.fixture
def mixed():
    """Three columns of DNA, in which N is unknown, and three of protein."""
    records = [("a b", "ACGACN"), ("c", "ACTALN"), ("d", "NNN---"), ("e", "---NNN")]
    as_protein = Alignment.from_records(records, alphabet=PROTEIN)
    return as_protein.with_alphabets(np.arange(6) >= 3)


def test_each_column_keeps_its_alphabet(mixed):
    (dna_columns, dna), (protein_columns, protein) = mixed.at(np.array([4, 0, 5])).by_alphabet()
    assert (dna_columns.tolist(), protein_columns.tolist()) == ([1], [0, 2])
    assert (dna.alphabet, protein.alphabet, mixed.alphabet) == (DNA, PROTEIN, MIXED)
    assert protein.records()[1] == ("c", "LN")
    assert mixed.without_empty_rows().taxa == ("a b", "c", "e")
    assert mixed.without(["c"]).at(np.arange(3)).alphabet is DNA
    shape = shape_of(mixed)
    assert (shape.alphabet, shape.taxa, shape.patterns, shape.absent) == ("mixed", 3, 6, ["d"])


def test_the_files_between_jobs_keep_the_alphabets(mixed, tmp_path):
    write_fasta(tmp_path / "a", mixed)
    write_portable_fasta(tmp_path / "b", mixed)
    described = alphabet_to_json(mixed)
    for found in (
        read_result_fasta(tmp_path / "a", described),
        read_portable_fasta(tmp_path / "b", described, mixed.taxa),
    ):
        assert found.taxa == mixed.taxa
        assert (found.masks() == mixed.masks()).all()
