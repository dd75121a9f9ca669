"""Tests of a model's fully fitted trees against each other."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.inference.resampling import topology_tests
from phylowf.likelihood.models import Model
from phylowf.seeds import generator
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree

_MOST_EXPORTED_VALUES = 5_000_000


class TreeTests(NamedTuple):
    """Attributes: table: A row for each of `fits`."""

    fits: list[Fit]
    table: pd.DataFrame
    data: Data

    @classmethod
    def of(
        cls, ranked: Sequence[Fit], data: Data, seed: int, wanted: Collection[Tree] = ()
    ) -> "TreeTests":
        """A quick fit would be rejected for its fit and not for its tree, so it is not tested.

        Args:
            wanted: Trees that must be in the table, however many others there are.
        """
        full, name = [fit for fit in ranked if fit.is_full], ranked[0].model.name
        fits = [f for rank, f in enumerate(full) if rank < policy.MOST_TESTED or f.tree in wanted]
        by_pattern = np.array([fit.pattern_scores(data) for fit in fits])
        table = topology_tests(by_pattern, data.weights, generator(seed, "topology tests", name))
        table.insert(0, "model", name)
        table.insert(1, "tree", [topology(fit.tree) for fit in fits])
        return cls(fits, table, data)

    @property
    def trees(self) -> list[Tree]:
        return [fit.tree for fit in self.fits]

    def p_au(self, tree: Tree) -> float:
        return float(self.table["p_au"].iloc[self.trees.index(tree)])

    def p_au_of_split(self, split: int, is_present: bool = True) -> float:
        """The highest of any tree with the split, or without it; NaN if none was tested."""
        agrees = [(split in fit.tree.splits) == is_present for fit in self.fits]
        return float(self.table["p_au"][agrees].max())

    def consel(self) -> str:
        """The leading trees' site log-likelihoods, with no penalty, for `makermt --puzzle`."""
        data = self.data
        exported = self.fits[: max(_MOST_EXPORTED_VALUES // data.site_count, 2)]
        lines = [f"{len(exported)} {data.site_count}"]
        for number, fit in enumerate(exported, 1):
            values = data.by_site(fit.pattern_log_likelihoods(data)).tolist()
            lines.append(f"tr{number}\t" + " ".join(f"{value:.10g}" for value in values))
        return "\n".join(lines) + "\n"


def root_table(
    usual: Fit,
    tests: Mapping[Model, TreeTests],
    recommended: Model,
    rerooted: Mapping[int, Sequence[Floats]],
    data: Data,
    seed: int,
) -> pd.DataFrame:
    """Each other model's AU test of the usual model's tree, under each root that was tried."""
    rows = []
    for model in (model for model in tests if model != usual.model):
        own = tests[model].table.iloc[tests[model].trees.index(usual.tree)]
        rows.append((model.name, data.taxa[data.anchor], own["delta"], own["p_au"]))
        for anchor, scores in rerooted.items() if model == recommended else ():
            own = topology_tests(np.array(scores), data.weights, generator(seed, "root", anchor))
            rows.append((model.name, data.taxa[anchor], own["delta"][0], own["p_au"][0]))
    return pd.DataFrame(rows, columns=["model", "taxon", "delta", "p_au"])
