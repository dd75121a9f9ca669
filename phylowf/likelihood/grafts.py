"""Several local refits of one tree, put together into one start.

Changes that share no edge hardly affect each other, so a search need not refit after each.
"""

from dataclasses import replace

import numpy as np

from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit
from phylowf.tree.regions import Region
from phylowf.tree.tree import Tree


class Grafts:
    """Attributes: fit: With every change so far. Its score only assumes that their gains add up."""

    def __init__(self, base: Fit, data: Data) -> None:
        self.fit = self.base = base
        self.taken: list[Fit] = []
        self._data = data
        self._touched: set[int] = set()

    def add(self, local: Fit, region: Region, tree: Tree) -> bool:
        """Take a refit of one of the base's regions, unless it meets an earlier one.

        Args:
            tree: What the change makes of the tree so far.
        """
        refitted = {local.tree.clades[node] for node in region.nodes}
        touched = refitted | {self.base.tree.clades[node] for node in region.replaced}
        tree, so_far = self._data.rooted(tree), self.fit.tree.node_of
        if touched & self._touched or any(
            c not in refitted and c not in so_far for c in tree.clades
        ):
            return False
        estimates = []
        for (fitter, values), base, own, current in zip(
            self.fit.by_part(self._data),
            self.base.estimates,
            local.estimates,
            self.fit.estimates,
            strict=True,
        ):
            old, new = fitter.rows(values), fitter.rows(own.parameters)
            rows = [
                new[local.tree.node_of[clade]] if clade in refitted else old[so_far[clade]]
                for clade in tree.clades[: len(old)]
            ]
            assumed = current.log_likelihood + own.score - base.score
            parameters = np.append(values[: fitter.shared], rows)
            estimates.append(
                replace(current, parameters=parameters, log_likelihood=assumed, by_pattern=None)
            )
        self.fit = Fit(local.model, tree, tuple(estimates), is_full=False)
        self._touched |= touched
        self.taken.append(local)
        return True
