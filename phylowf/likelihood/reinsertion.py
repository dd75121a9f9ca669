"""Starting trees in which the outlying taxa cannot have attracted each other.

Several long or drifting lineages that have gathered hold each other in place, since moving any one
of them loses. So each is placed among the ordinary taxa as if the others were not there.
"""

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.edges import measured_tree
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.neighbourhood import Neighbourhood
from phylowf.tree.moves import resolved
from phylowf.tree.tree import Tree, members


def unusual_composition(data: Data) -> Floats:
    """How far each taxon's composition lies from the median one."""
    distances = np.zeros(len(data.taxa))
    for part in data.parts:
        counts = part.counts.sum(axis=0) + 20 * part.frequencies
        frequencies = counts / counts.sum(axis=1, keepdims=True)
        distances += part.site_count * np.abs(frequencies - np.median(frequencies, 0)).sum(axis=1)
    return distances


def long_branches(fit: Fit, data: Data) -> Floats:
    """How far each taxon lies from the others along the tree."""
    return np.median(measured_tree(fit, data).path_lengths(), axis=1)


def reinserted(fit: Fit, data: Data, oddness: Floats) -> Tree:
    """The fit's tree with the oddest quarter of the taxa each put where it belongs by itself."""
    tree, count = fit.tree, min(len(data.taxa) // 4, policy.MOST_REINSERTED)
    if count < 2:
        return tree
    outlying = sum(1 << int(taxon) for taxon in np.argsort(-oddness, kind="stable")[:count])
    ordinary = tree.everything ^ outlying
    top = 1 << next(members(ordinary))

    def below(edge: int) -> int:
        """The side of an edge that lacks one ordinary taxon."""
        return tree.clades[edge] ^ tree.everything if tree.clades[edge] & top else tree.clades[edge]

    guests: dict[int, int] = {}
    for taxon, edge in Neighbourhood(fit, data).insertions_apart(outlying).items():
        host = below(edge) & ordinary
        guests[host] = guests.get(host, 0) | 1 << taxon
    sides = {below(edge) & group for edge in tree.edges for group in guests.values()}
    for host in {below(edge) & ordinary for edge in tree.edges} - {0}:
        lower = host | sum(
            group for other, group in guests.items() if host != other == other & host
        )
        sides |= {lower, lower | guests.get(host, 0), guests.get(host, 0)}
    return resolved(Tree.from_splits(tree.taxa, sides - {0}))
