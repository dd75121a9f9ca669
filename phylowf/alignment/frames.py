"""Checks of the reading frame, by its stop codons and by where the sequences vary."""

from collections.abc import Mapping

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, GAP
from phylowf.alignment.genetic_codes import GeneticCode, stop_codons
from phylowf.alignment.subsets import Subsets
from phylowf.arrays import Integers
from phylowf.errors import UserError, listing

_COMMON_CODES = (1, 2, 5, 4, 6)
_CODE_WITH_FEWEST_STOPS = 5  # TAA and TAG, which stop in nearly every code
_CLOSED, _MANY_STOPS, _FEW_STOPS = 4.0, 1.0, 0.5  # in a sequence
_MOST_WARNINGS = 5
_LONGEST_GENE = 100_000


def check_frames(alignment: Alignment, subsets: Subsets, genetic_code: GeneticCode) -> None:
    """Refuse one `codon_start` for several loci if it fits some of them and not others.

    Genes are often cut within a codon, which shifts all that follow them in a concatenation.
    """
    stretches, codes = _stretches(subsets), subsets.genetic_codes(genetic_code)
    if isinstance(subsets.codon_start, Mapping) or len(stretches) < 2:
        return
    first_start = next(iter(stretches.values()))[1]
    starts = {}
    for name, (columns, start) in stretches.items():
        symbols, is_shifted = _symbols(alignment, subsets, columns), (start - first_start) % 3 != 0
        if evident := _evident_start(symbols, start, _commonest(codes[columns]), is_shifted):
            starts[name] = evident
    if not (wrong := [name for name, start in starts.items() if start != stretches[name][1]]):
        return
    mapping = listing((f"{name}: {start}" for name, start in starts.items()), 40)
    remedy = (
        "Give each coding locus the site of its own first whole codon; the sequences suggest "
        f"`codon_start: {{{mapping}}}`."
    )
    if any(len(subsets.columns.loci[name]) < len(stretches[name][0]) for name in starts):
        remedy = "The loci are divided by codon position already, so remove `codon_start`."
    raise UserError(
        f"`codon_start: {subsets.codon_start}` puts {listing(map(repr, wrong))} out of frame. "
        + remedy
    )


def frame_warnings(alignment: Alignment, subsets: Subsets, genetic_code: GeneticCode) -> list[str]:
    """Name each stretch whose frame has stops, with the frames and codes that have none."""
    warnings, column_codes = [], subsets.genetic_codes(genetic_code)
    for name, (columns, start) in _stretches(subsets).items():
        symbols, own = _symbols(alignment, subsets, columns), _commonest(column_codes[columns])
        if (stops := _stops(symbols, start, own)) < _MANY_STOPS:
            continue
        frames = [n for n in _frames(start) if _stops(symbols, n, own) < _FEW_STOPS]
        codes = [code for code in _COMMON_CODES if _stops(symbols, start, code) < _FEW_STOPS]
        settings = [("genetic_code", n) for n in codes[:1]] + [("codon_start", n) for n in frames]
        remedies = [f"{key}: {n if name == 'all' else f'{{{name}: {n}}}'}" for key, n in settings]
        warnings.append(
            f"{'The alignment' if name == 'all' else name} has {stops:.1f} stop codons per "
            f"sequence when read from site {start}; "
            + (f"it has none with {' or '.join(remedies)}." if remedies else "so has every frame.")
        )
    if (more := len(warnings) - _MOST_WARNINGS) > 1:
        warnings[_MOST_WARNINGS:] = [f"{more:,} more loci have stop codons in their frame."]
    return warnings


def unused_frame(alignment: Alignment, subsets: Subsets, genetic_code: GeneticCode) -> int | None:
    """The `codon_start` of DNA that was given none, if just one frame is free of stops."""
    columns = np.arange(subsets.columns.column_count)
    is_divided = subsets.frames or subsets.columns.positions or subsets.columns.from_folder
    if alignment.alphabet is not DNA or is_divided or len(columns) > _LONGEST_GENE:
        return None
    code = _commonest(subsets.genetic_codes(genetic_code))
    stops = _stops_by_frame(_symbols(alignment, subsets, columns), 1, code)
    best, second, _ = sorted(stops, key=stops.__getitem__)
    return best if stops[best] < _FEW_STOPS and stops[second] >= _CLOSED else None


