"""Recombination against the clock, after Schierup and Hein (2000).

Every site's genealogy obeys a clock. One tree is inferred for them all, and its clock is tested.
"""

from typing import Any

import numpy as np

from phylowf import LEVEL
from phylowf.alignment.alignment import Alignment
from phylowf.clock.free import Free
from phylowf.distance.joining import neighbor_joining
from phylowf.distance.measures import distances
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import fit_tree
from phylowf.likelihood.models import GTR
from phylowf.likelihood.search import search_from
from phylowf.seeds import generator
from phylowf.studies.sequences import numbered_taxa

CELLS = [{"rho": rho} for rho in (0, 0.5, 1, 2, 4, 8, 16, 32, 64)]
_TAXA, _SITES = 10, 1000
_DIVERSITY = 0.2  # substitutions per site between two sequences


def run(replicates: int, seed: int, rho: float) -> dict[str, Any]:
    """Args: rho: Twice the recombinations in a lineage per coalescent unit of time."""
    tests = [
        _tested(_drawn(rho, generator(seed, "recombination", str(rho), n)))
        for n in range(replicates)
    ]
    return {
        "rejected": np.mean([test["p"] < LEVEL for test in tests]),
        "mean_statistic": np.mean([test["statistic"] for test in tests]),
        "df": _TAXA - 2,
    }


def _drawn(rho: float, random: np.random.Generator) -> Alignment:
    import msprime  # slow to import

    first, second = random.integers(1, 2**32, size=2).tolist()
    rate = rho / 2 / (_SITES - 1)
    ancestry = msprime.sim_ancestry(
        _TAXA, ploidy=1, sequence_length=_SITES, recombination_rate=rate, random_seed=first
    )
    mutated = msprime.sim_mutations(ancestry, _DIVERSITY / 2, random_seed=second)
    sequences = mutated.alignments(reference_sequence="".join(random.choice([*"ACGT"], _SITES)))
    return Alignment.from_records(zip(numbered_taxa(_TAXA), sequences, strict=True))


def _tested(alignment: Alignment) -> dict[str, Any]:
    data, start = Data.of(alignment), neighbor_joining(distances(alignment, ["p"])["p"])
    assert start is not None
    free = Free.of(GTR, data, search_from(fit_tree(GTR, data, start), data)[0].tree)
    return free.test(free.clock()[1])
