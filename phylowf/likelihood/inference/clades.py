"""How much of each clade's lead under the usual model survives under the recommended one.

Even the best model often leaves an artefact narrowly ahead, so it proves little that two models
agree on a clade. Both score the same two trees: the best with the clade, and a rival without it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood.fit import Fit, fit_like
from phylowf.likelihood.inference.contenders import Contenders
from phylowf.likelihood.inference.rivals import Rivals
from phylowf.likelihood.inference.standings import Standing, deviation, standings, strongest_rivals
from phylowf.likelihood.inference.support import model_support
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.fitter import QUICK
from phylowf.likelihood.neighbourhood import Neighbourhood
from phylowf.tree.constraints import are_compatible
from phylowf.tree.tree import Tree
from phylowf.verdict.status import ROBUST_SUPPORT, Status

# In standard deviations. A suspect is tried against several rivals, which were chosen for doing
# well under the recommended model, and so needs the larger shift.
SIGNIFICANT_SHIFT, SUSPECT_SHIFT = 2.0, 3.0
_LEAST_KEPT = 0.5  # of its lead, for a clade not to be suspect
_NOT_REJECTED = 1.645  # standard deviations behind: a one-sided test of two trees, at 0.05
_LEAST_LEAD = 2.0  # a clade that leads by less under the usual model has nothing to lose
_FAIR_SUPPORT = 0.7  # under the usual model, for a clade to answer for the edges around it
_MAJORITY = 0.5
_MOST_PLAUSIBLE_RIVALS = 6
_SLACK = 0.01
_MOST_SEARCHES = 4  # for the best trees with the usual model's clades
_ONE_CAUSE = 2.0  # times the shift that the other part gives


@dataclass(frozen=True, eq=False)
class Contest:
    """A tree with a clade against one without it.

    Attributes:
        usual, recommended: The first tree's lead under each model, by site pattern.
        is_of_place: Whether the first is like the usual tree all around the clade, and so not the
            best that has it.
    """

    having: Tree
    rival: Tree
    usual: Floats
    recommended: Floats
    weights: Floats
    is_of_place: bool = False

    @property
    def usual_lead(self) -> float:
        return float(self.usual @ self.weights)

    @property
    def recommended_lead(self) -> float:
        return float(self.recommended @ self.weights)

    @property
    def shift_z(self) -> float:
        """A shift within the fits' own precision is none."""
        spread = deviation(self.usual - self.recommended, self.weights)
        return (self.usual_lead - self.recommended_lead) / max(spread, 0.1)

    @property
    def has_shifted(self) -> bool:
        return self.usual_lead >= _LEAST_LEAD and self.shift_z >= SIGNIFICANT_SHIFT

    @property
    def loses_most(self) -> bool:
        is_clear = self.has_shifted and self.shift_z >= SUSPECT_SHIFT
        return is_clear and self.recommended_lead < _LEAST_KEPT * self.usual_lead

    @property
    def is_suspect(self) -> bool:
        is_open = self.recommended_lead < _NOT_REJECTED * deviation(self.recommended, self.weights)
        return self.loses_most and is_open


class Cause(NamedTuple):
    """Whether drift among `lineages`, profiles of `sites` or `both` give a shift.

    If the recommended model has both, the leads are those under each alone.
    """

    cause: str
    lead_drift: float = np.nan
    lead_profiles: float = np.nan


