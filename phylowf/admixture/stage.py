"""The admixture stage: named suspects with their sources, or each taxon with its likeliest."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from phylowf.admixture import ties
from phylowf.admixture.mixtures import Mixture, scan
from phylowf.admixture.properties import NAMES, Properties, chance_levels
from phylowf.distance.joining import TIE, Joins, neighbor_joining
from phylowf.distance.matrix import Matrix
from phylowf.errors import listing
from phylowf.tree.newick import quoted, topology
from phylowf.tree.tree import Tree

_MOST_LEFT_OUT_CELLS = 50_000_000  # of all the matrices that are joined again without a suspect
_MOST_RESIDUAL_ROWS = 100
_PAIRS = ("sources", "source1", "source2")
_TRIPLE = ["taxon", "source1", "source2"]
_COLUMNS = {
    "triples": [
        *_TRIPLE, "f3", "alpha", "score", "flagged", *NAMES, *(f"length_{p}" for p in _PAIRS),
        *(f"edges_{p}" for p in _PAIRS), "changed_splits", "distance", "note",
    ],
    "residuals": [*_TRIPLE, "taxon2", "residual"],
    "without": ["taxon", "changed_splits", "pruned_tree", "tree_without", "lost", "gained"],
}  # fmt: skip


def admixture_tables(
    matrix: Matrix, distance: str, named: Mapping[str, Sequence[str]], intercept: bool = False
) -> dict[str, pd.DataFrame]:
    """`triples`, lowest f3 first; their `residuals`; the trees `without` them; and `chance`."""
    triples, refused = _triples(matrix, named)
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
    if triples:
        rows = _examined(matrix, triples, intercept)
    rows["triples"] = [row | {"distance": distance} for row in rows["triples"] + refused]
    chances = [(name, float(level)) for name, level in chance_levels(len(matrix.taxa)).items()]
    tables = {name: pd.DataFrame(rows[name], columns=_COLUMNS[name]) for name in _COLUMNS}
    return tables | {"chance": pd.DataFrame(chances, columns=["property", "chance"])}


def _triples(
    matrix: Matrix, named: Mapping[str, Sequence[str]]
) -> tuple[list[tuple[int, int, int]], list[dict[str, Any]]]:
    """The triples to examine, and a row with the reason for each that cannot be."""
    if missing := [" and ".join(pair) for pair in matrix.missing_pairs()]:
        return [], [{"note": f"there is no distance between {listing(missing, 5)}"}]
    if not named:
        found = scan(matrix.values)
        return found, [] if found else [{"note": "no two taxa are any distance apart"}]
    triples, refused = [], []
    for suspect, sources in named.items():
        row = dict(zip(_TRIPLE, [suspect, *sources], strict=True))
        if absent := [name for name in row.values() if name not in matrix.taxa]:
            refused.append(row | {"note": f"this subset has no data for {listing(absent)}"})
            continue
        x, s, t = map(matrix.taxa.index, row.values())
        if matrix.values[s, t] > 0:
            triples.append((x, s, t))
        else:
            refused.append(row | {"note": "the sources are no distance apart"})
    return triples, refused


def _examined(
    matrix: Matrix, triples: list[tuple[int, int, int]], intercept: bool
) -> dict[str, list[dict[str, Any]]]:
    taxa, distances, largest = matrix.taxa, matrix.values, matrix.values.max()
    fits = {triple: Mixture.of(distances, *triple, intercept) for triple in triples}
    triples = sorted(triples, key=lambda triple: fits[triple].f3)
    joins = Joins.of(distances[None])
    tree, (x, s, t) = joins.tree(taxa), np.transpose(triples)
    found = Properties.of(joins, largest, s, t, x)
    courses = (
        ties.every_course(distances) if joins.tied[0] and len(taxa) <= ties.MOST_TAXA else None
    )

    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
    for rank, triple in enumerate(triples):
        fit, notes = fits[triple], []
        names = {column: taxa[taxon] for column, taxon in zip(_TRIPLE, triple, strict=True)}
        row = names | fit._asdict() | {name: getattr(found, name)[rank] for name in NAMES}
        row["flagged"] = fit.f3 <= TIE * largest and TIE < fit.alpha < 1 - TIE
        for number, pair in enumerate(_PAIRS):
            row[f"length_{pair}"] = found.distances[number, rank]
            row[f"edges_{pair}"] = found.edges[number, rank]
        if fit.is_clamped:
            notes.append("alpha was clamped")
        if joins.tied[0]:
            notes.append(_tie_note(courses, largest, *triple))
        if rank * distances.size <= _MOST_LEFT_OUT_CELLS:
            rows["without"].append(_without(matrix, tree, triple[0]))
            row["changed_splits"] = rows["without"][-1]["changed_splits"]
        else:
            notes.append("only the leading taxa were left out in turn")
        rows["triples"].append(row | {"note": "; ".join(notes)})
        for other, residual in enumerate(fit.residuals) if rank < _MOST_RESIDUAL_ROWS else ():
            if other != triple[0]:
                rows["residuals"].append(names | {"taxon2": taxa[other], "residual": residual})
    return rows


def _tie_note(courses: Joins | None, largest: float, x: int, s: int, t: int) -> str:
    if courses is None:
        return "some joins tied"
    answers = ties.over_ties(courses, largest, s, t, x).items()
    return "some joins tied; over all choices, " + ", ".join(" ".join(item) for item in answers)


def _without(matrix: Matrix, tree: Tree, suspect: int) -> dict[str, Any]:
    """The tree with the suspect pruned, against the tree built without it."""
    pruned = tree.restricted_to(tree.everything ^ 1 << suspect)
    rebuilt = neighbor_joining(matrix.without([matrix.taxa[suspect]]))
    assert rebuilt is not None

    def spelled(splits: frozenset[int]) -> str:
        sides = (map(quoted, pruned.smaller_side(split)) for split in sorted(splits))
        return " ".join(f"({','.join(side)})" for side in sides)

    return {
        "taxon": matrix.taxa[suspect],
        "changed_splits": len(pruned.splits ^ rebuilt.splits),
        "pruned_tree": topology(pruned),
        "tree_without": topology(rebuilt),
        "lost": spelled(pruned.splits - rebuilt.splits),
        "gained": spelled(rebuilt.splits - pruned.splits),
    }
