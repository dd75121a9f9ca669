"""The part of the report on the source papers and the simulation studies."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd

from phylowf.report.blocks import Block, Picture, Section, Table
from phylowf.report.composition import fitted_shares
from phylowf.report.figures import studies
from phylowf.report.figures.trees import method_name, tree_figure
from phylowf.report.results import Files
from phylowf.studies.zone import METHODS
from phylowf.tables import read_table
from phylowf.tree.newick import parse_tree
from phylowf.tree.rooting import for_display

_STATUSES = ["differs", "explained", "matches"]
_PAPERS = {
    "Jayaswal": "Jayaswal, Jermiin and Robinson (2005)",
    "Weng": "Weng, Thomas and Mareels",
    "Hein": "Hein's lecture",
    "Kim": "Kim et al. (2019)",
}


def replication_sections(results: Path) -> list[Section]:
    ledger = pd.read_csv(results / "replication.tsv", sep="\t", dtype=str, keep_default_na=False)
    ledger["table"] = ledger["item"].str.partition(":")[0]
    ledger["status"] = pd.Categorical(ledger["status"], _STATUSES)
    numbers = pd.to_numeric(ledger["ours"], errors="coerce")
    ledger["ours"] = ledger["ours"].where(numbers.isna(), numbers.map("{:.7g}".format))
    counts = pd.crosstab(
        ledger["source"].map(_PAPERS), ledger["status"], dropna=False
    ).reset_index()
    summary = Table.of(
        counts,
        {"source": "Source"} | {status: status.capitalize() for status in _STATUSES},
        "Published values, by how ours compare.",
        "A value matches within a stated tolerance, as a rule half of its last printed digit. It "
        "is explained if computing it with a stated cause gives the paper's value, and without "
        "it ours.",
        is_wide=True,
    )
    sections = [Section("The ledger", [summary])]
    for source, rows in ledger.groupby("source", sort=False):
        sections.append(
            Section(f"{_PAPERS[source]}, value by value", list(_ledger_tables(rows)), True)
        )
    return [
        *sections,
        Section("The papers' figures, redrawn", [*_jayaswal(results), *_weng(results)]),
    ]


def study_sections(results: Path, names: Collection[str]) -> list[Section]:
    parts = (
        ("felsenstein", "The Felsenstein zone", _felsenstein),
        ("recombination", "Recombination and the clock", _recombination),
        ("admixture", "Admixed taxa in neighbor-joining", _admixture),
    )
    return [
        Section(title, list(blocks(read_table(results / f"studies/{name}.tsv"))))
        for name, title, blocks in parts
        if name in names
    ]


def _ledger_tables(rows: pd.DataFrame) -> Iterator[Block]:
    headings = {c: c.capitalize() for c in ("item", "published", "ours", "status", "explanation")}
    tables = [
        table.sort_values("status", kind="stable") for _, table in rows.groupby("table", sort=False)
    ]
    for table in sorted(tables, key=lambda table: table["status"].cat.codes.min()):
        shown = table.assign(
            item=table["item"].str.partition(": ")[2], status=table["status"].astype(str)
        )
        yield Table.of(shown, headings, f"{table['table'].iloc[0]}.", most=len(table), is_wide=True)


def _jayaswal(results: Path) -> Iterator[Block]:
    panels = (
        (1, "hominoid", "Msyl", "reversible", "The hominoids under GTR"),
        (2, "bacteria", "Apyr", "general", "The bacteria under BH"),
        (3, "bacteria", "Apyr", "reversible", "The bacteria under GTR"),
    )
    for number, dataset, outgroup, label, title in panels:
        found = Files(results / dataset, "pos12" if dataset == "hominoid" else "all")
        tree = found.tree("likelihood", "best" if label == "general" else "best_reversible")
        assert tree is not None
        # GTR has one composition, so its bacterial tree is coloured by BH's fit to that tree.
        gc = (
            fitted_shares(found, tree, "general" if number == 2 else "rival")
            if number > 1
            else None
        )
        figure = tree_figure(for_display(tree, [outgroup]), gc=gc or None)
        caption = f"{title}." + " It joins the two taxa that are poor in GC." * (number == 3)
        yield Picture.of(
            f"jayaswal_figure{number}", figure, f"Jayaswal et al., Figure {number}.", caption
        )


def _weng(results: Path) -> Iterator[Block]:
    curve, surface, trees = (
        read_table(results / f"replication/weng_{n}.tsv") for n in ("figure1", "figure2", "trees")
    )
    caption = "The correction grows without bound as the distance nears 3/4."
    yield Picture.of("weng_figure1", studies.jc_curve(curve), "Weng et al., Figure 1.", caption)
    caption = (
        "The length of a star on three vectors p, q and r, as its centre moves among them. The "
        "white star is the shortest."
    )
    yield Picture.of(
        "weng_figure2", studies.steiner_surface(surface), "Weng et al., Figure 2.", caption
    )
    for row in trees.itertuples():
        figure = tree_figure(for_display(parse_tree(row.tree)), "Length over all sites")
        distance = "statistical" if row.panel in ("Tp", "T1") else "JC"
        title, caption = (
            f"Weng et al., Figure {row.figure}, {row.panel}.",
            f"Its {distance} length is {row.length:,.2f}.",
        )
        yield Picture.of(f"weng_figure{row.figure}_{row.panel}", figure, title, caption)


def _felsenstein(study: pd.DataFrame) -> Iterator[Block]:
    yield (
        "Quartets have two long edges that are not sisters; lengths are probabilities of change. "
        "Above the red line, parsimony joins the long edges ever more surely as sites are added. "
        f"Each square is {study['replicates'][0]:,} alignments, and dark ones are failures."
    )
    for method in METHODS:
        title = f"{method_name(method)}."
        yield Picture.of(f"felsenstein_{method}", studies.felsenstein_zone(study, method), title)
    five = study[study["taxa"] == 5].iloc[0]
    yield Table.of(
        pd.DataFrame(
            {"method": [method_name(m) for m in METHODS], "found": [100 * five[m] for m in METHODS]}
        ),
        {"method": "Method", "found": "True tree (%)"},
        "Five taxa with one long tip.",
        "Here, on 5,000 sites, it is the JC probability length that misleads.",
    )


def _recombination(study: pd.DataFrame) -> Iterator[Block]:
    yield Picture.of(
        "recombination",
        studies.recombination(study),
        "Recombination makes true clocks fail the test.",
        "Every site of these ten sequences evolved under a clock, but one tree is fitted to them "
        "all. The dashed line is the test's level, and bars are standard errors.",
    )


def _admixture(study: pd.DataFrame) -> Iterator[Block]:
    yield (
        "How often a mixture has each property, among random, additive and perturbed distances; "
        "in the control nothing is mixed. The settings are phylowf's, so these are not the "
        "paper's frequencies."
    )
    for name in ("antecedence", "intermediate_distance", "intermediate_path", "rest_unchanged"):
        yield Picture.of(
            f"admixture_{name}", studies.admixture(study, name), f"{method_name(name)}."
        )
