"""A check of the reading frame by its stop codons."""

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_id as genetic_codes

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.subsets import Subsets
from phylowf.arrays import Integers

_COMMON_CODES = (1, 2, 5, 4, 6)


def frame_warnings(alignment: Alignment, subsets: Subsets, genetic_code: int) -> list[str]:
    """Name each stretch whose frame has stops, with the frames and codes that have none."""
    warnings = []
    for name, (sites, start) in subsets.frames.items():
        symbols = alignment.symbols[:, sites]
        if (stops := _stops(symbols, start, genetic_code)) < 1:
            continue
        first = start - (start - 1) % 3
        frames = [n for n in range(first, first + 3) if _stops(symbols, n, genetic_code) < 0.5]
        codes = [code for code in _COMMON_CODES if _stops(symbols, start, code) < 0.5]
        remedies = [f"genetic_code: {n}" for n in codes[:1]] + [f"codon_start: {n}" for n in frames]
        warnings.append(
            f"{'The alignment' if name == 'all' else name} has {stops:.1f} stop codons per "
            f"sequence when read from site {start}; "
            + (f"it has none with {' or '.join(remedies)}." if remedies else "so has every frame.")
        )
    return warnings


def _stops(symbols: Integers, start: int, genetic_code: int) -> float:
    """The mean number of stop codons in a sequence, not counting a last one."""
    length = max((symbols.shape[1] - start + 1) // 3 - 1, 0)
    codons = np.ascontiguousarray(symbols[:, start - 1 : start - 1 + 3 * length]).view("S3")
    stops = genetic_codes[genetic_code].stop_codons
    return sum(np.count_nonzero(codons == stop.encode()) for stop in stops) / len(symbols)
