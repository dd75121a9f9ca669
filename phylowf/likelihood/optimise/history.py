"""L-BFGS's curvature pairs from earlier fits, which make a fit of a neighbouring tree quicker."""

from typing import NamedTuple, Protocol

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.optimise.lbfgs import (
    MEMORY,
    Lbfgs,
    Stopping,
    advance,
    begin,
    move_off_bounds,
    new_lbfgs,
    recall,
    refused_below,
    secants,
)

_MOST_PAIRS, _MOST_VALUES = 150, 200_000


class Evaluate(Protocol):
    def __call__(self, parameters: Floats, refused: float = ...) -> tuple[float, Floats]:
        """The value and, unless that is below `refused`, its gradient."""


class Layout(NamedTuple):
    """A parameter vector has `shared` values, and then an equal row for each of some clades."""

    shared: int
    clades: tuple[int, ...]


class Pairs(NamedTuple):
    """One run's `lbfgs.secants`, on a vector with rows for these clades."""

    clades: tuple[int, ...]
    secants: Floats


History = tuple[Pairs, ...]


def optimised(
    evaluate: Evaluate,
    start: Floats,
    limits: tuple[Floats, Floats],
    stopping: Stopping,
    layout: Layout,
    history: History = (),
) -> tuple[Lbfgs, History]:
    """Run L-BFGS once, and return its final state and the history with its own pairs added.

    Args:
        limits: The preconditioner and the upper bounds.
    """
    memory = int(np.clip(_MOST_VALUES // len(start), MEMORY, _MOST_PAIRS))
    lbfgs = new_lbfgs(start.copy(), *limits, memory)
    value, lbfgs.derivatives[:] = evaluate(lbfgs.parameters)
    if move_off_bounds(lbfgs):
        value, lbfgs.derivatives[:] = evaluate(lbfgs.parameters)
    begin(lbfgs)
    if history:
        recall(lbfgs, _in_layout(history, layout, len(start)))
    while advance(lbfgs, value, stopping):
        value, lbfgs.derivatives[:] = evaluate(lbfgs.parameters, refused_below(lbfgs, stopping))
    if len(learnt := secants(lbfgs)):
        history = (*history, Pairs(layout.clades, learnt.astype(np.float32)))
    while sum(len(pairs.secants) for pairs in history[1:]) >= memory:
        history = history[1:]
    return lbfgs, history


def _in_layout(history: History, layout: Layout, size: int) -> Floats:
    """All pairs, with zeros for the branches that an earlier tree lacked."""
    width, found = (size - layout.shared) // len(layout.clades), []
    for clades, known in history:
        node_of = {clade: node for node, clade in enumerate(clades)}
        nodes = np.array([node_of.get(clade, -1) for clade in layout.clades]).repeat(width)
        places = layout.shared + width * nodes + np.arange(len(nodes)) % width
        by_rows = known[:, :, places] * (nodes >= 0)
        found.append(np.concatenate([known[:, :, : layout.shared], by_rows], axis=2))
    return np.concatenate(found, dtype=float)
