"""The parts of the report on clocks, dates and admixture."""

from collections.abc import Iterator

import pandas as pd

from phylowf import LEVEL
from phylowf.files.text import read_text
from phylowf.report.blocks import Block, Picture, Section, Table
from phylowf.report.figures import evidence
from phylowf.report.figures.trees import tree_figure
from phylowf.report.results import Results
from phylowf.tree.newick import parse_tree
from phylowf.verdict.words import p_value

_AGE_AXIS = "Time before the youngest tip"
_ROOTED_BY = {
    "clock": "where it fits best",
    "outgroup": "by the outgroup",
    "paralogues": "between the paralogues",
}


def clock_section(results: Results) -> Section:
    return Section("Is there a clock?", list(_clock_blocks(results)))


def admixture_section(results: Results) -> Section:
    return Section("Is any taxon a mixture?", list(_admixture_blocks(results)))


def _clock_blocks(results: Results) -> Iterator[Block]:
    test, rates = results.table("clock", "test").iloc[0], results.table("clock", "relative_rates")
    judged = "rejected" if test["p"] < LEVEL else "not rejected"
    yield (
        f"A strict clock without dates, rooted {_ROOTED_BY[test['root']]}, is {judged} "
        f"({test['statistic']:,.1f} on {test['df']} df, {p_value(test['p'])}). Of {len(rates):,} "
        f"pairs of taxa, {(rates['p_holm'] < LEVEL).sum():,} differ in rate. Recombination can "
        "also make these tests reject."
    )
    for root in results.table("clock", "roots").query("note != ''").itertuples():
        yield f"The {root.method} could not root the tree: {root.note}."
    if len(tips := results.table("clock", "root_to_tip")) or results.table("clock", "tip_dates")[
        "note"
    ][0].startswith("no date is"):
        yield from _dating_blocks(results, tips)
    if tree := results.tree("clock", "smoothed"):
        root = results.table("clock", "node_ages").iloc[-1]
        note = root["note"]
        yield Picture.of(
            "smoothed_tree",
            tree_figure(tree, _AGE_AXIS, origin=-root["age"], shows_ages=True),
            "Ages without a strict clock.",
            "Rates may change along the tree, but as little as possible."
            + f" Ages: {note}." * bool(note),
        )
    else:
        yield results.table("clock", "node_ages")["note"][0]
    yield from _relaxed_blocks(results)
    if (loci := results.table("clock", "langley_fitch"))["p"].notna().any():
        yield Table.of(
            loci.assign(effect=loci["effect"].str.replace("_", " ")),
            {"effect": "Effect", "statistic": "Statistic", "df": "df", "p": "p"},
            "The Langley-Fitch tests.",
            "A lineage effect speeds up all loci alike, as generation time would. A locus by "
            "lineage effect differs among loci, as selection would.",
        )


def _relaxed_blocks(results: Results) -> Iterator[Block]:
    for model, ages in results.table("clock", "relaxed_ages").groupby("model", sort=False):
        name = f"{model.capitalize()}'s relaxed clock"
        if ages["age"].isna().all():
            yield f"{name} gives no ages: {ages['note'].iloc[0].rstrip('.')}."
            continue
        tree = parse_tree(
            read_text(results.folder / "clock" / results.subset / f"relaxed_{model}.nex")
        )
        root = ages.iloc[-1]
        spans = ages[["age_high", "age_low"]].to_numpy()
        yield Picture.of(
            f"relaxed_{model}",
            tree_figure(tree, _AGE_AXIS, origin=-root["age"], spans=-spans, shows_ages=True),
            f"Ages under {name}.",
            f"Bars are 95% intervals. The root's age is {root['age']:.4g} ({root['age_low']:.4g} "
            f"to {root['age_high']:.4g}); without the sequences, the priors alone give "
            f"{root['prior_low']:.4g} to {root['prior_high']:.4g}.",
        )


def _dating_blocks(results: Results, tips: pd.DataFrame) -> Iterator[Block]:
    found = results.table("clock", "tip_dates").iloc[0]
    if tree := results.tree("clock", "dated"):
        yield (
            f"The rate is {found['rate']:.3g} substitutions per site and year (95% interval "
            f"{found['rate_low']:.3g} to {found['rate_high']:.3g}), and the root dates from "
            f"{found['root_date']:.1f} ({found['root_low']:.1f} to {found['root_high']:.1f})."
        ).replace("nan", "no limit") + f" Note: {found['note']}." * bool(found["note"])
        figure = tree_figure(tree, "Year", origin=found["root_date"])
        yield Picture.of("dated_tree", figure, "The dated tree.", "It assumes one rate throughout.")
    else:
        yield f"{found['note'].capitalize()}."
    if len(tips):
        yield Picture.of(
            "root_to_tip",
            evidence.root_to_tip(tips),
            "Distance from the root against date.",
            "Under a clock the tips rise along the line. An outlier may have a wrong date, or be "
            "contaminated or recombinant.",
        )
    if len(
        outliers := tips[tips["outlier"].astype(bool)].sort_values("z", key=abs, ascending=False)
    ):
        yield Table.of(
            outliers.assign(date=outliers["date"].map("{:g}".format)),
            {"taxon": "Taxon", "date": "Date", "z": "Deviations"},
            "Outliers.",
            "A negative value is a tip that has changed less than its date suggests.",
        )


def _admixture_blocks(results: Results) -> Iterator[Block]:
    triples = results.table("admixture", "triples")
    yield from (f"No result: {note}." for note in triples["note"][triples["f3"].isna()])
    if (triples := triples.dropna(subset="f3")).empty:
        return
    yield Picture.of(
        "f3",
        evidence.f3_ranking(triples.head(20)),
        "The likeliest mixtures.",
        "f3 is positive for a leaf of a tree, and zero or negative for a mixture of the two "
        "sources. It ranks candidates and is no significance test.",
    )
    chance = results.table("admixture", "chance")["chance"]
    yield Table.of(
        triples,
        {
            "taxon": "Taxon", "source1": "Source 1", "source2": "Source 2", "f3": "f3",
            "alpha": "Share of 1", "score": "Misfit", "antecedence": "Joins first",
            "intermediate_distance": "Nearer", "intermediate_path": "Fewer edges",
            "changed_splits": "Splits changed without it",
        },
        "Their sources.",
        "In the NJ tree a mixture tends to join a source before the sources join, and to lie "
        "nearer to each, in length and in edges, than they do to each other. By chance alone "
        f"these hold {chance[0]:.0%}, {chance[1]:.0%} and {chance[2]:.0%} of the time, so passing "
        "is weak evidence, and failing does not rule a mixture out.",
        is_wide=True,
    )  # fmt: skip
