"""Trees as text: Newick out; Newick or NEXUS in."""

import re
import sys
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from phylowf.errors import UserError, listing, with_suggestion
from phylowf.files.limits import MOST_TREE_DEPTH, MOST_USER_TREES, check_limit
from phylowf.files.names import match_names
from phylowf.files.nexus import QUOTED, is_nexus, read_commands, unquoted, words
from phylowf.files.text import PathLike, read_text, write_text
from phylowf.tree.constraints import as_split
from phylowf.tree.tree import Taxa, Tree

_COMMENT = r"\[[^\]]*\]?"
_BRANCH_MARK = r"[#$]\s*[0-9.]+|\{[^{}]*\}"  # PAML's and HyPhy's
_BARE_NAME = r"(?<=[(,])\s*+([^(),:;'\[\]\s][^(),:;\[\]\n]*)"
_FEWEST_CONSTRAINED = 4  # taxa; all trees on fewer have one topology
_SLIP = 0.8  # two names that are this alike, by difflib's ratio, differ by a slip of the hand


def topology(tree: Tree) -> str:
    """The one spelling of an unrooted topology, without lengths, that the tables use."""
    return newick(tree.with_lengths(None).in_name_order().beside(0))


def newick(tree: Tree, labels: Mapping[int, str] | None = None) -> str:
    """The tree from its own root, with its lengths and any labels of inner nodes."""
    text = [quoted(name) for name in tree.taxa]
    for node in tree.inner_nodes:
        branches = [
            text[child] if tree.lengths is None else f"{text[child]}:{tree.lengths[child]:.12g}"
            for child in tree.children[node]
        ]
        text.append(f"({','.join(branches)}){(labels or {}).get(node, '')}")
        for child in tree.children[node]:
            text[child] = ""  # or a ladder of n taxa would hold n copies of its names
    return text[-1] + ";"


def quoted(name: str) -> str:
    """A name as a Newick or NEXUS word."""
    return name if re.fullmatch(r"[\w.|/][\w.|/-]*", name) else "'" + name.replace("'", "''") + "'"


def write_tree(
    path: PathLike, tree: Tree | None, support: Mapping[int, float] | None = None
) -> None:
    """Write a tree with its support in percent, or an empty file if there is none."""
    labels = {edge: f"{100 * share:.0f}" for edge, share in (support or {}).items()}
    write_text(path, "" if tree is None else newick(tree, labels) + "\n")


def read_result_tree(path: PathLike) -> Tree | None:
    """Read what `write_tree` wrote."""
    return parse_tree(read_text(path)) if Path(path).stat().st_size else None


def read_result_support(path: PathLike) -> dict[int, str]:
    """The label that `write_tree` gave each split."""
    text = read_text(path)
    tree = parse_tree(text)
    # The brackets close in the order in which `newick` walks the nodes.
    labels = re.findall(r"\)(\d*)", re.sub(r"'[^']*'", "", text))
    order, waiting = [], [tree.root]
    while waiting:
        order.append(waiting.pop())
        waiting += [child for child in tree.children[order[-1]] if child >= len(tree.taxa)]
    return {
        tree.split(node): label for node, label in zip(order[::-1], labels, strict=True) if label
    }


class UserTree(NamedTuple):
    """
    Attributes:
        tree: As it is rooted, on the taxa that it shares with the data.
        pruned: The labels that the data lack, or that are excluded.
        is_rooted: Whether the file marks it `[&R]`, or gives it two branches at the root and does
            not mark it `[&U]`.
        support: The number on each split that has one. Of several, as in IQ-TREE's `80.5/97`, it is
            the last.
    """

    tree: Tree
    pruned: tuple[str, ...]
    is_rooted: bool
    support: Mapping[int, float] = {}


def read_trees(
    path: PathLike, taxa: Taxa, excluded: Sequence[str] = (), partial: bool = False
) -> list[Tree]:
    """Read the distinct unrooted topologies of a user's tree file, as `read_user_trees` does."""
    trees = (found.tree for found in read_user_trees(path, taxa, excluded, partial))
    return list(dict.fromkeys(tree.with_lengths(None).beside(0) for tree in trees))


