"""One subset's result files, read when they are asked for."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from phylowf.files.text import read_json, read_text
from phylowf.tables import read_table
from phylowf.tree.newick import parse_tree, read_result_support, read_result_tree
from phylowf.tree.tree import Tree
from phylowf.verdict.conclusion import Verdict
from phylowf.workflow.inputs import read_treatment
from phylowf.workflow.manifest import PLANS, Scope
from phylowf.workflow.record import Plan, Stage
from phylowf.workflow.registry import STAGES, with_borrowed
from phylowf.workflow.settings import Settings
from phylowf.workflow.stages.likelihood import TREE_FILES

_read_table = cache(read_table)


@dataclass(frozen=True)
class Files:
    """A subset's tables and trees. Attributes: subset: Percent-encoded, as in paths."""

    folder: Path
    subset: str

    @property
    def name(self) -> str:
        return unquote(self.subset)

    @property
    def verdict(self) -> Verdict:
        return Verdict.from_json(read_json(self.folder / f"comparison/{self.subset}/verdict.json"))

    @cached_property
    def treatment(self) -> dict[str, Any]:
        return read_treatment(self.folder, self.subset)

    def table(self, stage: str, name: str) -> pd.DataFrame:
        """The subset's table or, if the stage has one for all subsets, that."""
        own = self.folder / stage / self.subset / f"{name}.tsv"
        outputs = (path for step in STAGES[stage].steps for path in step.outputs.values())
        is_common = f"{stage}/{name}.tsv" in outputs
        return _read_table(self.folder / stage / own.name if is_common else own)

    def table_at(self, path: str) -> pd.DataFrame:
        return _read_table(self.folder / path)

    def symmetry(self, name: str) -> pd.DataFrame:
        """This subset's rows of a table of the symmetry stage."""
        if self.treatment:
            return _read_table(self.folder / "symmetry" / self.subset / f"{name}.tsv")
        table = self.table("symmetry", name)
        return table[table["subset"] == self.name]

    def best_path(self, role: str) -> Path:
        return self.folder / TREE_FILES[role].format(subset=self.subset)

    def best_tree(self, role: str) -> Tree:
        return parse_tree(read_text(self.best_path(role)))

    def tree(self, stage: str, name: str) -> Tree | None:
        return read_result_tree(self.folder / stage / self.subset / f"{name}.nwk")

    def support(self, stage: str, name: str) -> dict[int, str]:
        return read_result_support(self.folder / stage / self.subset / f"{name}.nwk")


@dataclass(frozen=True)
class Results(Files):
    """Attributes: plan: Of the stages that the report covers."""

    plan: Plan
    settings: Settings
    is_first: bool

    @classmethod
    def of_dataset(cls, folder: Path, scope: Scope, settings: Settings) -> "list[Results]":
        plans = read_json(folder / PLANS)
        return [
            cls(folder, subset, Plan.from_json(plans[subset]).only(stages), settings, number == 0)
            for number, (subset, stages) in enumerate(scope.items())
        ]

    @property
    def has_sequences(self) -> bool:
        return self.plan.shape.alphabet is not None

    @property
    def stages(self) -> list[Stage]:
        """The records of those whose steps ran."""
        return [STAGES[name] for name in with_borrowed(self.plan.stages)]
