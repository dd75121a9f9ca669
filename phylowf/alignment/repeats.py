"""A locus that is given twice: copied, aligned again or trimmed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, GAP
from phylowf.alignment.layout import Loci

_FEWEST_SITES = 30  # fewer can agree by chance
_LARGEST_FAMILY = 10  # a piece of sequence in more loci than this is a common repeat


def repeated_locus(alignment: Alignment, loci: Loci) -> tuple[str, str] | None:
    """Two loci of which one holds nothing but the other's data, though they share no site."""
    for first, second in _likely_pairs(alignment, loci):
        short, long = sorted((loci[first], loci[second]), key=len)
        if len(short) < _FEWEST_SITES or np.isin(short, long).any():
            continue
        if _repeats(alignment.at(short), alignment.at(long)):
            return first, second
    return None


def _likely_pairs(alignment: Alignment, loci: Loci) -> Iterator[tuple[str, str]]:
    """Those that share a piece of one taxon's sequence, or the first part of their names."""
    families = defaultdict(list)
    for name, sites in loci.items():
        stem = re.sub(r"(?i)[_ -]+(trim|clip|gb|copy|clean|al[in]|\().*", "", name.split(".")[0])
        for key in {stem, *_pieces(alignment, sites)}:
            families[key].append(name)
    small = (family for family in families.values() if len(family) <= _LARGEST_FAMILY)
    yield from sorted({pair for family in small for pair in combinations(family, 2)})


def _pieces(alignment: Alignment, sites: np.ndarray) -> Iterable[tuple[int, bytes]]:
    """Cut at a fixed word, a sequence gives the same pieces wherever it was trimmed."""
    cut, shortest = (b"CA", 16) if alignment.at(sites[:1]).alphabet is DNA else (b"L", 8)
    found: list[tuple[int, bytes]] = []
    rows_used = 0
    for row, symbols in enumerate(alignment.symbols):
        if sequence := _ungapped(symbols[sites[:3000]]):
            found += [(row, piece) for piece in sequence.split(cut) if len(piece) >= shortest]
            found.append((row, sequence))
            rows_used += 1
            if rows_used == 2:
                break
    return found


def _ungapped(symbols: np.ndarray) -> bytes:
    return symbols[(symbols != GAP) & (symbols != ord("?"))].tobytes()


def _repeats(short: Alignment, long: Alignment) -> bool:
    in_short, in_long = (piece.state_counts().any(axis=1) for piece in (short, long))
    shared = in_short & in_long
    if shared.sum() < max(2, 0.8 * min(in_short.sum(), in_long.sum())):
        return False
    few, many = short.symbols[shared], long.symbols[shared]
    if len({_ungapped(row) for row in few}) < 2:  # without variation, agreement says little
        return False
    if all(_ungapped(one) == _ungapped(other) for one, other in zip(few, many, strict=True)):
        return True
    remaining = (column.tobytes() for column in many.T)
    return all(column.tobytes() in remaining for column in few.T)
