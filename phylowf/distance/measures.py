"""Distances between sequences.

Each pair is compared at the sites where both have an unambiguous state. A distance is NaN if
there is no such site, or if the pair is too different for its formula.
"""

from collections.abc import Callable, Sequence

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import DNA, Alphabet
from phylowf.alignment.divergence import divergence_matrices
from phylowf.arrays import Floats, Integers
from phylowf.distance.matrix import Matrix

Measure = Callable[[Integers, Floats], Floats]  # of divergence matrices and overall frequencies


def measures_for(alphabet: Alphabet) -> tuple[str, ...]:
    return tuple(_MEASURES) if alphabet is DNA else ("p", "jc", "paralinear")


def distances(alignment: Alignment, names: Sequence[str]) -> dict[str, Matrix]:
    """The matrices of the named measures. The name `sites` gives the sites compared.

    With DNA and protein, a distance is the mean of the two alphabets', weighted by those sites.
    """
    if alignment.is_protein is not None:
        return _pooled(
            [distances(own, [*names, "sites"]) for _, own in alignment.by_alphabet()], names
        )
    size, totals = len(alignment.taxa), alignment.state_counts().sum(axis=0)
    frequencies = totals / max(totals.sum(), 1)
    matrices = {name: Matrix(alignment.taxa, np.zeros((size, size))) for name in names}
    for first, second, counts in divergence_matrices(alignment):
        identical = (_sites(counts) == _same(counts)) & (_sites(counts) > 0)
        for name, matrix in matrices.items():
            if name == "sites":
                values: Floats = _sites(counts).astype(float)
            else:
                with np.errstate(all="ignore"):
                    values = _MEASURES[name](counts, frequencies)
                values = np.where(identical, 0.0, np.where(np.isfinite(values), values, np.nan))
            matrix.values[first, second] = matrix.values[second, first] = values
    return matrices


def _pooled(parts: list[dict[str, Matrix]], names: Sequence[str]) -> dict[str, Matrix]:
    taxa, sites = parts[0]["sites"].taxa, np.array([part["sites"].values for part in parts])
    pooled = {"sites": sites.sum(axis=0)}
    for name in set(names) - {"sites"}:
        changes = np.where(sites > 0, sites * [part[name].values for part in parts], 0.0)
        with np.errstate(invalid="ignore"):
            pooled[name] = changes.sum(axis=0) / pooled["sites"]
        np.fill_diagonal(pooled[name], 0.0)
    return {name: Matrix(taxa, pooled[name]) for name in names}


def _sites(counts: Integers) -> Integers:
    return np.einsum("pij->p", counts)


def _same(counts: Integers) -> Integers:
    return np.einsum("pii->p", counts)


def _log(values: Floats) -> Floats:
    """The logarithm, of a value that is exactly 0 at saturation but for rounding."""
    return np.log(np.where(values > 1e-12, values, np.nan))


def _p(counts: Integers, _: Floats) -> Floats:
    return (_sites(counts) - _same(counts)) / _sites(counts)


def _jukes_cantor(counts: Integers, frequencies: Floats) -> Floats:
    saturation = 1 - 1 / len(frequencies)
    return -saturation * _log(1 - _p(counts, frequencies) / saturation)


def _f84(counts: Integers, frequencies: Floats) -> Floats:
    """The closed form of Tateno et al. (1994), with the whole alignment's frequencies."""
    transitions = counts[:, [0, 2, 1, 3], [2, 0, 3, 1]].sum(axis=1) / _sites(counts)
    transversions = _p(counts, frequencies) - transitions
    a, c, g, t = frequencies
    within, pairs, between = a * g / (a + g) + c * t / (c + t), a * g + c * t, (a + g) * (c + t)
    slow = _log(1 - transversions / (2 * between))
    fast = _log(1 - (transitions + (within - pairs) * transversions / between) / (2 * within))
    return 2 * (within - pairs - between) * slow - 2 * within * fast


def _kimura(counts: Integers, _: Floats) -> Floats:
    return _f84(counts, np.full(4, 0.25))


def paralinear(joint: Floats | Integers, _: Floats | None = None) -> Floats:
    """Lake's (1994) distance of joint counts. States that neither side has are left out."""
    rows, columns = np.einsum("pij->pi", joint), np.einsum("pij->pj", joint)
    absent = (rows == 0) & (columns == 0)
    scales = np.sqrt(
        np.where(rows > 0, rows, 1)[:, :, None] * np.where(columns > 0, columns, 1)[:, None]
    )
    scaled = joint / scales + absent[:, :, None] * np.eye(joint.shape[1])
    sign, log_determinant = np.linalg.slogdet(scaled)
    doubtful = np.flatnonzero((sign > 0) & (log_determinant < -20))
    sign[doubtful] *= np.linalg.matrix_rank(scaled[doubtful], tol=1e-12) == joint.shape[1]
    defined = (sign > 0) & ~absent.all(axis=1)
    return np.where(defined, np.maximum(-log_determinant / joint.shape[1], 0.0), np.nan)


def _log_determinant(counts: Integers, _: Floats) -> Floats:
    """Lockhart et al. (1994): -ln det(F)/4 - ln 4, which adds a term for uneven composition."""
    margins = np.einsum("pij->pi", counts) * np.einsum("pij->pj", counts).astype(float)
    unevenness = -np.log(16 * margins / _sites(counts)[:, None] ** 2).sum(axis=1) / 8
    return paralinear(counts) + unevenness


_MEASURES: dict[str, Measure] = {
    "p": _p,
    "jc": _jukes_cantor,
    "k80": _kimura,
    "f84": _f84,
    "logdet": _log_determinant,
    "paralinear": paralinear,
}
