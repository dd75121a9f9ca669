"""The part of the report on composition and the matched-pairs tests."""

from collections.abc import Iterator

import pandas as pd

from phylowf.report.blocks import Block, Picture, Section, Table
from phylowf.report.figures import symmetry as figures
from phylowf.report.results import Results

_SUBSET_HEADINGS = {
    "sites": "Sites",
    "p_adjusted": "Adjusted p",
    "effect": "Effect",
    "verdict": "Verdict",
}


def section(results: Results) -> Section:
    blocks = [*taxon_blocks(results), *(subset_blocks(results) if results.is_first else ())]
    return Section("Do the assumptions hold?", blocks)


def loci(results: Results) -> pd.DataFrame:
    """The dataset's loci, from the strongest evidence of a violation."""
    subsets = results.table("symmetry", "subsets")
    return subsets[subsets["kind"] == "locus"].sort_values("p_adjusted", kind="stable")


def taxon_blocks(results: Results) -> Iterator[Block]:
    taxa = results.symmetry("taxa").query("sites > 0")
    if len(taxa) < 2:
        return
    frequencies = taxa[[column for column in taxa if len(column) == 1]]
    states = list(frequencies.columns)
    if results.plan.shape.alphabet == "dna" and "G" in states:
        states, key, order = list("ACGT"), taxa["G"] + taxa["C"], "GC content"
    else:
        states = list(frequencies.std().nlargest(4).index)
        key, order = taxa[states[0]], f"their share of {states[0]}, which varies most"
        order += " (bases are in lower case)" * (results.plan.shape.alphabet == "mixed")
    taxa = taxa.loc[key.sort_values(kind="stable").index]
    yield Picture.of(
        "composition",
        figures.composition(taxa, states),
        "Composition by taxon.",
        f"Taxa are sorted by {order}. The usual models expect each colour to form a straight "
        "column. Any names in bold lie far from the others.",
    )
    pairs = results.symmetry("pairs")
    if pairs["bowker_p"].notna().any():
        yield Picture.of(
            "heat_map",
            figures.heat_map(pairs, list(taxa["taxon"])),
            "Which pairs differ.",
            "Taxa are in the same order. The darker a cell, the less likely that the two sequences "
            "evolved under one stationary process. A dark stripe points to one taxon, and dark "
            "blocks to two groups.",
        )
        yield Picture.of(
            "pp_plot",
            figures.pp_plot(pairs),
            "All pairs' p-values.",
            "They follow the diagonal if the assumptions hold, and sag below it if not. Stuart's "
            "test looks at composition, Ababneh's at the rest of the process, and Bowker's at "
            "both. Pairs share branches, so some wandering is normal.",
        )
    if len(outlying := taxa[taxa["outlying"]].sort_values("distance", ascending=False)):
        yield Table.of(
            outlying.assign(distance=(100 * outlying["distance"]).round(1)),
            {"taxon": "Taxon", "distance": "Distance (%)", "direction": "Has"},
            "The taxa that lie farthest out.",
            "The distance is the share of a taxon's sites that would have to change to give it the "
            "median composition.",
        )


def subset_blocks(results: Results) -> Iterator[Block]:
    subsets = results.table("symmetry", "subsets")
    if len(main := subsets[subsets["kind"] == "main"]) > 1:
        yield Table.of(
            main,
            {"subset": "Subset"} | _SUBSET_HEADINGS,
            "Subsets.",
            "The effect is the share of sites that would have to change to give the two most "
            "unlike taxa one composition. A pass means only that no violation was detected.",
        )
    if len(ranked := loci(results)):
        yield Picture.of(
            "loci",
            figures.ranked_loci(ranked),
            "Loci, ranked.",
            "Loci above the dashed line fail, at a false discovery rate of 5%. Long loci fail more "
            "readily, so read the effect too. The others are in alignment/passing.fasta.",
        )
        yield Table.of(
            ranked, {"subset": "Locus"} | _SUBSET_HEADINGS, "The loci with the strongest evidence."
        )
