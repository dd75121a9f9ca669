"""The loci and runs of sites on which a clade's fate hangs.

A locus or run *stands out* if its sum of the clade's site leads would seldom arise with the sites
in random order, after allowing for the number of places looked at. The tail is Chernoff's bound
from the leads themselves, so that neither a long locus nor a few large leads stand out as such.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from phylowf.alignment.layout import Loci
from phylowf.arrays import Booleans, Floats, Integers
from phylowf.likelihood import policy
from phylowf.likelihood.inference.stretches import Stretch

_BINS = 400
_TILTS = np.geomspace(0.01, 30, 36)  # in units of one over the largest lead
_SHORTEST_RUN, _GROWTH = 12, 1.4


class Place(NamedTuple):
    """
    Attributes:
        locus: Its name if the place is a whole locus, and otherwise empty.
        taxa: Those whose stretch it is, as bits, if they do not belong in its columns.
    """

    sites: Integers
    locus: str = ""
    taxa: int = 0


class _Candidate(NamedTuple):
    """Attributes: surprise: Beyond what the number of places looked at explains."""

    place: Place | None = None
    surprise: float = 0.0


class Places:
    """Where an alignment's influential sites might lie.

    Args:
        site_count: Of the sites that lie in order. Any later ones are in no run.
    """

    def __init__(self, site_count: int, loci: Loci, stretches: Sequence[Stretch]) -> None:
        self._run_sites, self._stretches = site_count, stretches
        self._loci = loci if len(loci) > 1 else {}
        self._sizes = np.array([len(sites) for sites in self._loci.values()])
        self._by_locus = np.concatenate([np.empty(0, int), *self._loci.values()])
        longest = policy.LARGEST_INFLUENCE * site_count
        count = math.floor(math.log(max(longest, 1) / _SHORTEST_RUN, _GROWTH)) + 1
        self._lengths = [round(_SHORTEST_RUN * _GROWTH**power) for power in range(count)]

    def standing_out(self, leads: Floats) -> list[Place]:
        """The outlying stretches that move the lead, and then the places whose sum is too high or
        too low, the most surprising first.

        Both sides are searched together. Beside a place that lies far on one side, ordinary sites
        would seem to stand out on the other.
        """
        is_left = np.ones(len(leads), bool)
        found: list[Place] = []
        least = max(
            policy.LEAST_INFLUENCE, policy.LEAST_INFLUENCE_Z * leads.std() * len(leads) ** 0.5
        )
        for own in sorted(self._stretches, key=lambda own: -abs(leads[own.columns].sum())):
            if abs(leads[own.columns].sum()) > least and len(found) < policy.MOST_PLACES:
                found.append(Place(own.columns, taxa=own.taxa))
                is_left[own.columns] = False
        while len(found) < policy.MOST_PLACES:
            by_sign = {sign: self._next(sign * leads, is_left) for sign in (1, -1)}
            sign = max(by_sign, key=lambda own: by_sign[own].surprise)
            if (place := by_sign[sign].place) is None:
                break
            own_leads = sign * leads[place.sites[is_left[place.sites]]]
            is_left[place.sites] = False
            is_large = is_left.mean() < 1 - policy.LARGEST_INFLUENCE
            if is_large or own_leads.sum() <= least or not _leans(own_leads, sign * leads[is_left]):
                break
            found.append(place)
        return found

    def _next(self, leads: Floats, is_left: Booleans) -> _Candidate:
        if not is_left.any() or np.ptp(leads[is_left]) < 1e-3:
            return _Candidate()
        centred = np.where(is_left, leads - leads[is_left].mean(), 0.0)
        surprise = _Surprise(centred[is_left])
        locus, run = self._best_locus(centred, surprise), self._best_run(centred, surprise)
        if locus.place and run.place and np.isin(run.place.sites, locus.place.sites).mean() > 0.5:
            # The run is the finer answer only if the rest of its locus has no such lead.
            inner, whole = run.place.sites, locus.place.sites
            is_local = centred[inner].sum() > 0.9 * centred[whole].sum()
            place = run.place if is_local and 2 * len(inner) < len(whole) else locus.place
            return _Candidate(place, max(locus.surprise, run.surprise))
        return locus if locus.place else run

    def _best_locus(self, centred: Floats, surprise: "_Surprise") -> _Candidate:
        if not self._loci:
            return _Candidate()
        sums = np.add.reduceat(centred[self._by_locus], np.cumsum(self._sizes) - self._sizes)
        is_possible = (sums > policy.LEAST_INFLUENCE) & (2 * self._sizes <= len(centred))
        scores = np.where(is_possible, surprise(sums, self._sizes), 0.0)
        name = list(self._loci)[scores.argmax()]
        score = scores.max() - math.log(len(scores) / policy.INFLUENCE_LEVEL)
        return _Candidate(Place(self._loci[name], name), score) if score > 0 else _Candidate()

    def _best_run(self, centred: Floats, surprise: "_Surprise") -> _Candidate:
        sums, best = np.append(0.0, np.cumsum(centred[: self._run_sites])), (0.0, 0, 0)
        for length in self._lengths:
            step = max(length // 8, 1)
            totals = sums[length::step] - sums[:-length:step]
            start, total = int(totals.argmax()) * step, totals.max()
            places = len(self._lengths) * len(sums) / length
            score = surprise(total, length)[0] - math.log(places / policy.INFLUENCE_LEVEL)
            best = max(best, (score * (total > policy.LEAST_INFLUENCE), start, start + length))
        score, start, end = best
        if score <= 0:
            return _Candidate()
        return _Candidate(Place(np.arange(*_trimmed(sums, start, end))), score)


def _leans(own: Floats, others: Floats) -> bool:
    """Whether some sites favour a clade more one-sidedly than the others do.

    Sites that are only more informative, being faster or having more data, do not.
    """
    balance = np.clip(others.sum() / max(np.abs(others).sum(), 1e-9), -0.95, 0.95)
    excess = own.sum() - balance * np.abs(own).sum()
    return bool(excess >= policy.LEANING_Z * math.sqrt((1 - balance**2) * (own @ own)))


class _Surprise:
    """Minus the logarithm of a bound on the chance that so many random sites sum to so much."""

    def __init__(self, centred: Floats) -> None:
        counts, ends = np.histogram(centred, _BINS)
        sums = np.histogram(centred, ends, weights=centred)[0]
        values, self._tilts = sums[counts > 0] / counts[counts > 0], _TILTS / np.abs(ends).max()
        chances = counts[counts > 0] / len(centred)
        self._cumulants = np.log(np.exp(np.outer(self._tilts, values)) @ chances)

    def __call__(self, totals: Floats | float, sizes: Integers | int) -> Floats:
        return (np.outer(totals, self._tilts) - np.outer(sizes, self._cumulants)).max(axis=1)


def _trimmed(sums: Floats, start: int, end: int) -> tuple[int, int]:
    """The run near this one that gains most over half of its rate, which finds its true ends."""
    first, last = max(2 * start - end, 0), min(2 * end - start, len(sums) - 1)
    rate = (sums[end] - sums[start]) / (end - start) / 2
    near = sums[first : last + 1] - rate * np.arange(last + 1 - first)
    end = int((near - np.minimum.accumulate(near)).argmax())
    return first + int(near[: end + 1].argmin()), first + end


def blocks(site_count: int, loci: Loci, is_in_order: bool) -> Iterator[Integers]:
    """The units that are resampled in place of sites: the loci, or else runs of equal length."""
    if len(loci) >= policy.FEWEST_LOCI_RESAMPLED:
        is_taken = np.zeros(site_count, bool)
        for sites in loci.values():
            yield sites[~is_taken[sites]]
            is_taken[sites] = True
        yield from [np.flatnonzero(~is_taken)] * (not is_taken.all())
    else:
        count = min(policy.RUNS_RESAMPLED, site_count)
        order = np.arange(site_count)
        yield from (
            np.array_split(order, count) if is_in_order else (order[n::count] for n in range(count))
        )
