"""What a fit says of each edge: its length, and how far its ends are from symmetry."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from phylowf.arrays import Floats
from phylowf.distance.measures import paralinear
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.models import FREQUENCIES, TRANSITION_MATRIX, Model
from phylowf.likelihood.process import Process
from phylowf.symmetry.statistics import matched_pairs
from phylowf.tree.tree import Tree

NO_COUNT = 1e-3  # a fitted count below this is an estimate on the boundary
_ORDERS = np.array(list(permutations(range(4))))


def relabelled(fit: Fit) -> Fit:
    """Name the inner states so that free matrices are heaviest on their diagonals.

    The likelihood is the same under any names. They are fixed from the leaves upwards.
    """
    if fit.model.width != TRANSITION_MATRIX:
        return fit
    tree, estimates = fit.tree, []
    for estimate in fit.estimates:
        parameters = estimate.parameters.copy()
        matrices = fit.model.edge_values(parameters).reshape(-1, 4, 4)
        matrices /= matrices.sum(axis=2, keepdims=True)
        for node in tree.inner_nodes:
            children = list(tree.children[node])
            order = _ORDERS[matrices[children].sum(axis=0)[_ORDERS, range(4)].sum(axis=1).argmax()]
            matrices[children] = matrices[children][:, order]
            if node == tree.root:
                parameters[FREQUENCIES : FREQUENCIES + 4] = parameters[FREQUENCIES + order]
            else:
                matrices[node] = matrices[node][:, order]
        estimates.append(replace(estimate, parameters=parameters))
    return replace(fit, estimates=tuple(estimates))


def joint_counts(fit: Fit, data: Data) -> Floats:
    """The fitted number of sites with each pair of states, parts by edges by above by below."""
    pairs = zip(data.parts, relabelled(fit).processes(data), strict=True)
    counts = np.array([process.joints(fit.tree) * part.site_count for part, process in pairs])
    return np.where(counts < NO_COUNT, 0.0, counts)


def symmetry_statistics(counts: Floats) -> Floats:
    """Bowker's and Stuart's statistics of `joint_counts`, summed over the parts: 2 by edges."""
    tests = [matched_pairs(part) for part in counts]
    return np.sum([[test["bowker"], test["stuart"]] for test in tests], axis=0)


def edge_lengths(fit: Fit, data: Data) -> Floats:
    """Substitutions per site, averaged over all sites; NaN where a free matrix is singular."""
    lengths = [_lengths(fit.model, fit.tree, p) for p in relabelled(fit).processes(data)]
    return np.average(lengths, axis=0, weights=[part.site_count for part in data.parts])


def measured_tree(fit: Fit, data: Data) -> Tree:
    """The tree with its lengths. An edge that has none gets its probability of change."""
    counts = joint_counts(fit, data).sum(axis=0)
    changed = 1 - np.einsum("eii->e", counts) / np.einsum("eij->e", counts)
    lengths = edge_lengths(fit, data)
    return fit.tree.with_lengths(np.where(np.isnan(lengths), changed, lengths).round(12))


def _lengths(model: Model, tree: Tree, process: Process) -> Floats:
    above = process.marginals(tree)[tree.parents[:-1]]
    if model.width == TRANSITION_MATRIX:
        # The mean over both directions of -ln(det P)/4, among the sites that can vary.
        joints = above[:, 0, :, None] * process.matrices[:, 0]
        return paralinear(np.where(joints > 1e-12, joints, 0.0)) * process.roots[0].sum()
    leaving = -np.einsum("c,eii->eci", process.rates, process.generators)
    if model.is_reversible:
        return np.einsum("eci,eci->e", above, leaving)

    from scipy.linalg import expm  # slow to import

    # A fifth state that only counts substitutions integrates their rate along the edge.
    counting = np.zeros((*leaving.shape[:2], 5, 5))
    counting[..., :4, :4] = process.rates[:, None, None] * process.generators[:, None]
    counting[..., :4, 4] = leaving
    return np.einsum("eci,eci->e", above, expm(counting)[..., :4, 4])
