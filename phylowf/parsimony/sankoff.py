"""Sankoff parsimony: any costs of change, on any tree."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phylowf.arrays import Floats, Integers
from phylowf.errors import UserError, listing
from phylowf.files import PathLike
from phylowf.grids import read_grid, read_number
from phylowf.jit import kernel
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.fitch import Bits
from phylowf.parsimony.fitch_search import FitchScorer, Length, fitch_tree
from phylowf.seeds import generator
from phylowf.tree.moves import Move
from phylowf.tree.search import climb
from phylowf.tree.tree import Tree

_PATTERNS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Sankoff:
    """Attributes: costs: A symmetric matrix over `characters.states`."""

    characters: Characters
    costs: Floats

    @classmethod
    def unweighted(cls, characters: Characters) -> "Sankoff":
        """Fitch's score, also on trees that are not binary."""
        return cls(characters, 1 - np.eye(len(characters.states)))

    def length(self, tree: Tree) -> float:
        return float(self.pattern_lengths(tree) @ self.characters.patterns.weights)

    def pattern_lengths(self, tree: Tree) -> Floats:
        return np.concatenate([costs[-1].min(axis=0) for costs in self.subtree_costs(tree)])

    def subtree_costs(self, tree: Tree) -> Iterable[Floats]:
        """The least cost below each node given its state, as nodes by states by a run of patterns."""
        for masks in self._runs:
            below = np.zeros((len(tree.clades), len(self.costs), masks.shape[1]))
            _fill(tree.parents, masks, self.costs, below)
            yield below

    def ancestral_states(self, tree: Tree) -> Integers:
        """The states that each node has in some cheapest history, as masks, nodes by patterns."""
        runs = []
        for below in self.subtree_costs(tree):
            whole = below.copy()
            for node in reversed(tree.inner_nodes[:-1]):
                rest = whole[tree.parents[node]] - self._across_edge(below[node])
                whole[node] += self._across_edge(rest)
            cheapest = np.isclose(whole, whole.min(axis=1, keepdims=True), rtol=1e-12, atol=1e-12)
            runs.append((cheapest << np.arange(len(self.costs))[:, None]).sum(axis=1))
        return np.concatenate(runs, axis=1)

    def _across_edge(self, costs: Floats) -> Floats:
        return np.min(self.costs[:, :, None] + costs, axis=1)

    @cached_property
    def _runs(self) -> list[Integers]:
        masks = self.characters.patterns.masks.astype(np.int32)
        starts = range(0, masks.shape[1], _PATTERNS_AT_ONCE)
        return [masks[:, start : start + _PATTERNS_AT_ONCE].copy() for start in starts]


@kernel
def _fill(parents: Integers, masks: Integers, costs: Floats, below: Floats) -> None:
    nodes, states, patterns = below.shape
    least = np.empty(patterns)
    for node in range(nodes - 1):
        for i in range(states if node < len(masks) else 0):
            for pattern in range(patterns):
                below[node, i, pattern] = 0.0 if masks[node, pattern] >> i & 1 else np.inf
        for i in range(states):
            for pattern in range(patterns):
                least[pattern] = np.inf
            for j in range(states):
                for pattern in range(patterns):
                    least[pattern] = min(least[pattern], costs[i, j] + below[node, j, pattern])
            for pattern in range(patterns):
                below[parents[node], i, pattern] += least[pattern]


class _SankoffScorer:
    """Tries the moves that Fitch's count, which is far cheaper, puts near the top."""

    least_gain = 1e-9

    def __init__(self, sankoff: Sankoff, fitch: FitchScorer) -> None:
        self._sankoff, self._fitch = sankoff, fitch

    def promising_moves(self, current: Length) -> Iterable[Move]:
        return self._fitch.best_moves(current.tree, 100 + 4 * len(current.tree.taxa))

    def rescore(self, tree: Tree, current: Length) -> Length:
        return Length(tree, self._sankoff.length(tree))


def sankoff_search(
    sankoff: Sankoff, starts: Iterable[Tree], seed: int, moves: str = "tbr"
) -> Length:
    """Climb from the given trees, and from Fitch trees of resampled sites."""
    characters, random = sankoff.characters, generator(seed, "sankoff")
    scorer = _SankoffScorer(sankoff, FitchScorer(Bits.of(characters), moves))
    extra = min(10, 200 // len(characters.taxa))
    drawn = [fitch_tree(Bits.of(characters.resampled(random)), random).tree for _ in range(extra)]
    ends = (climb(Length(tree, sankoff.length(tree)), scorer) for tree in [*starts, *drawn])
    return min(ends, key=lambda end: end.length)


def transition_transversion_costs(transition: float, transversion: float, states: str) -> Floats:
    """Costs for DNA. A change to or from a gap costs as much as a transversion."""
    costs = np.full((len(states), len(states)), float(transversion))
    costs[[0, 2, 1, 3], [2, 0, 3, 1]] = transition
    np.fill_diagonal(costs, 0.0)
    return costs


def read_costs(path: PathLike, states: str) -> Floats:
    """Read a square table whose first row and first column name the states."""
    (_, header), *rows = read_grid(path)

    def state(label: str) -> str:
        return re.sub("^U$", "T", label.upper()) if "W" not in states else label.upper()

    columns = [state(label) for label in header if label][-max(len(rows), 1) :]
    cells = {
        (state(row[0]), column): read_number(cell, f"{path}, line {line}, column {column}")
        for line, row in rows
        if len(row) == len(columns) + 1
        for column, cell in zip(columns, row[1:], strict=True)
    }
    if absent := [f"{a}-{b}" for a in states for b in states if (a, b) not in cells]:
        raise UserError(
            f"{path}: there is no cost for {listing(absent)}. Give a square table whose first row "
            f"and first column hold the states {' '.join(states)}."
        )
    for a, b in cells:
        if cells[a, b] < 0 or cells[a, b] != cells.get((b, a)) or (a == b and cells[a, b]):
            raise UserError(
                f"{path}: the cost of {a}-{b} is {cells[a, b]:g}. Trees are unrooted, so costs "
                "must be the same in both directions, not negative, and zero on the diagonal."
            )
    return np.array([[cells[a, b] for b in states] for a in states])
