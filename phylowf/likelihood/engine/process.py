"""What a model's parameters mean, in the terms that all models share."""

from dataclasses import dataclass

import numpy as np

from phylowf.arrays import Floats
from phylowf.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class Process:
    """Sites fall into classes. Each stratum of the sites has an equal run of them to itself.

    Attributes:
        roots: P(class, state at the root), classes by states, given the class's stratum.
        matrices: P(state below | state above, class), edges by classes by states by states.
        shares: Each stratum's share of the sites.
    """

    roots: Floats
    matrices: Floats
    shares: Floats

    @classmethod
    def of(cls, matrices: Floats, shares: Floats) -> "Process":
        """From a whole tree's matrices as `blocks` takes them."""
        families, nodes, members, states, _ = matrices.shape
        by_node = matrices.swapaxes(0, 1).reshape(nodes, families * members, states, states)
        return cls(by_node[-1, :, 0], by_node[:-1], shares)

    def marginals(self, tree: Tree) -> Floats:
        """P(class, state) given the class's stratum, nodes by classes by states."""
        marginals = np.empty((len(tree.clades), *self.roots.shape))
        marginals[tree.root] = self.roots
        for edge in reversed(tree.edges):
            marginals[edge] = (marginals[tree.parents[edge], :, None] @ self.matrices[edge])[:, 0]
        return marginals

    def pooled_marginals(self, tree: Tree) -> Floats:
        """`marginals` for a site drawn from all strata."""
        by_class = np.repeat(self.shares, len(self.roots) // len(self.shares))
        return self.marginals(tree) * by_class[:, None]

    def joints(self, tree: Tree) -> Floats:
        """P(state above, state below) over all sites, edges by states by states."""
        above = self.pooled_marginals(tree)[tree.parents[:-1]]
        return np.einsum("eci,ecij->eij", above, self.matrices)

    def by_stratum(self) -> list["Process"]:
        count = len(self.shares)
        pairs = zip(np.split(self.roots, count), np.split(self.matrices, count, 1), strict=True)
        return [Process(roots, matrices, np.ones(1)) for roots, matrices in pairs]