class Contests:
    """Finds each clade's contest, among the rivals under the recommended model."""

    def __init__(self, contenders: Contenders, recommended: Model, rivals: Rivals) -> None:
        self._contenders, self._rivals = contenders, rivals
        self._usual, self._recommended = contenders.models[0], recommended

    def of_both_trees(self) -> dict[int, Contest]:
        """For every split of either model's best tree."""
        best, ranked = self._rivals.best, standings(self._contenders, self._recommended)
        strongest = strongest_rivals(ranked)
        tried = {split: self._plausible(split, rival, ranked) for split, rival in strongest.items()}
        self._refit_under_usual([*strongest.values(), *chain.from_iterable(tried.values())])
        found = {split: self._weakest(best, strongest[split], tried[split]) for split in strongest}
        lost = self._contenders.best(self._usual).tree.splits - best.tree.splits
        support = model_support(self._contenders, self._usual) if lost else {}
        surest = sorted(lost & support.keys(), key=lambda split: (-support[split], split))
        for rank, split in enumerate(surest):
            having = self._rivals.best_having([split], may_climb=rank < _MOST_SEARCHES)
            found[split] = self._contest(having, best)
            if not found[split].has_shifted and support[split] >= _FAIR_SUPPORT:
                # The best tree with the clade may have shed the very pull that made it.
                reverted = self._contenders.fit(self._recommended, self._reverted(split, best.tree))
                if (contest := self._contest(reverted, best)).has_shifted:
                    found[split] = replace(contest, is_of_place=True)
        return found

    def of_hypothesis(self, split: int) -> Contest:
        return self._contest(self._rivals.best_having([split]), self._rivals.best_lacking(split))

    def _plausible(self, split: int, strongest: Standing, ranked: list[Standing]) -> list[Standing]:
        """The rivals that are not rejected, against which a clade of both trees may be suspect."""
        if self._usual == self._recommended or split not in self._usual_tree.splits:
            return []
        best = self._rivals.best
        plausible = [
            s for s in ranked if split in s.lost and s.z < _NOT_REJECTED and _is_one_change(best, s)
        ]
        # The distant rivals are those that an artefact shows against.
        plausible.sort(key=lambda s: (not s.fit.is_full, s.z / len(s.lost)))
        if strongest.z < _NOT_REJECTED:
            plausible.insert(0, strongest)
        return plausible[:_MOST_PLAUSIBLE_RIVALS]

    def _refit_under_usual(self, rivals: Iterable[Standing]) -> None:
        """Where they differ from the best tree, as the screen did under the recommended model."""
        contenders, best = self._contenders, self._rivals.best
        trees = [s.fit.tree for s in rivals if not s.fit.is_full and _is_one_change(best, s)]
        trees = [t for t in trees if t.is_resolved and contenders.known(self._usual, t) is None]
        if trees and best.tree.is_resolved:
            near = Neighbourhood(contenders.fit(self._usual, best.tree), contenders.data)
            for fit in near.refitted(dict.fromkeys(trees), _SLACK):
                contenders.keep(fit)

    def _weakest(self, best: Fit, strongest: Standing, plausible: list[Standing]) -> Contest:
        """The strongest rival's, unless the clade is suspect against a plausible one."""
        first = self._contest(best, strongest.fit)
        for rival in plausible:
            if self._contest(best, rival.fit).loses_most:
                full = self._contenders.fit(self._recommended, rival.fit.tree)
                if (contest := self._contest(best, full)).is_suspect:
                    return contest
        return first

    def _reverted(self, split: int, tree: Tree) -> Tree:
        """The tree, but as the usual one is in the place where that has this split."""
        usual = self._usual_tree
        (place,) = (own for own in usual.connected(usual.splits - tree.splits) if split in own)
        kept = (s for s in tree.splits if all(are_compatible(s, other) for other in place))
        return Tree.from_splits(tree.taxa, [*place, *kept])

    @property
    def _usual_tree(self) -> Tree:
        return self._contenders.best(self._usual).tree

    def _contest(self, having: Fit, rival: Fit) -> Contest:
        """Under the usual model each tree is fitted as well as it was under the recommended."""
        scores = self._contenders.pattern_scores
        usual = scores(self._under_usual(having)) - scores(self._under_usual(rival))
        recommended = scores(having) - scores(rival)
        return Contest(having.tree, rival.tree, usual, recommended, self._contenders.data.weights)

    def _under_usual(self, fit: Fit) -> Fit:
        if fit.is_full:
            return self._contenders.fit(self._usual, fit.tree)
        return self._quickly(self._usual, fit.tree)

    def _quickly(self, model: Model, tree: Tree) -> Fit:
        contenders = self._contenders
        near = contenders.fit(model, self._rivals.best.tree)
        known = contenders.known(model, tree)
        return known or contenders.keep(fit_like(near, contenders.data, tree, QUICK))

    def cause(self, contest: Contest) -> Cause:
        model = self._recommended
        if not (model.profiles and model.has_drift):
            return Cause("sites" if model.profiles else "lineages")
        leads = []
        for half in model.halves:
            having, rival = (self._quickly(half, t).score for t in (contest.having, contest.rival))
            leads.append(having - rival)
        lineages, sites = shifts = (contest.usual_lead - np.array(leads)) * np.sign(contest.shift_z)
        if max(shifts) <= 0 or max(shifts) < _ONE_CAUSE * min(shifts):
            return Cause("both", *leads)
        return Cause("lineages" if lineages > sites else "sites", *leads)


def _is_one_change(best: Fit, rival: Standing) -> bool:
    """Whether the lost edges hang together, so that the shift is theirs and no other clade's."""
    return len(best.tree.connected(rival.lost)) == 1


def statuses(
    contests: Mapping[int, Contest], usual: Tree, recommended: Tree, support: Mapping[int, float]
) -> dict[int, Status]:
    """`support` is under the recommended model. The AU test's `rejected` is not given here."""
    accused = _accused({s: c for s, c in contests.items() if s in usual.splits}, support)
    artefacts = [split for split in accused if contests[split].recommended_lead < 0]

    def status(split: int) -> Status:
        if split in artefacts:
            return Status.ARTEFACT
        if split not in recommended.splits:
            return Status.UNSETTLED
        if split not in usual.splits:
            replaces = any(not are_compatible(split, artefact) for artefact in artefacts)
            has_majority = support.get(split, 0.0) > _MAJORITY
            return Status.RECOVERED if replaces and has_majority else Status.UNSETTLED
        if split in accused:
            return Status.SUSPECT
        is_firm = support.get(split, 0.0) >= ROBUST_SUPPORT and not contests[split].is_suspect
        return Status.ROBUST if is_firm else Status.UNSETTLED

    return {split: status(split) for split in contests}


def _accused(contests: Mapping[int, Contest], support: Mapping[int, float]) -> list[int]:
    """The artefacts and the suspects.

    A rival that moves one lineage far lacks every clade on the way, though it may owe its shift to
    only one of them. So a clade that most replicates keep must weaken, and is spared if a smaller
    change that leaves it standing shows the shift too.
    """

    def has_fallen(split: int, contest: Contest) -> bool:
        share = support.get(split, 0.0)
        is_given_up = contest.recommended_lead < 0 and contest.has_shifted and share < _MAJORITY
        return is_given_up or (contest.is_suspect and share < ROBUST_SUPPORT)

    lost = {s: c.having.splits - c.rival.splits for s, c in contests.items() if has_fallen(s, c)}

    def is_bystander(split: int) -> bool:
        is_explained = any(other <= lost[split] - {split} for other in lost.values())
        return is_explained and support.get(split, 0.0) >= _MAJORITY

    return [split for split in lost if not is_bystander(split)]
