"""Groups of taxa in tables and in sentences."""

import re
from collections.abc import Iterable, Sequence

from phylowf.tree.newick import quoted
from phylowf.tree.tree import Tree


def group_text(names: Iterable[str]) -> str:
    """A Newick list such as `(A,B,'C d')`."""
    return f"({','.join(map(quoted, names))})"


def group_names(text: str) -> list[str]:
    words = re.findall(r"'(?:[^']|'')*'|[^,()']+", text)
    return [word[1:-1].replace("''", "'") if word.startswith("'") else word for word in words]


def as_clade(tree: Tree, side: int, outgroup: Sequence[str] = ()) -> int:
    """The side of a split that a reader thinks of: away from the outgroup, or else the smaller."""
    other = tree.everything ^ side
    roots = [1 << tree.taxa.index(name) for name in outgroup if name in tree.taxa]
    if roots:
        return other if side & roots[0] else side
    return min(side, other, key=lambda clade: (clade.bit_count(), clade & 1))
