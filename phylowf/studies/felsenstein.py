"""The Felsenstein zone: two long edges that are not sisters, and which methods join them.

Sites evolve under Jukes-Cantor. Lengths are given as the probability of a change along an edge:
`long` on two tips, and `short` on the other two and between the pairs.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.distance.joining import neighbor_joining
from phylowf.distance.measures import distances
from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import fit_each
from phylowf.likelihood.models import BH, GTR
from phylowf.parsimony.characters import Characters
from phylowf.parsimony.probability import ProbabilityParsimony
from phylowf.parsimony.sankoff import Sankoff
from phylowf.seeds import generator
from phylowf.studies.sequences import evolve
from phylowf.studies.zone import METHODS, parsimony_margin
from phylowf.tree.enumeration import all_topologies
from phylowf.tree.newick import parse_tree
from phylowf.tree.tree import Tree

_GRID = product((250, 1000, 4000), (0.1, 0.2, 0.3, 0.4, 0.5), (0.02, 0.05, 0.1, 0.2))
CELLS = [
    *({"taxa": 4, "sites": sites, "long": long, "short": short} for sites, long, short in _GRID),
    # One long tip among five, where it is the JC probability length that misleads. Here the two
    # numbers are substitutions per site, and the other tips have 0.05.
    {"taxa": 5, "sites": 5000, "long": 0.3, "short": 0.01},
]
_TIE = 1e-3


def run(
    replicates: int, seed: int, taxa: int, sites: int, long: float, short: float
) -> dict[str, Any]:
    """How often each method finds the true tree. Tied trees share the credit."""
    if taxa == 4:
        a, b = -0.75 * np.log1p(-np.array([long, short]) / 0.75)
        true = parse_tree(f"(A:{a},B:{b},(C:{a},D:{b}):{b});")
    else:
        true = parse_tree(f"((A:{long},B:0.05):{short},C:0.05,(D:0.05,E:0.05):{short});")
    trees, found = list(all_topologies(true.taxa)), np.zeros(len(METHODS))
    for replicate in range(replicates):
        random = generator(seed, "felsenstein", taxa, sites, f"{long} {short}", replicate)
        scores = _scores(evolve(true, sites, random), trees)
        best = scores >= scores.max(axis=1, keepdims=True) - _TIE
        found += best[:, trees.index(true)] / best.sum(axis=1)
    in_zone = taxa == 4 and bool(parsimony_margin(long, short) < 0)
    return {"in_zone": in_zone} | dict(zip(METHODS, found / replicates, strict=True))


def _scores(alignment: Alignment, trees: list[Tree]) -> np.ndarray:
    """Methods by trees; higher is better."""
    characters = Characters.of(alignment)
    fitch, probability = Sankoff.unweighted(characters), ProbabilityParsimony(characters)
    joined = neighbor_joining(distances(alignment, ["jc"])["jc"])
    fits = fit_each(Data.of(alignment), [GTR, BH], trees)
    likelihoods = {(fit.model, fit.tree): fit.score for fit in fits}
    scorers: list[Callable[[Tree], float]] = [
        lambda tree: -fitch.length(tree),
        lambda tree: probability.jc(tree).score,
        lambda tree: tree == joined,
        lambda tree: likelihoods[GTR.name, tree],
        lambda tree: likelihoods[BH.name, tree],
    ]
    return np.array([[score(tree) for tree in trees] for score in scorers], float)
