"""States, and the symbols that stand for sets of them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from phylowf.arrays import Integers

GAP = ord("-")


@dataclass(frozen=True)
class Alphabet:
    """A set of states is held as a *mask*, in which bit i stands for state i."""

    name: str
    states: str
    unknown: str  # symbols that allow any state
    ambiguous: dict[str, str] = field(compare=False)

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def any_state(self) -> int:
        return (1 << self.size) - 1

    @cached_property
    def masks(self) -> Integers:
        """The mask of each ASCII code; 0 for a symbol that the alphabet lacks."""
        meanings = {state: state for state in self.states} | self.ambiguous
        masks = np.zeros(256, np.min_scalar_type(self.any_state))
        for symbol, states in (meanings | dict.fromkeys(self.unknown, self.states)).items():
            masks[ord(symbol)] = sum(1 << self.states.index(state) for state in states)
        return masks


DNA = Alphabet(
    "dna",
    "ACGT",
    unknown="NX?-",
    ambiguous={
        "R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC",
        "B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG",
    },
)  # fmt: skip
# Selenocysteine (U), pyrrolysine (O) and stops (*) are none of the twenty, so they say nothing.
PROTEIN = Alphabet(
    "protein", "ACDEFGHIKLMNPQRSTVWY", unknown="X?-*UO", ambiguous={"B": "DN", "Z": "EQ", "J": "IL"}
)
# The states of a dataset with loci of both kinds. Bases are in lower case, so that no base is taken
# for the amino acid with its letter; `Alignment.masks` looks the DNA columns up in lower case.
MIXED = Alphabet(
    "mixed",
    DNA.states.lower() + PROTEIN.states,
    unknown=DNA.unknown.lower() + PROTEIN.unknown,
    ambiguous={code.lower(): bases.lower() for code, bases in DNA.ambiguous.items()}
    | PROTEIN.ambiguous,
)
ALPHABETS = {alphabet.name: alphabet for alphabet in (DNA, PROTEIN)}
