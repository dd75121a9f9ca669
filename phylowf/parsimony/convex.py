"""Probability parsimony as cvxpy states it: slow, plain, and independent of the compiled solver."""

import warnings
from contextlib import suppress

import cvxpy as cp
import numpy as np
import pandas as pd

from phylowf.arrays import Floats, Integers
from phylowf.parsimony.probability import ProbabilityParsimony, Scored
from phylowf.seeds import generator
from phylowf.tree.tree import Tree

_SAMPLE = 12
_AGREEMENT = 1e-5


class ConvexSite:
    """One site on one tree, as a problem that is compiled once and solved for any leaves."""

    def __init__(self, tree: Tree, states: int, corrected: bool = True) -> None:
        self.leaves = cp.Parameter((len(tree.taxa), states), nonneg=True)
        self.inner = cp.Variable((len(tree.inner_nodes), states), nonneg=True)
        vectors = cp.vstack([self.leaves, self.inner])
        distances = cp.sum(cp.abs(vectors[:-1] - vectors[tree.parents[:-1]]), axis=1) / 2
        saturation = 1 - 1 / states
        costs = -saturation * cp.log(1 - distances / saturation) if corrected else distances
        self._problem = cp.Problem(cp.Minimize(cp.sum(costs)), [cp.sum(self.inner, axis=1) == 1])

    def length(self, leaves: Floats) -> float:
        """NaN if the solver cannot vouch for its answer."""
        self.leaves.value = leaves
        for tolerance in (1e-9, 1e-8, 1e-7):
            limits = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), tolerance)
            with warnings.catch_warnings(action="ignore"), suppress(cp.SolverError):
                self._problem.solve(cp.CLARABEL, warm_start=False, **limits)
                if self._problem.status in (cp.OPTIMAL, cp.INFEASIBLE):
                    return float(np.asarray(self._problem.value))
        return np.nan


def convex_length(
    tree: Tree, masks: Integers, states: int, unknown: str = "ignore", corrected: bool = True
) -> float:
    """The length of one column, given as a mask for each taxon."""
    known = np.flatnonzero((masks != (1 << states) - 1) | (unknown == "uniform"))
    if len(known) < 3:
        return 0.0
    allowed = masks[known, None].astype(int) >> np.arange(states) & 1
    subtree = tree.restricted_to(sum(1 << int(taxon) for taxon in known))
    return ConvexSite(subtree, states, corrected).length(allowed / allowed.sum(axis=1)[:, None])


def check_sample(parsimony: ProbabilityParsimony, scored: Scored, seed: int) -> pd.DataFrame:
    """Solve a sample of the variable patterns again with cvxpy, and fail if it disagrees."""
    patterns, of_pattern = parsimony.characters.patterns, parsimony.classes.of_pattern
    variable = np.flatnonzero(parsimony.classes.states[of_pattern])
    rows = []
    for pattern in np.sort(generator(seed, "check").permutation(variable)[:_SAMPLE]):
        states = len(parsimony.characters.states)
        theirs = convex_length(scored.tree, patterns.masks[:, pattern], states, parsimony.unknown)
        ours = float(scored.solutions.lengths[of_pattern[pattern]])
        site = int(np.argmax(patterns.of_site == pattern)) + 1
        if ours != theirs and abs(ours - theirs) > _AGREEMENT * (1 + min(ours, theirs)):
            raise RuntimeError(f"site {site} has length {ours}, but cvxpy finds {theirs}")
        rows.append((site, ours, theirs, "cvxpy did not converge" * int(np.isnan(theirs))))
    return pd.DataFrame(rows, columns=["site", "length_jc", "cvxpy", "note"])
