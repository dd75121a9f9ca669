"""What the analyses' bootstrap replicates say together, and the tree on which they agree."""

from functools import cached_property

import numpy as np

from phylowf.alignment.layout import Loci
from phylowf.arrays import Booleans, Floats
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.inference.comparison import Comparison
from phylowf.likelihood.inference.evidence import Evidence
from phylowf.likelihood.inference.influence import blocks
from phylowf.likelihood.inference.scores import deviation
from phylowf.likelihood.inference.support import Support, site_replicates, split_support
from phylowf.likelihood.models import Model
from phylowf.seeds import generator
from phylowf.tree.constraints import are_compatible
from phylowf.tree.moves import resolved
from phylowf.tree.tree import Tree


class Votes:
    """All analyses resample the same sites in each replicate.

    Args:
        is_used: If given, only these sites count.
    """

    def __init__(
        self, evidence: Evidence, data: Data, seed: int, is_used: Booleans | None = None
    ) -> None:
        self.evidence, self.data, self._seed = evidence, data, seed
        self.weights = data.weights if is_used is None else data.weights_of(is_used)

    def of_sites(self, is_used: Booleans) -> "Votes":
        return Votes(self.evidence, self.data, self._seed, is_used)

    @cached_property
    def _totals(self) -> dict[Model, Floats]:
        scores = self.evidence.scores
        totals = site_replicates([own.gains for own in scores.values()], self.weights, self._seed)
        return dict(zip(scores, totals, strict=True))

    @cached_property
    def by_model(self) -> dict[Model, Support]:
        """Each one's bootstrap support."""
        return {model: self._support(model, totals) for model, totals in self._totals.items()}

    @property
    def recoded(self) -> Support | None:
        return next((own for model, own in self.by_model.items() if model.is_recoded), None)

    @cached_property
    def dissent(self) -> dict[int, float]:
        """How firmly recoded data keep each of the usual tree's splits, from 0 to 1."""
        usual, recoded = self.evidence.scores[self.evidence.usual].trees[0], self.recoded or {}
        return {
            split: float(np.interp(recoded.get(split, 0.0), policy.RECODED_DISSENT, (0, 1)))
            for split in usual.splits
        }

    @cached_property
    def extrapolated(self) -> dict[Model, Support]:
        """Each richer model's support if as much bias remained as it has removed.

        A tree's score is moved again by the change from the usual model, less the part of that
        change which chance could explain. Unlike support, this does not grow with the alignment
        for a clade that the model has weakened. A model that only mutes the sites, signal and noise
        alike, has removed no bias, so the usual scores are first scaled down to its noise.
        """
        usual, found = self.evidence.scores[self.evidence.usual], {}
        for model, scores in self.evidence.scores.items():
            if model.is_usual or model.is_recoded or scores.trees[0] not in usual.rows:
                continue
            added, first = np.zeros(len(scores.trees)), scores.trees[0]
            for row, tree in enumerate(scores.trees):
                if row and tree in usual.rows:
                    own, before = scores.gains[row], usual.lead(tree, first)
                    noise = [float(deviation(gains, self.weights)) for gains in (own, before)]
                    change = own - before * min(noise[0] / max(noise[1], 1e-9), 1)
                    total, spread = change @ self.weights, deviation(change, self.weights)
                    added[row] = np.sign(total) * max(abs(total) - policy.CHANCE_Z * spread, 0)
            found[model] = self._support(model, self._totals[model] + added)
        return found

    def by_block(self, loci: Loci) -> Support:
        """The recommended model's support when whole loci, or runs of sites, are resampled."""
        data, model = self.data, self.evidence.recommended
        gains = self.evidence.scores[model].gains
        units = blocks(data.site_count, loci, data.is_in_order)
        sums = np.array([gains[:, data.pattern_of_site[at]].sum(axis=1) for at in units])
        chances, count = np.full(len(sums), 1 / len(sums)), policy.REPLICATES[1]
        drawn = generator(self._seed, "blocks").multinomial(len(sums), chances, count)
        return self._support(model, drawn @ sums)

    def _support(self, model: Model, totals: Floats) -> Support:
        return split_support(self.evidence.scores[model].trees, totals, self._seed)

    @cached_property
    def _common_trees(self) -> dict[Model, list[Tree]]:
        """Those that every model has scored, in each one's order."""
        scores, ranked = self.evidence.scores, {}
        for model, own in scores.items():
            order = np.argsort(-(own.gains @ self.weights), kind="stable")
            trees = (own.trees[row] for row in order)
            ranked[model] = [t for t in trees if all(t in other.rows for other in scores.values())]
        return ranked

    def comparison(self, split: int) -> Comparison | None:
        """None if the models share no tree with the split, or none without it."""
        trees = self._common_trees[self.evidence.recommended]
        having = next((tree for tree in trees if split in tree.splits), None)
        rival = next((tree for tree in trees if split not in tree.splits), None)
        return None if having is None or rival is None else self._compared(having, rival)

    def _compared(self, first: Tree, second: Tree) -> Comparison:
        leads = {model: own.lead(first, second) for model, own in self.evidence.scores.items()}
        return Comparison(first, second, leads, self.weights)

    @cached_property
    def _biased_splits(self) -> dict[Model, frozenset[int]]:
        """Where each one's best tree departs from the recommended model's, if by more than chance.

        A bias also makes the clades around the one that it favours, whose own leads do not show it.
        """
        recommended, found = self.evidence.recommended, {}
        for model, trees in self._common_trees.items():
            pair = self._compared(trees[0], self._common_trees[recommended][0])
            is_biased = abs(pair.shift_z(model, recommended)) >= policy.VOTER_Z
            found[model] = pair.having.splits ^ pair.rival.splits if is_biased else frozenset()
        return found

    def voters(self, split: int) -> list[Model]:
        """The analyses that differ from the recommended model on a clade by no more than chance.

        One that differs by more is biased there or, if it sees recoded data, has lost the signal.
        The longer the alignment, the fewer are left. An average only steadies models of like merit,
        so data that pay for the hundreds of parameters of their own profiles leave just that model.
        A fit with a flaw of its own has no vote.
        """
        recommended, found = self.evidence.recommended, self.comparison(split)
        if found is None or recommended.estimates_profiles:
            return [recommended]
        near = (m for m in found.leads if abs(found.shift_z(m, recommended)) < policy.VOTER_Z)
        flaws = self.evidence.flaws
        sound = (m for m in near if {*flaws[m]} <= {*flaws[recommended]})
        return [model for model in sound if split not in self._biased_splits[model]]

    @cached_property
    def wary(self) -> dict[Model, Support]:
        """`by_model`, but `extrapolated` for the richer models."""
        return self.by_model | self.extrapolated

    def pooled(self, split: int) -> float:
        """The voters' mean `wary` support."""
        voters = self.voters(split)
        weights = [policy.RECODED_VOTE if model.is_recoded else 1 for model in voters]
        return float(np.average([self.wary[m].get(split, 0.0) for m in voters], weights=weights))

    @cached_property
    def tree(self) -> Tree:
        return self.consensus({})

    def consensus(self, given: Support) -> Tree:
        """The greedy one of `pooled`, if every challenge was made; or else the recommended model's
        best tree.

        Args:
            given: For some splits, what counts in place of `pooled`.
        """
        best = self.evidence.scores[self.evidence.recommended].trees[0]
        if not self.evidence.has_consensus:
            return best
        # Extrapolation can overshoot to a clade that hardly any analysis has.
        shares = (pair for own in self.by_model.values() for pair in own.items())
        splits = {split for split, share in shares if share >= policy.LEAST_VOTE} | best.splits
        votes = {split: self.pooled(split) for split in splits - given.keys()} | given
        kept: list[int] = []
        for split in sorted(votes, key=lambda s: (-votes[s], s not in best.splits, s)):
            if all(are_compatible(split, other) for other in kept):
                kept.append(split)
        return self.data.rooted(resolved(Tree.from_splits(best.taxa, kept)))
