"""What the likelihood stage's tables say of the tree, its clades and the user's hypotheses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from phylowf import LEVEL
from phylowf.likelihood.models import CHALLENGES
from phylowf.tables import number_or_none
from phylowf.tree.compare import moved_clades
from phylowf.tree.constraints import as_split
from phylowf.tree.groups import group_names
from phylowf.tree.newick import newick, topology
from phylowf.tree.rooting import for_display
from phylowf.tree.tree import Tree
from phylowf.verdict.account import place_names
from phylowf.verdict.answers import Answers
from phylowf.verdict.conclusion import (
    Answer,
    ChangedSplit,
    DisputedClade,
    Hypothesis,
    Kind,
    TreeChange,
    Verdict,
)
from phylowf.verdict.naming import described
from phylowf.verdict.status import DISPUTED, ROBUST_FROM, Doubt, Status


@dataclass(frozen=True, eq=False)
class Phylogeny:
    """
    Attributes:
        usual, recommended: The usual model's best tree, and the recommended tree.
        tables: `models`, `topology_tests`, `roots`, `adequacy`, `clades`, `hypotheses`,
            `influence` and `strata`.
    """

    usual: Tree
    recommended: Tree
    tables: Mapping[str, pd.DataFrame]
    outgroup: Sequence[str] = ()

    def added_to(self, found: Verdict) -> Verdict:
        change = self._change(is_general_omitted="general_model" in found.skipped)
        adequacy = self._under_recommended("adequacy")
        counted = "in_usual or in_recommended or status == 'rejected'"
        distinct = self.clades.drop_duplicates("split")
        is_challenged = all(f"support_{name}" in self.clades for name in CHALLENGES)
        found = replace(
            found,
            tree=change,
            p_au=None if change in ("not_tested", "too_few_data") else self.p_au,
            splits=list(self._changed_splits()),
            moved=[self.usual.names(c) for c in moved_clades(self.usual, self.recommended)],
            statuses=_counts(distinct.query(counted)),
            statuses_in_tree=_counts(distinct.query("in_recommended")),
            is_consensus=is_challenged and change != "not_tested",
            clades=list(self._disputed()),
            hypotheses=list(self._hypotheses()),
            models=self.models,
            usual_model=self.models[0],
            recommended_model=self.model,
            adequate=bool(adequacy["adequate"].all()),
            unexplained=[_unexplained(row) for row in adequacy.itertuples() if not row.adequate],
            recommended_tree=topology(self.recommended),
            supported_tree=self._supported_tree(),
            plausible_trees=self.plausible,
        )
        influence, strata = self.tables["influence"], self.tables["strata"]
        aside = place_names(influence[influence["set_aside"].astype(bool)])
        found = replace(found, set_aside=[*dict.fromkeys(aside)])
        answers = Answers(self.clades, influence, strata, found, self.recommended, self.outgroup)
        return replace(
            found, rivalries=[*answers.rivalries()], checks=[*answers.checks()], answers=[*answers]
        )

    @property
    def models(self) -> list[str]:
        return list(self.tables["models"]["model"])

    @cached_property
    def model(self) -> str:
        return str(self.tables["models"].query("chosen")["model"].iloc[0])

    @cached_property
    def clades(self) -> pd.DataFrame:
        return with_splits(self.tables["clades"], self.usual, self.recommended, self.outgroup)

    @cached_property
    def p_au(self) -> float:
        """Of the usual model's tree under the recommended model, by the root that is kindest."""
        tests = self._under_recommended("topology_tests")
        own = tests["p_au"][tests["tree"] == topology(self.usual)]
        return float(max([*own, *self._under_recommended("roots")["p_au"]]))

    @cached_property
    def plausible(self) -> list[str]:
        tests = self._under_recommended("topology_tests")
        is_spared = (tests["tree"] == topology(self.usual)) & (self.p_au >= LEVEL)
        return list(tests["tree"][tests["plausible"] | is_spared])

    def _under_recommended(self, name: str) -> pd.DataFrame:
        return self.tables[name][self.tables[name]["model"] == self.model]

    def _change(self, is_general_omitted: bool) -> TreeChange:
        if len(self.clades) and (self.clades["doubt"] == Doubt.FEW_SITES).all():
            return "too_few_data"
        if len(self.models) == 1:
            return "too_few_data" if is_general_omitted else "not_tested"
        if (self.tables["hypotheses"]["kind"] == "fixed").any():
            return "not_tested"
        if self.usual == self.recommended:
            return "same"
        return "differs_significantly" if self.p_au < LEVEL else "differs"

    def _changed_splits(self) -> Iterator[ChangedSplit]:
        changed = self.usual.splits ^ self.recommended.splits
        for model, tree in ((self.models[0], self.usual), (self.model, self.recommended)):
            for split in sorted(tree.splits & changed):
                yield ChangedSplit(model=model, taxa=tree.smaller_side(split))

    def _supported_tree(self) -> str:
        """Rooted if there is an outgroup, whose own edge is kept only if it too is firm."""
        is_firm = self.clades["in_recommended"] & (self.clades["confidence"] >= 100 * ROBUST_FROM)
        firm, tree = {*self.clades["split"][is_firm]}, self.recommended
        if not tree.clade_of(self.outgroup):
            return topology(Tree.from_splits(tree.taxa, firm))
        tree = for_display(tree, self.outgroup)
        doubtful = tree.splits - firm
        kept = [tree.clades[node] for node in tree.inner_nodes if tree.split(node) not in doubtful]
        return newick(Tree.from_clades(tree.taxa, kept))

    def _disputed(self) -> Iterator[DisputedClade]:
        for row in self.clades[self.clades["status"].isin(DISPUTED)].itertuples():
            yield DisputedClade(
                number=row.number,
                description=row.description,
                taxa=group_names(row.taxa),
                status=row.status,
                cause=row.cause,
                confidence=int(row.confidence),
                reason=row.reason,
                support_usual=float(row.support_usual),
                support_recommended=float(row.support_recommended),
            )

    def _hypotheses(self) -> Iterator[Hypothesis]:
        for row in self.clades[self.clades["name"] != ""].itertuples():
            found = Hypothesis(
                name=row.name, kind="clade", answer="not_tested", status=row.status,
                support=None, p_au=None, p_au_usual=None, p_au_rival=None,
            )  # fmt: skip
            if not pd.isna(row.lead_recommended):
                found = self._answered(
                    row.name, "clade", row.status, float(row.support_recommended)
                )
            yield found
        for row in self._under_recommended("hypotheses").query("kind != 'clade'").itertuples():
            yield self._answered(row.name, row.kind)

    def _answered(
        self, name: str, kind: Kind, status: str | None = None, support: float | None = None
    ) -> Hypothesis:
        rows = self.tables["hypotheses"].query("name == @name and kind == @kind").set_index("model")
        own = rows.loc[self.model]
        p_au = self.p_au if own["tree"] == topology(self.usual) else float(own["p_au"])
        p_au, p_rival = max(p_au, float(own["p_au"])), number_or_none(own["p_au_rival"])
        if p_rival is not None and own["in_best"] and name not in self._names_in_usual:
            p_rival = max(p_rival, self.p_au)
        answer: Answer = "rejected" if p_au < LEVEL else "not_rejected"
        if kind == "star":
            answer = "not_tested"
        elif own["in_best"]:
            answer = "supported" if p_rival is not None and p_rival < LEVEL else "best"
        return Hypothesis(
            name=name, kind=kind, answer=answer, status=status, support=support,
            p_au=p_au, p_au_usual=float(rows.loc[self.models[0], "p_au"]), p_au_rival=p_rival,
        )  # fmt: skip

    @property
    def _names_in_usual(self) -> set[str]:
        return {*self.clades["name"][self.clades["in_usual"]]}


def with_splits(
    clades: pd.DataFrame, usual: Tree, recommended: Tree, outgroup: Sequence[str]
) -> pd.DataFrame:
    """`clades.tsv` with each row's `side` and `split` as bits, and `described`."""
    sides = [usual.clade_of({*group_names(taxa)}) for taxa in clades["taxa"]]
    splits = [as_split(side, usual.everything) for side in sides]
    bits = {"side": pd.Series(sides, dtype=object), "split": pd.Series(splits, dtype=object)}
    return described(clades.assign(**bits), recommended, outgroup)


def _counts(clades: pd.DataFrame) -> dict[str, int]:
    return {status.value: int((clades["status"] == status).sum()) for status in Status}


def _unexplained(check: Any) -> str:
    if check.statistic == "composition_spread":
        return (
            "the taxa's compositions differ more than it can produce "
            f"(chi-squared {check.observed:,.0f}, against {check.expected:,.0f} in simulations)"
        )
    amount = "fewer" if check.observed < check.expected else "more"
    return (
        f"sites have {amount} states than it expects "
        f"({check.observed:.2f} on average, against {check.expected:.2f} in simulations)"
    )
