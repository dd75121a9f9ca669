"""The first look at tree space, in batches: every topology, or searches from several starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from phylowf.alignment.alignment import Alignment
from phylowf.distance.joining import neighbor_joining
from phylowf.distance.measures import distances
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit, fit_like, fit_nesting, fit_tree
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.fitter import QUICK
from phylowf.likelihood.models.kinds import Rates
from phylowf.likelihood.scatter import long_branches, scattered, unusual_composition
from phylowf.likelihood.screen import Screen
from phylowf.likelihood.search import search_from
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.fitch import Bits
from phylowf.parsimony.fitch_search import fitch_tree
from phylowf.progress import reported
from phylowf.seeds import generator
from phylowf.tree.enumeration import MOST_TAXA_ENUMERATED, all_topologies
from phylowf.tree.tree import Taxa, Tree

_SCATTERING = (1, 2)  # the searches that scatter the outlying taxa: by composition, and by length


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

    def to_json(self) -> dict[str, Any]:
        ranked = [row._replace(tree=row.tree.to_json()) for row in self.ranked]  # type: ignore[arg-type]
        return {"ranked": ranked, "ends": [fit.to_json() for fit in self.ends]}

    def as_saved(self, taxa: Taxa) -> "Exploration":
        """As a later job would read it, so that one process gives what many do."""
        return self.from_batches([self.to_json()], taxa)

    @classmethod
    def from_batches(cls, batches: Iterable[dict[str, Any]], taxa: Taxa) -> "Exploration":
        """Merge saved batches, in an order that does not depend on how the work was divided."""
        merged = cls()
        for batch in batches:
            for model, tree, *values in batch["ranked"]:
                merged.ranked.append(Ranked(model, Tree.from_json(tree, taxa), *values))
            merged.ends += [Fit.from_json(saved, taxa) for saved in batch["ends"]]
        merged.ranked.sort(key=lambda row: (-row.score, row.tree.clades))
        merged.ends.sort(key=lambda fit: (-fit.score, fit.tree.clades))
        return merged


def explored_models(models: Sequence[Model]) -> list[Model]:
    """Those that are searched under whichever is recommended."""
    return [models[0], *(model for model in models if model.is_general)]


def explore(
    alignment: Alignment,
    data: Data,
    models: Sequence[Model],
    seed: int,
    first: int = 0,
    step: int = 1,
    searches: int = 4,
) -> Exploration:
    """One batch: every `step`-th topology from number `first`, or else every such search."""
    if not is_enumerated(data):
        return search(data, alignment, models, range(first, searches, step), seed)
    trees, plain = list(all_topologies(data.taxa, first, step)), data.unstratified
    if models[0].rates is Rates.EQUAL:
        ranked = fit_each(plain, models, trees).ranked
    else:
        start = starting_tree(alignment, 0, seed)
        screens = [Screen(model, plain, start, seed) for model in models]
        ranked = [Ranked.of(s.fit(tree)) for tree in reported(trees, "topologies") for s in screens]
    if plain is not data:  # without its strata, the usual model gives only a lower bound
        ranked = [r._replace(is_full=False) if r.model == models[0].name else r for r in ranked]
    return Exploration(ranked)


def is_enumerated(data: Data) -> bool:
    """Whether every topology is fitted. Only the four-state models are quick enough."""
    is_dna = all(part.is_plain_dna for part in data.unstratified.parts)
    return is_dna and len(data.taxa) <= MOST_TAXA_ENUMERATED


def fit_each(data: Data, models: Sequence[Model], trees: Sequence[Tree]) -> Exploration:
    """Fit the reversible model, and the general one if it is given, to each tree from one start."""
    exploration = Exploration()
    for tree in reported(trees, "topologies"):
        fits = [fit_tree(models[0], data, tree)]
        for general in models[1:]:
            # EM does better from its plain start, but only the nested one cannot end lower.
            fit = fit_tree(general, data, tree)
            fits.append(fit if fit.score >= fits[0].score else fit_nesting(general, data, fits[0]))
        exploration.ranked += map(Ranked.of, fits)
    return exploration


def search(
    data: Data, alignment: Alignment, models: Sequence[Model], starts: Iterable[int], seed: int
) -> Exploration:
    """Run the numbered searches, each under the reversible model and then the general.

    Two of the reversible model's begin again from their end with the outlying taxa scattered. The
    general model's even-numbered searches begin at the starting tree itself, so that they are not
    all led to wherever composition has drawn the reversible model.
    """
    exploration = Exploration()
    for number in starts:
        start = fit_tree(models[0], data, starting_tree(alignment, number, seed), QUICK)
        climbs = [search_from(start, data)]
        end = climbs[0][0]
        if number in _SCATTERING and (tree := _scattered_for(number, end, data)) != end.tree:
            climbs.append(search_from(fit_like(end, data, tree, QUICK), data))
        for general in models[1:]:
            nested = fit_nesting(general, data, end if number % 2 else start, QUICK)
            climbs.append(search_from(nested, data))
        exploration.ranked += [Ranked.of(fit) for fits in climbs for fit in fits]
        exploration.ends += [fits[0] for fits in climbs]
    return exploration


def search_under(
    chosen: Fit, data: Data, alignment: Alignment, starts: Iterable[int], seed: int
) -> Exploration:
    """Run the numbered searches under the model of a fit to the usual model's tree.

    The first starts from that tree; the next two from it with the outlying taxa scattered, by
    composition and by length; and the others from trees that owe nothing to it.
    """
    exploration = Exploration()
    for number in starts:
        chosen = chosen.unlearnt()  # or a search would depend on those before it in its batch
        if number in _SCATTERING:
            tree = _scattered_for(number, chosen, data)
        else:
            tree = starting_tree(alignment, number - 3, seed) if number else chosen.tree
        if number and tree == chosen.tree:
            continue
        fits = search_from(fit_like(chosen, data, tree, QUICK) if number else chosen, data)
        exploration.ranked += map(Ranked.of, fits)
        exploration.ends.append(fits[0])
    return exploration


def _scattered_for(number: int, fit: Fit, data: Data) -> Tree:
    oddness = unusual_composition(data) if number == _SCATTERING[0] else long_branches(fit, data)
    return scattered(fit, data, oddness)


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
