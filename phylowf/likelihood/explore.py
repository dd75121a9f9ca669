"""The first look at tree space, in batches: every topology, or searches from several starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from phylowf.alignment.alignment import Alignment
from phylowf.distance.joining import neighbor_joining
from phylowf.distance.measures import distances
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit, fit_from, fit_nesting, fit_tree
from phylowf.likelihood.maximise import Effort
from phylowf.likelihood.models import EQUAL_RATES, Model
from phylowf.likelihood.search import QUICK, search_from
from phylowf.likelihood.starts import carried_start
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.fitch import Bits
from phylowf.parsimony.fitch_search import fitch_tree
from phylowf.progress import reported
from phylowf.seeds import generator
from phylowf.tree.enumeration import MOST_TAXA_ENUMERATED, all_topologies
from phylowf.tree.tree import Taxa, Tree

WINDOW = 55.0  # enumerated trees this near the best are contenders
_GLANCE = Effort(tolerance=0.02, most_steps=2)


class Ranked(NamedTuple):
    """What the table of topologies keeps of a fit."""

    model: str
    tree: Tree
    log_likelihood: float
    is_full: bool
    starts: int
    spread: float
    converged: bool

    @classmethod
    def of(cls, fit: Fit) -> "Ranked":
        tree = Tree(fit.tree.taxa, fit.tree.clades)  # without what the fit has cached on it
        return cls(
            fit.model.name, tree, fit.score, fit.is_full, fit.starts, fit.spread, fit.converged
        )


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

    @classmethod
    def from_batches(cls, batches: Iterable[dict[str, Any]], taxa: Taxa) -> "Exploration":
        """Merge saved batches, in an order that does not depend on how the work was divided."""
        merged = cls()
        for batch in batches:
            for model, tree, *values in batch["ranked"]:
                merged.ranked.append(Ranked(model, Tree.from_json(tree, taxa), *values))
            merged.ends += [Fit.from_json(saved, taxa) for saved in batch["ends"]]
        merged.ranked.sort(key=lambda row: (-row.log_likelihood, row.tree.clades))
        merged.ends.sort(key=lambda fit: (-fit.score, fit.tree.clades))
        return merged


def explore(
    alignment: Alignment,
    data: Data,
    models: Sequence[Model],
    seed: int,
    first: int = 0,
    step: int = 1,
) -> Exploration:
    """One batch: every `step`-th topology from number `first`, or else that search."""
    if len(data.taxa) > MOST_TAXA_ENUMERATED:
        return search(data, alignment, models, [first], seed)
    trees = list(all_topologies(data.taxa, first, step))
    if models[0].classes == EQUAL_RATES:
        return fit_each(data, models, trees)
    leaders = search(data, alignment, models, [0], seed).ends
    fits = (_screened(leader, data, t) for t in reported(trees, "topologies") for leader in leaders)
    return Exploration([Ranked.of(fit) for fit in fits])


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


def _screened(leader: Fit, data: Data, tree: Tree) -> Fit:
    """Start from a good tree's fit, and stop once this tree clearly cannot become a contender."""
    model, tree = leader.model, data.rooted(tree)
    starts = [carried_start(model, e.parameters, leader.tree, tree) for e in leader.estimates]
    fit = fit_from(model, data, tree, starts, _GLANCE)
    for effort in (_GLANCE, _GLANCE, Effort(max(0.02, 2e-5 * data.site_count), 200)):
        before = fit.score
        fit = fit_from(model, data, tree, [e.parameters for e in fit.estimates], effort)
        if (leader.score - fit.score) / 2 > WINDOW + 5 * (fit.score - before):
            break
    return fit


def search(
    data: Data, alignment: Alignment, models: Sequence[Model], starts: Iterable[int], seed: int
) -> Exploration:
    """Run the numbered searches, each under the reversible model and then the general.

    The general model's even-numbered searches begin at the starting tree itself, so that they are
    not all led to wherever composition has drawn the reversible model.
    """
    exploration = Exploration()
    for number in starts:
        start = fit_tree(models[0], data, starting_tree(alignment, number, seed), QUICK)
        climbs = [search_from(start, data)]
        for general in models[1:]:
            nested = fit_nesting(general, data, climbs[0][0] if number % 2 else start, QUICK)
            climbs.append(search_from(nested, data))
        exploration.ranked += [Ranked.of(fit) for fits in climbs for fit in fits]
        exploration.ends += [fits[0] for fits in climbs]
    return exploration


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
