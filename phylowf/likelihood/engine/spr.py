"""What a tree would score if a subtree were moved to another edge and nothing were refitted.

Within a class of sites the process is a Markov chain in both directions along every edge, so this
needs no root. Each site keeps the classes that it has on the tree as it is, which makes the scores
lower bounds: they serve to rank the edges.
"""

import math
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.compilation.bands import TINY, apply, load_band, load_line, rough_log2, scaled
from phylowf.compilation.jit import inlined, inner_kernel, kernel
from phylowf.compilation.tiles import store, total, zeros_like
from phylowf.likelihood.engine.blocks import (
    LEAST_CHANCE,
    Block,
    Entries,
    Leaves,
    leaf_band,
    load_words,
)
from phylowf.likelihood.engine.posterior import Posterior
from phylowf.likelihood.engine.process import Process
from phylowf.threads import in_parallel, shares
from phylowf.tree.arcs import DEPTH, SIBLING, TARGET, Arcs, walk
from phylowf.tree.tree import Tree

_LEADING = 0.3


class _Screen(NamedTuple):
    """
    Attributes:
        matrices: P(state at an arc's head | class, state at its tail), classes by arcs.
        midway: P(class, state halfway along an edge), classes by edges, the same in every lane.
        weights, own: For each entry, its number of sites and its binary log-likelihood as it is.
        slots: Of each arc in a `Block`, which has the leaves first.
    """

    arcs: Arcs
    slots: Integers
    matrices: Floats
    midway: Floats
    entries: Entries
    weights: Floats
    own: Floats
    nearest: int


