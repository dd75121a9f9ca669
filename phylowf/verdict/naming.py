"""What a clade is called: by the user's name for it, or else by its members."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from phylowf.errors import in_prose
from phylowf.files.names import taxon_labels
from phylowf.tree.groups import as_clade
from phylowf.tree.tree import Tree, members

_MOST_PARTS, _MOST_EXCEPTED, _EXAMPLES = 6, 3, 3
_LONGEST_NAME = 48  # characters, which is enough for a trinomial


def described(clades: pd.DataFrame, recommended: Tree, outgroup: Sequence[str]) -> pd.DataFrame:
    """Rows of `clades.tsv`, with `side` and `split` as bits, and two more columns: a `description`
    of each one's own, and whether it `is_numbered` there for being too large to describe."""
    rows = list(clades[["name", "side", "split", "number"]].itertuples(index=False))
    groups = {side: name for name, side, split, _ in rows if name and split in recommended.splits}
    labels = taxon_labels(recommended.taxa, _LONGEST_NAME)
    sides = [as_clade(recommended, row.split, outgroup) for row in rows]
    whole = [
        row.name or _in_full(side, labels, groups) for row, side in zip(rows, sides, strict=True)
    ]
    uses = Counter(whole)  # a user's name may be that of a taxon

    def description(row: Any, side: int, words: str) -> str:
        if not words:
            return _in_brief(side, labels, groups, f"clade {row.number}")
        return words if row.name or uses[words] == 1 else f"{words} (clade {row.number})"

    return clades.assign(
        description=[*map(description, rows, sides, whole)],
        is_numbered=[not words for words in whole],
    )


def by_members(clade: int, labels: Sequence[str]) -> str:
    """Its members or, if they are many, a few of them."""
    return _in_full(clade, labels, {}) or _in_brief(clade, labels, {}, "a clade")


def _in_brief(clade: int, labels: Sequence[str], groups: Mapping[int, str], title: str) -> str:
    examples = in_prose(_parts(clade, labels, groups)[:_EXAMPLES])
    return f"{title} ({clade.bit_count():,} taxa, with {examples})"


def _in_full(clade: int, labels: Sequence[str], groups: Mapping[int, str]) -> str:
    """Empty if that would take too many words."""
    parts = _parts(clade, labels, groups if clade.bit_count() > _MOST_PARTS else {})
    if len(parts) <= _MOST_PARTS:
        return " + ".join(parts)
    others = [label for taxon, label in enumerate(labels) if not clade >> taxon & 1]
    return f"all taxa but {in_prose(others)}" if len(others) <= _MOST_EXCEPTED else ""


def _parts(clade: int, labels: Sequence[str], groups: Mapping[int, str]) -> list[str]:
    """The user's groups within it, the largest first, and then its other taxa."""
    parts, rest = [], clade
    for group in sorted(groups, key=int.bit_count, reverse=True):
        if group & rest == group:
            parts.append(groups[group])
            rest ^= group
    return parts + [labels[taxon] for taxon in members(rest)]
