"""The best fit known of each tree under each model. It only gathers fits, and makes none."""

from collections.abc import Iterable, Mapping

from phylowf.likelihood import policy
from phylowf.likelihood.fit import Fit
from phylowf.likelihood.inference.resampling import TIE
from phylowf.likelihood.models import Model
from phylowf.tree.constraints import Constraint
from phylowf.tree.tree import Tree


class Pool:
    """Args: fixed: For some models, a tree that counts as their best whatever it scores."""

    def __init__(self, fixed: Mapping[Model, Tree] | None = None) -> None:
        self.fixed = fixed or {}
        self._fits: dict[Model, dict[Tree, Fit]] = {}
        self._leaders: dict[Model, Tree] = {}

    def add(self, fits: Iterable[Fit]) -> None:
        for fit in fits:
            own = self._fits.setdefault(fit.model, {})
            fit = own[fit.tree] = _better(own.get(fit.tree), fit)
            leader = own[self._leaders.setdefault(fit.model, fit.tree)]
            # Only a full fit takes the lead from another, and only by more than a tie.
            if (fit.is_full, fit.score) > (leader.is_full, leader.score + TIE):
                self._leaders[fit.model] = fit.tree

    def forget(self, model: Model) -> None:
        del self._fits[model], self._leaders[model]

    def best(self, model: Model) -> Fit:
        return self._fits[model][self.fixed.get(model) or self._leaders[model]]

    def known(self, model: Model, tree: Tree) -> Fit | None:
        return self._fits.get(model, {}).get(tree)

    def fit(self, model: Model, tree: Tree) -> Fit:
        return self._fits[model][tree]

    def is_full(self, model: Model, tree: Tree) -> bool:
        return (known := self.known(model, tree)) is not None and known.is_full

    def ranking(self, model: Model) -> list[Fit]:
        """The leader first, and then by score. Among equals, full fits and resolved trees lead."""
        return sorted(
            self._fits.get(model, {}).values(),
            key=lambda fit: (
                fit.tree != self._leaders[model],
                -round(fit.score, 5),
                not fit.is_full,
                -fit.tree.root,
                fit.tree.clades,
            ),
        )

    def challengers(self, model: Model) -> list[Fit]:
        """The quick fits that might take the lead once they are full, best first."""
        leader = self._fits[model][self._leaders[model]]
        ahead = [fit for fit in self.ranking(model) if fit.score > leader.score + TIE]
        return [fit for fit in [leader, *ahead] if not fit.is_full]

    def best_under(self, model: Model, constraint: Constraint) -> Fit | None:
        if constraint.allows(self.best(model).tree):
            return self.best(model)
        allowed = (fit for fit in self.ranking(model) if constraint.allows(fit.tree))
        return next((fit for fit in allowed if fit.tree.is_resolved), None)


def _better(known: Fit | None, fit: Fit) -> Fit:
    """Of two fits of one tree. A quick one's score is approximate, so a full one replaces it."""
    if known is None:
        return fit
    if known.is_full and fit.is_full:
        is_further = fit.starts > known.starts and fit.score > known.score - policy.FINEST_GAIN
        return fit if is_further or fit.score > known.score + 1e-6 else known
    return max(known, fit, key=lambda own: (own.is_full, own.score))
