"""What a job reads, from the inputs and settings that its rule names."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import MIXED
from phylowf.alignment.layout import Layout
from phylowf.alignment.partitions import layout_in_use
from phylowf.alignment.read import read_portable_fasta, read_result_fasta
from phylowf.alignment.subsets import Subsets
from phylowf.arrays import Integers
from phylowf.files.text import PathLike, read_json
from phylowf.treatments.names import split_name
from phylowf.tree.newick import read_result_tree, read_trees
from phylowf.tree.tree import Taxa, Tree
from phylowf.workflow.naming import with_own_names
from phylowf.workflow.settings import Settings
from phylowf.workflow.user_trees import read_fixed_tree

PORTABLE_SUBSET = "passing"  # its file is for other programs, and has names that they keep


class Inputs:
    """Each is read when it is first asked for.

    Every step uses this module, and reruns for a change in what it imports. What only one stage
    reads therefore belongs in a subclass elsewhere.
    """

    def __init__(self, snakemake: Any, kind: type[Settings] = Settings) -> None:
        self._files, self._wildcards = snakemake.input, snakemake.wildcards
        self._params = snakemake.params
        names = self.summary["taxa"], self.summary["left_out"], self.summary.get("root", ())
        self.settings = with_own_names(kind, snakemake.params.job["settings"], *names)

    def path(self, name: str) -> str | None:
        return self._files.get(name) or None

    @property
    def seed(self) -> int:
        return self.settings.seed

    @property
    def batch(self) -> tuple[int, int]:
        """This job's first item, and the step to its next."""
        return int(self._wildcards.batch) - 1, int(self._wildcards.batches)

    @property
    def seen(self) -> list[str]:
        """Those of the stages in its step's `sees` that the job's subset has."""
        return list(dict(self._params.job["context"]).get(self._wildcards.subset, ()))

    @property
    def subset(self) -> str:
        return unquote(self._wildcards.subset)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What ingestion found; see `ingest.summary_of`."""
        return dict(read_json(self._files.summary))

    @cached_property
    def whole(self) -> Alignment:
        """The input `sequences`, with every taxon."""
        return self.read_sequences(self._files.sequences)

    def read_sequences(self, path: PathLike) -> Alignment:
        described, subset = _treatment(path), Path(path).stem
        if not described and self.summary["alphabet"] == MIXED.name and subset != "all":
            described = read_json(Path(path).parents[1] / f"work/{subset}/alphabet.json")
        described = described or self.summary
        if subset == PORTABLE_SUBSET:
            found = read_portable_fasta(path, described, tuple(self.summary["taxa"]))
        else:
            found = read_result_fasta(path, described)
        return replace(found, variable_only=self.summary["variable_only"])

    @cached_property
    def alignment(self) -> Alignment:
        """The input `sequences`, with the taxa that a tree can place."""
        return self.whole.without_empty_rows()

    @cached_property
    def completed(self) -> Alignment:
        """The taxa that a tree can place, with any constant sites after their own."""
        own, counts = self.whole.without_empty_rows(), self.constant_sites_of(self.whole)
        return own.with_constant_sites(counts) if counts else own

    def constant_sites_of(self, subset: Alignment) -> list[int] | None:
        """The setting counts those of the whole alignment, so a smaller subset has none."""
        is_whole = subset.site_count == self.summary["sites"]
        return self.summary["constant_sites"] if is_whole else None

    @property
    def taxa(self) -> Taxa:
        return self.alignment.taxa if self.path("sequences") else tuple(self.summary["taxa"])

    @cached_property
    def layout(self) -> Layout:
        return layout_in_use(Layout.from_json(self.summary["layout"]), self.path("partitions"))

    @cached_property
    def subsets(self) -> Subsets:
        subsets = Subsets.of(self.layout, self.settings.codon_start)
        if self.treatment.get("alphabet", "dna") in ("dna", "ry", "mixed"):
            return subsets
        return Subsets(subsets.site_count, subsets.loci)  # amino acids have no codon positions

    @cached_property
    def treatment(self) -> dict[str, Any]:
        """How the input `sequences` were treated, if they were; see `Treated`."""
        return _treatment(path) if (path := self.path("sequences")) else {}

    def sites(self, subset: str) -> Integers:
        """Of the whole alignment, for each of the subset's columns."""
        if self.treatment:
            return np.array(self.treatment["sites"], int)
        if not (path := self.path("verdicts")):
            return self.subsets.sites(subset)
        from phylowf.tables import read_table

        return self.subsets.sites(subset, read_table(path).set_index("subset")["verdict"].to_dict())

    @property
    def user_trees(self) -> list[Tree]:
        """One whose `taxa` are only some of the job's is a constraint on those."""
        path = self.path("trees")
        return read_trees(path, self.taxa, self.left_out, partial=True) if path else []

    @property
    def fixed_tree(self) -> Tree | None:
        return read_fixed_tree(self.path("fixed_tree"), self.taxa, self.left_out)

    @property
    def method_trees(self) -> dict[str, Tree | None]:
        return {method: read_result_tree(path) for method, path in self._params.trees.items()}

    @property
    def left_out(self) -> list[str]:
        """Taxa that the user's other files may name, though the job lacks them."""
        return [*self.summary["left_out"], *set(self.summary["taxa"]).difference(self.taxa)]


def read_treatment(dataset: Path, subset: str) -> dict[str, Any]:
    """How a subset was treated, as `Treated` wrote it; nothing for one that was not."""
    is_treated = split_name(subset)[1]
    return dict(read_json(dataset / f"work/{subset}/treatment.json")) if is_treated else {}


def _treatment(sequences: PathLike) -> dict[str, Any]:
    return read_treatment(Path(sequences).parents[1], Path(sequences).stem)
