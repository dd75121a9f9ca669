"""The recommended tree, rooted, with what is known of each of its nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import pandas as pd

from phylowf.tree.rooting import for_display
from phylowf.tree.tree import Tree
from phylowf.verdict.status import Status


class Judgement(NamedTuple):
    """A row of `clades.tsv`. Confidence and the supports are in percent."""

    number: int
    name: str
    status: Status
    confidence: int
    support: float
    support_usual: float
    cause: str


@dataclass(frozen=True, eq=False)
class JudgedTree:
    """
    Attributes:
        has_outgroup: Without one, the root is the midpoint and is only for display.
        nodes: The two nodes below the root are the ends of one edge, and share its judgement.
        absent: The user's clades that were tested, and that the tree lacks.
    """

    tree: Tree
    has_outgroup: bool
    nodes: dict[int, Judgement]
    absent: list[Judgement]

    @classmethod
    def of(cls, recommended: Tree, clades: pd.DataFrame, outgroup: Sequence[str]) -> Self:
        """Args: clades: `clades.tsv`, as `with_splits` gives it."""
        tree = for_display(recommended, outgroup)
        by_split: dict[int, list[tuple[int, Judgement]]] = {}
        for split, side, own in _judgements(clades):
            by_split.setdefault(split, []).append((side, own))
        nodes = {}
        for node in tree.inner_nodes[:-1]:
            if rows := by_split.get(tree.split(node)):
                names = [_name_at(tree, node, side, own.name) for side, own in rows if own.name]
                nodes[node] = rows[0][1]._replace(name=" / ".join(filter(None, names)))
        lacking = (rows for split, rows in by_split.items() if split not in tree.splits)
        absent = [own for rows in lacking for _, own in rows if own.name]
        return cls(tree, bool(tree.clade_of(outgroup)), nodes, absent)


def _judgements(clades: pd.DataFrame) -> Iterator[tuple[int, int, Judgement]]:
    for row in clades[clades["confidence"].notna()].itertuples():
        numbers = int(row.confidence), float(row.support_recommended), float(row.support_usual)
        own = Judgement(row.number, row.name, Status(row.status), *numbers, row.cause)
        yield row.split, row.side, own


def _name_at(tree: Tree, node: int, side: int, name: str) -> str:
    """A group that holds the root has no node, so the node on its other side stands for it."""
    if tree.clades[node] == side:
        return name
    return "" if side in tree.node_of else f"all but {name}"