def read_user_trees(
    path: PathLike, taxa: Taxa, excluded: Sequence[str] = (), partial: bool = False
) -> list[UserTree]:
    """Read a user's trees, pruned of the excluded taxa and of those that the data lack.

    Args:
        partial: Whether a tree may lack some of `taxa`. Its own `taxa` are then the others.
    """
    text = read_text(path)
    check_limit(path, len(re.findall(r"\)[^(),;]*;", text)), MOST_USER_TREES, "trees")
    return _parsed(text, taxa, excluded, str(path), partial)


def tree_labels(path: PathLike) -> set[str]:
    """The names in a user's tree file."""
    return {name for tree in parse_trees(read_text(path), source=str(path)) for name in tree.taxa}


def parse_tree(text: str, taxa: Taxa | None = None) -> Tree:
    """Parse one tree. Without `taxa`, its own names are taken in sorted order."""
    return parse_trees(text, taxa)[0]


def parse_trees(
    text: str, taxa: Taxa | None = None, excluded: Sequence[str] = (), source: str = "tree"
) -> list[Tree]:
    """Parse trees as they are rooted, with their lengths if they have any."""
    return [found.tree for found in _parsed(text, taxa, excluded, source, partial=False)]


def _parsed(
    text: str, taxa: Taxa | None, excluded: Sequence[str], source: str, partial: bool
) -> list[UserTree]:
    import dendropy  # slow to import, and most jobs read no Newick

    sys.setrecursionlimit(max(sys.getrecursionlimit(), MOST_TREE_DEPTH + 200))
    text, translations = _nexus_trees(text, source) if is_nexus(text) else (text, {})
    try:
        parsed = dendropy.TreeList.get(
            data=_plain_newick(text),
            schema="newick",
            taxon_namespace=dendropy.TaxonNamespace(is_case_sensitive=True),
            case_sensitive_taxon_labels=True,
            preserve_underscores=True,
            extract_comment_metadata=False,
        )
    except dendropy.dataio.newickreader.NewickReader.NewickReaderDuplicateTaxonError as error:
        raise UserError(
            f"{source}, line {error.line_num}: a taxon occurs twice in a tree. Name each taxon "
            "once, and end each tree with a semicolon."
        ) from error
    except dendropy.utility.error.DataParseError as error:
        raise UserError(
            f"{source}, line {error.line_num}: {error.message}. Give Newick or NEXUS trees, "
            "with names that hold spaces or punctuation in single quotes."
        ) from error
    except RecursionError as error:
        raise UserError(f"{source}: a tree is over {MOST_TREE_DEPTH:,} levels deep.") from error
    if not parsed:
        raise UserError(f"{source}: there is no tree in the file. Give Newick or NEXUS trees.")

    trees = []
    for number, tree in enumerate(parsed, 1):
        leaves = tree.leaf_nodes()
        labels = [leaf.taxon.label if leaf.taxon else "" for leaf in leaves]
        labels = [translations.get(number, {}).get(label, label) for label in labels]
        names = taxa or tuple(sorted(labels))
        meant = _taxa_meant(labels, names, excluded, f"{source}, tree {number}", partial)
        shared = tuple(filter(set(meant).__contains__, names))
        bit_of: dict[str | None, int] = {name: 1 << rank for rank, name in enumerate(shared)}
        pruned = tuple(own for own, name in zip(labels, meant, strict=True) if name not in bit_of)
        if len(shared) < min(len(names), _FEWEST_CONSTRAINED):  # among these taxa it says nothing
            trees.append(UserTree(Tree.from_clades(names, []), pruned, is_rooted=False))
            continue
        clade_of = {leaf: bit_of.get(name, 0) for leaf, name in zip(leaves, meant, strict=True)}
        lengths: dict[int, float] = {}
        for node in tree.postorder_node_iter():
            clade = clade_of.setdefault(node, sum(map(clade_of.__getitem__, node.child_nodes())))
            lengths[clade] = lengths.get(clade, 0.0) + (node.edge.length or 0.0)
        has_lengths = any(leaf.edge.length is not None for leaf in leaves)
        own = Tree.from_clades(shared, lengths if has_lengths else list(lengths))
        forks = (len(node.child_nodes()) for node in tree.preorder_node_iter())
        has_fork = next((count for count in forks if count != 1), 0) == 2
        support = {
            as_split(clade_of[node], own.everything): float(value[0])
            for node in tree.postorder_internal_node_iter()
            if (value := re.search(r"(?<![^/])[0-9]+(\.[0-9]*)?$", node.label or ""))
        }
        is_rooted = has_fork if tree.is_rooted is None else tree.is_rooted
        trees.append(UserTree(own, pruned, is_rooted, support))
    return trees


