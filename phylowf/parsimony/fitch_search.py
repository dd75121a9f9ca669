"""The shortest trees under Fitch parsimony."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from phylowf.parsimony.addition import stepwise_tree
from phylowf.parsimony.branch_and_bound import branch_and_bound
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.fitch import Bits, reconnections
from phylowf.seeds import generator
from phylowf.tree.arcs import Arcs, beyond
from phylowf.tree.compare import strict_consensus
from phylowf.tree.moves import Move
from phylowf.tree.search import climb
from phylowf.tree.tree import Tree

_MOST_MOVES = 20_000
_MOST_PROOF_WORK = 2e9  # a few seconds
_MOST_TAXA_PROVEN = 25
_IDLE_RATCHETS = 12


class Length(NamedTuple):
    tree: Tree
    length: float

    @property
    def score(self) -> float:
        return -self.length


class Shortest(NamedTuple):
    """
    Attributes:
        trees: Equally short binary trees.
        consensus: Their strict consensus, which also heeds the ties met but not kept.
        is_proven: Whether branch and bound showed that no tree is shorter.
        is_complete: False if more trees tie than were kept.
    """

    length: int
    trees: list[Tree]
    consensus: Tree
    is_proven: bool
    is_complete: bool


class FitchScorer:
    """Args: moves: `nni`, `spr` or `tbr`."""

    least_gain = 0.5

    def __init__(self, bits: Bits, moves: str = "tbr") -> None:
        self._bits, self._moves = bits, moves

    def scored(self, tree: Tree) -> Length:
        return Length(tree, self._bits.length(tree))

    def rescore(self, tree: Tree, current: Length) -> Length:
        return self.scored(tree)

    def promising_moves(self, current: Length) -> Iterator[Move]:
        return self.moves_within(current.tree, most_loss=-1)

    def moves_within(self, tree: Tree, most_loss: int) -> Iterator[Move]:
        """The moves that lengthen a tree by no more than this, best first."""
        arcs = Arcs.of(tree)
        found = np.empty((_MOST_MOVES, 4), np.int64)
        radius = 1 if self._moves == "nni" else tree.root
        views, _ = self._bits.views(arcs)
        count = reconnections(views, arcs.onward, radius, self._moves == "tbr", most_loss, found)
        for _, edge, upper, lower in sorted(found[:count].tolist()):
            above, below = (0 if arc < 0 else beyond(tree, arc) for arc in (upper, lower))
            yield Move(tree.clades[edge], above, below)

    def best_moves(self, tree: Tree, count: int) -> list[Move]:
        """The moves that cost least, as a screen for scores that follow Fitch's closely."""
        for doublings in range(20):
            if (
                len(moves := list(islice(self.moves_within(tree, 2**doublings - 1), count)))
                == count
            ):
                break
        return moves


def fitch_tree(bits: Bits, random: np.random.Generator, moves: str = "tbr") -> Length:
    """One climb, from a tree made by adding the taxa in random order."""
    scorer = FitchScorer(bits, moves)
    return climb(scorer.scored(stepwise_tree(bits, random.permutation(len(bits.taxa)))), scorer)


def fitch_search(characters: Characters, seed: int, moves: str = "tbr") -> Length:
    """Nixon's ratchet: climb on resampled sites, then on the real ones, while that gains."""
    bits, random = Bits.of(characters), generator(seed, "fitch")
    scorer = FitchScorer(bits, moves)
    best, idle = fitch_tree(bits, random, moves), 0
    while idle < _IDLE_RATCHETS:
        reweighted = FitchScorer(Bits.of(characters.resampled(random)), moves)
        moved = climb(reweighted.scored(best.tree), reweighted).tree
        result = climb(scorer.scored(moved), scorer)
        idle = 0 if result.length < best.length else idle + 1
        best = min(result, best, key=lambda found: found.length)
    return best


def shortest_trees(characters: Characters, seed: int, moves: str = "tbr") -> Shortest:
    """Search, then find the ties: by branch and bound where that is quick, or else by moves."""
    bits, best = Bits.of(characters), fitch_search(characters, seed, moves)
    most_trees = max(20, min(1000, 20_000 // len(bits.taxa)))
    if len(bits.taxa) <= _MOST_TAXA_PROVEN:
        proven = branch_and_bound(bits, int(best.length), most_trees + 1, _MOST_PROOF_WORK)
        if proven is not None and len(proven) <= most_trees:
            return Shortest(bits.length(proven[0]), proven, strict_consensus(proven), True, True)
        if proven is not None:
            return _island(proven[0], bits, moves, most_trees)._replace(is_proven=True)
    return _island(best.tree, bits, moves, most_trees)


def _island(start: Tree, bits: Bits, moves: str, most_trees: int) -> Shortest:
    """The trees that moves of no cost reach. A shorter tree met on the way starts it afresh."""
    scorer = FitchScorer(bits, moves)
    while True:
        start, length = climb(scorer.scored(start), scorer)
        trees, known, shared, is_complete = [start], {start}, start.splits, True
        for tree in trees:
            if next(scorer.moves_within(tree, -1), None):
                start = tree
                break
            for move in scorer.moves_within(tree, 0) if is_complete else ():
                tie = move.applied_to(tree)
                assert tie is not None
                shared &= tie.splits
                if tie not in known and (is_complete := len(trees) < most_trees):
                    known.add(tie)
                    trees.append(tie)
        else:
            consensus = Tree.from_splits(bits.taxa, shared)
            return Shortest(int(length), trees, consensus, False, is_complete)


def bootstrap_tree(characters: Characters, seed: int, replicate: int) -> Tree:
    """The tree of one climb on resampled sites."""
    random = generator(seed, "parsimony bootstrap", replicate)
    return fitch_tree(Bits.of(characters.resampled(random)), random, "spr").tree
