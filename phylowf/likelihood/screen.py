"""Quick fits of every topology, which leave a tree once it clearly cannot become a contender."""

from dataclasses import replace

from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit, continued, fit_like, fit_nesting, fit_tree
from phylowf.likelihood.models import Model
from phylowf.likelihood.optimise.lbfgs import Stopping
from phylowf.likelihood.optimise.maximise import EVALUATE, QUICK
from phylowf.seeds import generator
from phylowf.tree.tree import Tree

_GLANCE = Stopping(tolerance=0.02, most_steps=2)


class Screen:
    """Measures trees against a good one; those of a long alignment first on a sample of its sites.

    A tree that is twice the window behind on a random sample is several standard deviations behind,
    and on the whole far more.
    """

    def __init__(self, model: Model, data: Data, good: Tree, seed: int) -> None:
        self._data, self._leader = data, fit_tree(model.usual, data, good, QUICK)
        if model.is_general:
            self._leader = fit_nesting(model, data, self._leader, QUICK)
        self._on_sample = None
        if (share := policy.SCREENED_SITES / data.site_count) < 0.25:
            parts = tuple(part.sampled(share, generator(seed, "screen")) for part in data.parts)
            self._on_sample = Screen(model, replace(data, parts=parts), good, seed)

    def fit(self, tree: Tree) -> Fit:
        if self._on_sample:
            rough, is_hopeless = self._on_sample._climbed(tree)
            if is_hopeless:
                return continued(rough, self._data, EVALUATE)
        return self._climbed(tree)[0]

    def _climbed(self, tree: Tree) -> tuple[Fit, bool]:
        """The fit, and whether the tree is hopeless."""
        # A history from other trees would make the result depend on the batch.
        leader, data = self._leader.without_history(), self._data
        fit = fit_like(leader, data, tree, _GLANCE)
        for stopping in (_GLANCE, _GLANCE, Stopping(max(0.02, 2e-5 * data.site_count), 200)):
            before = fit.score
            fit = continued(fit, data, stopping)
            if (leader.score - fit.score) / 2 > policy.ENUMERATION_WINDOW + 5 * (
                fit.score - before
            ):
                return fit, True
        return fit, leader.score - fit.score > 2 * policy.ENUMERATION_WINDOW
