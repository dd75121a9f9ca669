"""L-BFGS over the square roots of the parameters.

Most parameters are rates of counts. In the square root of such a rate the curvature is nearly
constant, four times the rate's *exposure* (the count expected per unit of rate), which makes a
good preconditioner; and zero, where a third of the estimates lie, is no boundary. The root is bent
so that each parameter's ceiling is no boundary either. A parameter with an infinite ceiling may
have either sign; it is left as it is, and its exposure is its curvature.

The caller does the evaluating, so that a kernel can optimise, and so that many runs can share one
pass over the data:

    begin(lbfgs)
    while advance(lbfgs, evaluate(lbfgs.parameters, lbfgs.derivatives), stopping):
        pass

SciPy's L-BFGS-B spends longer per step than a small tree's likelihood takes; `make bench`
compares the two.
"""

import math
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.compilation.jit import inlined, inner_kernel, kernel
from phylowf.compilation.tiles import LANES, load_states, store, total, unit_states

FLOOR = 1e-16  # keeps every site possible, and the arithmetic clear of subnormal numbers

MEMORY = 20  # steps, for a run that starts with no history
_MOST_TRIES = 20  # along one line
_DORMANT_COUNT = 0.02
_LEAST_COSINE = 0.05  # between a step and its change of gradient, for another run to trust them
_TILE = 4 * LANES
# The rows of `vectors`. Each step that is remembered has two: itself, and its change of gradient.
_POINT, _GRADIENT, _TRIAL, _TRIAL_GRADIENT, _DIRECTION, _SCALES, _STEP, _CHANGE = range(8)
_CURVATURE, _WEIGHT, _VALUE = range(3)  # the rows of `history`
_STARTING, _ON_LINE, _RESTORING = range(3)

_STATE = np.dtype(
    [(name, np.float64) for name in ("value", "slope", "length", "too_short", "too_long")]
    + [(name, np.int64) for name in ("phase", "steps", "tries", "remembered")]
)


class Stopping(NamedTuple):
    """
    Attributes:
        tolerance: Stop when the last steps and the next together gain less than this.
        most_steps: With none, the likelihood is only evaluated.
        window: How many steps count as the last ones. Gains come in bursts.
        noise: In the values. Within it, a step's gain is taken from the derivatives at its ends.
        goal, slack: The tolerance is at least this share of the distance from this value.
    """

    tolerance: float
    most_steps: int
    window: int = 5
    noise: float = 0.0
    goal: float = 0.0
    slack: float = 0.0


class Lbfgs(NamedTuple):
    """
    Attributes:
        parameters: Where to evaluate next, and at the end the result.
        preconditioner: Zero for a parameter that is held fixed.
        derivatives: The derivatives at `parameters`, which the caller puts here.
        state: One record. Its `value` is the best so far, and its `slope` about twice what the
            next step should gain.
    """

    parameters: Floats
    preconditioner: Floats
    upper_bounds: Floats
    derivatives: Floats
    vectors: Floats
    history: Floats
    state: np.ndarray


