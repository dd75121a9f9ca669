"""Edge lengths from which a fit starts when nothing is known of its tree."""

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.part import Part
from phylowf.tree.tree import Tree

_HIDDEN = 1.5  # changes that happened, for each that is counted


def first_lengths(part: Part, tree: Tree) -> Floats:
    """Equal ones from the states that each site has, or on a large tree those of parsimony.

    With many taxa most sites have every state, so counting states gives a tree that is far too
    short, and the climb then spends hundreds of steps moving the sites between rate classes.
    """
    if len(tree.taxa) < policy.FEWEST_TAXA_FOR_PARSIMONY_LENGTHS:
        return np.full(tree.root, _HIDDEN * part.changes / tree.root)
    return _HIDDEN * (changes_by_edge(part, tree) + 0.5) / part.site_count


def changes_by_edge(part: Part, tree: Tree) -> Floats:
    """In one of Fitch's reconstructions. A polytomy is resolved in the order of its children."""
    allowed = list(part.patterns.masks)
    for node in tree.inner_nodes:
        own, *others = (allowed[child] for child in tree.children[node])
        for other in others:
            own = np.where(own & other, own & other, own | other)
        allowed.append(own)
    states, changes = {tree.root: allowed[-1] & -allowed[-1]}, np.zeros(tree.root)
    for edge in reversed(tree.edges):
        above, own = states[int(tree.parents[edge])], allowed[edge]
        has_changed = own & above == 0
        changes[edge] = part.patterns.weights @ has_changed
        if edge >= len(tree.taxa):
            states[edge] = np.where(has_changed, own & -own, above)
    return changes
