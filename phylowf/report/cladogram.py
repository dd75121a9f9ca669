"""The tree whose branches the reader chooses, and what is shown of each clade.

`templates/cladogram.html` draws it. Branch lengths are left out, so that the shortest branch,
which is often the one in doubt, is as easy to read and to choose as any other.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phylowf.files.names import taxon_labels
from phylowf.report.blocks import Branch, Card, Cladogram, Tip
from phylowf.report.figures.trees import nodes_of_sides, positions
from phylowf.tree.tree import Tree


class _Layout(NamedTuple):
    """Of each node. Attributes: across: In percent, from the root to the tips."""

    across: list[float]
    rows: list[float]
    levels: int


def cladogram(tree: Tree, cards: Sequence[Card], caption: str) -> Cladogram:
    """Args: tree: Rooted."""
    across, rows, levels = _layout(tree)
    nodes = nodes_of_sides(tree, [card.side for card in cards])
    card_at = {nodes[card.side]: card for card in reversed(cards) if card.side in nodes}
    branches = [
        Branch(across[parent], rows[parent], across[node], rows[node], card_at.get(node))
        for node, parent in enumerate(tree.parents[:-1])
    ]
    labels = taxon_labels(tree.taxa)
    tips = [Tip(taxon, name, labels[taxon], rows[taxon]) for taxon, name in enumerate(tree.taxa)]
    return Cladogram(
        caption,
        sorted(tips, key=lambda tip: tip.row),
        sorted(branches, key=lambda branch: branch.row),
        levels,
        cards,
        [card for card in cards if card.side not in nodes],
    )


def _layout(tree: Tree) -> _Layout:
    heights = np.zeros(len(tree.clades))
    for node in tree.inner_nodes:
        heights[node] = 1 + heights[list(tree.children[node])].max()
    across = 100 * (1 - heights / heights.max())
    return _Layout(across.round(2).tolist(), positions(tree)[1].tolist(), int(heights.max()))
