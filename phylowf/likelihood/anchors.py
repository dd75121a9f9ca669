"""The order in which the taxa serve as the anchor, beside which every tree is rooted."""

from collections.abc import Sequence

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.divergence import divergence_matrices

_PRIOR_SITES = 20


def anchor_order(alignment: Alignment, outgroup: Sequence[str]) -> tuple[int, ...]:
    """The outgroup, those first that attach nearest to its stem; then the least divergent taxa.

    Without an outgroup the root thus lies beside a short and central branch, so that drift runs
    outwards to the unusual taxa, and the root stays where it is when those move.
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
    depths = distances[:, ~is_out].mean(axis=1) if not is_out.all() else np.zeros(count)
    if is_out.sum() > 1:
        forks = (depths[:, None] + depths - distances) / 2
        np.fill_diagonal(forks, 0.0)
        depths = np.where(is_out, forks[:, is_out].max(axis=1) + 1e-3 * depths, depths)
    return tuple(sorted(range(count), key=lambda taxon: (not is_out[taxon], depths[taxon])))
