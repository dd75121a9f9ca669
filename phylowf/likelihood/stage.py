"""The likelihood stage, in the steps that the workflow runs as jobs.

1. `explore.explore`, in batches: trees under the usual model, and under the general one.
2. `inference.choice.choose`: their best trees, and the model to recommend.
3. `explore.search_under`, in batches: trees under that model, if it is a third one.
4. `conclude`: rivals, support, tests, and the verdict on each clade.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.arrays import Integers
from phylowf.errors import UserError
from phylowf.likelihood.data import Data
from phylowf.likelihood.edges import measured_tree
from phylowf.likelihood.explore import Exploration, explore, explored_models, search_under
from phylowf.likelihood.fit import Fit, fit_tree
from phylowf.likelihood.inference.adequacy import adequacy_table
from phylowf.likelihood.inference.choice import Choice, choose, model_table
from phylowf.likelihood.inference.clade_tables import CladeVerdicts, split_of
from phylowf.likelihood.inference.clades import Contest, Contests
from phylowf.likelihood.inference.contenders import Contenders
from phylowf.likelihood.inference.hypotheses import Answer, Hypotheses, answers, hypothesis_table
from phylowf.likelihood.inference.rivals import Rivals
from phylowf.likelihood.inference.support import model_support
from phylowf.likelihood.inference.topologies import Labels, topology_table
from phylowf.likelihood.inference.topology_tests import TreeTests, root_table, tree_tests
from phylowf.likelihood.models import F84, Model, check_models
from phylowf.threads import Result, in_parallel
from phylowf.tree.rooting import edge_between, rooted_on
from phylowf.tree.tree import Tree

NO_HYPOTHESES = Hypotheses()


@dataclass(frozen=True, eq=False)
class Conclusion:
    """The *roles* are `reversible`, the usual model; `recommended`; and `general`, if fitted.

    Attributes:
        fits: Each role's best, and by their labels the trees that the diagnostics cover.
        trees: Each role's best, with lengths.
        supports: For each role, the share of the bootstrap replicates that have each split.
        tables: By the names of their files; docs/outputs.md explains them.
    """

    fits: dict[str, Fit]
    trees: dict[str, Tree]
    supports: dict[str, Mapping[int, float]]
    tests: dict[str, TreeTests]
    tables: dict[str, pd.DataFrame]

    def rooted(self, role: str, outgroup: Sequence[str]) -> Tree:
        """On the outgroup's edge or, if the tree scatters it, on that of the first with data."""
        tree = self.trees[role]
        edges = (edge_between(tree, names) for names in [outgroup, *([name] for name in outgroup)])
        edge = next((edge for edge in edges if edge is not None), None)
        return tree if edge is None else rooted_on(tree, edge)

    def support_json(self) -> dict[str, Any]:
        """Of every split that a replicate had, under the usual model and the recommended one."""
        models = {
            self.fits[role].model.name: {
                f"{s:x}": x for s, x in sorted(self.supports[role].items())
            }
            for role in ("reversible", "recommended")
        }
        return {"taxa": self.trees["reversible"].taxa, "models": models}

    def edge_support(self, role: str, tree: Tree) -> dict[int, float]:
        """For the inner edges of the role's tree, however that is rooted."""
        support, inner = self.supports[role], tree.inner_nodes[:-1]
        return {edge: support[tree.split(edge)] for edge in inner if tree.split(edge) in support}


def conclude(
    data: Data,
    choice: Choice,
    searches: Exploration,
    seed: int,
    hypotheses: Hypotheses = NO_HYPOTHESES,
    subsets: Mapping[str, Integers] | None = None,
) -> Conclusion:
    """
    Args:
        searches: Under the recommended model, if it `needs_search`.
        subsets: Sets of columns, such as loci, among which to divide the disputed clades' leads.
    """
    usual, recommended = choice.models[0], choice.recommended.model
    roles = {"recommended": recommended}
    if general := [model for model in choice.models if model.is_general]:
        roles["general"] = general[0]
    roles["reversible"] = usual
    contenders = Contenders(data, choice.models, seed, hypotheses.fixed)
    for fit in [*choice.exploration.ends, *choice.candidates]:
        contenders.keep(fit)
    if searches.ends:
        contenders.continue_searches([recommended], searches.ends)

    rivals = {m: Rivals(contenders, m, m in (usual, recommended)) for m in roles.values()}
    finder = Contests(contenders, recommended, rivals[recommended])
    contests, answered = _settle(contenders, rivals, finder, hypotheses, [usual, recommended])
    fits = {role: contenders.best(model) for role, model in roles.items()}
    given = {a.name: a.fit.tree for a in answered[recommended] if a.kind != "clade"}
    for model in choice.models:
        for tree in [*(fit.tree for fit in fits.values()), *given.values()]:
            contenders.fit(model, tree)

    wanted = {fit.tree for fit in fits.values()}
    wanted |= {fit.tree for own in answered.values() for a in own for fit in (a.fit, a.rival)}
    tests = _by_model(lambda model: tree_tests(contenders, model, wanted), rivals)
    supports = _by_model(lambda model: model_support(contenders, model), rivals)
    checks = _by_model(
        lambda m: adequacy_table(contenders.best(m), data, seed), [recommended, usual]
    )
    pair = {"usual": usual, "recommended": recommended}
    verdicts = CladeVerdicts(contenders, pair, contests, supports, tests, hypotheses.clades)
    labels = _labels(choice.models, fits, given, answered)
    tables = {
        "clades": verdicts.clade_table(verdicts.causes(finder)),
        "leads": verdicts.lead_table(subsets or {}),
        "hypotheses": hypothesis_table(answered, tests),
        "models": model_table(choice.candidates, data),
        "topologies": _topologies(contenders, roles, choice.exploration, searches, labels),
        "topology_tests": _labelled_tests(tests, labels),
        "roots": root_table(contenders, tests, recommended),
        "adequacy": pd.concat(checks.values()),
    }
    trees = {role: measured_tree(fit, data) for role, fit in fits.items()}
    if "general" in fits and trees["general"] != trees["reversible"]:
        fits["rival"] = contenders.fit(roles["general"], trees["reversible"])
    fits |= {
        label: contenders.fit(recommended, t) for label, t in given.items() if label != "fixed"
    }
    return Conclusion(
        fits,
        trees,
        {role: supports[model] for role, model in roles.items()},
        {role: tests[model] for role, model in roles.items()},
        tables,
    )


