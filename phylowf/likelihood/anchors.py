"""The order in which the taxa serve as the anchor, beside which every tree is rooted."""

from collections.abc import Sequence

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.divergence import divergence_matrices
from phylowf.arrays import Integers
from phylowf.seeds import generator

_PRIOR_SITES = 20


def anchor_order(alignment: Alignment, outgroup: Sequence[str]) -> tuple[int, ...]:
    """The outgroup, those first that attach nearest to its stem; then the least divergent taxa.

    Without an outgroup the root thus lies beside a short and central branch, so that drift runs
    outwards to the unusual taxa, and the root stays where it is when those move. The order depends
    on neither the taxa's names nor the order of the columns.
    """
    count = len(alignment.taxa)
    compared, different = np.zeros((2, count, count))
    for _, own in alignment.by_alphabet():
        for first, second, counts in divergence_matrices(own):
            compared[first, second] += counts.sum(axis=(1, 2))
            different[first, second] += counts.sum(axis=(1, 2)) - np.einsum("pii->p", counts)
    compared, different = compared + compared.T, different + different.T
    # Pairs that share few sites count as being typically far apart.
    typical = different.sum() / max(compared.sum(), 1)
    distances = (different + _PRIOR_SITES * typical) / (compared + _PRIOR_SITES)
    np.fill_diagonal(distances, 0.0)
    is_out = np.isin(alignment.taxa, outgroup)
    # Sorted terms are rounded alike in any order of the taxa.
    depths = np.sort(distances[:, ~is_out]).sum(axis=1) / max(count - is_out.sum(), 1)
    if is_out.sum() > 1:
        forks = (depths[:, None] + depths - distances) / 2
        np.fill_diagonal(forks, 0.0)
        depths = np.where(is_out, forks[:, is_out].max(axis=1) + 1e-3 * depths, depths)
    distinct, ranks = np.unique(depths, return_inverse=True)
    among_equals = _signatures(alignment.symbols, ranks) if len(distinct) < count else ranks
    return tuple(np.lexsort((among_equals, depths, ~is_out)).tolist())


def _signatures(symbols: Integers, ranks: Integers) -> list[np.uint64]:
    """A checksum of each taxon's states and of the columns that they lie in, to break ties."""
    codes = generator(0, "signatures").integers(2**64, size=(len(ranks) + 1, 256), dtype=np.uint64)
    columns = sum(codes[rank, row] for rank, row in zip(ranks, symbols, strict=True))
    return [(columns ^ codes[-1, row]).sum() for row in symbols]
