"""The one simulator. It takes the same matrices as the pruning kernel."""

from dataclasses import replace

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA
from phylowf.arrays import Floats, Integers
from phylowf.likelihood.data import Data, Part
from phylowf.likelihood.process import Process
from phylowf.tree.tree import Tree


def simulate_states(
    tree: Tree, roots: Floats, matrices: Floats, sites: int, random: np.random.Generator
) -> Integers:
    """Draw the leaves' states, taxa by sites.

    Args:
        roots: P(class, state at the root).
        matrices: P(state below | state above, class), edges by classes by 4 by 4.
    """
    rows = np.empty((len(tree.clades), sites), np.uint8)  # 4 times the class, plus the state
    rows[tree.root] = np.searchsorted(np.cumsum(roots.ravel())[:-1], random.random(sites), "right")
    first_row = rows[tree.root] & ~np.uint8(3)
    thresholds = np.cumsum(matrices, axis=3).reshape(len(matrices), -1, 4).swapaxes(1, 2)[:, :3]
    for edge in reversed(tree.edges):
        passed = thresholds[edge].take(rows[tree.parents[edge]], axis=1) <= random.random(sites)
        rows[edge] = first_row + passed.sum(axis=0, dtype=np.uint8)
    return rows[: len(tree.taxa)] & 3


def as_alignment(tree: Tree, states: Integers) -> Alignment:
    return Alignment(tree.taxa, np.frombuffer(DNA.states.encode(), np.uint8)[states])


def replicate_of(
    data: Data, tree: Tree, processes: list[Process], random: np.random.Generator
) -> Data:
    """Data like these, drawn from each part's process. Ambiguous cells become unknown."""
    parts = []
    for part, process in zip(data.parts, processes, strict=True):
        states = simulate_states(tree, process.roots, process.matrices, part.site_count, random)
        is_known = (np.bitwise_count(part.patterns.masks) == 1)[:, part.patterns.of_site]
        masks = np.where(is_known, np.uint8(1) << states, np.uint8(DNA.any_state))
        parts.append(Part.of(part.name, part.columns, masks))
    return replace(data, parts=tuple(parts))
