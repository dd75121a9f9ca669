"""What a dataset's report opens with: the clades, their trees, and the disputed ones' leads."""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import nan
from typing import Any

import pandas as pd

from phylowf.errors import in_prose
from phylowf.files.names import short_names
from phylowf.files.text import read_text
from phylowf.report import evidence, models
from phylowf.report.blocks import (
    Block,
    Card,
    Cell,
    Cladogram,
    Folded,
    Picture,
    Section,
    Table,
    TreeText,
)
from phylowf.report.cladogram import cladogram
from phylowf.report.composition import Colouring
from phylowf.report.figures.faces import Face, Mark, face_to_face, is_overlong, with_one_root
from phylowf.report.figures.leads import Lead, lead_figure
from phylowf.report.results import Results
from phylowf.tree.constraints import as_split
from phylowf.tree.groups import as_clade
from phylowf.tree.newick import parse_trees
from phylowf.tree.rooting import for_display
from phylowf.tree.tree import Tree
from phylowf.verdict.naming import by_members
from phylowf.verdict.phylogeny import with_splits
from phylowf.verdict.status import DISPUTED, ROBUST_FROM, Status, shown_support
from phylowf.verdict.words import short_p

_MOST_FIGURES = 10
_ARROW = " \N{RIGHTWARDS ARROW} "
_ANSWERS = {
    "supported": "in the best tree; its absence is rejected",
    "best": "in the best tree",
    "not_rejected": "not rejected",
    "rejected": "rejected",
    "not_tested": "not tested",
}
# By whether the usual and the recommended tree have a clade.
_TREES = {
    (True, True): ("both", "The usual and the recommended tree both have it."),
    (True, False): ("usual", "The usual tree has it, but the recommended tree does not."),
    (False, True): ("recommended", "The recommended tree has it, but the usual tree does not."),
    (False, False): ("neither", "Neither the usual nor the recommended tree has it."),
}
_MEANINGS = {
    Status.ARTEFACT: "the usual model made it",
    Status.SUSPECT: "something other than history supports it",
    Status.RECOVERED: "the usual model hid it",
    Status.REJECTED: "these data refute it",
    Status.ROBUST: "it survived every challenge",
    Status.UNSETTLED: "the data do not decide",
}


def opening(results: Results) -> list[Section]:
    clades = Clades(results)
    rests_on = [*clades.leads(), *evidence.influence_blocks(results, clades.table)]
    title = "Your fixed tree" if results.verdict.is_fixed else "The recommended tree"
    return [
        Section(title, [clades.cladogram()], precedes_verdict=True),
        Section("Which clades can you rely on?", list(clades.overview())),
        Section("What does each disputed clade rest on?", rests_on),
        Section("Do any sequences look wrong?", list(evidence.outlier_blocks(results))),
        models.section(results),
    ]


