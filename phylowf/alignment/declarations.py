"""What the data types and models in a partition file say about its loci."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from phylowf.alignment.genetic_codes import NUMBERS
from phylowf.alignment.layout import Layout
from phylowf.arrays import Integers
from phylowf.errors import UserError, in_prose, listing

# The first part of a model's name in IQ-TREE or RAxML, or a data type.
_DNA = re.compile(
    r"DNAX?|RNA|NT|JC(69)?|F8[14]|K(80|2P|81|3P)(UF?)?|HKY(85)?|TR?N(93)?(EF?)?|SYM|GTR|UNREST"
    r"|T(PM|IM|VM)[123]?(UF?|EF?)?"
)
_PROTEIN = re.compile(
    r"AA|PROT(EIN|GTR)?|GTR20|POISSON|C[1-6]0|N?Q\.\w+|LG4[MX]|(LG|WAG|JTT(-?DCMUT)?|DCMUT|DAYHOFF"
    r"|BLOSUM62|VT|PMB|FLU|FLAVI|HIV[BW]|(MT|CP|RT|STMT)(REV|MAM|ART|ZOA|MET|VER|INV))[FX]?"
)
_CODON = re.compile(r"(CODON|NT2AA)([0-9]{0,2})")
_OTHER_DATA = re.compile(r"(ASC_)?(BINX?|MULTI\w*|MORPH|MK|JC2|GTR2|ORDERED)")
_NO_MODEL = re.compile(r"DNA|RNA|NT|AA|PROT(EIN)?|AUTO|CODON[0-9]*|")


class Declarations:
    """Collects what a file says about its columns, for its `Layout`."""

    def __init__(self, column_count: int, source: str) -> None:
        self._source = source
        self._alphabets: dict[str, list[Integers]] = defaultdict(list)
        self._codes = np.zeros(column_count, np.int8)
        self._coding: list[Integers] = []
        self._models: dict[str, None] = {}

    def add_model(self, model: str, columns: Integers, place: str) -> None:
        """Take in a data type, such as `CODON5`, or a model, such as `LG+G`."""
        head = re.split(r"[+{*]", model.upper())[0].strip()
        if _OTHER_DATA.fullmatch(head):
            raise UserError(
                f"{place}: {head} is for characters that are neither DNA nor protein, which "
                "phylowf cannot analyse. Remove the locus and its columns."
            )
        if coding := _CODON.fullmatch(head):
            if (number := int(coding[2] or 1)) not in NUMBERS:
                raise UserError(f"{place}: NCBI has no genetic code {number}. Mend {head}.")
            self.add_code(number, columns)
            self._coding.append(columns)
        if coding or _DNA.fullmatch(head):
            self._alphabets["dna"].append(columns)
        elif _PROTEIN.fullmatch(head):
            self._alphabets["protein"].append(columns)
        if not _NO_MODEL.fullmatch(model.upper().strip()):
            self._models[re.sub(r"\{[^{}]*\}", "", model).strip()[:30]] = None

    def add_code(self, number: int, columns: Integers) -> None:
        self._codes[columns] = number

    def added_to(self, layout: Layout) -> Layout:
        """A locus of codons starts with a whole one, unless the file gives other positions."""
        positions = layout.positions
        if self._coding and not positions:
            positions = tuple(_union([own[n::3] for own in self._coding]) for n in range(3))
        numbers = np.unique(self._codes[self._codes > 0]).tolist()
        return replace(
            layout,
            positions=positions,
            alphabets={name: _union(found) for name, found in self._alphabets.items()},
            codes={number: np.flatnonzero(self._codes == number) for number in numbers},
            notes=(*layout.notes, *self._notes()),
        )

    def _notes(self) -> list[str]:
        if not self._models:
            return []
        note = (
            f"The models in {Path(self._source).name} ({listing(self._models, 4)}) are not used: "
            "the setting `models` chooses them."
        )
        if any(model.upper().startswith("NT2AA") for model in self._models):
            note += " To translate the loci, set `analyse: [all.aa]`."
        return [note]


def names_a_model(word: str) -> bool:
    """Whether a label in a NEXUS partition is IQ-TREE's model, and not the name of a part."""
    head = re.split(r"[+{*]", word.upper())[0].strip()
    return "+" in word or any(kind.fullmatch(head) for kind in (_DNA, _PROTEIN))


def unused_note(source: str, things: list[str]) -> tuple[str, ...]:
    """What to say of a file's declarations that are not obeyed, if there are any."""
    said = f"{Path(source).name} also gives {in_prose(things, 10)}, which phylowf does not use."
    return (said,) if things else ()


def _union(pieces: list[Integers]) -> Integers:
    return np.unique(np.concatenate(pieces))
