"""F84's branch lengths, each with an interval from its own curvature, as PHYLIP's DNAML has it."""

import numpy as np
from scipy.special import ndtri, softmax

from phylowf import LEVEL
from phylowf.arrays import Floats, Integers
from phylowf.likelihood.data import Data
from phylowf.likelihood.engine.process import Process
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.models import F84
from phylowf.likelihood.models.nucleotide.fitter import NucleotideFitter
from phylowf.tree.tree import Tree

_CELLS_AT_ONCE = 2_000_000  # nodes times patterns
_TINY = 1e-300


def f84_lengths(f84: Fit, whole: Data) -> dict[str, Floats]:
    tree, parameters = f84.tree, f84.estimates[0].parameters
    fitter = NucleotideFitter(F84, whole.parts[0])
    process, (masks, weights, _) = fitter.process(parameters), fitter.part.patterns
    generator = fitter.matrices(parameters, np.float64).work.generator[0]
    step = _CELLS_AT_ONCE // len(tree.clades) + 1
    runs = (slice(first, first + step) for first in range(0, len(weights), step))
    by_run = [_curvatures(tree, process, generator, masks[:, at]) @ weights[at] for at in runs]
    lengths, curvatures = fitter.rows(parameters)[:, 0].round(12), np.sum(by_run, axis=0)
    reach = -ndtri(LEVEL / 2) / np.sqrt(np.where(curvatures > 0, curvatures, np.nan))
    return {
        "f84_length": lengths,
        "f84_low": np.fmax(lengths - reach, 0),
        "f84_high": lengths + reach,
    }


def _curvatures(tree: Tree, process: Process, generator: Floats, masks: Integers) -> Floats:
    """Minus the second derivative of each pattern's log-likelihood by each edge's length.

    The engines give only the total's gradient, whose differences would take a pass for each edge.
    """
    matrices = process.matrices[:, 0]
    # Of each node's states: first with the data below it, and then with all of them.
    logs = np.zeros((len(tree.clades), len(generator), masks.shape[1]))
    is_allowed = masks[:, None] >> np.arange(len(generator))[:, None] & 1
    logs[: len(masks)] = np.where(is_allowed, 0.0, -np.inf)
    from_below = np.empty_like(logs[:-1])
    for edge in tree.edges:
        from_below[edge] = matrices[edge] @ softmax(logs[edge], axis=0) + _TINY
        logs[tree.parents[edge]] += np.log(from_below[edge])
    logs[tree.root] += np.log(process.roots[0] + _TINY)[:, None]
    found = np.empty((tree.root, masks.shape[1]))
    for edge in reversed(tree.edges):
        below = from_below[edge]
        above = softmax(logs[tree.parents[edge]] - np.log(below), axis=0)
        logs[edge] += np.log(matrices[edge].T @ above + _TINY)
        terms = below, generator @ below, generator @ generator @ below
        value, slope, bend = ((above * term).sum(axis=0) for term in terms)
        found[edge] = (slope / value) ** 2 - bend / value
    return found
