"""The step of expectation-maximisation, for any distribution on which a likelihood is linear."""

from phylowf.arrays import Floats
from phylowf.compilation.jit import inlined
from phylowf.likelihood.optimise.lbfgs import FLOOR


@inlined
def expected_count(chances: Floats, derivatives: Floats) -> float:
    """A probability times the log-likelihood's derivative by it is how often it was drawn."""
    count = 0.0
    for outcome in range(len(chances)):
        count += chances[outcome] * derivatives[outcome]
    return count


@inlined
def reestimate(chances: Floats, derivatives: Floats, count: float, result: Floats) -> None:
    """Put each outcome's expected count, as a share of `count`, into `result`."""
    for outcome in range(len(chances) if count > 0 else 0):
        result[outcome] = max(chances[outcome] * derivatives[outcome] / count, FLOOR)
