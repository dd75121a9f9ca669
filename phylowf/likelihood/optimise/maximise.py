"""The one driver of L-BFGS from Python.

It works in rounds. Each optimises an approximation that is exact at the round's start, such as one
that follows only the classes that matter at each site, in single precision. Its end is then scored
exactly. A full fit's last score is in double precision.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Booleans, Floats
from phylowf.likelihood import policy
from phylowf.likelihood.optimise.history import Evaluate, History, Layout, optimised
from phylowf.likelihood.optimise.lbfgs import Stopping, move_off_bounds, promised_gain

FULL = Stopping(policy.FULL_TOLERANCE, policy.FULL_STEPS)
QUICK = Stopping(policy.QUICK_TOLERANCE, policy.QUICK_STEPS)
EVALUATE = Stopping(tolerance=0.0, most_steps=0)


@dataclass(frozen=True, eq=False)
class Estimate:
    """One part's parameter vector, as its `Fitter` lays it out, and how good it is.

    Attributes:
        by_pattern: Each pattern's log-likelihood, where the fit gave that for nothing.
        history: It speeds the fits that start from this one.
    """

    parameters: Floats
    log_likelihood: float
    converged: bool
    steps: int = 0
    penalty: float = 0.0
    by_pattern: Floats | None = field(default=None, repr=False)
    history: History = field(default=(), repr=False)

    @property
    def score(self) -> float:
        return self.log_likelihood - self.penalty

    def to_json(self) -> dict[str, Any]:
        saved = {
            key: getattr(self, key) for key in ("log_likelihood", "converged", "steps", "penalty")
        }
        return {"parameters": self.parameters.tolist(), **saved}


class Surface(Protocol):
    """A penalised log-likelihood on one tree.

    Attributes:
        noise: The rounding error of a score in single precision.
        is_exact: Whether its approximations are the function itself.
    """

    layout: Layout
    noise: float
    is_exact: bool

    def limits(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The preconditioner and the upper bounds."""

    def near(
        self, parameters: Floats, precision: DTypeLike, least: float
    ) -> tuple[Estimate, Evaluate]:
        """The exact score at a point, and an approximation around it.

        Args:
            least: The smallest posterior chance of a class that the approximation follows.
        """


def maximise(
    surface: Surface,
    start: Floats,
    stopping: Stopping,
    history: History = (),
    fixed: Booleans | None = None,
) -> Estimate:
    """Optimise all parameters that are not `fixed`, from one start."""
    is_full = stopping.tolerance <= FULL.tolerance
    least = policy.LEAST_CHANCE_FULL if is_full else policy.LEAST_CHANCE_QUICK
    tolerance = max(stopping.tolerance, policy.FINEST_GAIN)
    window = (2 if history else 3) + 2 * surface.is_exact
    is_single = bool(stopping.most_steps) and not surface.is_exact
    best, evaluate = surface.near(start, np.float32 if is_single else np.float64, least)
    steps, converged, is_double = 0, False, not is_single
    for number in range(policy.MOST_ROUNDS if stopping.most_steps else 0):
        most = stopping.most_steps - steps
        if not surface.is_exact:
            most = min(policy.LATER_STEPS if number else policy.FIRST_STEPS, most)
        preconditioner, upper_bounds = surface.limits(best.parameters)
        if fixed is not None:
            preconditioner[fixed] = 0.0
        own = Stopping(tolerance, most, window, surface.noise * is_single)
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
        has_stopped = taken < most and unforeseen < max(20 * tolerance, 0.2)
        converged = promised_gain(lbfgs) < policy.CONVERGED_GAIN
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
