"""What the clock's jobs read. Of a subset with DNA and protein, they take the DNA."""

from functools import cached_property
from typing import Any

from phylowf.alignment.alignment import Alignment
from phylowf.arrays import Integers
from phylowf.clock.free import Free
from phylowf.likelihood.data import Data
from phylowf.likelihood.models import GTR_G, general_model
from phylowf.workflow.likelihood_inputs import LikelihoodInputs
from phylowf.workflow.stages.clock import ClockSettings


class ClockInputs(LikelihoodInputs):
    settings: ClockSettings

    def __init__(self, snakemake: Any) -> None:
        super().__init__(snakemake, ClockSettings)
        self._all = LikelihoodInputs(snakemake, ClockSettings)

    @cached_property
    def whole(self) -> Alignment:
        return self._all.whole.by_alphabet()[0][1]

    def sites(self, subset: str) -> Integers:
        return self._all.sites(subset)[self._all.whole.by_alphabet()[0][0]]

    def free(self) -> Free:
        """The usual model's tree, without a clock, under GTR with that model's kind of rates."""
        best = self._all.fits["reversible"]
        if self._all.whole.is_protein is None:
            return Free.of(
                general_model(best.model.rates).usual, Data.of(self.alignment), best.tree
            )
        tree = best.tree.restricted_to(best.tree.clade_of(self.taxa))
        return Free.of(GTR_G, Data.of(self.alignment), tree)
