"""A paragraph on each named or accused clade, fit for a paper or a reply to a referee."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

import pandas as pd

from phylowf import LEVEL
from phylowf.errors import in_prose
from phylowf.likelihood import policy
from phylowf.likelihood.models import model_named
from phylowf.tree.constraints import are_compatible
from phylowf.tree.groups import as_clade
from phylowf.tree.tree import Tree
from phylowf.verdict.conclusion import CladeAnswer, Verdict
from phylowf.verdict.status import (
    ACCUSED,
    FORBIDDING,
    RECOVERED_FROM,
    ROBUST_FROM,
    Doubt,
    Status,
    shown_range,
    shown_support,
)
from phylowf.verdict.words import counted, model_terms, p_value, remarks_on_tree, tree_name

_JUDGEMENTS = {
    Status.ROBUST: "The grouping is robust",
    Status.RECOVERED: "Better-fitting models recover the grouping",
    Status.SUSPECT: "The grouping is suspect",
    Status.ARTEFACT: "The grouping is an artefact of the usual analysis",
    Status.REJECTED: "These data reject the grouping",
}
_BLAMING = {
    Status.ARTEFACT: "The grouping is an artefact of",
    Status.SUSPECT: "The grouping is suspect, since it hangs on",
}
_UNSETTLED = {
    "Probably yes": "These data favour it",
    "Cannot tell": "These data do not settle it",
    "Probably not": "These data speak against it",
    "No": "These data speak strongly against it",
}
_CHALLENGES = {
    "drift": "when composition may differ among lineages",
    "profiles": "when it may differ among sites as well",
    "heterotachy": "when rates may shift among lineages (heterotachy)",
    "recoded": "on recoded data",
}
_OF_COMPOSITION = ("drift", "profiles")
_ANALYSES = ("usual", "recommended", *_CHALLENGES)
_SLIGHT_SUPPORT_CHANGE = 10  # percentage points
_SLIGHT_LEAD_CHANGE = 2  # log-likelihood units
_MOST_LISTED = 6
_MOST_RIVALRIES = 6
_UNDECIDABLE = (Doubt.NO_OVERLAP, Doubt.FEW_SITES, Doubt.GENE_TREES, Doubt.FLAWED_FIT)
_NAMED_BY_REASON = 4  # loci or stretches
_CHECK = (
    "Look at the sites that are named above, for paralogues, contamination or misalignment. To "
    "repeat the whole analysis without them, add this to the command:"
)
_TERMS = (
    "Support is the percentage of bootstrap replicates that have the clade, with the sites' "
    "log-likelihoods resampled (RELL; Kishino, Miyata and Hasegawa 1990). AU is the approximately "
    "unbiased test (Shimodaira 2002), applied to the trees that the search found. Confidence is "
    "phylowf's estimate of the chance that the clade is true, from its support in all analyses. "
    "Support without some sites comes from the other sites' log-likelihoods, with no new fit."
)


@dataclass(frozen=True, eq=False)
class Answers:
    """
    Attributes:
        clades: `clades.tsv`, as `with_splits` gives it.
        influence, strata: `influence.tsv` and `strata.tsv`.
        verdict: With its models, its test of the usual tree and its hypotheses.
    """

    clades: pd.DataFrame
    influence: pd.DataFrame
    strata: pd.DataFrame
    verdict: Verdict
    tree: Tree
    outgroup: Sequence[str]

    def __iter__(self) -> Iterator[CladeAnswer]:
        for row in self.clades.itertuples():
            if row.name or row.status in ACCUSED:
                side = row.side if row.name else as_clade(self.tree, row.split, self.outgroup)
                yield CladeAnswer(
                    number=row.number,
                    name=row.name,
                    question=f"Is {_subject(row, self.tree.names(side))} a clade?",
                    answer=_word(row),
                    text=self._text(row),
                    members=self.tree.names(side),
                )

    def rivalries(self) -> Iterator[str]:
        """A plain choice between each two named clades that exclude each other."""
        named = self.clades[(self.clades["name"] != "") & self.clades["confidence"].notna()]
        ranked = named.sort_values("confidence", ascending=False, kind="stable").itertuples()
        pairs = (
            two for two in combinations(ranked, 2) if not are_compatible(*(r.split for r in two))
        )
        for first, second in islice(pairs, _MOST_RIVALRIES):
            one, other = (f"{row.name} (confidence {_confidence(row)})" for row in (first, second))
            choice = f"do not decide between {one} and {other}"
            if _is_favoured(first):
                choice = f"favour {one} over {other}"
            elif _word(first) != "Cannot tell":
                choice = f"favour neither {one} nor {other}"
            opening = (
                f"The groups {first.name} and {second.name} cannot both be clades. These data "
                f"{choice}."
            )
            also = [
                f"{row.name} (confidence {_confidence(row)})"
                for row in named.itertuples()
                if _is_favoured(row) and row.split != first.split and _is_favoured(first)
            ]
            opening += f" They also favour {in_prose(also, _MOST_LISTED)}." if also else ""
            yield " ".join(filter(None, [opening, *self._why_not(first, second)]))

    def _why_not(self, favoured: Any, row: Any) -> Iterator[str]:
        """What other than history supports the second of two rivals."""
        if row.status not in ACCUSED and row.doubt != Doubt.INFLUENCE:
            return
        has_support = f"bootstrap support for {row.name} is {_span(row, _ANALYSES)}"
        if (own := self._places_of(row)).empty:
            yield f"The {has_support} across the analyses. {row.reason}"
            return
        model, without = own["model"].iloc[0], _percent(own["support_without"].iloc[0])
        yield (
            f"With all sites, {has_support} across the analyses, but it comes from "
            f"{self._few(row)} ({in_prose(place_names(own), len(own))})."
        )
        other = self._places_of(favoured).query("model == @model")
        if {*place_names(other)} == {*place_names(own)}:
            without += (
                f", and that for {favoured.name} is {_percent(other['support_without'].iloc[0])}"
            )
        yield (
            "When only the other sites' log-likelihoods are resampled, as they are for these "
            f"confidences, its support under {model} is {without}."
        )
        yield self._composition(row, f"the support for {row.name}")

    def _text(self, row: Any) -> str:
        if pd.isna(row.lead_recommended):
            return str(row.reason)
        judgement = _JUDGEMENTS.get(row.status) or _UNSETTLED[_word(row)]
        numbers = [self._support(row), _recoding(row), self._lead(row)]
        middle = [row.reason, _cap(row), *numbers]
        if row.doubt == Doubt.INCOMPLETE:
            judgement = "The models that were fitted cannot settle it"
        elif row.doubt == Doubt.INFLUENCE:
            judgement = _BLAMING.get(row.status, f"{judgement}, leaving aside")
            judgement += f" {self._few(row)}"
            middle = [row.reason, self._places(row), _cap(row), *numbers]
        opening = f"{judgement} (confidence that it is a true clade: {_confidence(row)})."
        closing = self._composition(row), self._place_in_tree(row)
        return " ".join(filter(None, [opening, *middle, *closing]))

    def _few(self, row: Any) -> str:
        """How little of the data a clade hangs on."""
        kinds, loci = self._places_of(row)["kind"], self.strata["locus"].nunique()
        if (kinds == "locus").all():
            return f"{len(kinds)} of the {loci:,} loci" if loci > len(kinds) else "a few loci"
        return f"{'a short stretch' if len(kinds) == 1 else 'a few short parts'} of the alignment"

    def _places_of(self, row: Any) -> pd.DataFrame:
        return self.influence[self.influence["taxa"] == row.taxa]

    def _places(self, row: Any) -> str:
        """What the loci and stretches on which the clade hangs add to its lead."""
        if (own := self._places_of(row)).empty:
            return ""
        listed = f" ({in_prose(place_names(own), len(own))})" * (len(own) > _NAMED_BY_REASON)
        lead = own["lead"].sum()
        return (
            f"Those sites{listed} {'favour' if lead > 0 else 'oppose'} it by {abs(lead):,.1f} "
            "log-likelihood units. On the other sites, the best tree with it is "
            f"{_ahead(own['lead_without'].iloc[0])} the best without it."
        )

    def checks(self) -> Iterator[str]:
        """The settings that repeat the whole analysis without the sites that the answers blame."""
        asked = self.clades[(self.clades["name"] != "") | self.clades["status"].isin(ACCUSED)]
        own = self.influence[self.influence["taxa"].isin(asked["taxa"])]
        if loci := [*dict.fromkeys(own["locus"][own["kind"] == "locus"])]:
            yield f"--exclude-loci {shlex.quote(','.join(loci))}"
        if own["outliers"].fillna("").any():
            yield "--analyse all,all.masked"

    def _composition(self, row: Any, result: str = "this result") -> str:
        """Whether composition matters to a clade, unless its reason has blamed composition."""
        if row.doubt == Doubt.COMPOSITION:
            return ""
        made = [own for own in _OF_COMPOSITION if hasattr(row, f"support_{own}")]
        if not made:
            return "The effect of composition was not tested." * (row.doubt != Doubt.INCOMPLETE)
        among = f"to differ among lineages{' and sites' * ('profiles' in made)}"
        allowing = f"allowing it {among}"
        usual = int(shown_support(row.support_usual))
        for own in self._places_of(row).head(1).itertuples():
            if own.most_without - own.least_without <= _SLIGHT_SUPPORT_CHANGE:
                also = ""
                if hasattr(row, "support_recoded"):
                    also = f" Recoding all sites gives it {_percent(row.support_recoded)}."
                return (
                    "On the other sites, allowing for composition makes little difference: "
                    f"support for {row.name or 'the group'} is "
                    f"{shown_range([own.least_without, own.most_without])} under the usual model "
                    f"and the richer ones, including those that allow composition {among}. With "
                    f"all sites, the latter give it {_span(row, made)} and the usual one {usual}%."
                ) + also
        change = max(abs(int(shown_support(getattr(row, f"support_{n}"))) - usual) for n in made)
        points = counted(change, "percentage point")
        is_tested = model_named(str(self.verdict.recommended_model)).has_drift
        z = f" (z = {abs(row.shift_z):.1f})" * is_tested
        if change > _SLIGHT_SUPPORT_CHANGE:
            effect = f"{allowing} gives support of {_span(row, made)} in place of {usual}%"
            if not is_tested or abs(row.shift_z) >= policy.CHANCE_Z:
                return f"Composition may play a part in {result}: {effect}{z}."
            return (
                f"Composition does not explain {result}: {effect}, and changes the lead in "
                f"log-likelihood by no more than sampling error{z}."
            )
        effect = (
            f"changes the support by at most {points}" if change else "leaves the support as it is"
        )
        recoded = getattr(row, "support_recoded", usual)
        lower = f" Recoding, which also discards signal, gives support of {_percent(recoded)}."
        lower *= usual - recoded > _SLIGHT_SUPPORT_CHANGE
        # Support can stay at 100 while most of the lead goes.
        sign = 1 if row.lead_usual > 0 else -1
        least = min((getattr(row, f"lead_{own}") for own in made), key=lambda lead: sign * lead)
        if sign * (row.lead_usual - least) > max(abs(row.lead_usual) / 2, _SLIGHT_LEAD_CHANGE):
            return (
                f"Composition does not decide {result}: {allowing} {effect}, although the lead "
                f"in log-likelihood goes from {row.lead_usual:z,.1f} to {least:z,.1f}{z}.{lower}"
            )
        return f"Composition does not explain {result}: {allowing} {effect}."

    def _support(self, row: Any) -> str:
        verdict = self.verdict
        usual = "partitioned " * (self.strata["stratum"].nunique() > 1) + str(verdict.usual_model)
        shares = [f"{_percent(row.support_usual)} under the usual model ({usual})"]
        made = {own: words for own, words in _CHALLENGES.items() if hasattr(row, f"support_{own}")}
        if "profiles" in made and "drift" not in made:
            made["profiles"] = "when composition may differ among lineages and sites"
        shares += [f"{_percent(getattr(row, f'support_{own}'))} {made[own]}" for own in made]
        model = str(verdict.recommended_model)
        if model != verdict.usual_model and model_named(model).challenge not in made:
            shares.append(f"{_percent(row.support_recommended)} under {model}")
        given = getattr(row, "support_given", None)
        original = "" if pd.isna(given) else f"; the original analysis gave it {given:g}%"
        subject = "With all sites, bootstrap" if row.doubt == Doubt.INFLUENCE else "Bootstrap"
        return f"{subject} support is {in_prose(shares, len(shares))}{original}."

    def _lead(self, row: Any) -> str:
        under = "With all sites and under" if row.doubt == Doubt.INFLUENCE else "Under"
        lead = (
            f"{under} the best-fitting model ({self.verdict.recommended_model}), the best tree "
            "with it is "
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
            f"(confidence {_confidence(rival)}).{note}"
        )


def _subject(row: Any, taxa: Sequence[str]) -> str:
    if not row.name:  # "Is clade 7 a clade?" would answer itself
        return re.sub(rf"^clade(?= {row.number} \()", "group", row.description)
    listed = in_prose(taxa, _MOST_LISTED) if len(taxa) <= _MOST_LISTED else f"{len(taxa):,} taxa"
    return f"{row.name} ({listed})"


def place_names(places: pd.DataFrame) -> list[str]:
    """Of some rows of `influence.tsv`."""
    return [
        place.locus
        if place.kind == "locus"
        else f"columns {place.start:,} to {place.end:,}" + f" in {place.locus}" * bool(place.locus)
        for place in places.itertuples()
    ]


def _span(row: Any, analyses: Sequence[str]) -> str:
    shares = [getattr(row, name) for own in analyses if hasattr(row, name := f"support_{own}")]
    return shown_range(shares)


def _word(row: Any) -> str:
    if pd.isna(row.confidence) or row.doubt == Doubt.INCOMPLETE:
        return "Cannot tell"
    if row.status in (Status.ARTEFACT, Status.REJECTED) or not row.confidence:
        return "No"
    if row.status in (Status.ROBUST, Status.RECOVERED) and row.confidence >= 100 * ROBUST_FROM:
        return "Yes"
    if row.status == Status.SUSPECT or row.confidence < 100 * (1 - RECOVERED_FROM):
        return "Probably not"
    is_likely = row.confidence >= 100 * RECOVERED_FROM and row.doubt not in _UNDECIDABLE
    return "Probably yes" if is_likely else "Cannot tell"


def _is_favoured(row: Any) -> bool:
    return _word(row) in ("Yes", "Probably yes")


def _cap(row: Any) -> str:
    most = round(100 * policy.MOST_CONFIDENCE_IN_DOUBT)
    is_held = row.confidence == most and row.doubt in FORBIDDING
    if row.doubt != Doubt.INFLUENCE:
        return f"For this reason the confidence is capped at {most}%." * is_held
    held = f", and is capped at {most}%" * is_held
    return f"Confidence was computed without those sites{held}."


def _recoding(row: Any) -> str:
    gap = getattr(row, "support_recoded", row.support_recommended) - row.support_recommended
    return (
        "Recoding removes most saturation and compositional bias, but also much of the signal, "
        "so its result counts for less than those of the other analyses together."
    ) * (abs(gap) >= 100 * policy.DISAGREEMENT)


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
    blocks = ["# Answers", *map(_as_text, verdict.rivalries)]
    for own in verdict.answers:
        heading = _as_text(f"{own['question']} {own['answer']}.")
        blocks.append(f"**{heading}** {_as_text(own['text'])}")
        if not all(taxon in own["question"] for taxon in own["members"]):
            taxa = own["members"]
            blocks.append(_as_text(f"Its members are {in_prose(taxa, len(taxa))}."))
    if not verdict.answers:
        blocks.append("No clade was named, and none is suspect or an artefact.")
    blocks += ["## The tree as a whole", _as_text(" ".join(remarks_on_tree(verdict)))]
    if not has_outgroup:
        blocks.append("No outgroup was given, so each clade is one side of an unrooted split.")
    models = _as_text(f"The models are {in_prose(verdict.models, 20)}; the first is the usual one.")
    blocks += ["## Terms", _TERMS, f"{models} {model_terms(verdict.models)}"]
    if verdict.checks:
        blocks += ["## Before you publish", _CHECK, "\n".join(f"    {c}" for c in verdict.checks)]
    return "\n\n".join(blocks) + "\n"


def _as_text(words: str) -> str:
    """No name is taken for Markdown. An underscore inside a word is safe, and stays bare."""
    marks = r"[\\`*\[\]~$]|[<&](?! )|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(marks, r"\\\g<0>", " ".join(words.split()))
