"""A tree with a clade against a tree without it, under every model."""

from dataclasses import dataclass

from phylowf.arrays import Floats
from phylowf.likelihood import policy
from phylowf.likelihood.inference.scores import deviation
from phylowf.likelihood.models import Model
from phylowf.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class Comparison:
    """The recommended model's best tree with a clade, against its best without it.

    Attributes:
        leads: The first tree's under each model, by site pattern.
    """

    having: Tree
    rival: Tree
    leads: dict[Model, Floats]
    weights: Floats

    def lead(self, model: Model) -> float:
        return float(self.leads[model] @ self.weights)

    def deviation(self, model: Model) -> float:
        return float(deviation(self.leads[model], self.weights))

    def shift_z(self, before: Model, after: Model) -> float:
        """The lead's fall from one model to another, in its standard deviations."""
        spread = deviation(self.leads[before] - self.leads[after], self.weights)
        return (self.lead(before) - self.lead(after)) / max(float(spread), policy.LEAST_DEVIATION)
