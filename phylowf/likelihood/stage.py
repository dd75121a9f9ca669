"""The likelihood stage's results, from its contenders."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from phylowf.likelihood.contenders import Contenders, topology_table
from phylowf.likelihood.data import Data
from phylowf.likelihood.edges import measured_tree
from phylowf.likelihood.explore import Exploration
from phylowf.likelihood.fit import Fit, fit_tree
from phylowf.likelihood.models import F84, Model
from phylowf.likelihood.topology_tests import Tested, root_table, tested
from phylowf.tree.tree import Tree


class Conclusion(NamedTuple):
    """
    Attributes:
        fits: By label: `reversible` and `general` are each model's best. Under the richest model
            fitted, `rival` is the reversible model's tree if it differs, and `user N` a user's.
        trees, tests: Under the labels `reversible` and `general`.
    """

    fits: dict[str, Fit]
    trees: dict[str, Tree]
    tests: dict[str, Tested]
    topologies: pd.DataFrame
    roots: pd.DataFrame

    @property
    def topology_tests(self) -> pd.DataFrame:
        return pd.concat(
            [tests.table for tests in reversed(self.tests.values())], ignore_index=True
        )


def conclude(
    data: Data,
    models: Sequence[Model],
    exploration: Exploration,
    seed: int,
    given: Sequence[Tree] = (),
    fixed: Tree | None = None,
) -> Conclusion:
    contenders = Contenders.of(data, models, exploration, seed, given, fixed)
    by_role = dict(zip(("reversible", "general"), models, strict=False))
    fits = {role: contenders.best(model) for role, model in by_role.items()}
    trees = {role: measured_tree(fit, data) for role, fit in fits.items()}
    tests = {role: tested(contenders, model, seed) for role, model in by_role.items()}
    f84 = [fit_tree(F84, data, tree) for tree in dict.fromkeys(trees.values())]
    topologies = topology_table(contenders, exploration.ranked, f84)
    roots = root_table(contenders, tests["general"].table if "general" in tests else None, seed)

    if len(set(trees.values())) > 1:
        fits["rival"] = contenders.fit(models[-1], trees["reversible"])
    fits |= {f"user {n}": contenders.fit(models[-1], tree) for n, tree in enumerate(given, 1)}
    return Conclusion(fits, trees, tests, topologies, roots)
