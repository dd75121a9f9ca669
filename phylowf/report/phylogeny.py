"""The parts of the report on the likelihood trees, the model test and the other methods."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from phylowf.errors import listing
from phylowf.files.names import taxon_labels
from phylowf.likelihood.models import model_named
from phylowf.report.blocks import Block, Cell, Picture, Section, Table
from phylowf.report.composition import fitted_shares
from phylowf.report.figures import evidence
from phylowf.report.figures.trees import method_distances, method_name, tree_figure
from phylowf.report.models import fit_name
from phylowf.report.results import Results
from phylowf.tree.compare import robinson_foulds
from phylowf.tree.groups import as_clade
from phylowf.tree.newick import parse_trees
from phylowf.tree.rooting import for_display
from phylowf.tree.tree import Tree, members
from phylowf.verdict.naming import by_members
from phylowf.verdict.words import counted, p_value, short_p

_RANKED, _MOST_RANKED = 8, 30
_CONDITIONS = {"metric": "any metric", "four_point": "a tree", "ultrametric": "a clock tree"}
_LABELS = {
    "reversible": "the usual model's",
    "rival": "the usual model's",
    "general": "the general model's",
    "fixed": "your fixed tree",
}


def likelihood_section(results: Results) -> Section:
    return Section("How do whole trees compare?", list(_likelihood_blocks(results)))


def model_test_section(results: Results) -> Section:
    return Section("Does one reversible model fit?", list(_model_test_blocks(results)))


def other_methods_section(results: Results) -> Section:
    title = f"What do {'other methods' if results.plan.roles else 'the trees'} show?"
    return Section(title, list(_other_method_blocks(results)))


def _likelihood_blocks(results: Results) -> Iterator[Block]:
    verdict, tests = results.verdict, results.table("likelihood", "topology_tests")
    tests = tests[tests["model"] == verdict.recommended_model]
    if len(tests) > 1:
        yield from _ranking(results, tests.assign(rank=range(1, len(tests) + 1)))
    general = next((name for name in verdict.models if model_named(name).is_general), None)
    if general and general != verdict.recommended_model:
        tree = results.best_tree("general")
        changes = robinson_foulds(tree, results.best_tree("recommended")) // 2
        differs = f"differs from the recommended tree in {counted(changes, 'clade')}"
        yield Picture.of(
            "general_tree",
            _drawn(results, "likelihood", "best", gc=fitted_shares(results, tree, "general")),
            f"The tree under the general model, {general}.",
            f"It {differs if changes else 'has the recommended topology'}. Colour is the "
            "fitted GC content, and numbers are bootstrap support. This model frees every edge, "
            "but gives all sites one composition.",
        )


def _ranking(results: Results, tests: pd.DataFrame) -> Iterator[Block]:
    """The leading trees, and wherever they rank, the usual model's and the user's."""
    shown = tests[(tests["rank"] <= _RANKED) | (tests["label"] != "")].head(_MOST_RANKED)
    trees = parse_trees("".join(shown["tree"]), results.best_tree("recommended").taxa)
    words = ({_LABELS.get(word, word): 0 for word in own.split(", ")} for own in shown["label"])
    labels = [", ".join(own) for own in words]
    yield Table.of(
        shown.assign(
            label=[label.replace("user ", "your tree ") for label in labels],
            change=[_change(tree, trees[0], results.settings.outgroup) for tree in trees],
            delta=[Cell(f"{delta:,.1f}", kind="number") for delta in shown["delta"]],
            **{
                p: [Cell(short_p(own), kind="number") for own in shown[p]] for p in ("p_au", "p_sh")
            },
        ),
        {
            "rank": "Rank",
            "label": "Tree",
            "change": "Has instead",
            "delta": "Below best",
            "p_au": "AU p",
            "p_sh": "SH p",
        },
        f"Trees under {tests['model'].iloc[0]}.",
        "An AU p-value under 0.05 rejects a tree; SH is the more cautious test. Of the "
        f"{len(tests):,} trees tested, {tests['plausible'].sum():,} are plausible, and so may be "
        "others that combine their changes.",
        _MOST_RANKED,
        is_wide=True,
    )


def _change(tree: Tree, best: Tree, outgroup: Sequence[str]) -> Cell:
    names = taxon_labels(tree.taxa)
    clades = [as_clade(tree, split, outgroup) for split in sorted(tree.splits - best.splits)]
    clades.sort(key=int.bit_count)
    groups = [by_members(clade, names) for clade in clades]
    whole = "; ".join(" + ".join(names[taxon] for taxon in members(clade)) for clade in clades)
    shown = f"{len(groups)} other clades, such as {groups[0]}" if groups[2:] else "; ".join(groups)
    return Cell(shown, more="" if whole == shown else whole)


def _model_test_blocks(results: Results) -> Iterator[Block]:
    test = results.table("model_test", "lrt").iloc[0]
    if not test["replicates"]:
        yield f"The test has no bootstrap p-value: {test['note']}."
        return
    null, alternative = (fit_name(results, test[role]) for role in ("null_model", "alternative"))
    yield Picture.of(
        "bootstrap",
        evidence.bootstrap(
            results.table("model_test", "bootstrap")["statistic"] + test["bias"], test["statistic"]
        ),
        f"{null} against {alternative}: {p_value(test['p_corrected'])}.",
        f"The bars show what the general model gains on {test['replicates']:,} alignments "
        "simulated under the first, corrected for the simulation's bias. A line to their "
        "right means that one reversible process does not fit. Mixing unlike sites, such as codon "
        "positions, can cause that too.",
    )
    edges = (
        results.table("model_test", "edges").query("irreversible").sort_values("z", ascending=False)
    )
    if edges.empty:
        yield "No single edge departs from reversibility by more than chance allows."
        return
    yield Table.of(
        edges.assign(
            below=[listing(taxa.split(","), 3) for taxa in edges["below"]],
            gc_change=(100 * edges["gc_change"]).round(1),
            leans=edges["leans"].str.replace(">", " \N{RIGHTWARDS ARROW} "),
        ),
        {
            "below": "Edge leading to",
            "p": "p",
            "leans": "Excess of",
            "gc_change": "GC change (points)",
        },
        "Edges that are not reversible.",
        "The p-values allow for testing every edge. Directions lead away from the model's root, "
        f"which is beside {results.table('likelihood', 'fits')['taxon'][0]}.",
    )


def _other_method_blocks(results: Results) -> Iterator[Block]:
    distances = results.table("comparison", "robinson_foulds")
    if len(distances) and not distances["distance"].any():
        yield "Every method that was run gives the same tree."
    elif len(distances):
        yield Picture.of(
            "methods",
            method_distances(distances),
            "How far apart the methods' trees are.",
            "Each cell counts the splits that only one of two trees has; 0 is the same tree. Of "
            "these methods, only the models with +D or BH and the paralinear distance allow for "
            "unequal composition.",
        )
    if "distance" in results.plan.stages:
        joined = results.table("distance", "trees").query("method == 'nj'").set_index("distance")
        names = [name for name in ("given", "paralinear", "jc", "p") if name in joined.index]
        if built := [name for name in names if pd.notna(joined.at[name, "tree"])]:
            name = f"nj_{built[0]}"
            yield Picture.of(
                "nj_tree",
                _drawn(results, "distance", name, unit="Distance"),
                "The neighbor-joining tree.",
                "Any numbers are bootstrap percentages. Negative edges are drawn as zero.",
            )
        for name in names[: names.index(built[0])] if built else names[-1:]:
            yield f"{method_name(f'nj_{name}')}: {joined.at[name, 'note']}."
        if built:
            yield _treelikeness(results, built[0])
    if "parsimony" in results.plan.stages:
        yield from _parsimony_blocks(results)


def _treelikeness(results: Results, distance: str) -> Table:
    table = results.table("distance", "treelikeness").query("distance == @distance")
    return Table.of(
        table.assign(
            condition=table["condition"].map(_CONDITIONS),
            share=(100 * table["violations"] / table["checked"]).round(),
        ),
        {
            "condition": "Distances from",
            "share": "Fail (%)",
            "mean_excess": "By, on average",
            "taxon": "Worst taxon",
        },
        "How tree-like those distances are.",
        "Each triple or quartet of taxa is checked. Noise makes nearly all fail by a little, so "
        "compare the amount with the tree's inner edges.",
    )


def _parsimony_blocks(results: Results) -> Iterator[Block]:
    fitch, best = (
        results.table("parsimony", "classical").iloc[0],
        results.table("parsimony", "trees").iloc[0],
    )
    yield Picture.of(
        "fitch_tree",
        _drawn(results, "parsimony", "fitch", unit="Edges from the root"),
        f"A most parsimonious tree: {fitch['length']:,.0f} changes.",
        f"Equally short trees found: {fitch['equally_short']:,} ({fitch['note']}). Any numbers are "
        "bootstrap percentages. Parsimony tends to join long branches.",
    )
    yield Picture.of(
        "probability_tree",
        _drawn(results, "parsimony", "best", unit="JC length over all sites"),
        f"The probability parsimony tree: JC length {best['length_jc']:,.2f}.",
        "This length has a bias of its own: beside one long branch it can prefer a wrong tree "
        "where Fitch's count finds the right one. Use it for comparison, and not as the answer.",
    )


def _drawn(results: Results, stage: str, name: str, **options: Any) -> Figure:
    tree = results.tree(stage, name)
    assert tree is not None
    shown, support = for_display(tree, results.settings.outgroup), results.support(stage, name)
    return tree_figure(shown, support=support, **options)
