"""Langley and Fitch's (1974) two tests across loci.

Their three models are fitted to the sequences here, since changes on edges cannot be observed:
a clock with a rate for each locus; shared edge lengths with a rate for each locus; and lengths of
its own for each locus. In all three, each locus has its own substitution process.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from phylowf.arrays import Booleans, Floats
from phylowf.clock.fit import Clock
from phylowf.clock.free import Free, ratio_test
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.nucleotide.fitting import (
    climbed,
    estimate,
    evaluated,
    preconditioner,
    problem_of,
    upper_bounds,
)
from phylowf.likelihood.models.nucleotide.heights import ROOT_HEIGHT
from phylowf.likelihood.models.nucleotide.layout import SHARED
from phylowf.likelihood.models.nucleotide.objective import Problem
from phylowf.likelihood.optimise.maximise import FULL
from phylowf.likelihood.part import Part
from phylowf.progress import reported

_ROUNDS = 3


def langley_fitch(free: Free, clock: Clock, loci: Sequence[Part]) -> list[dict[str, Any]]:
    """Rows for the `lineage` effects that all loci share, and for `locus_by_lineage` effects."""
    model, tree, whole = free.model, free.tree, free.estimate.parameters
    own = [estimate(model, locus, tree, whole) for locus in reported(loci, "loci")]
    starts = [fit.parameters[:SHARED] for fit in own]

    problems = [problem_of(model, locus.sites, tree.parents) for locus in loci]
    scales = preconditioner(model, free.part, whole)[SHARED:]
    shared = _tied(model, loci, problems, starts, whole[SHARED:], scales, np.ones(tree.root, bool))
    problems = [replace(clock, part=locus).problem for locus in loci]
    is_height = np.arange(clock.tree.root) == ROOT_HEIGHT - SHARED
    heights, scales = clock.parameters[SHARED:], clock.preconditioner()[SHARED:]
    clocked = _tied(model, loci, problems, starts, heights, scales, is_height)

    present = [(locus.patterns.masks != 0b1111).any(axis=1) for locus in loci]
    kept = [sum(1 << int(taxon) for taxon in np.flatnonzero(rows)) for rows in present]
    lengths = sum(
        tree.restricted_to(k).root if k.bit_count() > 2 else k.bit_count() // 2 for k in kept
    )
    tests = (
        ("lineage", clocked, shared, tree.root - len(clock.tree.inner_nodes)),
        (
            "locus_by_lineage",
            shared,
            sum(fit.log_likelihood for fit in own),
            lengths - tree.root - len(loci) + 1,
        ),
    )
    return [
        {"effect": effect, "loci": len(loci), "log_likelihood_null": null}
        | {"log_likelihood_alternative": alternative}
        | ratio_test(alternative - null, df)
        for effect, null, alternative, df in tests
    ]


def _tied(
    model: Model,
    loci: Sequence[Part],
    problems: Sequence[Problem],
    processes: Sequence[Floats],
    edges: Floats,
    edge_exposures: Floats,
    is_scaled: Booleans,
) -> float:
    """The highest log-likelihood when the loci share their edge values, up to a rate for each.

    The shared values and the loci's processes are fitted in turn, being nearly independent.
    """
    from scipy.optimize import Bounds, minimize  # slow to import

    processes, count = list(processes), len(edges)
    changes = [locus.changes * locus.site_count for locus in loci]
    # Units in which the curvature is about one.
    units = np.sqrt(
        np.append((edges + 1e-4) / np.maximum(edge_exposures, 1), np.reciprocal(changes))
    )
    top = np.where(edge_exposures > 0, np.where(is_scaled, 50.0, 1.0), 0.0)
    widest = np.full(len(loci), 10.0)
    bounds = Bounds(np.append(1e-9 * top, -widest) / units, np.append(top, widest) / units)

    def vector(point: Floats, locus: int) -> tuple[Floats, Floats]:
        values = point * units
        factors = np.where(is_scaled, np.exp(values[count + locus]), 1.0)
        return np.append(processes[locus], values[:count] * factors), factors

    def loss(point: Floats) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros(len(point))
        for locus, problem in enumerate(problems):
            parameters, factors = vector(point, locus)
            process = evaluated(problem, parameters)
            total += process.log_likelihood
            gradient[:count] += process.derivatives[SHARED:] * factors
            gradient[count + locus] = (process.derivatives * parameters)[SHARED:] @ is_scaled
        return -total, -gradient * units

    point = np.clip(np.append(edges, np.zeros(len(loci))) / units, bounds.lb, bounds.ub)
    for _ in range(_ROUNDS):
        options = {"ftol": 0, "gtol": 0.01, "maxiter": 300}
        point = minimize(loss, point, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        total = 0.0
        for locus, problem in enumerate(problems):
            start = vector(point, locus)[0]
            movable = preconditioner(model, loci[locus], start)
            movable[SHARED:] = 0.0
            fit = climbed(problem, start, movable, upper_bounds(start), FULL)
            processes[locus], total = fit.parameters[:SHARED], total + fit.log_likelihood
    return total
