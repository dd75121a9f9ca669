"""What the jobs that fit models read."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.layout import Loci
from phylowf.files.text import read_json
from phylowf.gene_trees.stage import loci_in_batches, parsed_trees
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.inference.hypotheses import Hypotheses
from phylowf.likelihood.inference.site_map import SiteMap
from phylowf.likelihood.models import Model
from phylowf.likelihood.part import Part
from phylowf.tree.tree import Tree
from phylowf.workflow.inputs import Inputs
from phylowf.workflow.stages.likelihood import STORE, LikelihoodSettings
from phylowf.workflow.user_trees import read_usual_tree

FEWEST_SITES = 50  # for a model of their own


class LikelihoodInputs(Inputs):
    settings: LikelihoodSettings

    def __init__(self, snakemake: Any, kind: type[LikelihoodSettings] = LikelihoodSettings) -> None:
        super().__init__(snakemake, kind)

    @cached_property
    def alignment(self) -> Alignment:
        return self.completed

    @property
    def is_completed(self) -> bool:
        """Whether constant sites were added, which belong to no locus or codon position."""
        return bool(self.constant_sites_of(self.whole))

    @cached_property
    def _setup(self) -> dict[str, Any]:
        return dict(read_json(self._files.setup))

    def columns(self, kind: str) -> Loci:
        """The `parts`, the `strata`, or the `subsets` among which a clade's lead is divided."""
        return {name: np.array(at, int) for name, at in self._setup[kind].items()}

    @property
    def models(self) -> list[Model]:
        """The candidates, the usual one first."""
        return [Model.from_json(saved) for saved in self._setup["models"]]

    @property
    def outgroup(self) -> list[str]:
        """Those of its taxa that have data here."""
        return [name for name in self.settings.outgroup if name in self.taxa]

    @cached_property
    def data(self) -> Data:
        parts, *strata = map(self.columns, ("parts", "strata", "framed"))
        return Data.of(self.alignment, parts, self.outgroup, *strata)

    @property
    def hypotheses(self) -> Hypotheses:
        """Without the user's `clades` and `trees`, which only the last job needs."""
        found = Hypotheses(fixed=self.fixed_tree)
        if path := self.path("usual_tree"):
            tree, support = read_usual_tree(path, self.taxa, self.left_out)
            return found._replace(usual=tree, given_support=support)
        return found

    @property
    def store(self) -> Path:
        """The folder of the subset's finished tasks."""
        return Path(self._files.setup).with_name(Path(STORE).name)

    @property
    def site_map(self) -> SiteMap:
        sites = self.sites(self.subset)
        loci = {} if self.is_completed else self.locus_columns
        return SiteMap(self.layout.kept[sites] + 1, loci, self.columns("subsets"))

    @property
    def gene_trees(self) -> list[Tree]:
        """The recommended ones, from the batches of the input `genes`."""
        loci = loci_in_batches(map(read_json, self._files.genes))
        return parsed_trees(loci, "recommended", tuple(self.summary["taxa"]))

    @cached_property
    def fits(self) -> dict[str, Fit]:
        """By label: each role's best tree, `rival`, and the user's trees."""
        saved = read_json(self._files.fits)
        return {label: Fit.from_json(fit, self.taxa) for label, fit in saved.items()}

    @property
    def locus_columns(self) -> Loci:
        """Each locus that the subset has, by its columns there."""
        column_of = np.full(self.subsets.site_count, -1)
        column_of[self.sites(self.subset)] = np.arange(self.whole.site_count)
        found = {name: column_of[sites] for name, sites in self.subsets.loci.items()}
        return {name: at[at >= 0] for name, at in found.items() if (at >= 0).any()}

    @cached_property
    def loci(self) -> list[Part]:
        """The subset's loci that have sites enough for a model of their own."""
        if self.is_completed:
            return []
        masks = self.alignment.masks()
        loci = self.subsets.parts(self.sites(self.subset), "loci", FEWEST_SITES)
        return [Part.of(name, at, masks[:, at]) for name, at in loci.items()]
