"""All that the verdict on the clades is read from."""

from typing import NamedTuple

from phylowf.likelihood.inference.scores import Scores
from phylowf.likelihood.inference.stretches import Stretch
from phylowf.likelihood.models import CHALLENGES, Model


class Evidence(NamedTuple):
    """
    Attributes:
        scores: Under each model, the usual one first.
        flaws: Of each model's fit to its best tree; see `Fit.flaws`.
        is_fixed: Whether the user gave the tree of every model.
    """

    scores: dict[Model, Scores]
    recommended: Model
    stretches: list[Stretch]
    flaws: dict[Model, list[str]]
    is_fixed: bool = False

    @property
    def usual(self) -> Model:
        return next(iter(self.scores))

    @property
    def plain(self) -> Model:
        """The usual model with the codon positions that were found unasked, if any were."""
        framed = (m for m in self.scores if m.has_codons and m == m.base and not m.is_recoded)
        return next(framed, self.usual)

    @property
    def challengers(self) -> dict[str, Model]:
        """The first model that makes each of the `CHALLENGES`."""
        return {model.challenge: model for model in reversed(self.scores) if model.challenge}

    @property
    def lacking(self) -> list[str]:
        """The challenges that no model made."""
        return [name for name in CHALLENGES if name not in self.challengers]

    @property
    def has_consensus(self) -> bool:
        """Whether the analyses vote on the recommended tree."""
        return not (self.lacking or self.is_fixed)
