"""Parameter vectors to start a fit from."""

import numpy as np

from phylowf.arrays import Booleans, Floats
from phylowf.likelihood.models import F84, Model
from phylowf.likelihood.models.first_lengths import first_lengths
from phylowf.likelihood.models.kinds import Edges, Rates
from phylowf.likelihood.models.nucleotide.layout import (
    EXCHANGES,
    FREQUENCIES,
    INVARIABLE,
    OFF_DIAGONAL,
    SHARED,
    VALUES_PER_EDGE,
    VARIANCE,
    edge_values,
)
from phylowf.likelihood.optimise.lbfgs import FLOOR
from phylowf.likelihood.part import Part
from phylowf.tree.tree import Tree


def plain_start(model: Model, part: Part, tree: Tree) -> Floats:
    """For free matrices this is the start of Jayaswal et al. (2005)."""
    parameters = np.zeros(SHARED + VALUES_PER_EDGE[model.edges] * tree.root)
    edges = edge_values(model.edges, parameters)
    parameters[FREQUENCIES : FREQUENCIES + 4] = part.frequencies
    if model.edges is Edges.TRANSITION_MATRIX:
        parameters[FREQUENCIES : FREQUENCIES + 4] = 1 / 4
        edges[:] = np.where(OFF_DIAGONAL, 1 / 6, 1 / 2).ravel()
    elif model.edges is Edges.RATE_MATRIX:
        edges[:] = first_lengths(part, tree)[:, None] / 3
    else:
        parameters[EXCHANGES : EXCHANGES + 6] = (
            (1, 0, 0, 0, 0, 0) if model == F84 else (1, 3, 1, 1, 3, 1)
        )
        edges[:, 0] = first_lengths(part, tree)
    if model.rates is Rates.GAMMA:
        parameters[VARIANCE] = 1.0
    elif model.rates is Rates.INVARIABLE:
        odds = [0.4, 0, 0, 0] if model.is_reversible else 0.4 * part.frequencies
        parameters[INVARIABLE : INVARIABLE + 4] = odds
    return _without_absent_bases(model, part, parameters)


def into_absent_bases(model: Model, part: Part, size: int) -> Booleans:
    """A general model's parameters that lead to a base which no taxon has. They stay at zero.

    A fit would use such a base as a hidden state, and crawl along the ridges which that opens.
    """
    places, is_absent = np.zeros(size, bool), part.counts.sum(axis=(0, 1)) == 0
    if model.is_general and is_absent.any():
        leads_there = OFF_DIAGONAL & is_absent
        is_whole = model.edges is Edges.TRANSITION_MATRIX
        edge_values(model.edges, places)[:] = (
            leads_there.ravel() if is_whole else leads_there[OFF_DIAGONAL]
        )
        places[FREQUENCIES : FREQUENCIES + 4] = is_absent
    return places


def perturbed_start(
    model: Model, part: Part, near: Floats, leaves: int, random: np.random.Generator
) -> Floats:
    """A general model's start from which a fit may reach another maximum.

    Maxima differ mostly in which changes they put on the inner edges. Those edges are drawn
    afresh, widely scattered about the mean edge; the leaves' edges are only lifted off zero.
    """
    parameters = near.copy()
    edges = edge_values(model.edges, parameters)
    changes = OFF_DIAGONAL.ravel() if model.edges is Edges.TRANSITION_MATRIX else np.ones(12, bool)
    mean = edges[:, changes].mean(axis=0)
    mean += mean.mean() / 4
    scatter = np.exp(2.5 * random.standard_normal((len(edges) - leaves, 12)))
    edges[:leaves, changes] += mean / 10
    edges[leaves:, changes] = np.minimum(mean * scatter, 0.5)
    if model.edges is Edges.TRANSITION_MATRIX and random.random() < 0.5:
        # With few sites, the best matrix need not be heaviest on its diagonal.
        edges[leaves:] = random.random(edges[leaves:].shape) ** 3 + 0.01
    return _without_absent_bases(model, part, parameters)


def _without_absent_bases(model: Model, part: Part, parameters: Floats) -> Floats:
    return np.where(into_absent_bases(model, part, len(parameters)), FLOOR, parameters)
