"""The whole likelihood stage: run the plan's tasks, and read the verdict from what they found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import PROTEIN
from phylowf.errors import UserError
from phylowf.gene_trees.concordance import GeneTreeSet
from phylowf.likelihood.data import Data
from phylowf.likelihood.edges import measured_tree
from phylowf.likelihood.fit import Fit, fit_tree
from phylowf.likelihood.inference.adequacy import adequacy_table
from phylowf.likelihood.inference.choice import model_table
from phylowf.likelihood.inference.clade_tables import CladeTables
from phylowf.likelihood.inference.evidence import Evidence
from phylowf.likelihood.inference.hypotheses import Answer, Hypotheses, answers, hypothesis_table
from phylowf.likelihood.inference.judgement import Judge
from phylowf.likelihood.inference.scores import Scores
from phylowf.likelihood.inference.site_map import SiteMap
from phylowf.likelihood.inference.support import Support, support_of
from phylowf.likelihood.inference.topologies import Labels, topology_table
from phylowf.likelihood.inference.topology_tests import TreeTests, root_table
from phylowf.likelihood.models import F84, Model, check_models
from phylowf.likelihood.tasks.plan import Findings, Planner
from phylowf.likelihood.tasks.run import Runner
from phylowf.threads import in_parallel
from phylowf.tree.constraints import reordered_split
from phylowf.tree.rooting import outgroup_edge, rooted_on
from phylowf.tree.tree import Taxa, Tree

NO_HYPOTHESES = Hypotheses()


@dataclass(frozen=True, eq=False)
class Conclusion:
    """The *roles* are `reversible`, the usual model; `recommended`; and `general`, if fitted.

    Attributes:
        fits: Each role's best, and by their labels the trees that the diagnostics cover.
        trees: Each role's, with lengths. The recommended one is that of `Judge.tree`.
        supports: For each role, the share of the bootstrap replicates that have each split.
        tests: Each role's. They keep the canonical data that they were made on.
        tables: By the names of their files; docs/outputs.md explains them.
    """

    fits: dict[str, Fit]
    trees: dict[str, Tree]
    supports: dict[str, Support]
    tests: dict[str, TreeTests]
    tables: dict[str, pd.DataFrame]

    def reordered(self, data: Data, taxa: Taxa) -> "Conclusion":
        """Of these data, for the same data with their taxa in another order."""
        supports = {
            role: {reordered_split(split, data.taxa, taxa): x for split, x in own.items()}
            for role, own in self.supports.items()
        }
        fits = {label: fit.reordered(data, taxa) for label, fit in self.fits.items()}
        trees = {role: tree.reordered(taxa) for role, tree in self.trees.items()}
        return Conclusion(fits, trees, supports, self.tests, self.tables)

    def rooted(self, role: str, outgroup: Sequence[str]) -> Tree:
        """On the outgroup's edge or, if the tree scatters it, on that of the first with data."""
        tree = self.trees[role]
        edge = outgroup_edge(tree, outgroup)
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
        """For the inner edges of the role's tree, however that is rooted, as in `clades.tsv`."""
        support = self.supports[role]
        edges = [
            edge for edge in tree.inner_nodes[:-1] if support and tree.split(edge) in tree.splits
        ]
        return {edge: round(100 * support.get(tree.split(edge), 0.0), 1) / 100 for edge in edges}


