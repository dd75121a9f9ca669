"""The part of the report on the gene trees."""

from phylowf.report.blocks import Cell, Section, Table
from phylowf.report.clades import Clades
from phylowf.report.results import Results


def section(results: Results) -> Section:
    loci, clades = results.table("gene_trees", "loci"), Clades(results)
    counts = results.table("gene_trees", "concordance").drop(columns=["name", "taxa", "status"])
    rows = clades.table.merge(counts, on="number")
    drifting = loci["model"].astype(str).str.contains("+D", regex=False).sum()
    summary = (
        f"Of {len(loci):,} loci, {loci['model'].notna().sum():,} have a tree, and {drifting:,} fit "
        "better with drift. The folder gene_trees has the trees for ASTRAL, and a note on each "
        "locus that lacks taxa."
    )

    def shares(suffix: str) -> list[Cell]:
        pairs = zip(rows[f"concordant{suffix}"], rows[f"decisive{suffix}"], strict=True)
        return [Cell(f"{count:,.0f} of {total:,.0f}", kind="number") for count, total in pairs]

    table = Table.of(
        rows.assign(
            clade=[clades.cell(row) for row in rows.itertuples()],
            status=[Cell(status, kind=status) for status in rows["status"]],
            usual=shares("_usual"),
            recommended=shares(""),
            site_concordance=rows["site_concordance"].round(),
            others=[
                Cell(f"{row.first_other:,.0f} and {row.second_other:,.0f}", kind="number")
                for row in rows.itertuples()
            ],
        ),
        {"number": "No.", "clade": "Clade", "status": "Status"}
        | {"usual": "Usual model", "recommended": "Drift where it fits"}
        | {"others": "Other resolutions", "site_concordance": "Site concordance (%)"},
        "How many gene trees have each clade.",
        "A locus counts only if it has taxa on all four sides of the clade's edge. Short loci are "
        "noisy, so even a true clade is often in a minority. Lineage sorting alone makes the two "
        "other resolutions equally common, and chance alone gives a site concordance of 33%.",
        most=30,
        is_wide=True,
    )
    return Section("What do the single loci say?", [summary, table])
