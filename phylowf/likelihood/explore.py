"""The first look at tree space: every topology, or searches from several starts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from phylowf.alignment.alignment import Alignment
from phylowf.distance.joining import neighbor_joining
from phylowf.distance.measures import distances
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit, fit_like, fit_nesting, fit_tree
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.kinds import Rates
from phylowf.likelihood.optimise.maximise import QUICK
from phylowf.likelihood.reinsertion import long_branches, reinserted, unusual_composition
from phylowf.likelihood.screen import Screen
from phylowf.likelihood.search import START, Step, plainly, search_from
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.fitch import Bits
from phylowf.parsimony.fitch_search import fitch_tree
from phylowf.seeds import generator
from phylowf.tree.enumeration import MOST_TAXA_ENUMERATED, all_topologies
from phylowf.tree.tree import Tree

# The searches that prune and reinsert the outlying taxa, by their numbers.
_OUTLYING = {1: "composition", 2: "length"}


class Ranked(NamedTuple):
    """What the table of topologies keeps of a fit."""

    model: str
    tree: Tree
    score: float
    penalty: float
    is_full: bool
    starts: int
    spread: float
    converged: bool

    @classmethod
    def of(cls, fit: Fit) -> "Ranked":
        tree = Tree(fit.tree.taxa, fit.tree.clades)  # without what the fit has cached on it
        quality = fit.is_full, fit.starts, fit.spread, fit.converged
        return cls(fit.model.name, tree, fit.score, fit.penalty, *quality)


@dataclass
class Exploration:
    """
    Attributes:
        ranked: Every fit that was made.
        ends: Where each search ended, with its parameters.
    """

    ranked: list[Ranked] = field(default_factory=list)
    ends: list[Fit] = field(default_factory=list)

    @classmethod
    def of(cls, searches: Sequence[Sequence[Fit]]) -> "Exploration":
        """From what each `search_from` returned."""
        return cls([Ranked.of(fit) for fits in searches for fit in fits], [f[0] for f in searches])


def can_enumerate(data: Data) -> bool:
    """Only the compiled loop is quick enough to fit every topology."""
    is_dna = all(part.is_plain_dna for part in data.unstratified.parts)
    return is_dna and len(data.taxa) <= MOST_TAXA_ENUMERATED


def enumerate_trees(
    data: Data, models: Sequence[Model], seed: int, first: int = 0, step: int = 1
) -> list[Ranked]:
    """Fit every `step`-th topology from number `first`, under a reversible and a general model."""
    trees, plain = list(all_topologies(data.taxa, first, step)), data.unstratified
    if models[0].rates is Rates.EQUAL:
        ranked = fit_each(plain, models, trees)
    else:
        start = starting_tree(data.alignment, 0, seed)
        screens = [Screen(model, plain, start, seed) for model in models]
        ranked = [Ranked.of(screen.fit(tree)) for tree in trees for screen in screens]
    if plain is not data:  # without its strata, the usual model gives only a lower bound
        ranked = [r._replace(is_full=False) if r.model == models[0].name else r for r in ranked]
    return ranked


def fit_each(data: Data, models: Sequence[Model], trees: Sequence[Tree]) -> list[Ranked]:
    """Fit the reversible model, and the general one if it is given, to each tree from one start."""
    ranked: list[Ranked] = []
    for tree in trees:
        fits = [fit_tree(models[0], data, tree)]
        for general in models[1:]:
            # EM does better from its plain start, but only the nested one cannot end lower.
            fit = fit_tree(general, data, tree)
            fits.append(fit if fit.score >= fits[0].score else fit_nesting(general, data, fits[0]))
        ranked += map(Ranked.of, fits)
    return ranked


def search(
    data: Data, models: Sequence[Model], number: int, seed: int, step: Step | None = None
) -> Exploration:
    """Run one of the numbered searches, under the usual model and then any general one.

    Searches 1 and 2 begin again from their end with the outlying taxa reinserted. The general
    model's even-numbered searches begin at the starting tree itself, so that they are not all led
    to wherever composition has drawn the usual model.
    """
    step = step or plainly(data)
    start = fit_tree(models[0], data, starting_tree(data.alignment, number, seed), QUICK)
    found = [search_from(start, data, step)]
    end = found[0][0]
    if number in _OUTLYING and (tree := _with_outlying_apart(number, end, data)) != end.tree:
        found.append(search_from(fit_like(end, data, tree, START), data, step, [end.tree]))
    for general in models[1:]:
        nested = fit_nesting(general, data, end if number % 2 else start, QUICK)
        found.append(search_from(nested, data, step))
    return Exploration.of(found)


def search_again(
    data: Data, fit: Fit, number: int, seed: int, step: Step, ends: Sequence[Tree]
) -> Exploration:
    """Run one of the numbered searches under the model of a fit to the usual model's tree.

    Search 0 starts from that tree; 1 and 2 from it with the outlying taxa reinserted; and the
    others from trees that owe nothing to it. Each stops if it reaches one of the `ends`.
    """
    if number:
        is_outlying = number in _OUTLYING
        tree = (
            _with_outlying_apart(number, fit, data)
            if is_outlying
            else starting_tree(data.alignment, number - 3, seed)
        )
        if tree in (fit.tree, *ends):
            return Exploration()
        fit = fit_like(fit, data, tree, START)
    return Exploration.of([search_from(fit, data, step, ends)])


def _with_outlying_apart(number: int, fit: Fit, data: Data) -> Tree:
    by_composition = _OUTLYING[number] == "composition"
    return reinserted(
        fit, data, unusual_composition(data) if by_composition else long_branches(fit, data)
    )


def starting_tree(alignment: Alignment, number: int, seed: int) -> Tree:
    """NJ on the paralinear distance, which composition does not mislead; then parsimony trees."""
    if number == 0:
        for matrix in distances(alignment, ["paralinear", "p"]).values():
            if tree := neighbor_joining(matrix):
                return tree
    characters, random = Characters.of(alignment), generator(seed, "starting tree", number)
    # Later starts come from resampled sites, or they would all be the same tree.
    return fitch_tree(
        Bits.of(characters.resampled(random) if number > 1 else characters), random, "spr"
    ).tree
