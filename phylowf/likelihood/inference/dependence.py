"""The sites on which each clade hangs, and the consensus that allows for them."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.inference.influence import Place, Places
from phylowf.likelihood.inference.scores import deviation
from phylowf.likelihood.inference.votes import Votes
from phylowf.likelihood.models import Model
from phylowf.tree.tree import Tree


class Influence(NamedTuple):
    """The places on which a clade's fate hangs, under the model for which they matter most.

    Attributes:
        leads: The clade's lead within each place.
        lead, support, votes: Without all of them.
    """

    model: Model
    places: list[Place]
    leads: list[float]
    lead: float
    support: float
    votes: Votes


class Dependence:
    """Args: votes: Of all the sites."""

    def __init__(self, votes: Votes, places: Places) -> None:
        self._votes, self._places = votes, places
        self._evidence, self._data = votes.evidence, votes.data
        self._models = dict.fromkeys([self._evidence.recommended, self._evidence.usual])
        self._without: dict[bytes, Votes] = {}
        self._direct: dict[int, Influence | None] = {}
        self._found: dict[int, Influence | None] = {}

    def of(self, split: int) -> Influence | None:
        if split not in self._found:
            self._found[split] = self._directly(split) or self._through_set_aside(split)
        return self._found[split]

    @cached_property
    def set_aside(self) -> list[Place]:
        """The places to which some clade of the plain consensus owes all of its support."""
        refuted = (own for own in self._on_consensus if own.support < policy.MOST_SUPPORT_REFUTED)
        return [place for own in refuted for place in own.places]

    def consensus(self) -> Tree:
        """A clade that hangs on some sites is ranked without them, as its confidence is."""
        if not self._evidence.has_consensus:
            return self._votes.tree
        others = self._votes_without(self.set_aside)
        trees = [self._evidence.scores[self._evidence.usual].trees[0], self._votes.tree]
        trees += [others.tree, *(own.votes.tree for own in self._on_consensus)]
        found = {split: self.of(split) for split in {s for tree in trees for s in tree.splits}}
        votes = {split: own.votes if own else self._votes for split, own in found.items()}
        return others.consensus({split: own.pooled(split) for split, own in votes.items()})

    @cached_property
    def _on_consensus(self) -> list[Influence]:
        splits = self._votes.tree.splits if self._evidence.has_consensus else ()
        return [*filter(None, map(self._directly, sorted(splits)))]

    def _votes_without(self, places: list[Place]) -> Votes:
        if not places:
            return self._votes
        is_left = np.ones(self._data.site_count, bool)
        is_left[np.concatenate([place.sites for place in places])] = False
        if (key := np.packbits(is_left).tobytes()) not in self._without:
            self._without[key] = self._votes.of_sites(is_left)
        return self._without[key]

    def _directly(self, split: int) -> Influence | None:
        """On the places that stand out between the best trees with the clade and without it."""
        if split not in self._direct:
            comparison = self._votes.comparison(split)
            leads = {model: comparison.leads[model] for model in self._models if comparison}
            found = (
                self._hanging(split, model, own, self._places.standing_out(self._data.by_site(own)))
                for model, own in leads.items()
            )
            self._direct[split] = next(filter(None, found), None)
        return self._direct[split]

    def _through_set_aside(self, split: int) -> Influence | None:
        """A taxon that some sites misplace also makes the clades around its false place. Their
        nearest rivals misplace it too, so the sites show only against a more distant tree."""
        votes, others = self._votes, self._votes_without(self.set_aside)
        change = votes.pooled(split) - others.pooled(split)
        if abs(change) < policy.SUPPORT_CHANGE:
            return None
        higher, lower = (own.comparison(split) for own in (votes, others)[:: int(np.sign(change))])
        if higher is None or lower is None:
            return None
        model = self._evidence.recommended
        leads = self._evidence.scores[model].lead(higher.having, lower.rival)
        places = [*_apart(self.set_aside, np.sign(change) * self._data.by_site(leads))]
        return self._hanging(split, model, leads, places)

    def _hanging(
        self, split: int, model: Model, by_pattern: Floats, places: list[Place]
    ) -> Influence | None:
        """A clade hangs on some places if the other sites decide otherwise."""
        if not places:
            return None
        by_site = self._data.by_site(by_pattern)
        leads = [float(by_site[place.sites].sum()) for place in places]
        sign, support = np.sign(sum(leads)), self._votes.by_model[model].get(split, 0.0)
        pooled = self._votes.pooled(split)
        if all(abs(share - (sign < 0)) < policy.SUPPORT_CHANGE for share in (support, pooled)):
            return None
        votes, scores = self._votes_without(places), self._evidence.scores[model]
        totals, has_it = scores.gains @ votes.weights, [split in t.splits for t in scores.trees]
        lead = totals[has_it].max() - totals[np.logical_not(has_it)].max()
        if sign * lead > policy.CRITICAL_Z * deviation(by_pattern, votes.weights):
            return None
        without = votes.by_model[model].get(split, 0.0)
        changes = support - without, pooled - votes.pooled(split)
        if max(sign * change for change in changes) < policy.SUPPORT_CHANGE:
            return None
        return Influence(model, places, leads, float(lead), without, votes)


def _apart(places: list[Place], leads: Floats) -> Iterator[Place]:
    """Those that add to a lead, besides the sites of the earlier ones."""
    leads = leads.copy()
    for place in places:
        if leads[place.sites].sum() >= policy.LEAST_INFLUENCE:
            leads[place.sites] = 0.0
            yield place
