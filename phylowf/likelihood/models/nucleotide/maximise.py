"""Maximise one likelihood from one start."""

from typing import NamedTuple

from phylowf.arrays import Floats
from phylowf.compilation.jit import inlined, kernel
from phylowf.likelihood.models.kinds import Edges, Rates
from phylowf.likelihood.models.nucleotide.layout import FREQUENCIES, INVARIABLE, SHARED
from phylowf.likelihood.models.nucleotide.objective import (
    Problem,
    Workspace,
    evaluate,
    new_workspace,
)
from phylowf.likelihood.optimise.em import expected_count, reestimate
from phylowf.likelihood.optimise.quasi_newton import (
    MEMORY,
    Climb,
    Effort,
    advance,
    begin,
    new_climb,
    promised_gain,
    revive,
)

CONVERGED_GAIN = 1e-3
_EM_PACE = 0.5  # once a step of EM gains less, L-BFGS is the quicker
_MOST_REVIVALS = 8


class Maximum(NamedTuple):
    """
    Attributes:
        converged: Whether the gradient shows a maximum.
        work, slopes: The workspace, and the derivatives by the parameters, at the end.
    """

    log_likelihood: float
    converged: bool
    steps: int
    work: Workspace
    slopes: Floats


@kernel
def maximise(
    problem: Problem, parameters: Floats, exposures: Floats, ceilings: Floats, effort: Effort
) -> Maximum:
    """Improve `parameters` in place. They never end worse than they began.

    Free matrices are fitted by EM for as long as it is quick, then by L-BFGS, and last by a step
    of EM, which makes the leaves' fitted frequencies equal the observed ones.
    """
    work = new_workspace(problem)
    climb = new_climb(parameters.copy(), exposures, ceilings, MEMORY)
    best = evaluate(problem, work, climb.parameters, climb.slopes)
    if not effort.most_steps:
        return Maximum(best, False, 0, work, climb.slopes)

    uses_em = problem.edges == Edges.TRANSITION_MATRIX and not problem.is_local
    steps, gain = 0, _EM_PACE
    while uses_em and gain >= _EM_PACE:
        _em_step(problem, work, climb)
        gain = evaluate(problem, work, climb.parameters, climb.slopes) - best
        best, steps = best + gain, steps + 1
    _copy(climb.parameters, parameters)

    for attempt in range(_MOST_REVIVALS):
        if not revive(climb) and attempt:
            break
        left = Effort(effort.tolerance, effort.most_steps - steps, *effort[2:])
        begin(climb)
        while advance(climb, evaluate(problem, work, climb.parameters, climb.slopes), left):
            pass
        steps, gain = steps + climb.state[0].steps, climb.state[0].value - best
        if not gain >= 0:
            _copy(parameters, climb.parameters)
            evaluate(problem, work, climb.parameters, climb.slopes)
            break
        best = climb.state[0].value
        _copy(climb.parameters, parameters)
        is_far = effort.slack * abs(effort.goal - best) > 1.0
        if (attempt and gain < effort.tolerance) or steps >= effort.most_steps or is_far:
            break
    else:
        return Maximum(best, False, steps, work, climb.slopes)

    if uses_em:
        _em_step(problem, work, climb)
        best = evaluate(problem, work, climb.parameters, climb.slopes)
        _copy(climb.parameters, parameters)
    return Maximum(best, promised_gain(climb) < CONVERGED_GAIN, steps, work, climb.slopes)


@inlined
def _em_step(problem: Problem, work: Workspace, climb: Climb) -> None:
    """Barry and Hartigan's update."""
    matrices, gradient, values = work.pruning.matrices, work.pruning.gradient, climb.parameters
    root = len(matrices) - 1
    for edge in range(root):
        for i in range(4):
            row, slopes = matrices[edge, 0, i], gradient[edge, 0, i]
            place = SHARED + 16 * edge + 4 * i
            reestimate(row, slopes, expected_count(row, slopes), values[place:])
    variable_sites = expected_count(matrices[root, 0, 0], gradient[root, 0, 0])
    reestimate(matrices[root, 0, 0], gradient[root, 0, 0], variable_sites, values[FREQUENCIES:])
    if problem.rates == Rates.INVARIABLE:
        reestimate(matrices[root, 1, 0], gradient[root, 1, 0], variable_sites, values[INVARIABLE:])
        for place in range(INVARIABLE, INVARIABLE + 4):
            values[place] = min(values[place], climb.ceilings[place])


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for place in range(len(source)):
        target[place] = source[place]
