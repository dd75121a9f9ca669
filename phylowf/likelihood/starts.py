"""Parameter vectors to start a fit from."""

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.data import Part
from phylowf.likelihood.models import (
    EXCHANGES,
    F84,
    FREQUENCIES,
    GAMMA_RATES,
    INVARIABLE,
    INVARIABLE_SITES,
    OFF_DIAGONAL,
    RATE_MATRIX,
    SHARED,
    TRANSITION_MATRIX,
    VARIANCE,
    Model,
)
from phylowf.likelihood.process import Process
from phylowf.tree.tree import Tree


def plain_start(model: Model, part: Part, tree: Tree) -> Floats:
    """Equal edges. For free matrices this is the start of Jayaswal et al. (2005)."""
    parameters = np.zeros(SHARED + model.width * tree.root)
    edges, length = model.edge_values(parameters), 1.5 * part.changes / tree.root
    parameters[FREQUENCIES : FREQUENCIES + 4] = part.frequencies
    if model.width == TRANSITION_MATRIX:
        parameters[FREQUENCIES : FREQUENCIES + 4] = 1 / 4
        edges[:] = np.where(OFF_DIAGONAL, 1 / 6, 1 / 2).ravel()
    elif model.width == RATE_MATRIX:
        edges[:] = length / 3
    else:
        parameters[EXCHANGES : EXCHANGES + 6] = (
            (1, 0, 0, 0, 0, 0) if model is F84 else (1, 3, 1, 1, 3, 1)
        )
        edges[:] = length
    if model.classes == GAMMA_RATES:
        parameters[VARIANCE] = 1.0
    elif model.classes == INVARIABLE_SITES:
        odds = [0.4, 0, 0, 0] if model.is_reversible else 0.4 * part.frequencies
        parameters[INVARIABLE : INVARIABLE + 4] = odds
    return parameters


def nested_start(general: Model, reversible: Floats, process: Process) -> Floats:
    """The general model's parameters that give the same process as a reversible model's."""
    shared = np.zeros(SHARED)
    frequencies = process.roots[0] / process.roots[0].sum()
    shared[FREQUENCIES : FREQUENCIES + 4] = frequencies
    shared[VARIANCE] = reversible[VARIANCE]
    shared[INVARIABLE : INVARIABLE + 4] = reversible[INVARIABLE] * frequencies
    if general.width == RATE_MATRIX:
        return np.concatenate([shared, process.generators[:, OFF_DIAGONAL].ravel()])
    return np.concatenate([shared, process.matrices[:, 0].ravel()])


def carried_start(model: Model, parameters: Floats, old: Tree, new: Tree) -> Floats:
    """One tree's parameters on another: shared edges keep theirs, and new ones start short."""
    sources = np.array([old.node_of.get(clade, -1) for clade in new.clades[:-1]])
    values = model.edge_values(parameters)
    edges = values[sources]
    edges[sources < 0] = values.mean(axis=0) / 5
    if model.width == TRANSITION_MATRIX:
        edges[np.ix_(sources < 0, ~OFF_DIAGONAL.ravel())] = 1.0
    return np.concatenate([parameters[:SHARED], edges.ravel()])


def shaken_start(model: Model, near: Floats, leaves: int, random: np.random.Generator) -> Floats:
    """A general model's start from which a fit may reach another maximum.

    Maxima differ mostly in which changes they put on the inner edges. Those edges are drawn
    afresh, widely scattered about the mean edge; the leaves' edges are only lifted off zero.
    """
    parameters = near.copy()
    edges = model.edge_values(parameters)
    changes = OFF_DIAGONAL.ravel() if model.width == TRANSITION_MATRIX else np.ones(12, bool)
    mean = edges[:, changes].mean(axis=0)
    mean += mean.mean() / 4
    scatter = np.exp(2.5 * random.standard_normal((len(edges) - leaves, 12)))
    edges[:leaves, changes] += mean / 10
    edges[leaves:, changes] = np.minimum(mean * scatter, 0.5)
    return parameters
