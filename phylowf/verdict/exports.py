"""The judged tree for other programs: FigTree and treeio, iTOL, and IQ-TREE and ASTRAL."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from phylowf.files.names import portable_names
from phylowf.tree.annotated import Value, annotated_nexus
from phylowf.tree.labels import node_names
from phylowf.tree.newick import newick
from phylowf.verdict.judged_tree import JudgedTree, Judgement
from phylowf.verdict.status import COLOURS, Status

# In iTOL, 1 is a square, 2 a circle, 3 a star and 4 a triangle.
_ITOL_SHAPES = dict.fromkeys(Status, 2) | {
    Status.RECOVERED: 1,
    Status.ARTEFACT: 3,
    Status.REJECTED: 3,
    Status.SUSPECT: 4,
}


def nexus_text(judged: JudgedTree) -> str:
    annotations = {node: _annotations(own) for node, own in judged.nodes.items()}
    return annotated_nexus(
        judged.tree, "recommended", annotations, judged.has_outgroup, "confidence"
    )


def _annotations(own: Judgement) -> dict[str, Value]:
    found: dict[str, Value] = {
        "status": own.status.value,
        "confidence": own.confidence,
        "support": own.support,
        "support_usual": own.support_usual,
        "number": own.number,
    }
    return found | {key: text for key, text in (("cause", own.cause), ("clade", own.name)) if text}


def itol_files(judged: JudgedTree) -> dict[str, str]:
    """By name: a tree whose nodes have plain identifiers, and the files to drop onto it."""
    # In iTOL's files, `A|B` is the ancestor of A and B.
    taxa = portable_names([name.replace("|", "\N{BROKEN BAR}") for name in judged.tree.taxa])
    tree = replace(judged.tree, taxa=tuple(taxa))
    ids, nodes = node_names(tree), judged.nodes.items()
    shown = [status for status in Status if any(own.status == status for _, own in nodes)]
    legend = [
        ("LEGEND_TITLE", "Status"),
        ("LEGEND_SHAPES", *(_ITOL_SHAPES[status] for status in shown)),
        ("LEGEND_COLORS", *(COLOURS[status] for status in shown)),
        ("LEGEND_LABELS", *shown),
    ]
    labels = [*zip(taxa, judged.tree.taxa, strict=True)]
    labels += [(ids[node], own.name) for node, own in nodes if own.name]
    return {
        "tree.nwk": newick(tree, {node: ids[node] for node in tree.inner_nodes}) + "\n",
        "labels.txt": _itol_file("LABELS", [], labels),
        "status.txt": _itol_file(
            "DATASET_SYMBOL",
            [*_dataset("Status"), *(legend if shown else []), ("MAXIMUM_SIZE", 10)],
            [(ids[n], _ITOL_SHAPES[own.status], 1, COLOURS[own.status], 1, 1) for n, own in nodes],
        ),
        "confidence.txt": _itol_file(
            "DATASET_TEXT",
            _dataset("Confidence"),
            [
                (ids[n], f"{own.name} {own.confidence}", 0.5, COLOURS[own.status], "normal", 1, 0)
                for n, own in nodes
            ],
        ),
    }


def _dataset(label: str) -> list[tuple[str, str]]:
    return [("DATASET_LABEL", label), ("COLOR", COLOURS[Status.ROBUST])]


def _itol_file(
    kind: str, settings: Iterable[Sequence[object]], rows: Iterable[Sequence[object]]
) -> str:
    lines = [[kind], ["SEPARATOR TAB"], *settings, ["DATA"], *rows]
    return "".join("\t".join(" ".join(str(c).split()) for c in line) + "\n" for line in lines)


def spelling_table(taxa: Sequence[str]) -> pd.DataFrame:
    """Each of a dataset's taxa, as the gene trees and the exported alignments spell it."""
    return pd.DataFrame({"taxon": taxa, "label": portable_names(taxa)})


def portable_newick(judged: JudgedTree, spellings: pd.DataFrame) -> str:
    """The recommended tree and its support, in the spellings of `spelling_table`."""
    label_of = dict(zip(spellings["taxon"], spellings["label"], strict=True))
    tree = replace(judged.tree, taxa=tuple(label_of[name] for name in judged.tree.taxa))
    support = {tree.split(node): f"{own.support:.0f}" for node, own in judged.nodes.items()}
    tree = tree if judged.has_outgroup else tree.beside(0)
    return newick(tree, {n: support.get(tree.split(n), "") for n in tree.inner_nodes[:-1]}) + "\n"
