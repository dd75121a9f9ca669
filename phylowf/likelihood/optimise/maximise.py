"""The one driver of L-BFGS from Python.

It works in rounds. Each optimises an approximation that is exact at the round's start: it follows
only a sample of the classes at each site, in single precision. Its end is then scored exactly. A
full fit's last score is in double precision, unless its tolerance is wider than the rounding.
"""

import math
from dataclasses import replace

import numpy as np

from phylowf.arrays import Booleans, Floats
from phylowf.likelihood import policy
from phylowf.likelihood.models.fitter import Estimate
from phylowf.likelihood.models.surface import Surface
from phylowf.likelihood.optimise.history import History, optimised
from phylowf.likelihood.optimise.lbfgs import Stopping, move_off_bounds, promised_gain

FULL = Stopping(policy.FULL_TOLERANCE, policy.FULL_STEPS)
QUICK = Stopping(policy.QUICK_TOLERANCE, policy.QUICK_STEPS)
EVALUATE = Stopping(tolerance=0.0, most_steps=0)


def maximise(
    surface: Surface,
    start: Floats,
    stopping: Stopping,
    history: History = (),
    fixed: Booleans | None = None,
) -> Estimate:
    """Optimise all parameters that are not `fixed`, from one start."""
    is_full, least = stopping.tolerance <= FULL.tolerance, policy.LEAST_CHANCE
    finest, window = max(stopping.tolerance, policy.FINEST_GAIN), 2 if history else 3
    free = len(start) - (0 if fixed is None else np.count_nonzero(fixed))
    most_drawn = min(policy.MOST_DRAWN, policy.MOST_DRAWN_PER_SITE * surface.fitter.part.site_count)

    def tolerance_at(score: float) -> float:
        return max(finest, stopping.slack * abs(stopping.goal - score))

    def wants_double(score: float) -> bool:
        return is_full and not (stopping.slack and tolerance_at(score) > surface.noise)

    if not stopping.most_steps:
        return replace(surface.near(start, np.float64, 1.0)[0], history=history)
    best, objective = surface.near(start, np.float32, least)
    steps, converged, is_single, is_double = 0, False, True, False
    for number in range(policy.MOST_ROUNDS):
        most = policy.LATER_STEPS if number else policy.FIRST_STEPS
        most = min(most, stopping.most_steps - steps)
        preconditioner, upper_bounds = surface.fitter.limits(best.parameters)
        if fixed is not None:
            preconditioner[fixed] = 0.0
        own = Stopping(finest, most, window, surface.noise * is_single, *stopping[-2:])
        evaluate = objective
        if is_single:
            below = policy.DRAWN_SCALE * math.sqrt(tolerance_at(best.score) / free)
            evaluate = objective.drawn(min(below, most_drawn))
        lbfgs, history = optimised(
            evaluate, best.parameters, (preconditioner, upper_bounds), own, surface.layout, history
        )
        taken, foreseen = int(lbfgs.state["steps"][0]), float(lbfgs.state["value"][0])
        steps += taken
        in_double = not is_single or (taken < most and wants_double(foreseen))
        precision = np.float64 if in_double else np.float32
        found, near = surface.near(lbfgs.parameters.copy(), precision, least)
        # The classes that were left out may have come to matter.
        unforeseen = abs(found.score - foreseen) - surface.noise
        gain = found.score - best.score
        if gain > -surface.noise:
            best, objective, is_double = found, near, in_double
        tolerance = tolerance_at(best.score)
        has_stopped = taken < most and unforeseen < max(20 * tolerance, 0.2)
        converged = promised_gain(lbfgs) < max(policy.CONVERGED_GAIN, tolerance)
        is_settled = gain < tolerance or (has_stopped and not move_off_bounds(lbfgs))
        if steps >= stopping.most_steps or (
            is_settled and (converged or not (is_full and is_single))
        ):
            break
        if is_settled:
            is_single, is_double = False, True
            best, objective = surface.near(best.parameters, np.float64, least)
        elif is_double and is_single:
            objective = surface.near(best.parameters, np.float32, least)[1]
    if wants_double(best.score) and not is_double:
        best = surface.near(best.parameters, np.float64, 1.0)[0]
    return replace(best, converged=bool(converged and is_full), steps=steps, history=history)
