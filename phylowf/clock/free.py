"""The tree without a clock, from which every clock is started and against which it is tested."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc

from phylowf.arrays import Floats
from phylowf.clock.fit import Clock
from phylowf.clock.roots import best_root, root_to_tip_fits
from phylowf.errors import UserError
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.models import Model
from phylowf.likelihood.models.fitter import Estimate
from phylowf.likelihood.models.nucleotide.layout import SHARED
from phylowf.likelihood.part import Part
from phylowf.tree.rooting import distances_to_tips, rooted_on
from phylowf.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class Free:
    """Attributes: tree: Unrooted, with the fitted lengths."""

    model: Model
    part: Part
    tree: Tree
    estimate: Estimate

    @classmethod
    def of(cls, model: Model, data: Data, tree: Tree) -> "Free":
        """`data` has one part: a clock ties all sites to the same heights."""
        if not all(part.is_plain_dna for part in data.parts):
            raise UserError(
                "A clock needs DNA with its four states and its constant sites. Complete variable "
                "sites alone with `Alignment.with_constant_sites`."
            )
        fit = fit_tree(model, data, tree)
        (part,), (estimate,) = data.parts, fit.estimates
        return cls(model, part, fit.tree.with_lengths(estimate.parameters[SHARED:]), estimate)

    def clock(
        self, edge: int | None = None, ages: Floats | None = None, also: Iterable[int] = ()
    ) -> tuple[int, Clock]:
        """The clock with its root on an edge, or on the best; those in `also` are always tried."""
        heights, squares = root_to_tip_fits(self.tree, ages)

        def start_on(edge: int) -> Clock:
            tree, rate = rooted_on(self.tree, edge, heights[edge]), 0.0
            if ages is not None:
                reach = distances_to_tips(tree)[-1]
                rate = max(-np.polyfit(ages, reach, 1)[0], reach.mean() / np.ptp(ages) / 100)
            return Clock.near(self.model, self.part, tree, self.estimate.parameters, ages, rate)

        if edge is None:
            return best_root(self.tree, squares, start_on, also)
        return edge, start_on(edge).fitted()

    def test(self, clock: Clock) -> dict[str, Any]:
        """Twice the log-likelihood that the clock loses; on n - 2 df for a binary, undated tree."""
        df = self.tree.root - len(clock.tree.inner_nodes) - int(clock.oldest_tips.any())
        return {
            "log_likelihood_free": self.estimate.log_likelihood,
            "log_likelihood_clock": clock.log_likelihood,
            **ratio_test(self.estimate.log_likelihood - clock.log_likelihood, df),
        }


def ratio_test(gain: float, df: int) -> dict[str, Any]:
    statistic = max(2 * gain, 0.0)
    p = chdtrc(df, statistic) if df > 0 else np.nan
    return {"statistic": statistic, "df": df, "p": p, "note": "no degree of freedom" * (df <= 0)}
