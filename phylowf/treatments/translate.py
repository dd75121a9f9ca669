"""Codons as amino acids."""

from itertools import product

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_id as genetic_codes

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, GAP, PROTEIN
from phylowf.alignment.subsets import Subsets
from phylowf.arrays import Integers
from phylowf.errors import UserError

_STOP, _UNKNOWN = b"*X"
_MOST_STOPS = 0.01  # of the codons; a wrong frame or code gives two to five times as many


def codon_starts(subsets: Subsets, sites: Integers) -> Integers:
    """The first sites of the codons that lie wholly among these sites, and in one frame."""
    columns, positions = subsets.columns.kept, np.zeros(subsets.site_count + 2, int)
    positions[sites] = subsets.positions[sites]
    first = np.flatnonzero((positions[:-2] == 1) & (positions[1:-1] == 2) & (positions[2:] == 3))
    frame = np.zeros(subsets.columns.column_count, int)
    for number, (own, _) in enumerate(subsets.frames.values()):
        frame[own] = number
    starts, ends = columns[first], columns[first + 2]
    return first[(ends - starts == 2) & (frame[starts] == frame[ends])]


def translated(alignment: Alignment, starts: Integers, codes: Integers | int) -> Alignment:
    """A stop is unknown, and so is an ambiguous codon that has several meanings.

    Args:
        codes: NCBI's number of the genetic code, for all codons or for each.

    Raises:
        UserError: If there are so many stops that the frame or the code must be wrong.
    """
    cells = [alignment.symbols[:, starts + offset] for offset in range(3)]
    symbols, codes = np.empty_like(cells[0]), np.broadcast_to(codes, starts.shape)
    for code in np.unique(codes).tolist():
        own = _meanings(code)[tuple(DNA.masks[bases[:, codes == code]] for bases in cells)]
        stops, known = np.count_nonzero(own == _STOP), np.count_nonzero(own != _UNKNOWN)
        if stops > max(_MOST_STOPS * known, len(alignment.taxa)):
            raise UserError(
                f"{stops / known:.1%} of the codons are stops under `genetic_code: {code}`. "
                "Mend that, or `codon_start`."
            )
        symbols[:, codes == code] = own
    symbols[symbols == _STOP] = _UNKNOWN
    symbols[np.all(np.equal(cells, GAP), axis=0)] = GAP
    return Alignment(alignment.taxa, symbols, PROTEIN)


def _meanings(genetic_code: int) -> Integers:
    """The symbol for each three masks of bases."""
    code = genetic_codes[genetic_code].forward_table
    symbols = {frozenset(state): state for state in f"{PROTEIN.states}*"}
    symbols |= {frozenset(states): symbol for symbol, states in PROTEIN.ambiguous.items()}
    bases = [[b for bit, b in enumerate(DNA.states) if mask >> bit & 1] for mask in range(16)]
    table = np.empty((16, 16, 16), np.uint8)
    for masks in product(range(16), repeat=3):
        codons = product(*(bases[mask] for mask in masks))
        table[masks] = ord(symbols.get(frozenset(code.get("".join(c), "*") for c in codons), "X"))
    return table
