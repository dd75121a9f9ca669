"""Which tasks come next. A round's tasks see only earlier rounds, so their order changes no digit.

1. Searches under the usual model and any general one, or the fit of every topology.
2. Each richer model on the usual tree, and the choice of the recommended one.
3. Searches under the richer models.
4. Each model's rivals to its best tree, and the other models' trees; again if a best tree changes.
5. The user's hypotheses, and back to 4 if one of them proves best.
6. The recommended tree, under every model.
7. The checks of the root and of adequacy.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import Exploration, Ranked, can_enumerate
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.general import general_starts
from phylowf.likelihood.inference.choice import recommended_among
from phylowf.likelihood.inference.evidence import Evidence
from phylowf.likelihood.inference.hypotheses import Hypotheses
from phylowf.likelihood.inference.judgement import Judge
from phylowf.likelihood.inference.pool import Pool
from phylowf.likelihood.inference.scores import Scores
from phylowf.likelihood.inference.stretches import Stretch
from phylowf.likelihood.models import Model
from phylowf.likelihood.search import Memory
from phylowf.likelihood.tasks import kinds
from phylowf.likelihood.tasks.run import Plan, Runner, Task, task, together
from phylowf.tree.constraints import Constraint
from phylowf.tree.enumeration import topology_count
from phylowf.tree.tree import Tree

_TREES_PER_TASK = 400  # of an enumeration
_CELLS_PER_TASK = 100_000  # taxa times patterns, of the full fits that share a task
_PATTERNS_PER_TASK = 300_000  # summed over the local fits that share a task

Item = TypeVar("Item")


@dataclass(eq=False)
class Findings:
    """
    Attributes:
        candidates: Each model's fit to the usual model's first best tree, the usual one first.
        explored: The trees at which searches paused, or that were enumerated.
        rerooted: For other roots of the recommended model, the pattern scores of some trees, the
            usual one first.
        simulated: For the usual and the recommended model, `adequacy.simulated_statistics`.
    """

    pool: Pool
    candidates: list[Fit] = field(default_factory=list)
    explored: list[Ranked] = field(default_factory=list)
    stretches: list[Stretch] = field(default_factory=list)
    rerooted: dict[int, list[Floats]] = field(default_factory=dict)
    simulated: dict[Model, Floats] = field(default_factory=dict)


class Planner:
    """Args: models: The usual one first."""

    def __init__(
        self, data: Data, models: Sequence[Model], hypotheses: Hypotheses, searches: int = 4
    ) -> None:
        self.data, self._models, self.hypotheses = data, models, hypotheses
        self._searches, self._usual = searches, models[0]
        fixed = dict.fromkeys(models, data.rooted(hypotheses.fixed)) if hypotheses.fixed else {}
        if hypotheses.usual and not fixed:
            fixed = {self._usual: data.rooted(hypotheses.usual)}
        self.pool = Pool(fixed)
        self.found, self._recommended = Findings(self.pool), self._usual
        self._memories: dict[tuple[Model, Tree], Memory] = {}
        self._searched: set[tuple[Model, Tree, Constraint]] = set()

    @classmethod
    def canonical(
        cls, data: Data, models: Sequence[Model], hypotheses: Hypotheses, searches: int
    ) -> "Planner":
        """On `Data.canonical`. All jobs of a stage plan so, or they would not share their tasks."""
        return cls(data.canonical, models, hypotheses.reordered(data.canonical.taxa), searches)

    def whole(self, judge_of: Callable[[Evidence], Judge]) -> Plan[tuple[Findings, Judge]]:
        """The recommended tree may be one that no search met, and is then scored too."""
        judge = judge_of((yield from self.evidence()))
        for _ in range(policy.MOST_CONSENSUSES):
            if not (yield from self._around(judge.tree, bool(judge.set_aside))):
                break
            judge = judge_of(self._evidence())
        yield from together(self._fully(model, [judge.tree]) for model in self._judges)
        yield from together([self._other_roots(), self._adequacy()])
        return self.found, judge

    def evidence(self) -> Plan[Evidence]:
        yield from self.best_trees()
        yield from self._stretches()
        for _ in range(policy.MOST_REOPENINGS):
            yield from self.rivals()
            yield from together(map(self._answers, self._judges))
            yield from self._exchange(self._contested_trees())
            if self._is_settled:
                break
        yield from self.rivals()
        yield from self._compared_trees()
        return self._evidence()

    def _around(self, tree: Tree, has_no_rivals: bool) -> Plan[bool]:
        """Score a tree under every model. Returns whether anything was still to do.

        Args:
            has_no_rivals: Whether its neighbours are wanted too. A tree that is best only without
                some sites may lie far from all that were searched.
        """
        pool, models = self.pool, [model for model in self._models if not model.is_general]
        around = [m for m in models if has_no_rivals and (m, tree) not in self._memories]
        is_full = all(pool.is_full(model, tree) for model in self._judges)
        if is_full and all(pool.known(model, tree) for model in models) and not around:
            return False
        yield from together(self._fully(m, [tree]) for m in dict.fromkeys(self._judges + around))
        yield from together(self._neighbours(model, tree) for model in around)
        yield from self._exchange([tree])
        yield from self.rivals()
        return True

    def best_trees(self) -> Plan[None]:
        yield from self._choice()
        richer = (model for model in self._models[1:] if not model.is_general)
        yield from together(self._further_trees(m) for m in richer if m not in self.pool.fixed)

    def gene_trees(self) -> Plan[list[Model]]:
        """A brief plan: the best trees and their neighbours. Returns the `_judges`."""
        yield from self._choice()
        yield from together(self._further_trees(model, 1) for model in self._judges[1:])
        for _ in range(policy.MOST_REOPENINGS):
            yield from together(map(self._neighbours, self._judges))
        return self._judges

    def _choice(self) -> Plan[None]:
        pool, usual = self.pool, self._usual
        first = [usual, *(model for model in self._models if model.is_general)]
        yield from self._first_trees(first)
        richer = [model for model in self._models if model not in first]
        yield from self._fits(task(kinds.nested_fit, model, pool.best(usual)) for model in richer)
        tree = pool.best(usual).tree
        yield from together(self._fully(model, [tree]) for model in first)
        self.found.candidates = [pool.fit(model, tree) for model in self._models]
        self._recommended = recommended_among(self.found.candidates, self.data).model

    def rivals(self) -> Plan[None]:
        """Any tree that is fitted on the way may prove better than a best one, and reopen all."""
        for _ in range(policy.MOST_REOPENINGS):
            if self._is_settled:
                return
            yield from self._exchange([self.pool.best(model).tree for model in self._models])
            yield from together(map(self._rivals_under, self._models))

    @property
    def _judges(self) -> list[Model]:
        """The models whose tests are reported, and so rest on full fits and on searches."""
        return list(dict.fromkeys([self._usual, self._recommended]))

    @property
    def _judged_splits(self) -> set[int]:
        return {split for model in self._judges for split in self.pool.best(model).tree.splits}

    @property
    def _is_settled(self) -> bool:
        trees = {model: self.pool.best(model).tree for model in self._models}
        return all(key in self._memories or not key[1].is_resolved for key in trees.items())

    def _fits(self, tasks: Iterable[Task]) -> Plan[None]:
        """Run tasks that return fits, and add those to the pool."""
        for fits in (yield wanted) if (wanted := list(tasks)) else ():
            self.pool.add(fits)

    def _first_trees(self, models: list[Model]) -> Plan[None]:
        pool = self.pool
        given = [model for model in models if model in pool.fixed]
        yield from together(self._fully(model, [pool.fixed[model]]) for model in given)
        if len(given) == len(models):
            return
        if len(models) > 1 and can_enumerate(self.data):
            yield from self._every_tree(models)
            return
        found = yield [task(kinds.first_search, models, n) for n in range(self._searches)]
        self._add_searches(found)
        yield from together(self._carefully(model) for model in models if model not in given)

    def _every_tree(self, models: list[Model]) -> Plan[None]:
        step = -(-topology_count(len(self.data.taxa)) // _TREES_PER_TASK)
        found = yield [task(kinds.topologies, models, first, step) for first in range(step)]
        ranked = sorted((row for rows in found for row in rows), key=_by_score)
        self.found.explored += ranked

        def refit_leaders(model: Model) -> Plan[None]:
            rows, (fewest, most) = [r for r in ranked if r.model == model.name], policy.REFITTED
            near = sum(row.score > rows[0].score - policy.ENUMERATION_WINDOW for row in rows)
            trees = [row.tree for row in rows[: min(max(near, fewest), most)]]
            if not model.is_general:
                yield from self._fully(model, trees[:1])
            yield from self._fully(model, trees, are_ranked=True)
            if model.is_general:
                leaders = self.pool.ranking(model)[:fewest]
                yield from self._fits([task(kinds.from_each_other, leaders)])

        yield from together(map(refit_leaders, models))

    def _add_searches(self, searches: Sequence[Exploration]) -> None:
        for found in searches:
            self.found.explored += found.ranked
            self.pool.add(found.ends)

    def _further_trees(self, model: Model, count: int = 0) -> Plan[None]:
        start = self.pool.best(model)
        count = count or (self._searches if model in self._judges else policy.SEARCHES_UNDER_OTHERS)
        (first,) = yield [task(kinds.further_search, start, 0, [])]
        ends = [fit.tree for fit in first.ends]
        others = [task(kinds.further_search, start, number, ends) for number in range(1, count)]
        self._add_searches([first, *((yield others) if others else ())])
        if model in self._judges:
            yield from self._carefully(model)
        yield from self._settle(model)

    def _carefully(self, model: Model) -> Plan[None]:
        start = max(self.pool.ranking(model), key=lambda fit: fit.score)
        (fits,) = yield [task(kinds.careful_search, start)]
        if model.estimates_profiles:  # they were estimated again, which the other fits have missed
            self.found.explored = [row for row in self.found.explored if row.model != model.name]
            self.pool.forget(model)
        self.pool.add(fits)
        yield from self._fully(model, [fits[0].tree])

    def _settle(self, model: Model) -> Plan[None]:
        """Until a full fit leads."""
        while ahead := self.pool.challengers(model):
            yield from self._fully(model, [fit.tree for fit in ahead[: policy.CHALLENGERS]])

    def _fully(self, model: Model, trees: Iterable[Tree], are_ranked: bool = False) -> Plan[None]:
        """Give these trees full fits, if they lack them."""
        pool, data = self.pool, self.data
        trees = list(dict.fromkeys(map(data.rooted, trees)))
        if model.is_general:
            yield from self._fits(self._general_fits(model, trees, are_ranked))
            return
        if not pool.ranking(model):
            yield from self._fits(task(kinds.first_fit, model, tree) for tree in trees)
            return
        starts = [
            pool.known(model, tree) or tree for tree in trees if not pool.is_full(model, tree)
        ]
        batches = _batches(starts, _CELLS_PER_TASK // len(data.taxa) // len(data.weights))
        yield from self._fits(task(kinds.full_fits, pool.ranking(model)[0], b) for b in batches)

    def _general_fits(self, model: Model, trees: list[Tree], are_ranked: bool) -> Iterator[Task]:
        data, pool = self.data, self.pool
        leading = {own[0].tree for model in self._models if (own := pool.ranking(model))}
        for rank, tree in enumerate(trees):
            starts = general_starts(model, data, tree, rank * are_ranked) or int(tree in leading)
            known = pool.known(model, tree)
            if known is None or not known.is_full or known.starts < starts:
                yield task(kinds.general_fit, model, tree, known, starts)

    def _exchange(self, trees: Sequence[Tree]) -> Plan[None]:
        """Fit some trees under every model, each where it differs from the nearest best tree."""
        pool, trees = self.pool, list(dict.fromkeys(trees))
        best_trees = list(dict.fromkeys(pool.best(model).tree for model in self._models))
        # Each task passes over the whole tree, which only enough local fits repay.
        size = max(_PATTERNS_PER_TASK // len(self.data.weights), len(self.data.taxa) // 2)

        def under(model: Model) -> Plan[None]:
            is_reported, own = model in self._judges or model.is_general, pool.best(model).tree
            wanted = [tree for tree in trees if tree in best_trees]
            far = [tree for tree in wanted if tree.splits_not_in(own) > policy.FAR_SPLITS]
            yield from self._fully(model, wanted if is_reported else far)
            bases = [pool.best(model).tree, *(t for t in best_trees if pool.is_full(model, t))]
            bases = [] if model.is_general else [tree for tree in bases if tree.is_resolved]
            by_base: dict[Tree, list[Tree]] = {}
            for tree in trees if bases else ():
                if tree.is_resolved and pool.known(model, tree) is None:
                    by_base.setdefault(min(bases, key=tree.splits_not_in), []).append(tree)
            yield from self._fits(
                task(kinds.local_fits, pool.fit(model, base), batch)
                for base, near in by_base.items()
                for batch in _batches(near, size)
            )
            yield from self._settle(model)

        yield from together(map(under, self._models))

    def _neighbours(self, model: Model, tree: Tree | None = None) -> Plan[bool]:
        """Returns whether those of this tree, or else of the best, were still to be fitted."""
        fit = self.pool.fit(model, tree) if tree else self.pool.best(model)
        if (model, fit.tree) in self._memories or not fit.tree.is_resolved:
            return False
        ((fits, self._memories[model, fit.tree]),) = yield [task(kinds.neighbours, fit)]
        self.pool.add(fits)
        yield from self._settle(model)
        return True

    def _rivals_under(self, model: Model) -> Plan[None]:
        pool, best = self.pool, self.pool.best(model)
        if not (yield from self._neighbours(model)):
            return
        if model in self._judges and not self.hypotheses.fixed and pool.best(model) is best:
            scores = Scores.in_pool(pool, model, self.data)
            near = [(s, row) for s, row in _contested(scores) if _repays_search(model, scores, row)]
            by_start = {row: split for split, row in reversed(near)}
            splits = [split for split, row in near if by_start[row] == split]
            lacking = map(Constraint.lacking, splits[: policy.RIVAL_SEARCHES])
            yield from self._search_under(model, lacking)
        if (model in self._judges or model.is_general) and pool.best(model) is best:
            scores = Scores.in_pool(pool, model, self.data)
            rivals = list(dict.fromkeys(row for _, row in _contested(scores)))
            rivals = rivals[: policy.OTHERS_FITTED if model.is_general else policy.RIVALS_FITTED]
            others = [
                r for r, z in enumerate(scores.z) if z < policy.CRITICAL_Z and r not in rivals
            ]
            rows = rivals + others[: policy.OTHERS_FITTED + 1]
            yield from self._fully(model, [scores.trees[row] for row in rows])

    def _search_under(self, model: Model, constraints: Iterable[Constraint]) -> Plan[None]:
        pool, best, tasks = self.pool, self.pool.best(model), []
        for constraint in constraints:
            if constraint.allows(best.tree) or (model, best.tree, constraint) in self._searched:
                continue
            self._searched.add((model, best.tree, constraint))
            known = pool.best_under(model, constraint)
            # With a split that one NNI gives, nothing nearer to the best tree could be found.
            is_nearest = known and constraint.required and known.tree.splits_not_in(best.tree) < 2
            if best.tree.is_resolved and not is_nearest and (known or constraint.required):
                memory = self._memories.get((model, best.tree), {})
                tasks.append(task(kinds.constrained_search, best, memory, constraint, known))
        yield from self._fits(tasks)
        yield from self._settle(model)

    def _answers(self, model: Model) -> Plan[None]:
        """The best trees with and without each clade that either tree or the user has."""
        pool, taxa = self.pool, self.data.taxa
        lost = self._judged_splits - pool.best(model).tree.splits
        asked = self.hypotheses.constraints(taxa)
        searched = (
            asked if model == self._usual else [*map(Constraint.having, sorted(lost)), *asked]
        )
        yield from self._search_under(model, searched)
        trees = [fit.tree for own in searched if (fit := pool.best_under(model, own))]
        yield from self._fully(model, [*trees, *self.hypotheses.whole_trees(taxa)])

    def _stretches(self) -> Plan[None]:
        """A bad stretch can put the true tree far from the best, where no rival would find it."""
        best = self.pool.best(self._usual)
        (self.found.stretches,) = yield [task(kinds.stretches, best)]
        if self.found.stretches and best.tree.is_resolved and not self.hypotheses.fixed:
            (tree,) = yield [task(kinds.search_without, best, self.found.stretches)]
            yield from self._exchange([tree])

    def _contested_trees(self) -> list[Tree]:
        """Those that some model has near its best, and the pair of trees for each judged clade."""
        pool, trees = self.pool, []
        splits = self._judged_splits | self.hypotheses.splits(self.data.taxa)
        for model in (model for model in self._models if not model.is_general):
            scores = Scores.in_pool(pool, model, self.data)
            near = [row for row, z in enumerate(scores.z) if z < policy.SHARED_Z]
            rows: list[int | None] = [*near[: policy.SHARED_PER_TAXON * len(self.data.taxa)]]
            if model == self._recommended:
                rows += [scores.best_row(s, has) for s in sorted(splits) for has in (True, False)]
            trees += [scores.trees[row] for row in rows if row is not None]
        return trees

    def _compared_trees(self) -> Plan[None]:
        """Every model's table has the usual and the recommended tree, and the user's."""
        yield from self._exchange(self._contested_trees())
        reported = [m for m in self._models if m in self._judges or m.is_general]
        trees = [self.pool.best(model).tree for model in reported]
        trees += self.hypotheses.whole_trees(self.data.taxa)
        for constraint in self.hypotheses.constraints(self.data.taxa):
            trees += [
                fit.tree for fit in [self.pool.best_under(self._recommended, constraint)] if fit
            ]
        yield from together(self._fully(model, trees) for model in self._models)
        for _ in range(policy.MOST_REOPENINGS):  # until every model has scored every best tree
            trees = [self.pool.best(model).tree for model in self._models]
            if all(self.pool.is_full(model, tree) for model in self._judges for tree in trees):
                break
            yield from self._exchange(trees)

    def _evidence(self) -> Evidence:
        pool, data = self.pool, self.data
        models = [m for m in self._models if m in self._judges or not m.is_general]
        return Evidence(
            {model: Scores.in_pool(pool, model, data) for model in models},
            self._recommended,
            self.found.stretches,
            {model: pool.best(model).flaws(data) for model in models},
            bool(self.hypotheses.fixed),
        )

    def _other_roots(self) -> Plan[None]:
        """If the recommended model might reject the usual tree by its root alone."""
        pool, model = self.pool, self._recommended
        best, usual = pool.best(model), pool.fit(model, pool.best(self._usual).tree)
        if not model.root_matters or Scores.of([best, usual], self.data).z[1] < policy.SHARED_Z:
            return
        full = [fit for fit in pool.ranking(model) if fit.is_full and fit is not usual]
        fits = [usual, *full[: 1 if model.profiles else policy.TREES_PER_ROOT]]
        by_node: dict[int, int] = {}
        for taxon in self.data.anchors:
            by_node.setdefault(int(best.tree.parents[taxon]), taxon)
        anchors = list(by_node.values())[1 : 1 + policy.OTHER_ROOTS]
        if anchors:
            found = yield [task(kinds.rerooted_scores, fits, anchor) for anchor in anchors]
            self.found.rerooted = dict(zip(anchors, found, strict=True))

    def _adequacy(self) -> Plan[None]:
        models = self._judges[::-1]
        found = yield [task(kinds.adequacy, self.pool.best(model).bare()) for model in models]
        self.found.simulated = dict(zip(models, found, strict=True))


def best_trees(data: Data, models: Sequence[Model], seed: int = 1, searches: int = 4) -> Pool:
    """Each model's best tree, as the stage finds it before it looks for rivals."""
    planner = Planner(data, models, Hypotheses(), searches)
    Runner(data, seed).finish(planner.best_trees())
    return planner.pool


def _batches(items: list[Item], size: int) -> Iterator[list[Item]]:
    size = max(size, 1)
    return (items[first : first + size] for first in range(0, len(items), size))


def _by_score(row: Ranked) -> tuple[float, tuple[int, ...]]:
    return -row.score, row.tree.clades


def _repays_search(model: Model, scores: Scores, row: int) -> bool:
    """Under the costly profiles, a rival that is far behind does not, nor an NNI that is level."""
    is_nni = scores.trees[row].splits_not_in(scores.trees[0]) == 1
    least, most = policy.SEARCHED_Z
    return not model.profiles or (scores.z[row] < most and (scores.z[row] >= least or not is_nni))


def _contested(scores: Scores) -> list[tuple[int, int]]:
    """The splits that might fall, with their rivals' rows; first those nearest to a verdict."""
    near: Mapping[int, int] = {
        split: row for split, row in scores.rivals.items() if scores.z[row] < policy.CONTESTED_Z
    }
    return sorted(near.items(), key=lambda pair: abs(scores.z[pair[1]] - policy.CRITICAL_Z))
