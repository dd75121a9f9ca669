"""The one driver of L-BFGS from Python.

It works in rounds. Each optimises an approximation that is exact at the round's start: it follows
only the classes that matter at each site, in single precision. Its end is then scored exactly. A
full fit's last score is in double precision.
"""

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
    is_full = stopping.tolerance <= FULL.tolerance
    is_fine = is_full and not stopping.slack
    least = policy.LEAST_CHANCE_FULL if is_fine else policy.LEAST_CHANCE_QUICK
    finest, window = max(stopping.tolerance, policy.FINEST_GAIN), 2 if history else 3
    is_single = bool(stopping.most_steps)
    best, evaluate = surface.near(start, np.float32 if is_single else np.float64, least)
    steps, converged, is_double = 0, False, not is_single
    for number in range(policy.MOST_ROUNDS if stopping.most_steps else 0):
        most = policy.LATER_STEPS if number else policy.FIRST_STEPS
        most = min(most, stopping.most_steps - steps)
        preconditioner, upper_bounds = surface.fitter.limits(best.parameters)
        if fixed is not None:
            preconditioner[fixed] = 0.0
        own = Stopping(finest, most, window, surface.noise * is_single, *stopping[-2:])
        lbfgs, history = optimised(
            evaluate, best.parameters, (preconditioner, upper_bounds), own, surface.layout, history
        )
        taken = int(lbfgs.state["steps"][0])
        steps += taken
        precision = np.float32 if is_single else np.float64
        scored_in = np.float64 if is_full and taken < most else precision
        found, near = surface.near(lbfgs.parameters.copy(), scored_in, least)
        # The classes that were left out may have come to matter.
        unforeseen = abs(found.score - lbfgs.state["value"][0]) - surface.noise
        gain = found.score - best.score
        if gain > -surface.noise:
            best, evaluate, is_double = found, near, scored_in is np.float64
        tolerance = max(finest, stopping.slack * abs(stopping.goal - best.score))
        has_stopped = taken < most and unforeseen < max(20 * tolerance, 0.2)
        converged = promised_gain(lbfgs) < max(policy.CONVERGED_GAIN, tolerance)
        is_settled = gain < tolerance or (has_stopped and not move_off_bounds(lbfgs))
        if steps >= stopping.most_steps or (
            is_settled and (converged or not (is_full and is_single))
        ):
            break
        if is_settled:
            is_single, is_double = False, True
            best, evaluate = surface.near(best.parameters, np.float64, least / 10)
        elif is_double and is_single:
            evaluate = surface.near(best.parameters, np.float32, least)[1]
    if is_full and not is_double:
        best = surface.near(best.parameters, np.float64, 1.0)[0]
    return replace(best, converged=bool(converged and is_full), steps=steps, history=history)
