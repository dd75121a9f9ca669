"""A dataset's `trees` and `fixed_tree`, and what to tell the user about them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from phylowf.errors import UserError, listing
from phylowf.files.text import PathLike, read_text
from phylowf.tree.moves import resolved
from phylowf.tree.newick import UserTree, read_trees, read_user_trees
from phylowf.tree.tree import Taxa, Tree

# MCMCtree's and PAML's ages of nodes, such as 'B(0.06,0.08)', '>0.06<0.08' and '@0.07'.
_CALIBRATION = re.compile(r"\)\s*['\"]?(?:(?:[BLUG]|S[NT])\(|[<>@]\s*[0-9.])")


def read_fixed_tree(path: PathLike | None, taxa: Taxa, excluded: Sequence[str]) -> Tree | None:
    """Unrooted. `fixed_root` has its root."""
    if path is None:
        return None
    tree, *others = read_trees(path, taxa, excluded)
    if others:
        raise UserError(f"{path}: `fixed_tree` takes one topology. Give the others under `trees`.")
    return tree


def read_usual_tree(
    path: PathLike, taxa: Taxa, excluded: Sequence[str]
) -> tuple[Tree, dict[int, float]]:
    """Unrooted and with any polytomy resolved; and the support that the file gives its splits."""
    found, *others = read_user_trees(path, taxa, excluded)
    if others:
        raise UserError(f"{path}: `usual_tree` takes one tree. Give the others under `trees`.")
    return resolved(found.tree.with_lengths(None).beside(0)), dict(found.support)


def fixed_root(path: PathLike | None, taxa: Taxa, excluded: Sequence[str]) -> list[str]:
    """The taxa on the smaller side of the fixed tree's root, or none if it has no root."""
    if path is None:
        return []
    first, *others = map(_root, read_user_trees(path, taxa, excluded, partial=True))
    return first if all(other == first for other in others) else []


def tree_notes(
    files: Mapping[str, Any], taxa: Taxa, excluded: Sequence[str], outgroup: Sequence[str]
) -> list[str]:
    """What was done with all that `trees` and `fixed_tree` say beyond their topologies."""
    return [
        note
        for setting in ("trees", "fixed_tree")
        if (path := files.get(setting))
        for note in _notes(path, taxa, excluded, setting == "fixed_tree", outgroup)
    ]


def _notes(
    path: PathLike, taxa: Taxa, excluded: Sequence[str], is_fixed: bool, outgroup: Sequence[str]
) -> list[str]:
    trees, name = read_user_trees(path, taxa, excluded, partial=True), Path(path).name
    notes = []
    if pruned := sorted({repr(label) for found in trees for label in found.pruned}):
        notes.append(f"{name} was pruned of {listing(pruned)}, which the analysis lacks.")
    if _CALIBRATION.search(read_text(path)):
        notes.append(f"The calibrations in {name} are not used. Give them under `ages`.")
    if is_fixed:
        return notes + _root_notes(name, trees, fixed_root(path, taxa, excluded), outgroup)
    for number, found in enumerate(trees, 1):
        if free := [repr(taxon) for taxon in taxa if taxon not in found.tree.taxa]:
            notes.append(
                f"Tree {number} of {name} lacks {listing(free, 5)}, so it is a constraint on the "
                "other taxa, and these may go anywhere. Parsimony does not score it."
            )
            if more := sum(len(later.tree.taxa) < len(taxa) for later in trees[number:]):
                notes[-1] += f" The same holds for {more:,} more of its trees."
            break
    if any(found.is_rooted for found in trees):
        notes.append(f"The trees of {name} are tested without their roots.")
    return notes


def _root(found: UserTree) -> list[str]:
    sides = found.tree.children[found.tree.root]
    if not found.is_rooted or len(sides) != 2:
        return []
    return found.tree.smaller_side(found.tree.clades[sides[0]])


def _root_notes(
    name: str, trees: Sequence[UserTree], side: list[str], outgroup: Sequence[str]
) -> list[str]:
    if not any(found.is_rooted for found in trees):
        return []
    if not side:
        return [f"The root of {name} is not used, since it does not lie on one branch."]
    between = f"between {listing(side, 4)} and the other taxa"
    if not outgroup:
        return [f"{name} is rooted {between}, and the analysis keeps that root."]
    if set(outgroup) in ({*side}, {*trees[0].tree.taxa} - {*side}):
        return []
    return [f"`outgroup` overrules the root of {name}, which lies {between}."]
