"""Pruning for any alphabet and any number of classes, a block of sites at a time.

The unit of work is an *entry*: one site pattern in one class. Only the entries that matter need be
listed. They go through the tree in blocks that share a class and stay in the cache, so memory does
not grow with the sites.

Matrices are P(state below | state above), as families by nodes by members by states by states: a
class is a member of a family. The root counts as an edge whose matrix has the root distribution,
times the class's share of the sites, in its first row and zeros in the others.
"""

import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Floats, Integers
from phylowf.compilation.bands import (
    LINE_BYTES,
    add_outer_products,
    allowed_states,
    apply,
    apply_to_single_states,
    apply_transposed,
    load_band,
    load_line,
    power_of_two,
    scaled,
)
from phylowf.compilation.jit import inlined, inner_kernel, kernel
from phylowf.compilation.tiles import Tile, column_sums, store, zeros_like
from phylowf.likelihood.engine.traversals import LEFT, MATRIX, NONE, RIGHT, SLOT, Traversals
from phylowf.threads import MOST_THREADS

LEAST_CHANCE = 1e-12  # added in single precision, since subnormal numbers are slow

_CACHE_BYTES = 600_000, 3_000_000
_FEWEST_BANDS, _ENOUGH_BANDS, _MOST_BANDS = 4, 14, 24
_WORD_BITS = 32
_SCRATCH = 0  # the first leaf's place among the partials, which leaves do not need


