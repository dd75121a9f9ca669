"""How often the three properties hold, in the scenarios of Kim et al. (2019) and a control.

The scenarios are the paper's. Their settings are phylowf's own, and so are the frequencies.
"""

from typing import Any

import numpy as np

from phylowf.admixture.properties import NAMES, Properties, with_mixture
from phylowf.arrays import Booleans, Floats, Integers
from phylowf.distance.joining import Joins
from phylowf.seeds import generator

_SIZES = (4, 5, 6, 8, 10, 20)
CELLS = [
    *({"scenario": s, "taxa": n} for s in ("random", "additive", "perturbed") for n in _SIZES),
    *({"scenario": "control", "taxa": n} for n in (5, 10, 20)),
]
_AT_ONCE = 5000
_NOISE = 0.2


def run(replicates: int, seed: int, scenario: str, taxa: int) -> dict[str, Any]:
    """The share of the replicates with each property, and in which the other taxa's tree stays."""
    counts = np.zeros(len(NAMES) + 1)
    for first in range(0, replicates, _AT_ONCE):
        random = generator(seed, "admixture", scenario, taxa, first)
        matrices = _drawn(scenario, taxa, min(_AT_ONCE, replicates - first), random)
        joins = Joins.of(matrices)
        found = Properties.of(joins, matrices.max(axis=(1, 2)), 0, 1, taxa - 1)
        counts += np.sum([*found[: len(NAMES)], _rest_is_unchanged(matrices, joins)], axis=1)
    return dict(zip([*NAMES, "rest_unchanged"], counts / replicates, strict=True))


def _drawn(scenario: str, taxa: int, count: int, random: np.random.Generator) -> Floats:
    if scenario == "control":
        return _symmetric(random.random((count, taxa, taxa)))
    shape = (count, taxa - 1, taxa - 1)
    others = _symmetric(random.random(shape)) if scenario == "random" else _additive(shape, random)
    if scenario == "perturbed":
        others *= np.exp(_NOISE * _symmetric(random.standard_normal(shape)))
    return with_mixture(others, random.random(count))


def _symmetric(values: Floats) -> Floats:
    upper = np.triu(values, 1)
    return upper + upper.swapaxes(1, 2)


def _additive(shape: tuple[int, int, int], random: np.random.Generator) -> Floats:
    """Path lengths on uniformly drawn trees. A million `Tree` objects would take minutes."""
    count, taxa, _ = shape
    splits = np.tile([0b010, 0b100, 0b110], (count, 1))
    for taxon in range(3, taxa):
        target = np.take_along_axis(splits, random.integers(splits.shape[1], size=(count, 1)), 1)
        splits |= (splits & target == target) << taxon
        splits = np.hstack([splits, target, np.full((count, 1), 1 << taxon)])
    below = (splits[:, None] >> np.arange(taxa)[:, None] & 1).astype(float)
    one_way = below * random.random((count, 1, splits.shape[1])) @ (1 - below).swapaxes(1, 2)
    return one_way + one_way.swapaxes(1, 2)


def _rest_is_unchanged(matrices: Floats, joins: Joins) -> Booleans:
    others = matrices.shape[1] - 1
    pruned, rebuilt = _splits(joins, others), _splits(Joins.of(matrices[:, :-1, :-1]), others)
    return (rebuilt[:, others:, None] == pruned[:, None]).any(axis=2).all(axis=1)


def _splits(joins: Joins, kept: int) -> Integers:
    """Each edge's side that lacks taxon 0, among the first `kept` taxa."""
    count, edges = joins.parents.shape
    clades = np.zeros((count, edges + 1), int)
    clades[:, :kept] = 1 << np.arange(kept)
    for node in range(edges):
        clades[np.arange(count), joins.parents[:, node]] |= clades[:, node]
    return np.where(clades & 1, clades ^ (1 << kept) - 1, clades)[:, :-1]
