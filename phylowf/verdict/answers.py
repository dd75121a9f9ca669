"""A paragraph on each named or accused clade, fit for a paper or a reply to a referee."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import Any

import pandas as pd

from phylowf.errors import in_prose
from phylowf.tree.constraints import are_compatible
from phylowf.tree.groups import as_clade
from phylowf.tree.tree import Tree
from phylowf.verdict.account import Account, place_names
from phylowf.verdict.conclusion import CladeAnswer, Verdict
from phylowf.verdict.status import ACCUSED
from phylowf.verdict.words import tree_name

_MOST_LISTED = 6
_MOST_RIVALRIES = 6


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

    def _account(self, row: Any) -> Account:
        places = self.influence[self.influence["taxa"] == row.taxa]
        return Account(row, places, self.strata, self.verdict)

    @cached_property
    def _asked(self) -> list[Account]:
        rows = self.clades.itertuples()
        return [self._account(row) for row in rows if row.name or row.status in ACCUSED]

    def __iter__(self) -> Iterator[CladeAnswer]:
        for own in self._asked:
            row = own.row
            side = row.side if row.name else as_clade(self.tree, row.split, self.outgroup)
            yield CladeAnswer(
                number=row.number,
                name=row.name,
                question=f"Is {_subject(row, self.tree.names(side))} a clade?",
                answer=own.answer,
                text=self._text(own),
                members=self.tree.names(side),
            )

    def _text(self, own: Account) -> str:
        if pd.isna(own.row.lead_recommended):
            return str(own.row.reason)
        evidence = own.influence() if own.hangs else own.lead()
        closing = own.composition(), own.recoding(), own.reason(), self._place_in_tree(own.row)
        return _joined(own.judgement(), own.support(), evidence, *closing)

    def rivalries(self) -> Iterator[str]:
        """A plain choice between each two named clades that exclude each other."""
        named = [own for own in self._asked if own.row.name and not pd.isna(own.row.confidence)]
        pairs = combinations(sorted(named, key=lambda own: -own.row.confidence), 2)
        rivals = (two for two in pairs if not are_compatible(*(own.row.split for own in two)))
        for first, second in islice(rivals, _MOST_RIVALRIES):
            one, other = first.with_confidence, second.with_confidence
            choice = f"do not decide between {one} and {other}"
            if first.is_favoured:
                choice = f"favour {one} over {other}"
            elif first.answer != "Cannot tell":
                choice = f"favour neither {one} nor {other}"
            also = [own.with_confidence for own in named if own.is_favoured and own is not first]
            yield _joined(
                f"The data {choice}.",
                *_evidence_between(first, second),
                f"The data also favour {in_prose(also, _MOST_LISTED)}." * bool(also),
            )

    def checks(self) -> Iterator[str]:
        """The settings that repeat the whole analysis without the sites that the answers blame."""
        own = self.influence[self.influence["taxa"].isin([a.row.taxa for a in self._asked])]
        if loci := [*dict.fromkeys(own["locus"][own["kind"] == "locus"])]:
            yield f"--exclude-loci {shlex.quote(','.join(loci))}"
        if own["outliers"].fillna("").any():
            yield "--analyse all,all.masked"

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
        return f"{tree.capitalize()} has {self._account(rival).with_confidence} instead.{note}"


def _subject(row: Any, taxa: Sequence[str]) -> str:
    if not row.name:  # "Is clade 7 a clade?" would answer itself
        words = str(row.description)
        return words.replace("clade", "group", 1) if row.is_numbered else words
    listed = in_prose(taxa, _MOST_LISTED) if len(taxa) <= _MOST_LISTED else f"{len(taxa):,} taxa"
    return f"{row.name} ({listed})"


def _evidence_between(first: Account, second: Account) -> Iterator[str]:
    one, other = first.row.name, second.row.name
    if second.hangs and second.is_helped:
        yield (
            f"With all sites, bootstrap support for {other} is {second.brief_support()}, but it "
            f"comes from {second.few}."
        )
        without = f"Without {second.those} it falls to {second.support_without()}"
        if {*place_names(first.places)} == {*place_names(second.places)}:
            without += f", while support for {one} is {first.support_without()}"
        yield f"{without}; these figures and the confidences come from resampling the other sites."
    else:
        yield (
            f"Bootstrap support for {one} is {first.brief_support()}; for {other} it is "
            f"{second.brief_support()}."
        )
        if first.hangs:
            yield (
                f"Without {first.few}, on which its confidence does not rest, support for {one} "
                f"is {first.support_without()}."
            )
        elif test := second.au_test(other):
            yield f"Under the best-fitting model, {test}."
    yield second.composition(other) or f"As for {other}: {second.reason()}"


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