def _stretches(subsets: Subsets) -> dict[str, tuple[Integers, int]]:
    """The frames, with one that runs through the whole alignment cut at the ends of its genes."""
    if list(subsets.frames) != ["all"] or isinstance(subsets.codon_start, Mapping):
        return subsets.frames
    whole, start = subsets.frames["all"]
    stretches, previous = {}, -3
    # The frame runs through the DNA alone, so the loci are placed among its columns.
    place = np.full(subsets.columns.column_count, -1)
    place[whole] = np.arange(len(whole))
    loci = {name: place[at] for name, at in subsets.columns.loci.items() if place[at].min() >= 0}
    for name, columns in sorted(loci.items(), key=lambda locus: locus[1][0]):
        first, steps = int(columns[0]), set(np.unique(np.diff(columns)))
        # Of a gene's three positions, the first stands for the gene.
        if steps in ({1}, {3}) and first >= previous + 3 and columns[-1] >= start:
            gene = whole[first : columns[-1] + max(steps)]
            stretches[name], previous = (gene, _start_within(first, start)), first
    return stretches if len(stretches) > 1 else subsets.frames


def _commonest(codes: Integers) -> int:
    return int(np.bincount(codes).argmax())


def _start_within(first: int, start: int) -> int:
    """The first whole codon of a locus that begins at column `first`, in the alignment's frame."""
    return start - first if start > first else (start - 1 - first) % 3 + 1


def _frames(start: int) -> range:
    first = start - (start - 1) % 3
    return range(first, first + 3)


def _symbols(alignment: Alignment, subsets: Subsets, columns: Integers) -> Integers:
    """The sequences that have data there, with gaps for the excluded columns."""
    sites = subsets.columns.site_of[columns]
    symbols = alignment.symbols[:, sites]
    symbols[:, sites < 0] = GAP
    return symbols[(DNA.masks[symbols] != DNA.any_state).any(axis=1)]


def _evident_start(
    symbols: Integers, start: int, genetic_code: int, is_shifted: bool
) -> int | None:
    """`start`, unless the data speak for another frame; None if every frame has stops.

    Short genes may have no stop in a wrong frame. So for a locus that does not begin as the first
    one does, it also counts that third positions vary most.
    """
    stops = _stops_by_frame(symbols, start, genetic_code)
    open_frames = [n for n in stops if stops[n] < _FEW_STOPS]
    if not open_frames:
        return None
    if stops[start] < _MANY_STOPS and not is_shifted:
        return start
    is_base = np.array([(symbols == base).any(axis=0) for base in b"ACGT"])
    varying = {n: int((is_base[:, n + 1 :: 3].sum(axis=0) > 1).sum()) for n in stops}
    best = max(open_frames, key=varying.__getitem__)
    lead = varying[best] - varying[start]
    is_clear = lead > 2 * np.sqrt(varying[best] + varying[start])
    return best if stops[start] >= _MANY_STOPS or is_clear else start


def _stops_by_frame(symbols: Integers, start: int, genetic_code: int) -> dict[int, float]:
    """Leniently, since the user may not have set the code."""
    codes = genetic_code, _CODE_WITH_FEWEST_STOPS
    return {n: min(_stops(symbols, n, code) for code in codes) for n in _frames(start)}


def _stops(symbols: Integers, start: int, genetic_code: int) -> float:
    """The mean number of stop codons in a sequence, not counting a last one."""
    length = max((symbols.shape[1] - start + 1) // 3 - 1, 0)
    if not length or not len(symbols):
        return 0.0
    codons = np.ascontiguousarray(symbols[:, start - 1 : start - 1 + 3 * length]).view("S3")
    stops = stop_codons(genetic_code)
    return sum(np.count_nonzero(codons == stop.encode()) for stop in stops) / len(symbols)
