"""One dataset's part of the report, and its figures."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from urllib.parse import unquote

from phylowf.alignment.subsets import RESERVED
from phylowf.errors import LIKELY_ERROR, listing
from phylowf.files.names import short_names
from phylowf.files.text import read_json, write_text
from phylowf.report import assumptions, occupancy
from phylowf.report.blocks import Section, pictures
from phylowf.report.methods import paragraphs
from phylowf.report.results import Results
from phylowf.report.sensitivity import Grid
from phylowf.report.templates import render
from phylowf.verdict.conclusion import Verdict
from phylowf.verdict.words import NO_LOCI, Loci, advice, findings, headline, omissions, with_names
from phylowf.workflow.notes import Notes
from phylowf.workflow.registry import STEPS

_ADVICE_ON_ERRORS = (
    "Check the alignment first: its likely error, named above, can cause all of this."
)


def dataset_section(subsets: Sequence[Results], figures: Path) -> dict[str, Any]:
    """Return all that the page shows of a dataset, and save `<figures>/<subset>/<name>.svg`.

    Later runs put this on the page without reading the dataset's results again.
    """
    parts, folder = [], subsets[0].folder
    notes, grid = Notes.read(folder), Grid(subsets)
    for results in subsets:
        sections = [section for section in _sections(results, grid) if section.blocks]
        for picture in pictures(sections):
            write_text(figures / results.subset / f"{picture.name}.svg", picture.svg)
        parts.append(_summary(results, notes, grid) | {"sections": sections})
    opening = f"{LIKELY_ERROR.lower()}; as it stands, " if notes.errors else ""
    names = {"name": unquote(folder.name), "folder": folder.name}
    return {
        "html": render("dataset.html", subsets=parts, notes=notes, **names),
        "headlines": [
            (s.name, s.verdict.assumptions, opening + headline(_for_prose(s))) for s in subsets
        ],
        "methods": paragraphs(subsets),
    }


def _sections(results: Results, grid: Grid) -> Iterator[Section]:
    for stage in results.stages:
        if stage.opening:
            yield from resolve_name(stage.opening)(results)
    if results.is_first:
        yield grid.section()
    for stage in results.stages:
        if stage.section:
            yield resolve_name(stage.section)(results)
    yield occupancy.section(results)


def _summary(results: Results, notes: Notes, grid: Grid) -> dict[str, Any]:
    verdict, plan = results.verdict, results.plan
    size, loci = f"distances between {plan.shape.taxa:,} taxa", NO_LOCI
    if plan.shape.alphabet:
        alphabet = plan.shape.alphabet.replace("dna", "DNA").replace("ry", "RY")
        alphabet = alphabet.replace("mixed", "DNA and protein")
        size = f"{plan.shape.taxa:,} taxa, {plan.shape.sites:,} {alphabet} sites"
    if results.has_sequences and results.name == "all":
        table = assumptions.loci(results)
        names = short_names(table["subset"])
        failing = [names[locus] for locus in table["subset"][table["verdict"] == "fail"]]
        loci = Loci(failing, len(table), (table["verdict"] == "pass").sum())
    if results.has_sequences:
        found, last = findings(_for_prose(results), loci), _advice(results, loci, grid)
    else:
        *found, last = _on_matrix(results)
    found += filter(None, [_on_treatment(results), grid.sentence() if results.is_first else ""])
    return {
        "name": results.name,
        "folder": results.subset,
        "size": size,
        "verdict": verdict,
        "sentences": [*found, _ADVICE_ON_ERRORS if notes.errors else last],
        "omissions": omissions(verdict),
    }


def _for_prose(results: Results) -> Verdict:
    """With the taxa called as they are in the figures."""
    taxa = read_json(results.folder / STEPS["ingest"].outputs["summary"])["taxa"]
    return with_names(results.verdict, short_names(taxa))


def _advice(results: Results, loci: Loci, grid: Grid) -> str:
    verdict = results.verdict
    if results.treatment.get("treatment") and not results.is_first:
        return "This analysis is a check on the first, and does not replace its tree."
    is_doubtful = verdict.clades or verdict.unexplained or verdict.assumptions == "violated"
    if results.is_first and not grid.sentence() and verdict.models and is_doubtful:
        return advice(verdict, loci) + _suggestion(results)
    return advice(verdict, loci)


def _on_treatment(results: Results) -> str:
    if results.treatment.get("treatment") != "stripped":
        return ""
    removed, left = results.treatment["removed"], results.plan.shape.sites
    return f"Stripping removed {removed:,} of the {removed + left:,} sites."


def _suggestion(results: Results) -> str:
    if not (treatments := results.verdict.treatments) or results.name not in RESERVED:
        return ""
    subsets = ", ".join([results.name, *(f"{results.name}.{name}" for name in treatments)])
    return f" For the checks that a referee may ask for, set `analyse: [{subsets}]`."


def _on_matrix(results: Results) -> list[str]:
    words = ["Distances alone cannot show whether the usual models' assumptions hold."]
    if "admixture" not in results.plan.stages:
        return [*words, "Use the neighbor-joining tree only as far as the distances are tree-like."]
    flagged = results.table("admixture", "triples").query("flagged == True")["taxon"]
    if flagged.empty:
        return [*words, "No taxon that was examined fits a mixture of two others."]
    return [
        *words,
        f"These taxa fit a mixture of two others: {listing(flagged, 5)}.",
        "A tree cannot place a mixture, so compare it with one that has them under `exclude`.",
    ]
