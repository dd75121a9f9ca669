"""Telling protein from DNA by the letters of an alignment's columns."""

from collections.abc import Iterable, Mapping

import numpy as np

from phylowf.alignment.alphabet import ALPHABETS, DNA, PROTEIN, Alphabet
from phylowf.arrays import Booleans, Integers

_BASES, _PROTEIN_ONLY, _AMBIGUITIES = b"ACGTU", b"EFIJLPQZ", b"DHKMRSVWY"
_LETTERS = _BASES + _AMBIGUITIES + _PROTEIN_ONLY
# D and V stand for three bases each, which neither a heterozygote nor a recoded codon gives.
_UNLIKE_DNA = _PROTEIN_ONLY + b"DV"
_FEWEST_RESIDUE_COLUMNS, _LEAST_RESIDUE_SHARE = 2, 0.02
_FEWEST_BASE_COLUMNS, _LEAST_BASE_SHARE = 20, 0.9
_SHORTEST_STRETCH = 100  # columns of nothing but bases, which no protein has
_RAREST_BASE = 0.05


def evident_alphabet(symbols: Integers) -> Alphabet | None:
    """That of one locus, or None if its letters leave a doubt.

    It is protein only if many letters say so, or whole columns do. A slip in one DNA sequence is
    then reported as a slip.
    """
    counts = _letter_counts(symbols)
    bases, ambiguities, residues = (
        counts[list(letters)].sum() for letters in (_BASES, _AMBIGUITIES, _PROTEIN_ONLY)
    )
    if residues and ambiguities + residues > 0.4 * bases:
        return PROTEIN
    if counts[list(_UNLIKE_DNA)].any():
        stated = _per_column(symbols, _LETTERS)
        unlike = _per_column(symbols, _UNLIKE_DNA)
        columns = np.count_nonzero((2 * unlike > stated) & (unlike >= min(2, len(symbols))))
        if columns >= max(_FEWEST_RESIDUE_COLUMNS, _LEAST_RESIDUE_SHARE * np.count_nonzero(stated)):
            return PROTEIN
    is_long = symbols.shape[1] >= _FEWEST_BASE_COLUMNS
    is_of_bases = bases >= _LEAST_BASE_SHARE * (bases + ambiguities + residues)
    return DNA if is_long and is_of_bases and _has_every_base(counts) else None


def protein_columns(
    symbols: Integers, loci: Iterable[Integers], suggested: Mapping[str, Integers]
) -> Booleans:
    """Judge each locus by itself, and then the columns that are in none.

    Args:
        suggested: The columns that a file takes for `dna` and `protein`. That settles a doubt.
    """
    is_protein, is_judged = np.zeros((2, symbols.shape[1]), bool)
    groups, found = [], []
    for columns in [*sorted(loci, key=len), np.arange(symbols.shape[1])]:
        if len(own := columns[~is_judged[columns]]):
            is_judged[own] = True
            groups.append(own)
            found.append(evident_alphabet(_view(symbols, own)))
    said = {
        ALPHABETS[name]: np.isin(np.arange(len(is_judged)), at) for name, at in suggested.items()
    }
    for own, alphabet in zip(groups, found, strict=True):
        alphabet = alphabet or next((kind for kind in said if said[kind][own].all()), None)
        if alphabet:
            is_protein[own] = alphabet is PROTEIN
        elif PROTEIN in found:
            counts = _letter_counts(_view(symbols, own))
            bases = counts[list(_BASES + b"RY")].sum()
            is_of_bases = bases >= _LEAST_BASE_SHARE * counts[list(_LETTERS)].sum()
            is_credible = DNA in found or (bases > 0 and len(own) >= _SHORTEST_STRETCH)
            is_protein[own] = counts[list(_PROTEIN_ONLY)].any() or not (is_of_bases and is_credible)
    return is_protein


def stretch_of_dna(symbols: Integers, is_protein: Booleans) -> tuple[int, int] | None:
    """The first and last column of the longest stretch of bases among the protein, if any."""
    if not is_protein.any():
        return None
    bases = _per_column(symbols, _BASES)
    # Ambiguity codes are amino acids too, so a column is of bases if most of its letters are.
    is_break = ~is_protein | (_per_column(symbols, _AMBIGUITIES + _PROTEIN_ONLY) > bases)
    ends = np.concatenate([[-1], np.flatnonzero(is_break), [len(bases)]])
    for number in np.argsort(-np.diff(ends), kind="stable"):
        start, stop = int(ends[number]) + 1, int(ends[number + 1])
        if stop - start < _SHORTEST_STRETCH:
            break
        is_long = np.count_nonzero(bases[start:stop]) >= _SHORTEST_STRETCH
        if is_long and evident_alphabet(symbols[:, start:stop]) is DNA:
            return start, stop - 1
    return None


def _view(symbols: Integers, columns: Integers) -> Integers:
    """Ascending columns, without a copy if they are neighbours."""
    is_run = columns[-1] - columns[0] == len(columns) - 1
    return symbols[:, columns[0] : columns[-1] + 1] if is_run else symbols[:, columns]


def _letter_counts(symbols: Integers) -> Integers:
    rows_at_once = max(1_000_000 // max(symbols.shape[1], 1), 1)
    blocks = (symbols[row : row + rows_at_once] for row in range(0, len(symbols), rows_at_once))
    return np.sum([np.bincount(block.ravel(), minlength=256) for block in blocks], axis=0)


def _per_column(symbols: Integers, letters: bytes) -> Integers:
    is_among = np.zeros(256, bool)
    is_among[list(letters)] = True
    counts = np.zeros(symbols.shape[1], np.int16)
    for row in symbols:
        counts += is_among[row]
    return counts


def _has_every_base(counts: Integers) -> bool:
    a, c, g, t, u = counts[list(_BASES)]
    return bool(min(a, c, g, t + u) > _RAREST_BASE * (a + c + g + t + u))