class Leaves(NamedTuple):
    """Attributes: words: The states that each taxon allows, as patterns by words of packed bits."""

    words: Integers
    taxa: int

    @classmethod
    def of(cls, masks: Integers, states: int) -> "Leaves":
        """With one more pattern, which allows every state."""
        in_word, every_state = _WORD_BITS // states, (1 << states) - 1
        words = np.zeros((-(-len(masks) // in_word), masks.shape[1] + 1), np.uint32)
        for taxon, own in enumerate(masks):
            allowed = np.append(own & every_state, every_state).astype(np.uint32)
            words[taxon // in_word] |= allowed << np.uint32(taxon % in_word * states)
        return cls(np.ascontiguousarray(words.T), len(masks))


class Entries(NamedTuple):
    """Class after class, each in order and filled up to whole bands with the leaves' last pattern.

    Attributes:
        starts: Where each class's entries start, and where the last one's end.
        offsets: The binary logarithm, rounded, of a likelihood near that of each entry's pattern.
    """

    starts: Integers
    patterns: Integers
    offsets: Floats
    leaves: Leaves


class Block(NamedTuple):
    """Working space, as slots by bands.

    Attributes:
        partials: P(the data below a node | its state), where that must be kept.
        messages: P(the same | its parent's state). On the way back down, each is replaced by the
            derivative by it of what is being computed.
        exponents: Both are held divided by two to this power.
        words: Those of the leaves, by entries.
    """

    partials: Floats
    messages: Floats
    exponents: Floats
    band: Floats
    lines: Floats
    words: Integers
    taxa: int
    states: tuple[int, ...]

    @classmethod
    def of(cls, slots: int, taxa: int, states: int, precision: DTypeLike) -> "Block":
        lanes = LINE_BYTES // np.dtype(precision).itemsize
        near, far = (size // (slots * (states + 1) * LINE_BYTES) for size in _CACHE_BYTES)
        # Few bands use each matrix too little, but on a large tree many would leave every cache.
        bands = min(max(near, _ENOUGH_BANDS), _MOST_BANDS, max(far, _FEWEST_BANDS))
        partials, messages = (_aligned((slots, bands, states, lanes), precision) for _ in range(2))
        exponents = _aligned((slots, bands, lanes), precision)
        band, lines = _aligned((1, states, lanes), precision), _aligned((1, lanes), precision)
        words = _aligned((taxa, bands * lanes), np.uint32)
        return cls(partials, messages, exponents, band, lines, words, taxa, (0,) * states)

    @classmethod
    def for_this_thread(cls, traversals: Traversals, leaves: Leaves, matrices: Floats) -> "Block":
        """A used one if possible, since fresh memory costs more than a small tree's sweep."""
        slots, states = traversals.slots + -traversals.slots % 16, matrices.shape[-1]
        return _used_block(threading.get_ident(), slots, leaves.taxa, states, matrices.dtype)


@lru_cache(maxsize=4 * MOST_THREADS)
def _used_block(thread: int, slots: int, taxa: int, states: int, precision: np.dtype) -> Block:
    return Block.of(slots, taxa, states, precision)


def _aligned(shape: tuple[int, ...], precision: DTypeLike) -> np.ndarray:
    """Zeros that start on a cache line, since a load across two lines costs double."""
    size = int(np.prod(shape))
    spare = np.zeros(size + LINE_BYTES, precision)
    start = -spare.ctypes.data % LINE_BYTES // spare.itemsize
    return spare[start : start + size].reshape(shape)


@kernel
def every_class(
    whole: Traversals,
    matrices: Floats,
    leaves: Leaves,
    patterns: Integers,
    block: Block,
    mantissas: Floats,
    exponents: Floats,
) -> None:
    """The likelihoods of whole bands of patterns in each class, as classes by patterns."""
    bands, lanes = block.exponents.shape[1:]
    root = whole.steps[-1, SLOT]
    for first in range(0, len(patterns), bands * lanes):
        count = min(bands, (len(patterns) - first) // lanes)
        load_words(block, leaves, patterns, first, count)
        for c in range(len(mantissas)):
            _send_up(whole, 0, matrices, c, block, count, False)
            for n in range(count):
                at = (c, first + n * lanes)
                store(mantissas, at, load_line(block.messages, (root, n, 0)))
                store(exponents, at, load_line(block.exponents, (root, n)))


@kernel
def sweep(
    entries: Entries,
    whole: Traversals,
    whole_matrices: Floats,
    traversals: Traversals,
    matrices: Floats,
    block: Block,
    classes: tuple[int, int],
    patterns: tuple[int, int],
    values: Floats,
    gradient: Floats,
) -> None:
    """Run traversals that are regions of the `whole` tree or, without its matrices, whole trees.

    Without a `gradient`, add to `values[traversal, pattern]` the likelihood over 2 to the power of
    the pattern's offset. With one, add to it the derivatives by `matrices` of the sum of those
    likelihoods, each times its `values`.

    Args:
        classes, patterns: The first to take, and the one after the last.
    """
    bands, lanes = block.exponents.shape[1:]
    for c in range(classes[0], classes[1]):
        start = _first_from(entries, c, patterns[0]) // lanes * lanes
        end = -(-_first_from(entries, c, patterns[1]) // lanes) * lanes
        for first in range(start, end, bands * lanes):
            count = min(bands, (end - first) // lanes)
            load_words(block, entries.leaves, entries.patterns, first, count)
            if len(whole_matrices):
                _send_up(whole, 0, whole_matrices, c, block, count, True)
                _turn_at_root(entries, whole.steps[-1, SLOT], block, first, count)
                _send_down(whole, 0, whole_matrices, c, block, count, gradient[:0])
            for traversal in range(len(traversals.tops)):
                _send_up(traversals, traversal, matrices, c, block, count, False)
                last = traversals.steps[traversals.ends[traversal + 1] - 1, SLOT]
                ends, own = (last, traversals.tops[traversal]), values[traversal]
                _meet(entries, ends, block, first, count, patterns, own, len(gradient) > 0)
                if len(gradient):
                    _send_down(traversals, traversal, matrices, c, block, count, gradient)


@inlined
def _first_from(entries: Entries, c: int, pattern: int) -> int:
    """A class's first entry with this pattern or a later one."""
    low, high = entries.starts[c], entries.starts[c + 1]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if entries.patterns[middle] < pattern else (low, middle)
    return int(low)


@inlined
def load_words(block: Block, leaves: Leaves, patterns: Integers, first: int, count: int) -> None:
    for entry in range(count * block.exponents.shape[2]):
        pattern = np.uint32(patterns[first + entry])
        for word in range(leaves.words.shape[1]):
            block.words[word, entry] = leaves.words[pattern, word]


@inlined
def _place_of_leaf(block: Block, leaf: int, n: int) -> tuple[tuple[int, int], int]:
    """Where a band's words are, and the leaf's first bit in them."""
    word, place = divmod(np.uint32(leaf), np.uint32(_WORD_BITS // len(block.states)))
    return (int(word), n * block.exponents.shape[2]), int(place) * len(block.states)


@inlined
def leaf_band(block: Block, leaf: int, n: int) -> Tile:
    at, bit = _place_of_leaf(block, leaf, n)
    return allowed_states(block.words, at, bit, load_band(block.band, 0, block.states))


@inner_kernel
def _send_up(
    traversals: Traversals,
    traversal: int,
    matrices: Floats,
    c: int,
    block: Block,
    count: int,
    keeps_partials: bool,
) -> None:
    family, member = divmod(c, matrices.shape[2])
    steps, states, partials, messages = (
        traversals.steps,
        block.states,
        block.partials,
        block.messages,
    )
    for step in range(traversals.ends[traversal], traversals.ends[traversal + 1]):
        slot, left, right = steps[step, SLOT], steps[step, LEFT], steps[step, RIGHT]
        matrix = (family, steps[step, MATRIX], member)
        for n in range(count):
            source = (slot, n) if keeps_partials else (_SCRATCH, 0)
            exponent = load_line(block.exponents, (left, n))
            if right != NONE:
                product = load_band(messages, (left, n), states)
                product, _, own = scaled(product * load_band(messages, (right, n), states))
                exponent += load_line(block.exponents, (right, n)) + own
                store(partials, source, product)
            elif left < block.taxa:
                at, source = _place_of_leaf(block, left, n)[0], (_SCRATCH, 0)
                if apply_to_single_states(
                    matrices, matrix, block.words, at, messages, (slot, n), states
                ):
                    store(block.exponents, (slot, n), exponent)
                    continue
                store(partials, source, leaf_band(block, left, n))
            else:
                source = (left, n)
            store(block.exponents, (slot, n), exponent)
            if matrix[1] == NONE:
                store(messages, (slot, n), load_band(partials, source, states))
            else:
                apply(matrices, matrix, partials, source, messages, (slot, n), states)


@inner_kernel
def _send_down(
    traversals: Traversals,
    traversal: int,
    matrices: Floats,
    c: int,
    block: Block,
    count: int,
    gradient: Floats,
) -> None:
    """Each partial is made again, which is quicker than fetching it from a larger cache."""
    family, member = divmod(c, matrices.shape[2])
    steps, states, partials, messages = (
        traversals.steps,
        block.states,
        block.partials,
        block.messages,
    )
    for step in range(traversals.ends[traversal + 1] - 1, traversals.ends[traversal] - 1, -1):
        slot, left, right = steps[step, SLOT], steps[step, LEFT], steps[step, RIGHT]
        matrix = (family, steps[step, MATRIX], member)
        is_wanted = len(gradient) > 0 and matrix[1] != NONE
        for n in range(0 if right == NONE else count):
            if matrix[1] == NONE:
                store(block.band, 0, load_band(messages, (slot, n), states))
            else:
                apply_transposed(matrices, matrix, messages, (slot, n), block.band, 0, states)
            product = load_band(messages, (left, n), states)
            product, factor, _ = scaled(product * load_band(messages, (right, n), states))
            store(partials, (_SCRATCH, n), product)
            for i in range(len(states)):
                outside = load_line(block.band, (0, i)) * factor
                from_left = load_line(messages, (left, n, i))
                store(messages, (left, n, i), outside * load_line(messages, (right, n, i)))
                store(messages, (right, n, i), outside * from_left)
        is_leaf = right == NONE and left < block.taxa
        for n in range(count if is_wanted and is_leaf else 0):
            store(partials, (_SCRATCH, n), leaf_band(block, left, n))
        if is_wanted:
            below = partials[left if right == NONE and not is_leaf else _SCRATCH]
            add_outer_products(gradient, matrix, messages[slot], below, count, states)


@inlined
def _turn_at_root(entries: Entries, root: int, block: Block, first: int, count: int) -> None:
    lanes = block.exponents.shape[2]
    for n in range(count):
        offsets = load_line(entries.offsets, first + n * lanes)
        power = power_of_two(load_line(block.exponents, (root, n)) - offsets)
        zeros = zeros_like(load_band(block.messages, (root, n), block.states))
        store(block.messages, (root, n), zeros + power)


@inner_kernel
def _meet(
    entries: Entries,
    slots: tuple[int, int],
    block: Block,
    first: int,
    count: int,
    patterns: tuple[int, int],
    values: Floats,
    turns: bool,
) -> None:
    """Join a traversal's last message to what lies above it, and perhaps start its derivatives."""
    (last, top), lanes = slots, block.exponents.shape[2]
    for n in range(count):
        at, message = first + n * lanes, load_band(block.messages, (last, n), block.states)
        if top == NONE:
            outside, reference = zeros_like(message) + 1.0, load_line(entries.offsets, at)
        else:
            outside = load_band(block.messages, (top, n), block.states)
            reference = load_line(block.exponents, (top, n))
        power = power_of_two(load_line(block.exponents, (last, n)) - reference)
        if turns:
            for lane in range(lanes):
                pattern = entries.patterns[at + lane]
                is_taken = pattern >= patterns[0] and pattern < patterns[1]
                block.lines[0, lane] = values[np.uint32(pattern)] * is_taken
            store(block.messages, (last, n), outside * (load_line(block.lines, 0) * power))
        else:
            store(block.lines, 0, column_sums(outside * message) * power)
            for lane in range(lanes):
                pattern = entries.patterns[at + lane]
                if pattern >= patterns[0] and pattern < patterns[1]:
                    values[np.uint32(pattern)] += block.lines[0, lane]