def infer(
    alignment: Alignment,
    data: Data,
    models: Sequence[Model],
    seed: int = 1,
    hypotheses: Hypotheses = NO_HYPOTHESES,
    searches: int = 4,
    *,
    site_map: SiteMap | None = None,
    gene_trees: Sequence[Tree] = (),
    store: Path | None = None,
) -> Conclusion:
    """Find the trees, and judge each clade.

    Args:
        data: `Data.of(alignment)`, with any parts and outgroup.
        models: The candidates, the usual model first; see `likelihood.candidates.candidates`.
        site_map: The loci, and the sites' columns if the user's file has others.
        gene_trees: A clade that they contradict is not robust.
        store: A folder that keeps the finished tasks, so that a later call does not repeat them.

    Raises:
        UserError: If a model does not suit the data, or the data are not this alignment's.
    """
    data.check_source(alignment)
    if not models or searches < 1:
        raise UserError("There must be at least one model to fit, and one search.")
    check_models(models, is_protein=data.states == PROTEIN.states)
    sites = site_map or SiteMap(np.arange(1, data.site_count + 1))
    planner = Planner.canonical(data, models, hypotheses, searches)
    taxa, data, hypotheses = data.taxa, planner.data, planner.hypotheses
    genes = GeneTreeSet(gene_trees, data.taxa)

    def judge_of(evidence: Evidence) -> Judge:
        return Judge(evidence, data, sites, seed, is_contradicted=genes.contradict)

    found, judge = Runner(data, seed, store).finish(planner.whole(judge_of))
    return _conclusion(found, judge, data, seed, hypotheses, sites).reordered(data, taxa)


def _conclusion(
    found: Findings, judge: Judge, data: Data, seed: int, hypotheses: Hypotheses, site_map: SiteMap
) -> Conclusion:
    pool, models = found.pool, [fit.model for fit in found.candidates]
    usual, recommended = judge.usual, judge.recommended
    roles = {"recommended": recommended}
    if general := [model for model in models if model.is_general]:
        roles["general"] = general[0]
    roles["reversible"] = usual
    fits = {role: pool.best(model) for role, model in roles.items()}
    fits["recommended"] = pool.fit(recommended, judge.tree)
    answered = {model: answers(hypotheses, pool, model) for model in (usual, recommended)}
    given = {a.name: a.fit.tree for a in answered[recommended] if a.kind != "clade"}

    wanted = {fit.tree for fit in fits.values()}
    wanted |= {fit.tree for own in answered.values() for a in own for fit in (a.fit, a.rival)}
    tested = list(dict.fromkeys(roles.values()))
    by_model = in_parallel(lambda m: TreeTests.of(pool.ranking(m), data, seed, wanted), tested)
    tests, supports = dict(zip(tested, by_model, strict=True)), dict(judge.votes.by_model)
    supports |= {
        m: support_of(Scores.in_pool(pool, m, data), seed) for m in tested if m not in supports
    }
    clades = CladeTables(judge, data, site_map, hypotheses, tests)
    labels = _labels(models, fits, given, answered)
    tables = {
        "clades": clades.clade_table(),
        "leads": clades.lead_table(),
        "site_leads": clades.site_lead_table(),
        "influence": clades.influence_table(),
        "hypotheses": hypothesis_table(answered, tests),
        "models": model_table(found.candidates, data),
        "topologies": _topologies(found, data, [fit.tree for fit in fits.values()], labels),
        "topology_tests": _labelled_tests(tests, labels),
        "roots": root_table(fits["reversible"], tests, recommended, found.rerooted, data, seed),
        "adequacy": pd.concat(adequacy_table(*own) for own in found.simulated.items()),
    }
    trees = {role: measured_tree(fit, data) for role, fit in fits.items()}
    if "general" in fits and trees["general"] != trees["reversible"]:
        fits["rival"] = pool.fit(roles["general"], trees["reversible"])
    fits |= {label: pool.fit(recommended, t) for label, t in given.items() if label != "fixed"}
    return Conclusion(
        fits,
        trees,
        {role: supports[model] for role, model in roles.items()},
        {role: tests[model] for role, model in roles.items()},
        tables,
    )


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


def _topologies(found: Findings, data: Data, best: Sequence[Tree], labels: Labels) -> pd.DataFrame:
    """The general model leads, and F84 ends the table with the best trees alone."""
    groups, plain = [found.pool.ranking(f.model) for f in found.candidates[::-1]], data.unstratified
    if all(part.is_plain_dna for part in plain.parts):
        fits = (fit_tree(F84, plain, tree) for tree in dict.fromkeys(best))
        groups.append(sorted(fits, key=lambda fit: -fit.score))
    return topology_table(groups, found.explored, labels)
