"""What a clade is called: by the user's name for it, or else by its members."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from phylowf.errors import in_prose
from phylowf.files.names import taxon_labels
from phylowf.tree.groups import as_clade
from phylowf.tree.tree import Tree, members

_MOST_PARTS, _MOST_EXCEPTED, _EXAMPLES = 6, 3, 3
_LONGEST_NAME = 48  # characters, which is enough for a trinomial


def descriptions(clades: pd.DataFrame, recommended: Tree, outgroup: Sequence[str]) -> list[str]:
    """Words of its own for each row of `clades.tsv`, given its `side` and `split` as bits."""
    rows = list(clades[["name", "side", "split", "number"]].itertuples(index=False))
    groups = {side: name for name, side, split, _ in rows if name and split in recommended.splits}
    labels = taxon_labels(recommended.taxa, _LONGEST_NAME)
    words = [
        name
        or by_members(as_clade(recommended, split, outgroup), labels, groups, f"clade {number}")
        for name, _, split, number in rows
    ]
    uses = Counter(words)  # a user's name may be that of a taxon
    return [
        own if name or uses[own] == 1 else f"{own} (clade {number})"
        for own, (name, _, _, number) in zip(words, rows, strict=True)
    ]


def is_numbered(description: str, number: int) -> bool:
    """Whether a clade was too large to describe, and so goes by its number."""
    return description.startswith(f"clade {number} (")


def by_members(
    clade: int, labels: Sequence[str], groups: Mapping[int, str] = {}, title: str = "a clade"
) -> str:
    """Its members; if they are many, the user's groups among them; or else a title and a few."""
    if clade.bit_count() <= _MOST_PARTS:
        return " + ".join(labels[taxon] for taxon in members(clade))
    parts, rest = [], clade
    for group in sorted(groups, key=int.bit_count, reverse=True):
        if group & rest == group:
            parts.append(groups[group])
            rest ^= group
    parts += [labels[taxon] for taxon in members(rest)]
    if len(parts) <= _MOST_PARTS:
        return " + ".join(parts)
    others = [label for taxon, label in enumerate(labels) if not clade >> taxon & 1]
    if len(others) <= _MOST_EXCEPTED:
        return f"all taxa but {in_prose(others)}"
    return f"{title} ({clade.bit_count():,} taxa, with {in_prose(parts[:_EXAMPLES])})"
