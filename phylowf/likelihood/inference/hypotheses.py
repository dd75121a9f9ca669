"""The user's own clades and trees, each tested under the usual and the recommended model."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from phylowf.likelihood.fit import Fit
from phylowf.likelihood.inference.clade_tables import split_of
from phylowf.likelihood.inference.contenders import Contenders
from phylowf.likelihood.inference.rivals import Rivals
from phylowf.likelihood.inference.topology_tests import TreeTests
from phylowf.likelihood.models import Model
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree

_COLUMNS = ["name", "kind", "model", "in_best", "lead", "p_au", "p_au_rival", "tree", "rival"]


class Hypotheses(NamedTuple):
    """
    Attributes:
        trees: One with a polytomy is a constraint, and stands for its best resolution.
        fixed: A topology that is used as it is, so that none is searched for.
        clades: Groups of taxa, by name.
    """

    trees: Sequence[Tree] = ()
    fixed: Tree | None = None
    clades: Mapping[str, Sequence[str]] = {}


class Answer(NamedTuple):
    """The best tree that agrees with a hypothesis, and the best that it is measured against."""

    name: str
    kind: str
    fit: Fit
    rival: Fit
    split: int | None = None


def answers(hypotheses: Hypotheses, contenders: Contenders, rivals: Rivals) -> list[Answer]:
    """Under the model of `rivals`."""
    model, found = rivals.best.model, []
    for name, names in hypotheses.clades.items():
        if (split := split_of(names, rivals.best.tree)) is not None:
            pair = rivals.best_having([split]), rivals.best_lacking(split)
            found.append(Answer(name, "clade", *pair, split))
    trees = [("fixed", "fixed", rivals.best)] if hypotheses.fixed else []
    for number, tree in enumerate(hypotheses.trees, 1):
        if tree.is_resolved:
            trees.append((f"user {number}", "tree", contenders.fit(model, tree)))
        else:
            kind = "constraint" if tree.splits else "star"
            trees.append((f"user {number}", kind, rivals.best_having(tree.splits)))
    leader = next(fit for fit in contenders.ranking(model) if fit.is_full)
    return found + [Answer(*tree, leader) for tree in trees]


def hypothesis_table(
    found: Mapping[Model, Sequence[Answer]], tests: Mapping[Model, TreeTests]
) -> pd.DataFrame:
    rows = []
    for model, own in found.items():
        for name, kind, fit, rival, split in own:
            if split is None:
                p_values = tests[model].p_au(fit.tree), np.nan
            else:
                p_values = (
                    tests[model].p_au_of_split(split),
                    tests[model].p_au_of_split(split, False),
                )
            lead = round(fit.score - rival.score, 2)
            trees = topology(fit.tree), topology(rival.tree)
            in_best = fit.tree == tests[model].trees[0]
            rows.append((name, kind, model.name, in_best, lead, *p_values, *trees))
    return pd.DataFrame(rows, columns=_COLUMNS)
