"""A paragraph on each named or accused clade, fit for a paper or a reply to a referee."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from phylowf import LEVEL
from phylowf.errors import in_prose
from phylowf.likelihood.models import model_named
from phylowf.tree.constraints import are_compatible
from phylowf.tree.groups import as_clade
from phylowf.tree.tree import Tree
from phylowf.verdict.conclusion import CladeAnswer, Verdict
from phylowf.verdict.status import (
    ACCUSED,
    ARTEFACT_BELOW,
    ROBUST_FROM,
    Doubt,
    Status,
    shown_support,
)
from phylowf.verdict.words import counted, p_value, remarks_on_tree, tree_name

_ANSWERS = {
    Status.ROBUST: ("Yes", "The grouping is robust"),
    Status.RECOVERED: ("Yes", "Better-fitting models recover the grouping"),
    Status.UNSETTLED: ("Cannot tell", "These data do not settle it"),
    Status.SUSPECT: ("Probably not", "The grouping is suspect"),
    Status.ARTEFACT: ("No", "The grouping is an artefact of the usual analysis"),
    Status.REJECTED: ("No", "These data reject the grouping"),
}
_CHALLENGES = {
    "drift": "when composition may differ among lineages",
    "profiles": "when it may differ among sites as well",
    "heterotachy": "with heterotachy",
    "recoded": "on recoded data",
}
_OF_COMPOSITION = {"drift": "lineages", "profiles": "sites"}
_SLIGHT_SUPPORT_CHANGE = 10  # percentage points
_SLIGHT_LEAD_CHANGE = 2  # log-likelihood units
_MOST_LISTED = 6
_LIKELY_FROM = 90  # the confidence, in percent
_UNDECIDABLE = (Doubt.NO_OVERLAP, Doubt.FEW_SITES, Doubt.GENE_TREES, Doubt.FLAWED_FIT)
_NAMED_BY_REASON = 4  # loci or stretches
_TERMS = (
    "Support is the percentage of bootstrap replicates that have the clade, with the sites' "
    "log-likelihoods resampled (RELL; Kishino, Miyata and Hasegawa 1990). AU is the approximately "
    "unbiased test (Shimodaira 2002), applied to the trees that the search found. Confidence is "
    "phylowf's estimate of the chance that the clade is true. Clades have the numbers of "
    "clades.tsv."
)


@dataclass(frozen=True, eq=False)
class Answers:
    """
    Attributes:
        clades: `clades.tsv`, as `with_splits` gives it.
        influence: `influence.tsv`.
        verdict: With its models, its test of the usual tree and its hypotheses.
    """

    clades: pd.DataFrame
    influence: pd.DataFrame
    verdict: Verdict
    tree: Tree
    outgroup: Sequence[str]

    def __iter__(self) -> Iterator[CladeAnswer]:
        for row in self.clades.itertuples():
            if row.name or row.status in ACCUSED:
                side = row.side if row.name else as_clade(self.tree, row.split, self.outgroup)
                answer, sentences = self._answer(row)
                yield CladeAnswer(
                    number=row.number,
                    name=row.name,
                    question=f"Is {_subject(row, self.tree.names(side))} a clade?",
                    answer=answer,
                    text=" ".join(filter(None, sentences)),
                    members=self.tree.names(side),
                )

    def _answer(self, row: Any) -> tuple[str, list[str]]:
        if pd.isna(row.lead_recommended):
            return "Cannot tell", [row.reason]
        answer, judgement = _ANSWERS[Status(row.status)]
        if row.status == Status.RECOVERED and row.confidence < 100 * ROBUST_FROM:
            answer = "Probably yes"
        is_likely = row.confidence >= _LIKELY_FROM and row.doubt not in _UNDECIDABLE
        if row.doubt == Doubt.INCOMPLETE:
            judgement = "The models that were fitted cannot settle it"
        elif row.status == Status.UNSETTLED and row.confidence < 100 * ARTEFACT_BELOW:
            answer, judgement = "Probably not", "These data speak against it"
        elif row.status == Status.UNSETTLED and is_likely:
            answer, judgement = "Probably yes", "These data favour it"
        # The confidence of a clade that hangs on some sites is that of the other sites.
        basis = ", judged without the sites named below" * (row.doubt == Doubt.INFLUENCE)
        return answer, [
            f"{judgement} (confidence that it is a true clade{basis}: {_confidence(row)}).",
            row.reason,
            self._places(row),
            self._support(row),
            _composition(row),
            self._lead(row),
            self._place_in_tree(row),
        ]

    def _places(self, row: Any) -> str:
        """The loci and stretches on which the clade hangs, with their share of its lead."""
        own = self.influence[self.influence["taxa"] == row.taxa]
        if own.empty:
            return ""
        places = [
            place.locus
            if place.kind == "locus"
            else f"columns {place.start:,} to {place.end:,}"
            + f" in {place.locus}" * bool(place.locus)
            for place in own.itertuples()
        ]
        listed = f" ({in_prose(places, len(places))})" * (len(places) > _NAMED_BY_REASON)
        lead, first = own["lead"].sum(), own.iloc[0]
        return (
            f"Under {first['model']} those sites{listed} give {abs(lead):,.1f} log-likelihood "
            f"units {'for' if lead > 0 else 'against'} it, and without them the best tree that has "
            f"it is {_ahead(first['lead_without'])} the best that lacks it."
        )

    def _support(self, row: Any) -> str:
        verdict = self.verdict
        shares = [f"{_percent(row.support_usual)} under the usual model ({verdict.usual_model})"]
        made = {own: words for own, words in _CHALLENGES.items() if hasattr(row, f"support_{own}")}
        if "profiles" in made and "drift" not in made:
            made["profiles"] = "when composition may differ among lineages and sites"
        shares += [f"{_percent(getattr(row, f'support_{own}'))} {made[own]}" for own in made]
        model = str(verdict.recommended_model)
        if model != verdict.usual_model and model_named(model).challenge not in made:
            shares.append(f"{_percent(row.support_recommended)} under {model}")
        given = getattr(row, "support_given", None)
        original = "" if pd.isna(given) else f"; the original analysis gave it {given:g}%"
        return f"Bootstrap support is {in_prose(shares)}{original}."

    def _lead(self, row: Any) -> str:
        lead = (
            f"Under {self.verdict.recommended_model}, the best tree with it is "
            f"{_ahead(row.lead_recommended)} the best without it (standard deviation "
            f"{row.lead_recommended_sd:,.1f})"
        )
        own = (h for h in self.verdict.hypotheses if (h["kind"], h["name"]) == ("clade", row.name))
        p_rival = next((hypothesis["p_au_rival"] for hypothesis in own), None)
        if row.lead_recommended > 0:
            return f"{lead}." if p_rival is None else f"{lead}, and {_au(p_rival, 'without')}."
        # The usual tree is tested with its kindest root, and stands for each of its clades.
        p = max(row.p_au_recommended, (row.in_usual and self.verdict.p_au) or 0.0)
        return f"{lead}, and {_au(p, 'with')}."

    def _place_in_tree(self, row: Any) -> str:
        outgroup, tree = self.tree.clade_of(self.outgroup), tree_name(self.verdict)
        note = ""
        if row.name and row.side & outgroup and row.side & ~outgroup:
            note = " It holds part or all of the outgroup, so this answer is about a bipartition."
        if row.in_recommended:
            return f"It is in {tree}.{note}"
        rivals = [
            rival
            for rival in self.clades[self.clades["in_recommended"]].itertuples()
            if not are_compatible(row.split, rival.split)
        ]
        if not rivals:
            return f"It is not in {tree}.{note}"
        rival = max(rivals, key=lambda own: (own.confidence, -own.side.bit_count()))
        return (
            f"{tree.capitalize()} has {rival.description} instead "
            f"({rival.status}; confidence {_confidence(rival)}).{note}"
        )


def _subject(row: Any, taxa: Sequence[str]) -> str:
    if not row.name:  # "Is clade 7 a clade?" would answer itself
        return re.sub(rf"^clade(?= {row.number} \()", "group", row.description)
    listed = in_prose(taxa, _MOST_LISTED) if len(taxa) <= _MOST_LISTED else f"{len(taxa):,} taxa"
    return f"{row.name} ({listed})"


def _composition(row: Any) -> str:
    """Whether composition matters to a clade, unless its reason has blamed composition."""
    if row.doubt == Doubt.COMPOSITION:
        return ""
    made = [own for own in _OF_COMPOSITION if hasattr(row, f"support_{own}")]
    if not made:
        return "" if row.doubt == Doubt.INCOMPLETE else "The effect of composition was not tested."
    among = "lineages and sites" if "profiles" in made else "lineages"
    allowing = f"allowing it to differ among {among}"
    usual = int(shown_support(row.support_usual))
    change = max(abs(int(shown_support(getattr(row, f"support_{own}"))) - usual) for own in made)
    points = counted(change, "percentage point")
    if change > _SLIGHT_SUPPORT_CHANGE:
        return f"Composition may play a part: {allowing} changes the support by up to {points}."
    effect = f"changes the support by at most {points}" if change else "leaves the support as it is"
    # Support can stay at 100 while most of the lead goes.
    sign = 1 if row.lead_usual > 0 else -1
    least = min((getattr(row, f"lead_{own}") for own in made), key=lambda lead: sign * lead)
    if sign * (row.lead_usual - least) > max(abs(row.lead_usual) / 2, _SLIGHT_LEAD_CHANGE):
        return (
            f"Composition does not decide this result: {allowing} {effect}, although the lead in "
            f"log-likelihood goes from {row.lead_usual:z,.1f} to {least:z,.1f}."
        )
    return f"Composition does not explain this result: {allowing} {effect}."


def _confidence(row: Any) -> str:
    return f"{row.confidence:.0f}%" if row.confidence else "below 1%"


def _percent(support: float) -> str:
    return f"{shown_support(support)}%"


def _ahead(lead: float) -> str:
    if round(lead, 1) == 0:
        return "level with"
    return f"{abs(lead):,.1f} log-likelihood units {'ahead of' if lead > 0 else 'behind'}"


def _au(p: float, relation: str) -> str:
    rejects = "rejects" if p < LEVEL else "does not reject"
    return f"the AU test {rejects} the trees {relation} it ({p_value(p)})"


def answers_markdown(verdict: Verdict, has_outgroup: bool) -> str:
    """`answers.md`."""
    blocks = ["# Answers"]
    for own in verdict.answers:
        heading = _as_text(f"{own['question']} {own['answer']}.")
        blocks.append(f"**{heading}** {_as_text(own['text'])}")
        blocks.append(_as_text(f"Members of no. {own['number']}: {', '.join(own['members'])}."))
    if not verdict.answers:
        blocks.append("No clade was named, and none is suspect or an artefact.")
    blocks += ["## The tree as a whole", _as_text(" ".join(remarks_on_tree(verdict)))]
    if not has_outgroup:
        blocks.append("No outgroup was given, so each clade is one side of an unrooted split.")
    models = _as_text(f"Models fitted, the usual one first: {', '.join(verdict.models)}.")
    return "\n\n".join([*blocks, "## Terms", f"{_TERMS} {models}"]) + "\n"


def _as_text(words: str) -> str:
    """No name is taken for Markdown. An underscore inside a word is safe, and stays bare."""
    marks = r"[\\`*\[\]~$]|[<&](?! )|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(marks, r"\\\g<0>", " ".join(words.split()))