def infer(
    alignment: Alignment,
    data: Data,
    models: Sequence[Model],
    seed: int = 1,
    hypotheses: Hypotheses = NO_HYPOTHESES,
    searches: int = 4,
) -> Conclusion:
    """Run the whole stage in this process, as the workflow does in its jobs.

    Args:
        data: `Data.of(alignment)`, with any parts and outgroup.
        models: The candidates, the usual model first; see `likelihood.candidates.candidates`.

    Raises:
        UserError: If a model does not suit the data, or the data are not this alignment's.
    """
    if (data.taxa, data.site_count) != (alignment.taxa, alignment.site_count):
        raise UserError("`data` was not prepared from this alignment.")
    if not models:
        raise UserError("There is no model to fit.")
    check_models(models, is_protein=len(data.states) == 20)
    numbers, explored = range(0 if hypotheses.fixed else searches), Exploration()
    if numbers:
        explored = explore(alignment, data, explored_models(models), seed, searches=searches)
    choice = choose(data, models, explored.as_saved(data.taxa), seed, hypotheses.fixed)
    choice = Choice.from_json(choice.to_json(), data.taxa)
    numbers = numbers if choice.needs_search else range(0)
    merged = search_under(choice.recommended, data, alignment, numbers, seed).as_saved(data.taxa)
    return conclude(data, choice, merged, seed, hypotheses)


def _by_model(work: Callable[[Model], Result], models: Iterable[Model]) -> dict[Model, Result]:
    distinct = list(dict.fromkeys(models))
    return dict(zip(distinct, in_parallel(work, distinct), strict=True))


def _settle(
    contenders: Contenders,
    rivals: Mapping[Model, Rivals],
    finder: Contests,
    hypotheses: Hypotheses,
    compared: Sequence[Model],
) -> tuple[dict[int, Contest], dict[Model, list[Answer]]]:
    """Any tree that is fitted on the way may prove better than a model's best, and reopen all."""

    def gather(models: Sequence[Model]) -> None:
        for model in models:
            rivals[model].gather()

    explored = explored_models(contenders.models)
    lanes = [[m for m in rivals if m not in explored], [m for m in rivals if m in explored]]
    while True:
        contenders.exchange_best_trees(list(rivals))
        in_parallel(gather, [lane for lane in lanes if lane])
        contenders.exchange_best_trees(list(rivals))
        answered = {model: answers(hypotheses, contenders, rivals[model]) for model in compared}
        contests = finder.of_both_trees()
        for names in hypotheses.clades.values():
            split = split_of(names, rivals[compared[0]].best.tree)
            if split is not None and split not in contests:
                contests[split] = finder.of_hypothesis(split)
        if all(own.is_gathered for own in rivals.values()):
            return contests, answered


def _labels(
    models: Sequence[Model],
    fits: Mapping[str, Fit],
    given: Mapping[str, Tree],
    answered: Mapping[Model, Sequence[Answer]],
) -> Labels:
    found: dict[tuple[str, Tree], list[str]] = {}
    for model in models:
        trees = {role: fit.tree for role, fit in reversed([*fits.items()]) if fit.model == model}
        if fits["reversible"].tree not in trees.values():
            trees["rival"] = fits["reversible"].tree
        trees |= given
        trees |= {a.name: a.fit.tree for a in answered.get(model, ()) if a.kind != "clade"}
        for label, tree in trees.items():
            found.setdefault((model.name, tree), []).append(label)
    return {key: ", ".join(labels) for key, labels in found.items()}


def _labelled_tests(tests: Mapping[Model, TreeTests], labels: Labels) -> pd.DataFrame:
    return pd.concat(
        own.table.assign(label=[labels.get((model.name, tree), "") for tree in own.trees])
        for model, own in tests.items()
    )


def _topologies(
    contenders: Contenders,
    roles: Mapping[str, Model],
    explored: Exploration,
    searches: Exploration,
    labels: Labels,
) -> pd.DataFrame:
    """The general model leads, and F84 ends the table with the best trees alone."""
    data, models = contenders.data.unstratified, list(reversed(contenders.models))
    groups = [contenders.ranking(model) for model in models]
    if all(part.is_plain_dna for part in data.parts):
        trees = dict.fromkeys(contenders.best(model).tree for model in roles.values())
        groups.append(sorted((fit_tree(F84, data, t) for t in trees), key=lambda fit: -fit.score))
    return topology_table(groups, [*explored.ranked, *searches.ranked], labels)
