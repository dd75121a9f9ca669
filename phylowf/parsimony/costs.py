"""Sankoff's costs of change."""

from collections.abc import Mapping

import numpy as np

from phylowf.alignment.alphabet import DNA, MIXED
from phylowf.arrays import Floats
from phylowf.errors import UserError, listing
from phylowf.files.grids import read_grid, read_number, with_decimal_points
from phylowf.files.squares import square_table
from phylowf.files.text import PathLike


def cost_matrix(costs: PathLike | Mapping[str, float], states: str) -> Floats:
    """Read a table of costs, or make one from those of a `transition` and a `transversion`.

    In the second case, a change to or from a gap costs as much as a transversion.
    Among DNA and protein the costs are the DNA's, and any other change costs 1.
    """
    if states.startswith(MIXED.states):
        own = [number for number, state in enumerate(states) if not state.isupper()]
        matrix = 1 - np.eye(len(states))
        matrix[np.ix_(own, own)] = cost_matrix(costs, "".join(states[n] for n in own).upper())
        # No path may be cheaper for leading through the other alphabet.
        bases, residues = slice(DNA.size), slice(DNA.size, MIXED.size)
        matrix[bases, residues] = matrix[residues, bases] = matrix.max()
        return matrix
    is_dna = states.startswith(DNA.states)
    if not isinstance(costs, Mapping):
        return _read_costs(costs, states, is_dna)
    if not is_dna:
        raise UserError("`costs`: protein has no transitions. Give a table of costs.")
    matrix = np.full((len(states), len(states)), float(costs["transversion"]))
    matrix[[0, 2, 1, 3], [2, 0, 3, 1]] = costs["transition"]
    np.fill_diagonal(matrix, 0.0)
    return matrix


def _read_costs(path: PathLike, states: str, is_dna: bool) -> Floats:
    def state(label: str) -> str:
        return label.upper().replace("U", "T") if is_dna else label.upper()

    rows = [
        (line, [state(cell) if len(cell) == 1 else cell for cell in cells])
        for line, cells in with_decimal_points(read_grid(path))
    ]
    columns, rows = square_table(rows, str(path)) or ([], [])
    cells: dict[tuple[str, str], float] = {}
    for line, (name, *costs) in rows:
        for column, cell in zip(columns, costs, strict=False):
            cost = read_number(cell, f"{path}, line {line}, column {column}")
            if cells.setdefault((name, column), cost) != cost:
                raise UserError(f"{path}, line {line}: {name} has a second row. Remove one.")
    if absent := [f"{a} to {b}" for a in states for b in states if (a, b) not in cells]:
        raise UserError(
            f"{path}: there is no cost for {listing(absent, 4)}. Give a square table whose first "
            f"row and first column hold the states {' '.join(states)}."
        )
    for (a, b), cost in cells.items():
        if cost < 0 or cost != cells.get((b, a)) or (a == b and cost):
            raise UserError(
                f"{path}: the cost of {a} to {b} is {cost:g}. Trees are unrooted, so costs must be "
                "the same in both directions, not negative, and zero on the diagonal."
            )
    return np.array([[cells[a, b] for b in states] for a in states])
