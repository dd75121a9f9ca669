"""A mixture as a `Fitter`."""

import numpy as np
from numpy.typing import DTypeLike

from phylowf.arrays import Booleans, Floats
from phylowf.likelihood.models.components import Values
from phylowf.likelihood.models.components.exchangeabilities import Estimated
from phylowf.likelihood.models.components.frequencies import Offsets
from phylowf.likelihood.models.first_lengths import first_lengths
from phylowf.likelihood.models.fitter import Fitter, Summary
from phylowf.likelihood.models.mixture import LENGTH, Classes, Matrices, Mixture
from phylowf.tree.tree import Tree


class MixtureFitter(Mixture, Fitter):
    def scaled(self, rows: Floats, factors: Floats) -> Floats:
        scaled = rows.copy()
        scaled[:, LENGTH] *= factors
        return scaled

    def joined(self, first: Floats, second: Floats) -> Floats:
        length = first[LENGTH] + second[LENGTH]
        mean = (first * first[LENGTH] + second * second[LENGTH]) / max(length, 1e-300)
        return np.append(length, mean[1:])

    def start(self, tree: Tree) -> Floats:
        parameters = self.filled("start", len(tree.clades))
        self.rows(parameters)[:-1, LENGTH] = first_lengths(self.part, tree)
        return parameters

    def start_like(self, summary: Summary, lengths: Floats, known: Values | None = None) -> Floats:
        """A start from the fit of another model to these strata, or to all of them as one.

        Args:
            known: That fit's values, if it is a mixture's. Those that this model has too are kept.
        """
        values = self.values(parameters := self.filled("start", len(lengths) + 1))
        given = {"exchangeabilities": summary.exchangeabilities}
        if summary.variance.any() or summary.odds.any():
            given |= {"variance": summary.variance[:, None], "odds": summary.odds[:, None]}
        given |= {
            n: v for n, v in (known or {}).items() if n in values and v.shape == values[n].shape
        }
        if len(summary.rates) == len(self.part.strata):
            if not {"profile_weights", "offsets"} <= given.keys():
                given["offsets"] = self.component(Offsets).start_from(summary.frequencies)
            given["stratum_rates"] = np.log(summary.rates)[:, None]
        for name, value in given.items():
            if name in values and value is not None:
                values[name][:] = value
        values["length"][:-1, 0] = lengths
        if "heterotachy" in values.keys() - given.keys():
            # Equal classes are a saddle point, which a fit leaves in the direction that gains most.
            logs = np.log(lengths + lengths.mean())
            values["heterotachy"][:-1, 0] = 0.3 * (logs - logs.mean()) / (logs.std() + 1e-9)
        return parameters

    def limits(self, parameters: Floats) -> tuple[Floats, Floats]:
        nodes = len(self.rows(parameters))
        return self.preconditioner(parameters), self.filled("upper_bound", nodes)

    def perturbed(self, parameters: Floats, leaves: int, random: np.random.Generator) -> Floats:
        """Maxima differ in which branches are long in which class."""
        values = self.values(parameters := parameters.copy())
        values["length_class_odds"][:] = 0.0
        values["heterotachy"][:] = random.normal(0, 0.5, values["heterotachy"].shape)
        return parameters

    def summary(self, parameters: Floats) -> Summary:
        values, strata = self.values(parameters), range(len(self.part.strata))
        classes = Classes(
            self, self.values(np.append(parameters[: self.shared], [0.0] * self.width))
        )
        estimated = self.component(Estimated)

        def by_stratum(name: str) -> Floats:
            own = [values.get(f"{name} {stratum}", np.zeros(1)).item() for stratum in strata]
            return values.get(name, np.array(own)).ravel()

        return Summary(
            (classes.weights[..., None] * classes.frequencies[:, :, :, 0]).sum(axis=(1, 2)),
            estimated and estimated.by_pair(values),
            by_stratum("variance"),
            by_stratum("odds"),
            classes.stratum_rates,
        )

    def lengths(self, tree: Tree, parameters: Floats) -> Floats:
        return self.rows(parameters)[:-1, LENGTH].copy()

    def matrices(
        self, parameters: Floats, precision: DTypeLike, is_root: Booleans | None = None
    ) -> Matrices:
        nodes = len(self.rows(parameters))
        is_root = np.arange(nodes) == nodes - 1 if is_root is None else is_root
        return Matrices(self, self.values(parameters), is_root, precision)

    def held(self, parameters: Floats) -> Booleans:
        return self.filled("is_slow", len(self.rows(parameters))) > 0
