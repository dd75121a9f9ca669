"""How tables name a tree's nodes and edges."""

import pandas as pd

from phylowf.tree.newick import quoted
from phylowf.tree.tree import Tree, members


def node_names(tree: Tree) -> list[str]:
    """Leaves go by their taxa and inner nodes by numbers, marked so as to be no taxon's name."""
    mark = "node"
    while any(name.startswith(mark) for name in tree.taxa):
        mark = "_" + mark
    return [*tree.taxa, *(f"{mark}{number}" for number in range(1, len(tree.inner_nodes) + 1))]


def clade_labels(tree: Tree) -> list[str]:
    """The taxa below each node, quoted as in Newick."""
    words = [quoted(name) for name in tree.taxa]
    return [",".join(words[taxon] for taxon in members(clade)) for clade in tree.clades]


def edge_names(tree: Tree) -> pd.DataFrame:
    names = node_names(tree)
    parents = [names[node] for node in tree.parents[:-1]]
    return pd.DataFrame({"node": names[:-1], "parent": parents, "below": clade_labels(tree)[:-1]})
