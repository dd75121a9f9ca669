"""Sequences in fewer states than their alphabet has."""

from dataclasses import replace

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, GAP, MIXED, PROTEIN, Alphabet
from phylowf.arrays import Booleans

_PURINE, _PYRIMIDINE = DNA.masks[list(b"RY")]
_LEAST_SHARE, _FEWEST = 0.05, 10  # of the sites; fewer are ambiguous by chance

# Each group of states is written with the letter before it.
GROUPS = {
    "ry": {"R": "AG", "Y": "CT"},
    "dayhoff6": {"A": "AGPST", "D": "DENQ", "H": "HKR", "I": "ILMV", "F": "FWY", "C": "C"},
    "sr4": {"A": "AGNPST", "C": "CHWY", "D": "DEKQR", "F": "FILMV"},
}
RECODED = {name: Alphabet(name, "".join(groups), "?-", {}) for name, groups in GROUPS.items()}
_WITH_GROUPS = Alphabet("dna and ry", "ACGTRY", "?-", {})


def recoded(alignment: Alignment, scheme: str) -> Alignment:
    """By one of `GROUPS`. An ambiguous symbol becomes unknown, unless it lies within one group."""
    alphabet, table = alignment.alphabet, np.full(256, ord("?"), np.uint8)
    for letter, states in GROUPS[scheme].items():
        group = np.bitwise_or.reduce(alphabet.masks[list(states.encode())])
        table[alphabet.masks & group == alphabet.masks] = ord(letter)
    table[GAP] = GAP
    return replace(alignment, symbols=table[alignment.symbols], alphabet=RECODED[scheme])


def in_digits(alignment: Alignment) -> Alignment:
    """Recoded states as 0, 1 and so on, which no program takes for bases or amino acids."""
    if alignment.alphabet.name not in RECODED:
        return alignment
    states = alignment.alphabet.states
    digits = "0123456789"[: len(states)]
    table = np.frombuffer(bytes.maketrans(states.encode(), digits.encode()), np.uint8)
    alphabet = replace(alignment.alphabet, states=digits)
    return replace(alignment, symbols=table[alignment.symbols], alphabet=alphabet)


def with_groups_as_states(alignment: Alignment) -> Alignment:
    """DNA in which R and Y count as states wherever they are all that a column says."""
    if alignment.is_protein is not None:
        return _mixed_with_groups(alignment)
    is_recoded = recoded_columns(alignment)
    if not is_recoded.any():
        return alignment
    is_base = np.isin(alignment.symbols, list(b"ACGT"))
    if not is_base.any():
        return recoded(alignment, "ry")
    is_state = is_base | (is_recoded & np.isin(alignment.symbols, list(b"RY")))
    symbols = np.where(is_state, alignment.symbols, np.uint8(GAP))
    return replace(alignment, symbols=symbols, alphabet=_WITH_GROUPS)


def _mixed_with_groups(alignment: Alignment) -> Alignment:
    """One alphabet for both kinds of column, with the DNA's states in lower case."""
    columns, dna = alignment.by_alphabet()[0]
    dna, symbols = with_groups_as_states(dna), alignment.symbols.copy()
    symbols[:, columns] = dna.symbols | np.uint8(0x20)  # gaps and `?` have this bit already
    alphabet = replace(MIXED, states=dna.alphabet.states.lower() + PROTEIN.states, ambiguous={})
    return replace(alignment, symbols=symbols, alphabet=alphabet, is_protein=None)


def recoded_columns(alignment: Alignment) -> Booleans:
    """Those that say whether a base is a purine or a pyrimidine, and no more."""
    if alignment.alphabet is not DNA or not alignment.site_count:
        return np.zeros(alignment.site_count, bool)
    masks = alignment.masks()
    says_group = (masks == _PURINE) | (masks == _PYRIMIDINE)
    recoded = says_group.any(axis=0) & (says_group | (masks == DNA.any_state)).all(axis=0)
    fewest = max(_LEAST_SHARE * len(recoded), min(_FEWEST, len(recoded) / 2))
    return recoded & (recoded.sum() >= fewest)
