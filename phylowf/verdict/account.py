"""The sentences that can be said of one clade. Each is empty where it does not apply."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from phylowf import LEVEL
from phylowf.errors import in_prose
from phylowf.likelihood import policy
from phylowf.likelihood.models import model_named
from phylowf.tree.groups import group_names
from phylowf.verdict.conclusion import Verdict
from phylowf.verdict.phrases import CHALLENGE_WORDS, columns_named
from phylowf.verdict.status import (
    FORBIDDING,
    RECOVERED_FROM,
    ROBUST_FROM,
    Doubt,
    Status,
    shown_range,
    shown_support,
)
from phylowf.verdict.words import counted, p_value

_JUDGEMENTS = {
    Status.ROBUST: "The grouping is robust",
    Status.RECOVERED: "Better-fitting models recover the grouping",
    Status.SUSPECT: "The grouping is suspect",
    Status.ARTEFACT: "The grouping is an artefact of the usual analysis",
    Status.REJECTED: "These data reject the grouping",
}
_UNSETTLED = {
    "Probably yes": "These data favour the grouping",
    "Cannot tell": "These data do not settle the grouping",
    "Probably not": "These data speak against the grouping",
    "No": "These data speak strongly against the grouping",
}
# In place of the reasons that only give the supports again.
_SHORT_OF_ROBUST = {
    Doubt.OUTGROUP: "the best tree without it attaches the outgroup elsewhere, which leaves "
    "some doubt about the root",
    Doubt.DISAGREEMENT: "the analyses disagree",
    Doubt.WEAK_SIGNAL: "its support is too low",
}
_UNDECIDABLE = (Doubt.NO_OVERLAP, Doubt.FEW_SITES, Doubt.GENE_TREES, Doubt.FLAWED_FIT)
_SLIGHT_SUPPORT_CHANGE = 10  # percentage points
_SLIGHT_LEAD_CHANGE = 2  # log-likelihood units


@dataclass(frozen=True, eq=False)
class Account:
    """
    Attributes:
        row: The clade's in `clades.tsv`, as `with_splits` gives it.
        places: Its rows of `influence.tsv`.
        strata: `strata.tsv`.
    """

    row: Any
    places: pd.DataFrame
    strata: pd.DataFrame
    verdict: Verdict

    @property
    def answer(self) -> str:
        row = self.row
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

    @property
    def is_favoured(self) -> bool:
        return self.answer in ("Yes", "Probably yes")

    @property
    def hangs(self) -> bool:
        """Whether a few loci or stretches decide its fate."""
        return not self.places.empty

    @property
    def with_confidence(self) -> str:
        return f"{self.row.description} (confidence {self._confidence})"

    @property
    def _confidence(self) -> str:
        return f"{self.row.confidence:.0f}%" if self.row.confidence else "below 1%"

    @property
    def _is_capped(self) -> bool:
        most = round(100 * policy.MOST_CONFIDENCE_IN_DOUBT)
        return bool(self.row.confidence == most and self.row.doubt in FORBIDDING)

    @property
    def is_helped(self) -> bool:
        """Whether the places on which it hangs speak for it."""
        return bool(self.places["lead"].sum() > 0)

    @property
    def those(self) -> str:
        if (self.places["kind"] == "locus").all():
            return "that locus" if len(self.places) == 1 else "those loci"
        return "those sites"

    @property
    def few(self) -> str:
        """How little of the data it hangs on, and which."""
        kinds, loci = self.places["kind"], self.strata["locus"].nunique()
        if (kinds == "locus").all():
            amount = f"{len(kinds)} of the {loci:,} loci" if loci > len(kinds) else "a few loci"
        else:
            amount = "a short stretch" if len(kinds) == 1 else "a few short parts"
            amount += " of the alignment"
        return f"{amount} ({in_prose(place_names(self.places), len(kinds))})"

    def judgement(self) -> str:
        row, words = self.row, _JUDGEMENTS.get(self.row.status) or _UNSETTLED[self.answer]
        if row.doubt == Doubt.INCOMPLETE:
            words = "The models that were fitted cannot settle the grouping"
        elif self.hangs and row.status == Status.ARTEFACT:
            words = f"The grouping is an artefact of {self.few}"
        elif self.hangs:
            side = "its support" if self.is_helped else "the evidence against it"
            words += f"; {side} comes from {self.few}"
        basis = f", computed without {self.those}," * self.hangs
        cap = ", the most that is given in such a case" * self._is_capped
        return f"{words}. Our confidence that it is a true clade{basis} is {self._confidence}{cap}."

    def reason(self) -> str:
        row = self.row
        if self.hangs:
            return ""
        if row.doubt in _SHORT_OF_ROBUST:
            is_short = row.status == Status.UNSETTLED and row.in_usual and self.is_favoured
            return f"It is not called robust, because {_SHORT_OF_ROBUST[row.doubt]}." * is_short
        return str(row.reason) if row.doubt else "It hangs on no one locus or stretch."

    def support(self) -> str:
        row, verdict = self.row, self.verdict
        usual = "partitioned " * (self.strata["stratum"].nunique() > 1) + str(verdict.usual_model)
        shares = [*self._given, f"{_percent(row.support_usual)} under the usual model ({usual})"]
        made = {own: words.condition for own, words in CHALLENGE_WORDS.items() if self._has(own)}
        if "profiles" in made and "drift" not in made:
            made["profiles"] = "when composition may differ among lineages and sites"
        shares += [f"{self.span([own])} {words}" for own, words in made.items()]
        model = str(verdict.recommended_model)
        if model != verdict.usual_model and model_named(model).challenge not in made:
            shares.append(f"{_percent(row.support_recommended)} under {model}")
        subject = "With all sites, its" if self.hangs else "Its"
        return f"{subject} bootstrap support is {in_prose(shares, len(shares))}."

    def brief_support(self) -> str:
        """A phrase."""
        models = "usual", "recommended", *(own for own in CHALLENGE_WORDS if own != "recoded")
        shares = [*self._given, f"{self.span(models)} across the models"]
        shares += [f"{self.span(['recoded'])} on recoded data"] if self._has("recoded") else []
        return in_prose(shares, len(shares))

    @property
    def _given(self) -> list[str]:
        given = getattr(self.row, "support_given", None)
        return [] if pd.isna(given) else [f"{given:g}% in the original analysis"]

    def support_without(self) -> str:
        """A phrase, for a clade that `hangs`."""
        own = self.places.iloc[0]
        words = shown_range([own.least_without, own.most_without])
        words += " across the models" if " " in words else " under every model"
        if pd.isna(own.recoded_without):
            return words
        return f"{words} and {_percent(own.recoded_without)} on recoded data"

    def influence(self) -> str:
        own, lead = self.places.iloc[0], self.places["lead"].sum()
        outliers = [place.outliers for place in self.places.dropna(subset="outliers").itertuples()]
        names = dict.fromkeys(name for taxa in outliers if taxa for name in group_names(taxa))
        misfit = f" There the sequences of {in_prose([*names], 5)} do not match the others."
        return (
            f"Without {self.those} it is {self.support_without()}. Under {own.model}, "
            f"{self.those} {'favour' if lead > 0 else 'oppose'}{'s' * self.those.endswith('locus')}"
            f" it by {abs(lead):,.1f} log-likelihood units, and on the other sites the best tree "
            f"with it is {_ahead(own.lead_without)} the best without it."
        ) + misfit * bool(names)

    def lead(self) -> str:
        row, verdict = self.row, self.verdict
        lead = (
            f"Under the best-fitting model ({verdict.recommended_model}), the best tree with it "
            f"is {_ahead(row.lead_recommended)} the best without it (standard deviation "
            f"{row.lead_recommended_sd:,.1f})"
        )
        return f"{lead}, and {test}." if (test := self.au_test()) else f"{lead}."

    def au_test(self, it: str = "it") -> str:
        """A clause, on the side that is behind."""
        row, verdict = self.row, self.verdict
        own = (h for h in verdict.hypotheses if (h["kind"], h["name"]) == ("clade", row.name))
        relation, p = "without", next((hypothesis["p_au_rival"] for hypothesis in own), None)
        if row.lead_recommended <= 0:
            # The usual tree is tested with its kindest root, and stands for each of its clades.
            relation, p = "with", max(row.p_au_recommended, (row.in_usual and verdict.p_au) or 0.0)
        if p is None:
            return ""
        rejects = "rejects" if p < LEVEL else "does not reject"
        return f"the AU test {rejects} the trees {relation} {it} ({p_value(p)})"

    def recoding(self) -> str:
        row = self.row
        gap = getattr(row, "support_recoded", row.support_recommended) - row.support_recommended
        return (
            "Recoding removes most saturation and compositional bias, but also much of the signal, "
            "so it has less weight than the other analyses."
        ) * (abs(gap) >= 100 * policy.DISAGREEMENT and not self.hangs)

    def composition(self, it: str = "it") -> str:
        """Whether composition matters to it, unless its reason has blamed composition."""
        if self.row.doubt == Doubt.COMPOSITION:
            return ""
        if not self._of_composition:
            is_said = self.row.doubt == Doubt.INCOMPLETE
            return "" if is_said else "The effect of composition was not tested."
        if self.hangs:
            own = self.places.iloc[0]
            # The models may differ on the bad sites, so only the others can clear composition.
            if own.most_without - own.least_without <= _SLIGHT_SUPPORT_CHANGE:
                return (
                    f"We found no sign that compositional bias decides this: without {self.those}, "
                    f"the models that allow {self._allowed} agree with the one that does not."
                )
        changes = (self._shown(own) - self._shown("usual") for own in self._of_composition)
        change = max(changes, key=abs)
        is_slight = abs(change) <= _SLIGHT_SUPPORT_CHANGE
        return self._slight_change(change, it) if is_slight else self._clear_change(change, it)

    def _clear_change(self, change: int, it: str) -> str:
        allowing, z = f"Allowing {self._allowed}", self._z
        reached = self.span(self._of_composition, "between {} and {}")
        support = f"the support for {it} from {self._shown('usual')}% to {reached}"
        if self._has_shift and abs(self.row.shift_z) < policy.CHANCE_Z:
            return (
                f"{allowing} changes {support}, but its lead in log-likelihood by no more than "
                f"sampling error{z}."
            )
        if change > 0:
            return (
                f"{allowing} raises {support}{z}, so compositional bias appears to work against it."
            )
        return (
            f"{allowing} lowers {support}{z}, so some of that support may come from compositional "
            "bias."
        )

    def _slight_change(self, change: int, it: str) -> str:
        row, points = self.row, counted(abs(change), "percentage point")
        effect = f"changes the support for {it} by at most {points}"
        effect = effect if change else f"leaves the support for {it} as it is"
        # Support can stay at 100 while most of the lead goes.
        sign = 1 if row.lead_usual > 0 else -1
        leads = (getattr(row, f"lead_{own}") for own in self._of_composition)
        least = min(leads, key=lambda lead: sign * lead)
        if sign * (row.lead_usual - least) > max(abs(row.lead_usual) / 2, _SLIGHT_LEAD_CHANGE):
            return (
                f"Allowing {self._allowed} {effect}, although its lead in log-likelihood goes from "
                f"{row.lead_usual:z,.1f} to {least:z,.1f}{self._z}."
            )
        return (
            f"We found no sign that compositional bias decides this: allowing {self._allowed} "
            f"{effect}."
        )

    @property
    def _of_composition(self) -> list[str]:
        """The challenges that were made of it."""
        return [own for own in ("drift", "profiles") if self._has(own)]

    @property
    def _allowed(self) -> str:
        return f"composition to differ among lineages{' and sites' * self._has('profiles')}"

    @property
    def _has_shift(self) -> bool:
        """Whether `shift_z`, which is the recommended model's, measures composition."""
        return model_named(str(self.verdict.recommended_model)).has_drift

    @property
    def _z(self) -> str:
        return f" (z = {abs(self.row.shift_z):.1f})" * self._has_shift

    def _shown(self, analysis: str) -> int:
        return int(shown_support(getattr(self.row, f"support_{analysis}")))

    def _has(self, analysis: str) -> bool:
        return hasattr(self.row, f"support_{analysis}")

    def span(self, analyses: Sequence[str], form: str = "{} to {}") -> str:
        shares = [getattr(self.row, f"support_{own}") for own in analyses if self._has(own)]
        return shown_range(shares, form)


def place_names(places: pd.DataFrame) -> list[str]:
    """Of some rows of `influence.tsv`."""
    return [
        place.locus if place.kind == "locus" else columns_named(place.start, place.end, place.locus)
        for place in places.itertuples()
    ]


def _percent(support: float) -> str:
    return f"{shown_support(support)}%"


def _ahead(lead: float) -> str:
    if round(lead, 1) == 0:
        return "level with"
    return f"{abs(lead):,.1f} log-likelihood units {'ahead of' if lead > 0 else 'behind'}"