@kernel
def new_lbfgs(
    parameters: Floats, preconditioner: Floats, upper_bounds: Floats, memory: int
) -> Lbfgs:
    size = len(parameters)
    vectors = np.zeros((_STEP + 2 * memory, -(-size // _TILE) * _TILE))
    history, state = np.zeros((3, memory)), np.zeros(1, _STATE)
    return Lbfgs(parameters, preconditioner, upper_bounds, np.zeros(size), vectors, history, state)


@kernel
def begin(lbfgs: Lbfgs) -> None:
    """Start afresh from `parameters`, by inverting the map in `_propose`."""
    for place in range(len(lbfgs.parameters)):
        exposure, ceiling = lbfgs.preconditioner[place], lbfgs.upper_bounds[place]
        if exposure > 0 and math.isinf(ceiling):
            lbfgs.vectors[_SCALES, place] = 1 / math.sqrt(exposure)
            lbfgs.vectors[_POINT, place] = lbfgs.parameters[place] * math.sqrt(exposure)
        elif exposure > 0:
            value = max(lbfgs.parameters[place] - FLOOR, 0.0)
            headroom = math.sqrt(max(1 - value / ceiling, 0.0))
            lbfgs.vectors[_SCALES, place] = 0.5 / math.sqrt(exposure)
            lbfgs.vectors[_POINT, place] = 4 * math.sqrt(value * exposure) / (1 + headroom)
    state = lbfgs.state[0]
    state.phase, state.steps, state.remembered = _STARTING, 0, 0
    _propose(lbfgs, 0.0)


@kernel
def advance(lbfgs: Lbfgs, reached: float, stopping: Stopping) -> bool:
    """Take the value at `parameters`. Return whether they now hold a further point to evaluate."""
    vectors, history, state = lbfgs.vectors, lbfgs.history, lbfgs.state[0]
    for place in range(len(lbfgs.parameters)):
        vectors[_TRIAL_GRADIENT, place] *= lbfgs.derivatives[place] * vectors[_SCALES, place]

    if state.phase == _ON_LINE:
        mean_slope = (state.slope + _dot(vectors, _TRIAL_GRADIENT, _DIRECTION)) / 2
        if abs(state.value + state.length * mean_slope - reached) < stopping.noise:
            reached = state.value + state.length * mean_slope
        if not _meets_wolfe_conditions(lbfgs, reached) and state.tries < _MOST_TRIES:
            longest = state.too_short + 0.3 * (state.too_long - state.too_short)
            state.tries += 1
            _propose(lbfgs, min(4 * state.length, longest))
            return True
        if not reached > state.value:
            state.phase = _RESTORING
            _propose(lbfgs, 0.0)
            return True
        _remember(lbfgs)
        state.steps += 1
    elif state.phase == _RESTORING:
        if not state.remembered:
            state.value = reached
            return False
        state.remembered = 0
        state.steps += 1
    state.value = reached
    _accept(vectors)

    state.slope = _set_direction(vectors, history, state.remembered)
    history[_VALUE, state.steps % history.shape[1]] = reached
    earlier = history[_VALUE, max(state.steps - stopping.window, 0) % history.shape[1]]
    tolerance = max(stopping.tolerance, stopping.slack * abs(stopping.goal - reached))
    if reached - earlier + state.slope < tolerance or state.steps >= stopping.most_steps:
        return False
    state.phase, state.tries, state.too_short, state.too_long = _ON_LINE, 1, 0.0, math.inf
    _propose(lbfgs, 1.0)
    return True


def refused_below(lbfgs: Lbfgs, stopping: Stopping) -> float:
    """The value below which `advance` turns back without reading the derivatives."""
    state = lbfgs.state[0]
    return float(state["value"] - stopping.noise) if state["phase"] == _ON_LINE else -math.inf


def secants(lbfgs: Lbfgs) -> Floats:
    """The latest steps with their changes of gradient, oldest first: steps by 2 by parameters.

    They are in terms of the roots before scaling, and so suit a run with another preconditioner.
    """
    state, size = lbfgs.state[0], len(lbfgs.parameters)
    count = min(state["steps"], state["remembered"], lbfgs.history.shape[1])
    slots = np.arange(state["remembered"] - count, state["remembered"]) % lbfgs.history.shape[1]
    return _pairs(lbfgs)[slots, :, :size] * _units(lbfgs)


def recall(lbfgs: Lbfgs, known: Floats) -> None:
    """After `begin`, take the `secants` of runs on like problems for this one's own."""
    scaled = known / _units(lbfgs) * (lbfgs.preconditioner > 0)
    curvatures = np.einsum("sp,sp->s", scaled[:, 0], scaled[:, 1])
    sizes = np.linalg.norm(scaled, axis=2).prod(axis=1)
    usable = np.flatnonzero(curvatures > _LEAST_COSINE * sizes)[-lbfgs.history.shape[1] :]
    _pairs(lbfgs)[: len(usable), :, : len(lbfgs.parameters)] = scaled[usable]
    lbfgs.history[_CURVATURE, : len(usable)] = curvatures[usable]
    lbfgs.state["remembered"] = len(usable)


def _pairs(lbfgs: Lbfgs) -> Floats:
    return lbfgs.vectors[_STEP:].reshape(lbfgs.history.shape[1], 2, -1)


def _units(lbfgs: Lbfgs) -> Floats:
    scales = np.where(
        lbfgs.preconditioner > 0, lbfgs.vectors[_SCALES, : len(lbfgs.parameters)], 1.0
    )
    return np.array([scales, 1 / scales])


@kernel
def move_off_bounds(lbfgs: Lbfgs) -> bool:
    """Move parameters off a bound that they want to leave: no step would, however steep."""
    revived = False
    for place in range(len(lbfgs.parameters)):
        exposure, slope = lbfgs.preconditioner[place], lbfgs.derivatives[place]
        ceiling = lbfgs.upper_bounds[place]
        if exposure > 0 and abs(slope) > 2e-3 * exposure and not math.isinf(ceiling):
            margin = min(_DORMANT_COUNT / exposure, ceiling / 100)
            bound = 0.0 if slope > 0 else ceiling
            if abs(lbfgs.parameters[place] - bound) < margin / 4:
                lbfgs.parameters[place] = abs(bound - margin)
                revived = True
    return revived


@kernel
def promised_gain(lbfgs: Lbfgs) -> float:
    """What one preconditioned step along the gradient would gain."""
    gain = 0.0
    for place in range(len(lbfgs.parameters)):
        value, ceiling = lbfgs.parameters[place], lbfgs.upper_bounds[place]
        if lbfgs.preconditioner[place] > 0:
            room = 1.0 if math.isinf(ceiling) else value * max(1 - value / ceiling, 0.0)
            gain += room * lbfgs.derivatives[place] ** 2 / (2 * lbfgs.preconditioner[place])
    return gain


@inner_kernel
def _propose(lbfgs: Lbfgs, length: float) -> None:
    """Put `parameters` at a distance along the direction, and note the map's derivatives."""
    vectors = lbfgs.vectors
    lbfgs.state[0].length = length
    _combine(vectors, _TRIAL, _POINT, length, _DIRECTION)
    for place in range(len(lbfgs.parameters)):
        root = vectors[_TRIAL, place] * vectors[_SCALES, place]
        if math.isinf(lbfgs.upper_bounds[place]):
            value, derivative = root, 1.0
        else:
            bend = 1 / (1 + root * root / (4 * lbfgs.upper_bounds[place]))
            value, derivative = (root * bend) ** 2 + FLOOR, 2 * root * bend * bend * (2 * bend - 1)
        if lbfgs.preconditioner[place] > 0:
            lbfgs.parameters[place] = value
        vectors[_TRIAL_GRADIENT, place] = derivative


@inlined
def _meets_wolfe_conditions(lbfgs: Lbfgs, reached: float) -> bool:
    """The weak ones. A step that fails them narrows the bracket."""
    state = lbfgs.state[0]
    if not reached >= state.value + 1e-4 * state.length * state.slope:
        state.too_long = state.length
        return False
    if _dot(lbfgs.vectors, _TRIAL_GRADIENT, _DIRECTION) > 0.9 * state.slope:
        state.too_short = state.length
        return False
    return True


@inlined
def _remember(lbfgs: Lbfgs) -> None:
    vectors, state = lbfgs.vectors, lbfgs.state[0]
    slot = state.remembered % lbfgs.history.shape[1]
    step, change = _STEP + 2 * slot, _CHANGE + 2 * slot
    _combine(vectors, step, _TRIAL, -1.0, _POINT)
    _combine(vectors, change, _GRADIENT, -1.0, _TRIAL_GRADIENT)
    lbfgs.history[_CURVATURE, slot] = _dot(vectors, step, change)
    state.remembered = state.remembered + 1 if lbfgs.history[_CURVATURE, slot] > 0 else 0


@inlined
def _set_direction(vectors: Floats, history: Floats, remembered: int) -> float:
    """Nocedal's two-loop recursion. Returns the slope along the direction."""
    _combine(vectors, _DIRECTION, _GRADIENT, 0.0, _GRADIENT)
    memory = history.shape[1]
    oldest = max(remembered - memory, 0)
    for number in range(remembered - 1, oldest - 1, -1):
        slot = number % memory
        weight = _dot(vectors, _STEP + 2 * slot, _DIRECTION) / history[_CURVATURE, slot]
        history[_WEIGHT, slot] = weight
        _combine(vectors, _DIRECTION, _DIRECTION, -weight, _CHANGE + 2 * slot)
    if remembered:
        slot = (remembered - 1) % memory
        scale = history[_CURVATURE, slot] / _dot(vectors, _CHANGE + 2 * slot, _CHANGE + 2 * slot)
        _combine(vectors, _DIRECTION, _DIRECTION, scale - 1, _DIRECTION)
    for number in range(oldest, remembered):
        slot = number % memory
        weight = _dot(vectors, _CHANGE + 2 * slot, _DIRECTION) / history[_CURVATURE, slot]
        _combine(vectors, _DIRECTION, _DIRECTION, history[_WEIGHT, slot] - weight, _STEP + 2 * slot)
    return _dot(vectors, _GRADIENT, _DIRECTION)


@inlined
def _accept(vectors: Floats) -> None:
    _combine(vectors, _POINT, _TRIAL, 0.0, _TRIAL)
    _combine(vectors, _GRADIENT, _TRIAL_GRADIENT, 0.0, _TRIAL_GRADIENT)


@inner_kernel
def _combine(vectors: Floats, result: int, first: int, factor: float, second: int) -> None:
    for start in range(0, vectors.shape[1], _TILE):
        scaled = load_states(vectors, (second, start)) * factor
        store(vectors, (result, start), load_states(vectors, (first, start)) + scaled)


@inner_kernel
def _dot(vectors: Floats, first: int, second: int) -> float:
    sums = unit_states() * 0.0
    for start in range(0, vectors.shape[1], _TILE):
        sums += load_states(vectors, (first, start)) * load_states(vectors, (second, start))
    return total(sums)
