"""Each clade's confidence, its status, and what is wrong with it. It fits nothing."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.inference.comparison import Comparison
from phylowf.likelihood.inference.confidence import fitted_rule, predictors
from phylowf.likelihood.inference.dependence import Dependence, Influence
from phylowf.likelihood.inference.evidence import Evidence
from phylowf.likelihood.inference.influence import Place, Places
from phylowf.likelihood.inference.overlap import decisive_sites, has_split_without, strangers
from phylowf.likelihood.inference.site_map import SiteMap
from phylowf.likelihood.inference.votes import Votes
from phylowf.likelihood.models import Model
from phylowf.tree.constraints import are_compatible
from phylowf.tree.tree import Tree
from phylowf.verdict.status import (
    ACCUSED_BELOW,
    ARTEFACT_BELOW,
    FORBIDDING,
    RECOVERED_FROM,
    ROBUST_FROM,
    Doubt,
    Status,
)


class Clade(NamedTuple):
    """
    Attributes:
        confidence: The chance that it is true.
        cause: What other than history supports it, or for a recovered clade what hid it.
        doubt: Why it is not robust, if it is not.
        strangers: The taxa, as bits, that share no site with it and that its rival moves in.
    """

    split: int
    comparison: Comparison
    confidence: float
    status: Status
    cause: str
    doubt: Doubt | None
    influence: Influence | None
    decisive_sites: int
    strangers: int


class Judge:
    """
    Args:
        is_contradicted: Whether the gene trees contradict a split of a tree.

    Attributes:
        tree: The recommended one: the votes' consensus, but for the sites on which a clade hangs.
    """

    def __init__(
        self,
        evidence: Evidence,
        data: Data,
        site_map: SiteMap,
        seed: int,
        is_contradicted: Callable[[Tree, int], bool] = lambda tree, split: False,
    ) -> None:
        self.evidence, self._data = evidence, data
        self.rule = fitted_rule()
        self._is_contradicted = is_contradicted
        self.usual, self.recommended = evidence.usual, evidence.recommended
        self.usual_tree = evidence.scores[self.usual].trees[0]
        self.votes = Votes(evidence, data, seed)
        in_order = len(site_map.columns) if data.is_in_order else 0
        places = Places(in_order, site_map.loci, evidence.stretches)
        self._dependence = Dependence(self.votes, places)
        self.tree, self.set_aside = self._dependence.consensus(), self._dependence.set_aside

    @cached_property
    def flaws(self) -> list[tuple[Model, str]]:
        """Of the fits that the two trees come from."""
        models = dict.fromkeys([self.usual, self.recommended])
        return [(model, flaw) for model in models for flaw in self.evidence.flaws[model]]

    def clades(self, named: Iterable[int] = ()) -> Iterator[Clade]:
        """Every split of the usual and the recommended tree, and these others."""
        for split in sorted({*self.usual_tree.splits, *self.tree.splits, *named}):
            if comparison := self.votes.comparison(split):
                yield self._judged(split, comparison)

    def stretches_on(self, split: int) -> list[Place]:
        """The outlying stretches of just its taxa. The branch lengths are fitted to these too, so
        the other sites' leads cannot be trusted either."""
        sides = (split, split ^ self.tree.everything)
        return [Place(s.columns, taxa=s.taxa) for s in self.evidence.stretches if s.taxa in sides]

    def _judged(self, split: int, comparison: Comparison) -> Clade:
        influence = self._dependence.of(split)
        votes = influence.votes if influence else self.votes
        confidence = self._confidence(split, votes)
        sites = decisive_sites(comparison.having, split, self._data.coverage)
        unrelated = self._strangers(split)
        cause, doubt = self._bias(split, comparison), None
        if influence:
            cause = "locus" if influence.places[0].locus else "stretch"
            doubt = Doubt.INFLUENCE
        elif unrelated:
            cause, doubt = "missing", Doubt.NO_OVERLAP
        elif sites < policy.FEWEST_DECISIVE_SITES:
            is_short = self._data.site_count < policy.FEWEST_DECISIVE_SITES
            cause, doubt = "" if is_short else "missing", Doubt.FEW_SITES
        elif self._is_contradicted(comparison.having, split):
            doubt = Doubt.GENE_TREES
        elif not cause and self.stretches_on(split):
            cause, doubt = "stretch", Doubt.OUTLIER
        elif confidence < ROBUST_FROM or split not in self.usual_tree.splits:
            doubt = self._statistical_doubt(split, comparison, cause)
        elif self.evidence.lacking or self.flaws:
            doubt = Doubt.INCOMPLETE if self.evidence.lacking else Doubt.FLAWED_FIT
        if doubt in FORBIDDING:
            confidence = min(confidence, policy.MOST_CONFIDENCE_IN_DOUBT)
        status = self._status(split, confidence, cause, doubt)
        cause = cause if doubt not in (None, Doubt.INCOMPLETE, Doubt.FLAWED_FIT) else ""
        return Clade(
            split, comparison, confidence, status, cause, doubt, influence, sites, unrelated
        )

    def _status(self, split: int, confidence: float, cause: str, doubt: Doubt | None) -> Status:
        """The AU test's `rejected` is not given here."""
        in_usual, in_recommended = split in self.usual_tree.splits, split in self.tree.splits
        if in_usual and cause not in ("", "missing"):
            if not in_recommended and confidence < ARTEFACT_BELOW:
                return Status.ARTEFACT
            if confidence < ACCUSED_BELOW:
                return Status.SUSPECT
        if in_recommended and in_usual and doubt is None:
            return Status.ROBUST
        is_new = in_recommended and not in_usual
        if is_new and confidence >= RECOVERED_FROM and doubt not in FORBIDDING:
            return Status.RECOVERED
        return Status.UNSETTLED

    def _confidence(self, split: int, votes: Votes) -> float:
        """The richer models all take drift along one axis, and where that is wrong they err
        together. So they do not quite overturn a usual clade that recoded data keep."""
        confidence, dissent = self.rule.confidence(predictors(votes, split)), votes.dissent
        least, most = policy.DISPUTED_CONFIDENCE
        if split in dissent:
            return max(confidence, least * dissent[split])
        against = (share for own, share in dissent.items() if not are_compatible(split, own))
        return min(confidence, 1 - (1 - most) * max(against, default=0))

    def _bias(self, split: int, comparison: Comparison) -> str:
        """What the usual model gets wrong here, if a richer one clearly moves the clade's lead."""
        sign = 1 if split in self.usual_tree.splits else -1
        usual, lead = self.usual, sign * comparison.lead(self.usual)
        kept = min(policy.KEPT_LEAD * lead, lead)
        # A lead that was never the usual model's can shrink without being its bias.
        support = self.votes.wary if lead > 0 else self.votes.by_model
        moving = [
            model
            for model in comparison.leads
            if not (model.is_usual or model.is_recoded)
            and sign * comparison.lead(model) < kept
            and sign * (support[usual].get(split, 0) - support[model].get(split, 0))
            >= policy.LOST_SUPPORT
        ]
        if not moving:
            return ""
        model = min(moving, key=lambda own: sign * comparison.lead(own))
        before = {own: comparison.lead(own) for own in comparison.leads}
        whole, drift = before[usual] - before[model], self.evidence.challengers.get("drift")
        # What codon positions alone explain is no work of the drift.
        base = before[self.evidence.plain]
        if model == model.base or (before[usual] - base) / whole >= 2 / 3:
            return "sites"
        if not (model.profiles or model.has_heterotachy):
            return "lineages"
        by_drift = (base - before[drift]) / whole if drift else 0.5
        if model.has_drift and by_drift >= 2 / 3:
            return "lineages"
        if model.has_heterotachy:
            return "rates"
        return "both" if model.has_drift and by_drift > 1 / 3 else "sites"

    def _statistical_doubt(self, split: int, comparison: Comparison, cause: str) -> Doubt:
        if cause:
            return Doubt.RATES if cause == "rates" else Doubt.COMPOSITION
        outgroup = self._data.outgroup
        if outgroup and has_split_without(comparison.rival, split, outgroup, is_needed=True):
            return Doubt.OUTGROUP
        shares = [own.get(split, 0.0) for own in self.votes.by_model.values()]
        return Doubt.DISAGREEMENT if np.ptp(shares) >= policy.DISAGREEMENT else Doubt.WEAK_SIGNAL

    def _strangers(self, split: int) -> int:
        """Taxa that share no site with one side, and that can move into it at little cost."""
        scores, everything = self.evidence.scores[self.recommended], self.tree.everything
        for side in (split, split ^ everything):
            if found := strangers(side, everything, self._data.coverage):
                is_near = (scores.z < policy.CRITICAL_Z) | (scores.totals > -policy.FREE_MOVE_LOSS)
                near = (scores.trees[row] for row in np.flatnonzero(is_near))
                if any(split not in t.splits and has_split_without(t, split, found) for t in near):
                    return found
        return 0
