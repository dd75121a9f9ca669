"""The compiled loop's pruning: a likelihood of DNA and its gradient, in one pass.

Every model is a mixture of *classes* of sites, each with a root distribution and a matrix per
edge. Models differ only in how they make these.
"""

from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.compilation.jit import inlined, kernel
from phylowf.compilation.tiles import (
    LANES,
    Tile,
    column_sums,
    identity,
    load_lanes,
    load_matrix,
    load_states,
    log,
    row_products,
    row_sums_as_matrix,
    store,
    total,
    unit_states,
    zero_lanes,
    zero_matrix,
    zero_state_pairs,
)

# A block of groups of LANES patterns goes down and up the tree while its numbers are in cache.
_MESSAGES_IN_CACHE = 1600
_LEAST_BLOCK = 5
# The product of twice this many small probabilities is still far from underflow.
_LEAVES_BETWEEN_RESCALING = 16
_TINY = 1e-300
# Adding this and taking it away turns a class's share below 1e-150 into zero. In a large tree it
# would sink on through the subnormal numbers, which makes the whole evaluation three times as slow.
_FLUSH = 1e-134


class Sites(NamedTuple):
    """Site patterns in groups of `LANES`; those that fill the last group have no weight.

    Attributes:
        leaves: Whether each leaf allows each state, as leaves by groups by states by lanes.
        weights: Groups by lanes.
    """

    leaves: Floats
    weights: Floats

    @classmethod
    def from_masks(cls, masks: Integers, weights: Floats) -> "Sites":
        padding = -len(weights) % LANES
        padded = np.full((len(masks), len(weights) + padding), 0b1111, np.uint8)
        padded[:, : len(weights)] = masks
        groups = padded.reshape(len(masks), -1, 1, LANES)
        allowed = groups >> np.arange(4, dtype=np.uint8)[:, None] & 1
        all_weights = np.concatenate([weights, np.zeros(padding)])
        return cls(allowed.astype(np.float32), all_weights.reshape(-1, LANES))


class Pruning(NamedTuple):
    """One tree's arguments to `prune`, its results and its working space.

    The root counts as an edge whose matrix has the root distribution, times the class's share of
    the sites, in its first row and zeros in the others.

    Attributes:
        matrices: P(state below | state above), as nodes by classes by 4 by 4; set by the caller.
        gradient: The derivatives of the log-likelihood by `matrices`.
        log_likelihoods: Of each pattern, groups by lanes.
        joins: Rows (node, left, right, rescaled), children first. A node with more than two
            children is built from pairs, in extra nodes that have no matrix.
        messages: For one block, P(data below a node | its parent's state). On the way back
            down, each is replaced by the log-likelihood's derivative by it.
    """

    matrices: Floats
    gradient: Floats
    log_likelihoods: Floats
    joins: Integers
    messages: Floats
    scales: Floats


