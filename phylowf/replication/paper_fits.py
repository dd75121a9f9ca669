"""Fits made the way Jayaswal et al. (2005) made theirs. Only the ledger uses them."""

from dataclasses import replace

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.models import BH
from phylowf.likelihood.models.fitter import Estimate
from phylowf.likelihood.models.nucleotide.fitting import (
    climbed,
    evaluation,
    preconditioner,
    problem_of,
    upper_bounds,
)
from phylowf.likelihood.models.nucleotide.layout import EXCHANGES, FREQUENCIES, SHARED
from phylowf.likelihood.models.nucleotide.starts import plain_start
from phylowf.likelihood.optimise.maximise import FULL
from phylowf.tree.tree import Tree

_MOST_ITERATIONS = 500


def stopped_early(data: Data, tree: Tree, log_likelihood: float) -> Fit:
    """Plain EM from the paper's start, halted where it passes the paper's log-likelihood."""
    from scipy.optimize import brentq  # slow to import

    (part,), tree = data.parts, data.rooted(tree)
    before = after = plain_start(BH, part, tree)
    for _ in range(_MOST_ITERATIONS):
        process = evaluation(BH, part, tree, after)
        if process.log_likelihood >= log_likelihood:
            break
        counts, before, after = process.counts[:, 0], after, after.copy()
        after[SHARED:] = (counts / counts.sum(axis=2, keepdims=True)).ravel()
        after[FREQUENCIES : FREQUENCIES + 4] = counts[-1].sum(axis=1) / part.site_count
    else:
        return Fit(BH, tree, (Estimate(after, process.log_likelihood, False),), is_full=False)

    def between(share: float) -> Floats:
        return before + share * (after - before)

    share = brentq(
        lambda s: evaluation(BH, part, tree, between(s)).log_likelihood - log_likelihood, 0, 1
    )
    return Fit(BH, tree, (Estimate(between(share), log_likelihood, False),), is_full=False)


def with_observed_frequencies(fit: Fit, data: Data, ratio: float | None = None) -> Fit:
    """Refit a reversible model with its frequencies counted, as PAUP* and DNAML take them.

    Args:
        ratio: For F84, a fixed ratio of transitions to transversions.
    """
    model = fit.model
    (part,), start = data.parts, fit.estimates[0].parameters.copy()
    has_state = part.patterns.masks == (1 << np.arange(4))[:, None, None]
    counts = has_state.sum(axis=1) @ part.patterns.weights
    start[FREQUENCIES : FREQUENCIES + 4] = counts / counts.sum()
    movable = preconditioner(model, part, start)
    movable[FREQUENCIES : FREQUENCIES + 4] = 0.0
    if ratio is not None:
        a, c, g, t = counts / counts.sum()
        within = a * g / (a + g) + c * t / (c + t)
        start[EXCHANGES] = (ratio * (a + g) * (c + t) - a * g - c * t) / within
        movable[EXCHANGES] = 0.0
    problem = problem_of(model, part.sites, fit.tree.parents)
    return replace(fit, estimates=(climbed(problem, start, movable, upper_bounds(start), FULL),))
