"""A tree with annotations on its nodes, as NEXUS for FigTree, ape, treeio and DendroPy."""

import re
from collections.abc import Mapping
from dataclasses import replace

from phylowf.files.names import portable_names
from phylowf.tree.newick import newick, quoted
from phylowf.tree.tree import Tree

Value = str | float | tuple[float, float]


def annotated_nexus(
    tree: Tree,
    title: str,
    annotations: Mapping[int, Mapping[str, Value]],
    is_rooted: bool = True,
    label: str = "",
) -> str:
    """The tree itself holds only numbers, so that no name can be taken for its punctuation.

    Args:
        annotations: For some inner nodes. A pair of numbers is an interval.
        label: The annotation that is also the node's label, which is all that ape reads.
    """
    numbers = tuple(str(number) for number in range(1, len(tree.taxa) + 1))
    names = [
        quoted(portable if _stops_ape(name) else name)
        for name, portable in zip(tree.taxa, portable_names(tree.taxa), strict=True)
    ]
    comments = {
        node: f"{own.get(label, '')}{_comment(own)}" for node, own in annotations.items() if own
    }
    text = newick(replace(tree, taxa=numbers), comments)
    lines = [
        "#NEXUS",
        "begin trees;",
        "\ttranslate",
        ",\n".join(f"\t\t{number} {name}" for number, name in zip(numbers, names, strict=True)),
        "\t\t;",
        f"tree {title} = [&{'R' if is_rooted else 'U'}] {text}",
        "end;",
    ]
    return "\n".join(lines) + "\n"


def _stops_ape(name: str) -> bool:
    """It ignores quotes, so a semicolon ends its table and a lone bracket opens a comment."""
    return ";" in name or bool(re.search(r"[\[\]]", re.sub(r"\[[^\[\]]*\]", "", name)))


def _comment(values: Mapping[str, Value]) -> str:
    return f"[&{','.join(f'{key}={_written(value)}' for key, value in values.items())}]"


def _written(value: Value) -> str:
    if isinstance(value, tuple):
        return f"{{{value[0]:.6g},{value[1]:.6g}}}"
    if isinstance(value, str):
        # The readers split a comment at its punctuation, even inside quotes.
        return '"' + re.sub(r"[^\w .+/-]", "_", value) + '"'
    return f"{value:.6g}"
