"""The user's own clades and trees, each tested under the usual and the recommended model."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from phylowf.errors import UserError, listing
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.inference.pool import Pool
from phylowf.likelihood.inference.topology_tests import TreeTests
from phylowf.likelihood.models import Model
from phylowf.tree.constraints import Constraint, reordered_split, split_of
from phylowf.tree.newick import topology
from phylowf.tree.tree import Taxa, Tree

_COLUMNS = ["name", "kind", "model", "in_best", "lead", "p_au", "p_au_rival", "tree", "rival"]


class Hypotheses(NamedTuple):
    """
    Attributes:
        trees: One with a polytomy, or with only some of the taxa, is a constraint, and stands for
            the best tree that agrees with it.
        fixed: A topology that is used as it is, so that none is searched for.
        clades: Groups of taxa, by name.
        usual: A binary tree that is taken as the usual model's, such as another program's result.
        given_support: That program's support for each of its splits.
    """

    trees: Sequence[Tree] = ()
    fixed: Tree | None = None
    clades: Mapping[str, Sequence[str]] = {}
    usual: Tree | None = None
    given_support: Mapping[int, float] = {}

    def reordered(self, taxa: Taxa) -> "Hypotheses":
        """For data whose taxa are numbered in this order."""

        def in_order(tree: Tree) -> Tree:
            rank = {name: number for number, name in enumerate(taxa)}
            if odd := sorted(set(tree.taxa) - rank.keys()):
                raise UserError(f"A tree has taxa that the alignment lacks: {listing(odd)}.")
            return tree.reordered((*sorted(tree.taxa, key=rank.__getitem__),))

        given = self.usual.taxa if self.usual else taxa
        support = {reordered_split(s, given, taxa): x for s, x in self.given_support.items()}
        fixed, usual = (tree and in_order(tree) for tree in (self.fixed, self.usual))
        return Hypotheses([*map(in_order, self.trees)], fixed, self.clades, usual, support)

    def splits(self, taxa: Taxa) -> set[int]:
        """Those of the clades that leave two taxa on each side."""
        return {split for names in self.clades.values() if (split := split_of(names, taxa))}

    def whole_trees(self, taxa: Taxa) -> list[Tree]:
        return [tree for tree in self.trees if tree.is_resolved and tree.taxa == taxa]

    def constraints(self, taxa: Taxa) -> list[Constraint]:
        """With and without each clade, and then for each tree that is not whole."""
        kinds, whole = (Constraint.having, Constraint.lacking), self.whole_trees(taxa)
        of_clades = [kind(split) for split in sorted(self.splits(taxa)) for kind in kinds]
        return of_clades + [Constraint.of(tree, taxa) for tree in self.trees if tree not in whole]


class Answer(NamedTuple):
    """The best tree that agrees with a hypothesis, and the best that it is measured against."""

    name: str
    kind: str
    fit: Fit
    rival: Fit
    split: int | None = None


def answers(hypotheses: Hypotheses, pool: Pool, model: Model) -> list[Answer]:
    best, found = pool.best(model), []
    taxa, full = best.tree.taxa, [fit for fit in pool.ranking(model) if fit.is_full]

    def best_under(constraint: Constraint) -> Fit | None:
        return next((fit for fit in [best, *full] if constraint.allows(fit.tree)), None)

    for name, names in hypotheses.clades.items():
        if split := split_of(names, taxa):
            having, lacking = (
                best_under(k(split)) for k in (Constraint.having, Constraint.lacking)
            )
            found += [Answer(name, "clade", having, lacking, split)] if having and lacking else []
    found += [Answer("fixed", "fixed", best, full[0])] if hypotheses.fixed else []
    for number, tree in enumerate(hypotheses.trees, 1):
        if tree in hypotheses.whole_trees(taxa):
            found.append(Answer(f"user {number}", "tree", pool.fit(model, tree), full[0]))
        elif fit := best_under(Constraint.of(tree, taxa)):
            kind = "constraint" if tree.splits else "star"
            found.append(Answer(f"user {number}", kind, fit, full[0]))
    return found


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
