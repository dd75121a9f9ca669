"""The ancestors and edge lengths of one tree."""

import numpy as np
import pandas as pd

from phylowf.arrays import Floats
from phylowf.parsimony.probability import ProbabilityParsimony
from phylowf.parsimony.sankoff import Sankoff
from phylowf.tree.labels import clade_labels, edge_names, node_names
from phylowf.tree.tree import Tree


def reconstruct(
    parsimony: ProbabilityParsimony, tree: Tree, saturation: float
) -> tuple[Floats, Floats]:
    """Optimal vectors (site classes by nodes by merged states) and the length of each edge.

    The optimum is seldom unique. This is the one that the interior-point method converges to, which
    lies inside the set of optima, so a tie between states shows as a mixture of them. Nodes that a
    site's subtree passes through are spaced evenly along their edge, and share its length equally.
    """
    classes = parsimony.classes
    vectors: Floats = np.zeros((len(classes.weights), len(tree.clades), classes.vectors.shape[2]))
    vectors[:, : len(tree.taxa)] = classes.vectors
    chosen = np.flatnonzero(classes.states)
    solved = vectors[chosen]
    whole = parsimony.solved(tree, chosen, saturation, solved).solutions.distances.astype(float)
    vectors[chosen] = np.maximum(solved, 0)
    vectors = _interpolated(tree, vectors)

    distances = np.abs(vectors[:, :-1] - vectors[:, tree.parents[:-1]]).sum(axis=2) / 2
    costs = whole if saturation == np.inf else -saturation * np.log1p(-whole / saturation)
    return vectors, classes.weights @ (distances * costs / np.maximum(whole, 1e-300))


def _interpolated(tree: Tree, vectors: Floats) -> Floats:
    """Make each node that has no vector the mean of its neighbours."""
    sums = vectors.sum(axis=2, keepdims=True)
    is_set = sums > 0
    # Upwards, each node becomes `constant + follows * parent`.
    constant, follows = vectors / np.where(is_set, sums, 1), np.zeros_like(sums)
    for node in range(len(tree.clades)):
        children = list(tree.children[node])
        pull = np.maximum((1 - follows[:, children]).sum(axis=1) + (node != tree.root), 1e-300)
        mean = constant[:, children].sum(axis=1) / pull
        constant[:, node] = np.where(is_set[:, node], constant[:, node], mean)
        follows[:, node] = np.where(is_set[:, node], 0, 1 / pull)
    for node in reversed(tree.edges):
        constant[:, node] += follows[:, node] * constant[:, tree.parents[node]]
    return constant


def probability_tables(
    parsimony: ProbabilityParsimony, tree: Tree
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each edge's lengths, and each inner node's vector at each site under the JC length."""
    vectors, length_jc = reconstruct(parsimony, tree, parsimony.saturation)
    length_stat = reconstruct(parsimony, tree, np.inf)[1]
    edges = edge_names(tree).assign(length_stat=length_stat.round(6), length_jc=length_jc.round(6))

    classes, states = parsimony.classes, parsimony.characters.states
    merged = classes.merged_state
    sharers = (merged[:, :, None] == merged[:, None]).sum(axis=2)
    inner = np.take_along_axis(vectors[classes.of_pattern, len(tree.taxa) :], merged[:, None], 2)
    inner *= ((merged >= 0) / sharers)[:, None]
    inner[(merged < 0).all(axis=1)] = 1 / len(states)
    by_site = inner[parsimony.characters.patterns.of_site].round(6)
    ancestors = pd.DataFrame(by_site.reshape(-1, len(states)), columns=list(states))
    ancestors.insert(0, "site", np.repeat(np.arange(len(by_site)) + 1, by_site.shape[1]))
    ancestors.insert(1, "node", node_names(tree)[len(tree.taxa) :] * len(by_site))
    return edges, ancestors


def state_table(sankoff: Sankoff, tree: Tree) -> pd.DataFrame:
    """Each inner node's sequence; where several states are equally cheap, all of them in braces."""
    characters, masks = sankoff.characters, sankoff.ancestral_states(tree)[len(tree.taxa) :]
    spelling = {}
    for mask in np.unique(masks).tolist():
        states = "".join(s for bit, s in enumerate(characters.states) if mask >> bit & 1)
        spelling[mask] = states if len(states) == 1 else f"{{{states}}}"
    sequences = [
        "".join(map(spelling.__getitem__, row[characters.patterns.of_site].tolist()))
        for row in masks
    ]
    inner = slice(len(tree.taxa), None)
    return pd.DataFrame(
        {"node": node_names(tree)[inner], "below": clade_labels(tree)[inner], "states": sequences}
    )