def _nexus_trees(text: str, source: str) -> tuple[str, dict[int, dict[str, str]]]:
    """The trees as Newick, each on its line, and by a tree's number the names behind its labels."""
    lines: list[str] = []
    translation: dict[str, str] = {}
    translations: dict[int, dict[str, str]] = {}
    # Reading the commands drops all comments, so the marks of the root are hidden from it.
    for command in read_commands(re.sub(r"(?i)\[&([RU])\]", "\0\\1", text), source):
        if command.keyword == "taxlabels":
            names = words(command.text)
            translation = {str(number): name for number, name in enumerate(names, 1)}
            translation |= {name: name for name in names}
        elif command.keyword == "translate":
            pairs = re.findall(rf"({QUOTED}|[^\s,]+)\s+({QUOTED}|[^,]+)", command.text)
            translation = translation | {unquoted(k): unquoted(name.strip()) for k, name in pairs}
        elif command.keyword in ("tree", "utree") and command.block == "trees":
            translations[len(translations) + 1] = translation
            lines += [""] * (command.line - 1 - len(lines))
            mark = re.search("\0(.)", command.text)
            rooting = f"[&{mark[1]}]" if mark else "[&U]" * (command.keyword == "utree")
            tree = re.sub(rf"^(?:{QUOTED}|[^=])*+=|\0.", "", command.text)
            lines += f"{rooting}{tree};".split("\n")
    return "\n".join(lines), translations


def _plain_newick(text: str) -> str:
    """Without PAML's counts, marks and closing notes, and with every taxon's name in quotes."""

    def plain(found: re.Match[str]) -> str:
        if found[2] is None:
            return found[1] or ""
        name = re.sub(rf"\s+(?:{_BRANCH_MARK})$", "", found[2].rstrip())
        return found[0][: found.start(2) - found.start()] + "'" + name.replace("'", "''") + "'"

    text = re.sub(r"\A\s*[0-9]+(?:[ \t]+[0-9]+)?[ \t]*(?=\n)", "", text)
    text = re.split(r"(?m)^[ \t]*//", text)[0]
    text = re.sub(rf"({QUOTED}|{_COMMENT})|{_BARE_NAME}|{_BRANCH_MARK}", plain, text)
    return text.rstrip().removesuffix(";") + ";"


def _taxa_meant(
    labels: list[str], taxa: Taxa, excluded: Sequence[str], place: str, partial: bool
) -> list[str | None]:
    """The taxon, excluded or not, that each label names; None for one that the data lack."""
    known = [*taxa, *excluded]
    found = match_names(labels, known)
    if len(found) < len(labels):  # a mark may touch its name
        labels = [n if n in found else re.sub(rf"(?:{_BRANCH_MARK})$", "", n) for n in labels]
        found = match_names(labels, known)
    meant = [found.get(label) for label in labels]
    unknown = [label for label in labels if label not in found]
    present = set(found.values())
    if len(labels) - len(unknown) > len(present):
        raise UserError(f"{place}: a taxon occurs twice, in two spellings. Name each taxon once.")
    absent = [name for name in taxa if name not in present]
    may_lack = partial and len(present) >= _FEWEST_CONSTRAINED
    if absent and (not may_lack or _seem_misspelt(unknown, absent)):
        faults = [f"the tree lacks {listing(with_suggestion(n, unknown) for n in absent)}"]
        remedy = "Add those taxa to the tree, or list them under `exclude`."
        if unknown:
            faults.insert(
                0, f"the alignment lacks {listing(with_suggestion(n, taxa) for n in unknown)}"
            )
            remedy = "Use the same names in both, or list those of other taxa under `exclude`."
        raise UserError(f"{place}: {'; '.join(faults)}. {remedy}")
    return meant


def _seem_misspelt(unknown: Sequence[str], absent: Sequence[str]) -> bool:
    """Whether a tree's further names may be meant for taxa that it lacks."""
    labels = [label.lower() for label in unknown]
    if len(unknown) == len(absent) and all(get_close_matches(n.lower(), labels) for n in absent):
        return True
    return any(get_close_matches(name.lower(), labels, cutoff=_SLIP) for name in absent)