@kernel
def new_pruning(parents: Integers, sites: Sites, matrices: Floats, gradient: Floats) -> Pruning:
    """Set up a tree whose leaves come first and whose nodes come before their parents."""
    classes, leaves, groups = matrices.shape[1], len(sites.leaves), len(sites.weights)
    slots = 2 * leaves - 1
    blocks = -(-groups // max(_LEAST_BLOCK, _MESSAGES_IN_CACHE // (slots * classes)))
    block = -(-groups // blocks)
    return Pruning(
        matrices,
        gradient,
        aligned(groups * LANES).reshape((groups, LANES)),
        _joins(parents, leaves),
        aligned(slots * classes * block * 4 * LANES).reshape((slots, classes, block, 4 * LANES)),
        aligned(slots * block * LANES).reshape((slots, block, LANES)),
    )


@kernel
def _joins(parents: Integers, leaves: int) -> Integers:
    nodes = len(parents)
    joins = np.zeros((leaves - 1, 4), np.int64)
    unscaled = np.zeros(2 * leaves - 1, np.int64)  # leaves since the last rescaling
    count, extra = 0, nodes
    for node in range(leaves, nodes):
        left = -1
        for child in range(node):
            if parents[child] != node:
                continue
            if left >= 0:
                joins[count, 0], joins[count, 1], joins[count, 2] = extra, left, child
                count, left, extra = count + 1, extra, extra + 1
            else:
                left = child
        joins[count - 1, 0], extra = node, extra - 1
    for row in range(leaves - 2):
        below = max(1, unscaled[joins[row, 1]]) + max(1, unscaled[joins[row, 2]])
        joins[row, 3] = below >= _LEAVES_BETWEEN_RESCALING
        unscaled[joins[row, 0]] = 1 if joins[row, 3] else below
    return joins


@kernel
def aligned(size: int) -> Floats:
    """Zeros that start on a cache line, since a load across two lines costs double."""
    spare = np.zeros(size + 8)
    start = (64 - np.int64(spare.ctypes.data) % 64) % 64 // 8
    return spare[start : start + size]


@kernel
def prune(pruning: Pruning, sites: Sites) -> float:
    """Return the log-likelihood, and fill in `gradient` and `log_likelihoods`."""
    nodes, classes = pruning.matrices.shape[:2]
    groups, block = len(sites.weights), pruning.messages.shape[2]
    for node in range(nodes):
        for c in range(classes):
            store(pruning.gradient, (node, c), zero_matrix())
    for group in range(groups):
        store(pruning.log_likelihoods, group, zero_lanes())

    weighted = zero_lanes()
    for first in range(0, groups, block):
        width = min(block, groups - first)
        for row in range(len(pruning.joins)):
            _send_up(pruning, sites, row, first, width)
        for offset in range(width):
            weighted += _turn_at_root(pruning, sites, first + offset, offset)
        for row in range(len(pruning.joins) - 1, -1, -1):
            _send_down(pruning, sites, row, first, width)
    return total(weighted)


@inlined
def _send_up(pruning: Pruning, sites: Sites, row: int, first: int, width: int) -> None:
    messages, joins = pruning.messages, pruning.joins
    node, left, right = joins[row, 0], joins[row, 1], joins[row, 2]
    nodes, classes = pruning.matrices.shape[:2]
    for c in range(classes):
        for child in (left, right):
            if child < len(sites.leaves):
                matrix = load_matrix(pruning.matrices, (child, c))
                for offset in range(width):
                    leaf = load_states(sites.leaves, (child, first + offset))
                    store(messages, (child, c, offset), matrix @ leaf)
        matrix = load_matrix(pruning.matrices, (node, c)) if node < nodes else identity()
        for offset in range(width):
            below = load_states(messages, (left, c, offset))
            below *= load_states(messages, (right, c, offset))
            store(messages, (node, c, offset), matrix @ below)
    for offset in range(width if joins[row, 3] else 0):
        scale = 1.0 / _summed_message(pruning, node, offset)
        store(pruning.scales, (node, offset), scale)
        so_far = load_lanes(pruning.log_likelihoods, first + offset)
        store(pruning.log_likelihoods, first + offset, so_far - log(scale))
        _scale_message(pruning, node, offset)


@inlined
def _turn_at_root(pruning: Pruning, sites: Sites, group: int, offset: int) -> Tile:
    """Finish a group's likelihoods, start their derivatives, and return their weighted logs."""
    nodes, classes = pruning.matrices.shape[:2]
    likelihoods = _summed_message(pruning, nodes - 1, offset)
    logs = load_lanes(pruning.log_likelihoods, group) + log(likelihoods)
    store(pruning.log_likelihoods, group, logs)
    weights = load_lanes(sites.weights, group)
    for c in range(classes):
        store(pruning.messages, (nodes - 1, c, offset), unit_states() * (weights / likelihoods))
    return weights * logs


@inlined
def _send_down(pruning: Pruning, sites: Sites, row: int, first: int, width: int) -> None:
    messages, joins = pruning.messages, pruning.joins
    node, left, right = joins[row, 0], joins[row, 1], joins[row, 2]
    nodes, classes = pruning.matrices.shape[:2]
    for offset in range(width if joins[row, 3] else 0):
        _scale_message(pruning, node, offset)
    for c in range(classes):
        sums = zero_state_pairs()
        for offset in range(width):
            outside = load_states(messages, (node, c, offset))
            from_left = load_states(messages, (left, c, offset))
            from_right = load_states(messages, (right, c, offset))
            if node < nodes:
                sums += row_products(outside, from_left * from_right)
                outside = load_matrix(pruning.matrices, (node, c)).T @ outside
            store(messages, (left, c, offset), outside * from_right)
            store(messages, (right, c, offset), outside * from_left)
        if node < nodes:
            _add_to_gradient(pruning, node, c, sums)
        for child in (left, right):
            if child < len(sites.leaves):
                sums = zero_state_pairs()
                for offset in range(width):
                    outside = load_states(messages, (child, c, offset))
                    leaf = load_states(sites.leaves, (child, first + offset))
                    sums += row_products(outside, leaf)
                _add_to_gradient(pruning, child, c, sums)


@inlined
def _add_to_gradient(pruning: Pruning, node: int, c: int, sums: Tile) -> None:
    so_far = load_matrix(pruning.gradient, (node, c))
    store(pruning.gradient, (node, c), so_far + row_sums_as_matrix(sums))


@inlined
def _summed_message(pruning: Pruning, node: int, offset: int) -> Tile:
    sums = zero_lanes() + _TINY
    for c in range(pruning.matrices.shape[1]):
        sums += column_sums(load_states(pruning.messages, (node, c, offset)))
    return sums


@inlined
def _scale_message(pruning: Pruning, node: int, offset: int) -> None:
    scale = load_lanes(pruning.scales, (node, offset))
    for c in range(pruning.matrices.shape[1]):
        message = load_states(pruning.messages, (node, c, offset))
        store(pruning.messages, (node, c, offset), message * scale + _FLUSH - _FLUSH)
