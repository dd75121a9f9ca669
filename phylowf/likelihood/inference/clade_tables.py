"""The verdict on each clade, and the answers to the user's hypotheses, as tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from phylowf import LEVEL
from phylowf.arrays import Integers
from phylowf.likelihood.inference.clades import Cause, Contest, Contests, statuses
from phylowf.likelihood.inference.contenders import Contenders
from phylowf.likelihood.inference.standings import deviation
from phylowf.likelihood.inference.topology_tests import TreeTests
from phylowf.likelihood.models import Model
from phylowf.tree.constraints import are_compatible, as_split
from phylowf.tree.groups import group_text
from phylowf.tree.newick import topology
from phylowf.tree.tree import Tree
from phylowf.verdict.status import DISPUTED, WEAKENS, WHOLE_PLACE, Status

CLADE_COLUMNS = [
    "name", "taxa", "in_usual", "in_recommended", "support_usual", "support_recommended",
    "lead_usual", "lead_recommended", "shift_z", "status", "cause", "rival", "lead_usual_sd",
    "lead_recommended_sd", "lead_drift", "lead_profiles", "p_au_usual", "p_au_recommended", "tree",
    "number", "note",
]  # fmt: skip
_LEAD_COLUMNS = ["taxa", "subset", "sites", "lead_usual", "lead_recommended"]


def split_of(names: Sequence[str], tree: Tree) -> int | None:
    """A named group's split; None unless the tree has two taxa in it and two outside."""
    side = tree.clade_of(names)
    return as_split(side, tree.everything) if 2 <= side.bit_count() <= len(tree.taxa) - 2 else None


def _importance(row: Mapping[str, Any]) -> tuple[int, float, float]:
    support = max(row["support_usual"], row["support_recommended"])
    return list(Status).index(row["status"]), -round(support), -abs(row["shift_z"])


@dataclass(frozen=True, eq=False)
class CladeVerdicts:
    """
    Attributes:
        roles: The `usual` and the `recommended` model.
        named: The user's clades.
    """

    contenders: Contenders
    roles: Mapping[str, Model]
    contests: Mapping[int, Contest]
    supports: Mapping[Model, Mapping[int, float]]
    tests: Mapping[Model, TreeTests]
    named: Mapping[str, Sequence[str]]

    def tree(self, role: str) -> Tree:
        return self.contenders.best(self.roles[role]).tree

    def statuses(self) -> dict[int, Status]:
        model = self.roles["recommended"]
        usual, recommended = self.tree("usual"), self.tree("recommended")
        found = statuses(self.contests, usual, recommended, self.supports[model])
        if all(model == model.usual for model in self.contenders.models):  # none frees composition
            found = dict.fromkeys(found, Status.UNSETTLED)
        named = {split_of(names, usual) for names in self.named.values()}
        for split in (split for split in found if split in named):
            if found[split] is Status.UNSETTLED and self.tests[model].p_au_of_split(split) < LEVEL:
                found[split] = Status.REJECTED
        return found

    def groups(self) -> Iterator[tuple[str, str, int | None]]:
        """Each row's name, taxa and split: the user's clades, and then the trees' other splits."""
        tree, seen = self.tree("usual"), set()
        for name, names in self.named.items():
            seen.add(split_of(names, tree))
            yield name, group_text(names), split_of(names, tree)
        for split in sorted(set(self.contests) - seen):
            yield "", group_text(tree.smaller_side(split)), split

    def clade_table(self, causes: Mapping[int, Cause]) -> pd.DataFrame:
        """The user's clades first; then by status, and by support within each."""
        found, rows = self.statuses(), []
        for name, taxa, split in self.groups():
            row: dict[str, Any] = {"name": name, "taxa": taxa, "cause": "", "note": ""}
            if split is None:
                row |= {"in_usual": False, "in_recommended": False, "status": Status.UNSETTLED}
                row["note"] = "too few of its taxa, or of the others, have data in this subset"
            else:
                row |= self._measures(split) | {"status": found[split]}
                row |= causes.get(split, Cause(""))._asdict()
                row["note"] = "; ".join(self._notes(self.contests[split], row))
            rows.append(row)
        rows[len(self.named) :] = sorted(rows[len(self.named) :], key=_importance)
        table = pd.DataFrame(rows, columns=CLADE_COLUMNS)
        return table.assign(status=table["status"].map(str), number=table.index + 1)

    def _notes(self, contest: Contest, row: Mapping[str, Any]) -> Iterator[str]:
        if len(self.contenders.models) == 1:
            yield "only the usual model was fitted"
            return
        if contest.is_of_place:
            yield WHOLE_PLACE
        if row["in_usual"] and contest.is_suspect and row["status"] is Status.UNSETTLED:
            yield WEAKENS
        if np.isnan(row["lead_drift"]):
            yield "only artefacts and suspects under a model with both parts have leads under each"

    def _measures(self, split: int) -> dict[str, Any]:
        contest = self.contests[split]
        row: dict[str, Any] = {"tree": topology(contest.having), "rival": topology(contest.rival)}
        row["shift_z"] = round(contest.shift_z, 2)
        for role, lead in (("usual", contest.usual), ("recommended", contest.recommended)):
            model = self.roles[role]
            row[f"in_{role}"] = split in self.tree(role).splits
            row[f"support_{role}"] = round(100 * self.supports[model].get(split, 0.0), 1)
            row[f"lead_{role}"] = round(float(lead @ contest.weights), 2)
            row[f"lead_{role}_sd"] = round(deviation(lead, contest.weights), 2)
            row[f"p_au_{role}"] = self.tests[model].p_au_of_split(split)
        return row

    def causes(self, finder: Contests) -> dict[int, Cause]:
        """A recovered clade has that of the artefact that it replaces."""
        found = self.statuses()
        shifted = (s for s in sorted(found) if found[s] in (Status.ARTEFACT, Status.SUSPECT))
        causes = {split: finder.cause(self.contests[split]) for split in shifted}
        artefacts = [split for split in causes if found[split] is Status.ARTEFACT]
        artefacts.sort(key=lambda split: -self.contests[split].shift_z)
        for split in (split for split in found if found[split] is Status.RECOVERED):
            replaced = next(other for other in artefacts if not are_compatible(split, other))
            causes[split] = Cause(causes[replaced].cause)
        return causes

    def lead_table(self, subsets: Mapping[str, Integers]) -> pd.DataFrame:
        """How much of each disputed or named clade's lead lies in each set of columns."""
        found, data, rows = self.statuses(), self.contenders.data, []
        for name, taxa, split in self.groups():
            if split is not None and (name or found[split] in DISPUTED):
                contest = self.contests[split]
                leads = np.array([data.by_site(contest.usual), data.by_site(contest.recommended)])
                for subset, at in subsets.items():
                    rows.append((taxa, subset, len(at), *leads[:, at].sum(axis=1).round(2)))
        return pd.DataFrame(rows, columns=_LEAD_COLUMNS).drop_duplicates()