def spr_gains(
    tree: Tree,
    process: Process,
    posterior: Posterior,
    leaves: Leaves,
    weights: Floats,
    radii: Integers,
    nearest: int,
) -> Floats:
    """The gain in log-likelihood with what lies beyond each arc put midway along each edge.

    Args:
        leaves, weights: Of the site patterns.
        radii: How many edges away each arc's subtree is tried; -1 leaves it where it is.
        nearest: How many edges away the tries begin. At 0 are the two beside the subtree.

    Returns:
        Arcs by edges; 0 for edges that were not tried.
    """
    marginals = process.marginals(tree)
    lower, upper = marginals[:-1], marginals[tree.parents[:-1]]
    classes, states = process.roots.shape
    both_ways = np.empty((classes, tree.root, 2, states, states), np.float32)

    def fill(c: int) -> None:
        downward = process.matrices[:, c]
        upward = (upper[:, c, :, None] * downward).swapaxes(1, 2) / (lower[:, c, :, None] + 1e-300)
        both_ways[c, :, 0], both_ways[c, :, 1] = downward + LEAST_CHANCE, upward + LEAST_CHANCE

    in_parallel(fill, range(classes))
    leading = posterior.leading(_LEADING)
    entries, places = leading.entries(leaves, np.float32), leading.places()[1]
    sites, own = np.zeros((2, len(entries.patterns)), np.float32)
    sites[places] = leading.chances * (weights / leading.kept)[leading.patterns]
    own[places] = np.log2(leading.chances) + leading.log_likelihoods[leading.patterns] / math.log(2)

    taxa, arcs = len(tree.taxa), np.arange(2 * tree.root)
    screen = _Screen(
        Arcs.of(tree),
        np.where((arcs < 2 * taxa) & (arcs % 2 == 0), arcs // 2, taxa + arcs),
        both_ways.reshape(classes, -1, states, states),
        np.ascontiguousarray((lower + upper).swapaxes(0, 1) / 2, np.float32),
        entries,
        sites,
        own,
        nearest,
    )
    gains = np.zeros((len(arcs), tree.root))
    runs = len(shares(len(arcs)))

    def try_every(first: int) -> None:
        views, path = (Block.of(taxa + len(arcs), taxa, states, np.float32) for _ in range(2))
        _screen(screen, np.where(arcs // 2 % runs == first, radii, -1), views, path, gains)

    in_parallel(try_every, range(runs))
    return gains * math.log(2)


@kernel
def _screen(screen: _Screen, radii: Integers, views: Block, path: Block, gains: Floats) -> None:
    bands, lanes = views.exponents.shape[1:]
    steps = np.empty((gains.shape[1], 4), np.int64)
    starts, patterns, _, leaves = screen.entries
    for c in range(len(starts) - 1):
        for first in range(starts[c], starts[c + 1], bands * lanes):
            count = min(bands, (starts[c + 1] - first) // lanes)
            load_words(views, leaves, patterns, first, count)
            _look_along_arcs(screen, c, views, count)
            for moved in range(len(radii)):
                taken = walk(screen.arcs.onward, moved ^ 1, radii[moved], steps)
                _try_edges(screen, c, moved, steps[:taken], views, path, first, count, gains[moved])


@inner_kernel
def _look_along_arcs(screen: _Screen, c: int, views: Block, count: int) -> None:
    """Leave each arc's message at its tail, and in `partials` what is seen from its middle."""
    states, leaves = views.states, views.taxa
    for number in range(leaves + len(screen.arcs.order)):
        arc = 2 * number if number < leaves else screen.arcs.order[number - leaves]
        slot = screen.slots[arc]
        if number >= leaves:
            left, right = screen.arcs.onward[arc, 0], screen.arcs.onward[arc, 1]
            _multiply(views, screen.slots[left], views, screen.slots[right], views, slot, count)
        for n in range(count):
            at = (slot, n)
            if number < leaves:
                store(views.partials, at, leaf_band(views, number, n))
            apply(screen.matrices, (c, arc), views.partials, at, views.messages, at, states)
            for i in range(len(states)):
                both = load_line(views.partials, (slot, n, i))
                both += load_line(views.messages, (slot, n, i))
                store(views.partials, (slot, n, i), both * (screen.midway[c, arc >> 1, i] / 4))


@inlined
def _multiply(
    one: Block, left: int, other: Block, right: int, result: Block, slot: int, count: int
) -> None:
    """Put the rescaled product of two messages into a slot's partial."""
    for n in range(count):
        product = load_band(one.messages, (left, n), one.states)
        product, _, exponent = scaled(product * load_band(other.messages, (right, n), one.states))
        store(result.partials, (slot, n), product)
        exponent += load_line(one.exponents, (left, n)) + load_line(other.exponents, (right, n))
        store(result.exponents, (slot, n), exponent)


@inner_kernel
def _try_edges(
    screen: _Screen,
    c: int,
    moved: int,
    steps: Integers,
    views: Block,
    path: Block,
    first: int,
    count: int,
    gains: Floats,
) -> None:
    """`path` holds, by depth, what lies behind each arc that the walk has taken."""
    states, lanes, carried = views.states, views.exponents.shape[2], screen.slots[moved]
    for step in range(len(steps)):
        arc, depth = steps[step, TARGET], steps[step, DEPTH]
        sibling, ahead = screen.slots[steps[step, SIBLING]], screen.slots[arc]
        if depth:
            _multiply(views, sibling, path, depth - 1, path, depth, count)
        for n in range(0 if depth else count):
            store(path.partials, (0, n), load_band(views.messages, (sibling, n), states))
            store(path.exponents, (0, n), load_line(views.exponents, (sibling, n)))
        gain = zeros_like(load_line(screen.weights, first))
        for n in range(count):
            own = (depth, n)
            apply(screen.matrices, (c, arc ^ 1), path.partials, own, path.messages, own, states)
        for n in range(count if depth >= screen.nearest else 0):
            # Half of an edge is taken as the mean of all of it and none.
            joined = zeros_like(gain) + TINY
            for i in range(len(states)):
                row = load_line(path.partials, (depth, n, i))
                row += load_line(path.messages, (depth, n, i))
                row *= load_line(views.partials, (ahead, n, i))
                joined += row * load_line(views.messages, (carried, n, i))
            exponent = load_line(path.exponents, (depth, n)) + load_line(
                views.exponents, (ahead, n)
            )
            exponent += load_line(views.exponents, (carried, n))
            at = first + n * lanes
            change = exponent - load_line(screen.own, at) + rough_log2(joined)
            gain += change * load_line(screen.weights, at)
        gains[arc >> 1] += total(gain)
