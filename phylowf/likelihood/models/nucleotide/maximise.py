"""The compiled loop: a whole fit of a small alignment of DNA, in under a millisecond."""

from typing import NamedTuple

from phylowf.arrays import Floats
from phylowf.compilation.jit import inlined, kernel
from phylowf.likelihood.engine.pruning import Pruning, new_pruning
from phylowf.likelihood.models.kinds import Edges, Rates
from phylowf.likelihood.models.nucleotide.layout import FREQUENCIES, INVARIABLE, SHARED
from phylowf.likelihood.models.nucleotide.objective import (
    Problem,
    Workspace,
    evaluate,
    new_workspace,
)
from phylowf.likelihood.optimise.em import expected_count, reestimate
from phylowf.likelihood.optimise.lbfgs import (
    MEMORY,
    Lbfgs,
    Stopping,
    advance,
    begin,
    move_off_bounds,
    new_lbfgs,
    promised_gain,
)

CONVERGED_GAIN = 1e-3
_EM_PACE = 0.5  # once a step of EM gains less, L-BFGS is the quicker
_MOST_REVIVALS = 8


class Maximum(NamedTuple):
    """
    Attributes:
        converged: Whether the gradient shows a maximum.
        work, derivatives: The workspace, and the derivatives by the parameters, at the end.
    """

    log_likelihood: float
    converged: bool
    steps: int
    work: Workspace
    pruning: Pruning
    derivatives: Floats


@kernel
def maximise(
    problem: Problem,
    parameters: Floats,
    preconditioner: Floats,
    upper_bounds: Floats,
    stopping: Stopping,
) -> Maximum:
    """Improve `parameters` in place. They never end worse than they began.

    Free matrices are fitted by EM for as long as it is quick, then by L-BFGS, and last by a step
    of EM, which makes the leaves' fitted frequencies equal the observed ones.
    """
    work = new_workspace(problem)
    pruning = new_pruning(problem.parents, problem.sites, work.matrices, work.gradient)
    lbfgs = new_lbfgs(parameters.copy(), preconditioner, upper_bounds, MEMORY)
    best = evaluate(problem, work, pruning, lbfgs.parameters, lbfgs.derivatives)
    if not stopping.most_steps:
        return Maximum(best, False, 0, work, pruning, lbfgs.derivatives)

    uses_em = problem.edges == Edges.TRANSITION_MATRIX
    steps, gain = 0, _EM_PACE
    while uses_em and gain >= _EM_PACE:
        _em_step(problem, work, lbfgs)
        gain = evaluate(problem, work, pruning, lbfgs.parameters, lbfgs.derivatives) - best
        best, steps = best + gain, steps + 1
    _copy(lbfgs.parameters, parameters)

    for attempt in range(_MOST_REVIVALS):
        if not move_off_bounds(lbfgs) and attempt:
            break
        left = Stopping(
            stopping.tolerance, stopping.most_steps - steps, stopping.window, 0.0, 0.0, 0.0
        )
        begin(lbfgs)
        while advance(
            lbfgs, evaluate(problem, work, pruning, lbfgs.parameters, lbfgs.derivatives), left
        ):
            pass
        steps, gain = steps + lbfgs.state[0].steps, lbfgs.state[0].value - best
        if not gain >= 0:
            _copy(parameters, lbfgs.parameters)
            evaluate(problem, work, pruning, lbfgs.parameters, lbfgs.derivatives)
            break
        best = lbfgs.state[0].value
        _copy(lbfgs.parameters, parameters)
        if (attempt and gain < stopping.tolerance) or steps >= stopping.most_steps:
            break
    else:
        return Maximum(best, False, steps, work, pruning, lbfgs.derivatives)

    if uses_em:
        _em_step(problem, work, lbfgs)
        best = evaluate(problem, work, pruning, lbfgs.parameters, lbfgs.derivatives)
        _copy(lbfgs.parameters, parameters)
    return Maximum(
        best, promised_gain(lbfgs) < CONVERGED_GAIN, steps, work, pruning, lbfgs.derivatives
    )


@inlined
def _em_step(problem: Problem, work: Workspace, lbfgs: Lbfgs) -> None:
    """Barry and Hartigan's update."""
    matrices, gradient, values = work.matrices, work.gradient, lbfgs.parameters
    root = len(matrices) - 1
    for edge in range(root):
        for i in range(4):
            row, derivatives = matrices[edge, 0, i], gradient[edge, 0, i]
            place = SHARED + 16 * edge + 4 * i
            reestimate(row, derivatives, expected_count(row, derivatives), values[place:])
    variable_sites = expected_count(matrices[root, 0, 0], gradient[root, 0, 0])
    reestimate(matrices[root, 0, 0], gradient[root, 0, 0], variable_sites, values[FREQUENCIES:])
    if problem.rates == Rates.INVARIABLE:
        reestimate(matrices[root, 1, 0], gradient[root, 1, 0], variable_sites, values[INVARIABLE:])
        for place in range(INVARIABLE, INVARIABLE + 4):
            values[place] = min(values[place], lbfgs.upper_bounds[place])


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for place in range(len(source)):
        target[place] = source[place]