class Clades:
    def __init__(self, results: Results) -> None:
        self._results, self._verdict = results, results.verdict
        self._outgroup = results.settings.outgroup
        self._trees = {role: results.best_tree(role) for role in ("reversible", "recommended")}
        self._names = short_names(self._trees["reversible"].taxa)
        self._is_compared = self._verdict.usual_model != self._verdict.recommended_model
        self._analyses = evidence.analyses(self._verdict)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The tested rows of `clades.tsv`, with `is_listed` for the disputed and named."""
        table = self._results.table("comparison", "clades")
        table = with_splits(
            table, self._trees["reversible"], self._trees["recommended"], self._outgroup
        )
        table = table[table["lead_recommended"].notna()]
        return table.assign(is_listed=(table["name"] != "") | table["status"].isin(DISPUTED))

    def cladogram(self) -> Cladogram:
        tree = for_display(self._trees["recommended"], self._outgroup)
        caption = (
            "Each number is a clade's confidence: the estimated chance, in percent, that it is "
            "true. Branch lengths are not drawn."
        )
        if not tree.clade_of(self._outgroup):
            caption += (
                " No outgroup was given, so the root is only for display, and a clade may lie on "
                "either side of its branch."
            )
        return cladogram(tree, [self._card(row) for row in self.table.itertuples()], caption)

    def _card(self, row: Any) -> Card:
        tree, side = self._clade(row)
        influence = self._results.table("comparison", "influence")
        return Card(
            number=row.number,
            title=row.description,
            is_numbered=row.is_numbered,
            side=side,
            members=tree.names(side),
            status=row.status,
            confidence=int(row.confidence),
            presence=_TREES[row.in_usual, row.in_recommended][1],
            reason=row.reason,
            analyses=evidence.by_analysis(row, self._analyses),
            places=list(evidence.places(influence[influence["taxa"] == row.taxa])),
            notes=[*filter(None, [self._rivalry(row)]), *evidence.measures(row)],
        )

    def overview(self) -> Iterator[Block]:
        listed, others = self.table[self.table["is_listed"]], self.table[~self.table["is_listed"]]
        if len(listed):
            title = (
                "Your clades, and the disputed ones."
                if listed["name"].any()
                else "Disputed clades."
            )
            yield self._clade_table(listed, title)
        if self._verdict.hypotheses:
            yield self._hypotheses()
        for status in (Status.ROBUST, Status.UNSETTLED):
            if len(own := others[others["status"] == status]):
                kind = f"other {status}" if status in {*listed["status"]} else status
                title = f"{kind.capitalize()} clades ({len(own):,})"
                yield Folded(title, [self._clade_table(own, "")])
        yield self._faces()
        yield Folded("The trees as Newick, to copy or save", [*self._newick()])

    def _clade_table(self, rows: pd.DataFrame, title: str) -> Table:
        def change(measure: str, shown: Callable[[float], str]) -> list[str]:
            roles = ("usual", "recommended") if self._is_compared else ("recommended",)
            values = zip(*(rows[f"{measure}_{role}"] for role in roles), strict=True)
            return [_ARROW.join(map(shown, own)) for own in values]

        shown = rows.assign(
            clade=[self.cell(row) for row in rows.itertuples()],
            status=[Cell(status, kind=status) for status in rows["status"]],
            support=[Cell(text, kind="number") for text in change("support", shown_support)],
            lead=[Cell(text, kind="number") for text in change("lead", "{:z,.1f}".format)],
            trees=[_TREES[row.in_usual, row.in_recommended][0] for row in rows.itertuples()],
            reason=[Cell(reason, kind="sentence") for reason in rows["reason"]],
        )
        meanings = [f"{s.capitalize()}: {_MEANINGS[s]}." for s in Status if s in {*rows["status"]}]
        if len(self._verdict.models) == 1:
            meanings = ["Only the usual model was fitted, so no clade was tested for an artefact."]
        caption = (
            "Confidence is the estimated chance, in percent, that the clade is true. "
            "Support is in percent of bootstrap replicates, and the lead is in log-likelihood "
            "over the strongest tree without the clade."
        )
        if self._is_compared:
            caption += (
                f" Arrows go from {self._verdict.usual_model} to "
                f"{self._verdict.recommended_model}. Both score the two trees that the second "
                "prefers, with the clade and without it, so the first lead need not agree with the "
                "first support."
            )
        if not self._trees["recommended"].clade_of(self._outgroup):
            caption += (
                " With no outgroup, a clade is only one side of a split: the root may lie in it."
            )
        headings = {"number": "No.", "clade": "Clade (open it for its members)", "status": "Status"}
        headings |= {"confidence": "Confidence", "trees": "In which tree"}
        if "support_given" in rows:
            headings["support_given"] = "Your support"
        headings |= {"support": "Support", "lead": "Lead", "reason": "Reason"}
        return Table.of(
            shown,
            headings,
            title,
            " ".join([*meanings, caption]),
            len(rows),
            True,
        )

    def _clade(self, row: Any) -> tuple[Tree, int]:
        """A tree that has a row's split, and the side of it to speak of."""
        known = (tree for tree in self._trees.values() if row.split in tree.splits)
        tree = next(known, None) or parse_trees(row.tree, self._trees["reversible"].taxa)[0]
        return tree, row.side if row.name else as_clade(tree, row.split, self._outgroup)

    def cell(self, row: Any) -> Cell:
        tree, clade = self._clade(row)
        return Cell(row.description, more=", ".join(tree.names(clade)))

    def _hypotheses(self) -> Table:
        table = pd.DataFrame(self._verdict.hypotheses)
        answers = [
            "the best tree"
            if (row.answer, row.kind != "clade") == ("best", True)
            else _ANSWERS[row.answer]
            for row in table.itertuples()
        ]
        names = table["name"].where(
            table["kind"] == "clade", table["name"].str.replace("user", "tree")
        )
        p_values = {name: table[name].map(short_p) for name in ("p_au", "p_au_usual", "p_au_rival")}
        headings = {"name": "Name", "kind": "Kind", "answer": "Answer", "p_au": "AU p"}
        headings |= {"p_au_rival": "AU p without it"}
        if self._is_compared:
            headings["p_au_usual"] = f"AU p under {self._verdict.usual_model}"
        return Table.of(
            table.assign(answer=answers, name=names, **p_values),
            headings,
            f"Your hypotheses, under {self._verdict.recommended_model}.",
            "A p-value below 0.05 rejects. A clade, or a tree with polytomies, stands for the best "
            "tree that agrees with it. The best tree is this one model's, and can differ from the "
            "recommended tree.",
            most=100,
            is_wide=True,
        )

    def _faces(self) -> Picture:
        verdict, colouring = self._verdict, Colouring(self._results)
        is_pair = self._is_compared or self._trees["reversible"] != self._trees["recommended"]
        titles = {"reversible": f"Usual tree: {verdict.usual_model}"} if is_pair else {}
        titles["recommended"] = f"Recommended tree: {verdict.recommended_model}"
        rooted = with_one_root([self._trees[role] for role in titles], self._outgroup)
        faces = [
            Face(title, tree, self._support(role), colouring.along(role, tree))
            for (role, title), tree in zip(titles.items(), rooted, strict=True)
        ]
        marks = {
            row.split: Mark(
                self._clade(row)[1], Status(row.status), str(row.number) if row.is_listed else ""
            )
            for row in self.table.drop_duplicates("split").itertuples()
        }
        caption = "Bold numbers are those of the table. " if self.table["is_listed"].any() else ""
        caption += f"Small numbers are support below 100, where there is room. {colouring.caption}"
        if any(is_overlong(tree).any() for tree in rooted):
            caption += " Dotted edges are far longer than drawn."
        if rooted[0] != rooted[-1]:
            caption += " Dark lines in the middle follow the taxa that move."
        if not rooted[0].clade_of(self._outgroup):
            caption += " No outgroup was given, so the root is only for display."
        return Picture.of(
            "trees",
            face_to_face(
                faces, marks, [self._names[name] for name in rooted[0].taxa], colouring.label
            ),
            "The two trees, face to face." if is_pair else "The tree, with its branch lengths.",
            caption,
            is_wide=True,
        )

    def _support(self, role: str) -> dict[int, str]:
        """From the table, so that the two cannot round differently."""
        column = self.table["support_usual" if role == "reversible" else "support_recommended"]
        return dict(zip(self.table["split"], map(shown_support, column), strict=True))

    def _newick(self) -> Iterator[TreeText]:
        results, verdict = self._results, self._verdict
        kinds = {"recommended": f"The recommended tree ({verdict.recommended_model})"}
        if self._is_compared or self._trees["reversible"] != self._trees["recommended"]:
            kinds["reversible"] = f"The usual model's tree ({verdict.usual_model})"
        for role, title in kinds.items():
            path = results.best_path(role)
            yield TreeText(path.name, f"{title}, with lengths and support.", read_text(path))
        title = f"Only the recommended tree's clades of confidence {100 * ROBUST_FROM:.0f} or more."
        if len(verdict.models) > 1:
            yield TreeText("supported.nwk", title, f"{verdict.supported_tree}\n")

    def leads(self) -> Iterator[Block]:
        # A recovered clade only mirrors the artefact that it replaces.
        listed = self.table[self.table["is_listed"]].query("status != 'recovered' or name != ''")
        contests = [rows for _, rows in listed.groupby(["tree", "rival"], sort=False)]
        if not contests:
            return
        yield (
            "In each figure the models score the same two trees: one with the clade, and its "
            "rival. A bar to the left of zero favours the rival. Whiskers are one standard "
            "deviation."
        )
        by_subset = self._results.table("comparison", "leads")
        for rows in contests[:_MOST_FIGURES]:
            row, *others = rows.itertuples()
            figure = lead_figure(self._leads(row), by_subset[by_subset["taxa"] == row.taxa])
            caption = [self._rivalry(row)]
            if row.status in (Status.ARTEFACT, Status.SUSPECT):
                caption.append(row.reason)
            if others:
                numbers = in_prose([str(other.number) for other in others], 12)
                caption.append(f"The same two trees decide no. {numbers}.")
            title = f"Clade {row.number}, {row.status}: {row.description}."
            yield Picture.of(f"lead_{row.number}", figure, title, " ".join(caption))
        if len(contests) > _MOST_FIGURES:
            yield "The others have their leads in clades.tsv and leads.tsv."

    def _leads(self, row: Any) -> list[Lead]:
        deviations = {
            self._verdict.usual_model: row.lead_usual_sd,
            self._verdict.recommended_model: row.lead_recommended_sd,
        }
        return [
            Lead(model, getattr(row, f"lead_{role}"), deviations.get(model, nan))
            for model, role in self._analyses.items()
        ]

    def _rivalry(self, row: Any) -> str:
        (rival,) = parse_trees(row.rival, self._trees["reversible"].taxa)
        conflicts = (s for s in rival.splits if row.split & s not in (0, s, row.split))
        clades = sorted(
            (as_clade(rival, s, self._outgroup) for s in conflicts),
            key=lambda c: (c.bit_count(), c),
        )
        for clade in clades[:1]:
            known = self.table[self.table["split"] == as_split(clade, rival.everything)]
            plain = by_members(clade, [self._names[name] for name in rival.taxa])
            return f"The rival has {next(iter(known['description']), plain)}."
        return ""
