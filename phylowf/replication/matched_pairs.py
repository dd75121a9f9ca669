"""Tables 1-3 and 10 of Jayaswal et al. (2005), and the programming error that they seem to hold."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from phylowf.alignment.divergence import divergence_matrices
from phylowf.alignment.read import read_alignment
from phylowf.arrays import Integers
from phylowf.replication.ledger import Cause, Findings, Values
from phylowf.symmetry.statistics import TESTS, matched_pairs
from phylowf.tables import read_table

_TABLES = {
    1: ("hominoid", "pos1"),
    2: ("hominoid", "pos2"),
    3: ("hominoid", "pos3"),
    10: ("bacteria", "all"),
}
_ERROR = (
    "The paper's program seems to leave each row of Bowker's sum at its first empty pair of cells, "
    "and to give Ababneh's test 3 df whatever is left."
)


def findings(results: Path) -> Findings:
    ours: Values = {}
    standard: Values = {}
    faulty: Values = {}
    for number, (dataset, subset) in _TABLES.items():
        pairs = read_table(results / dataset / "symmetry/pairs.tsv")
        ours |= _values(number, pairs[pairs["subset"] == subset])
        alignment = read_alignment(results / dataset / f"alignment/{subset}.fasta")
        ((first, second, counts),) = divergence_matrices(alignment)
        names = {
            "taxon1": np.take(alignment.taxa, first),
            "taxon2": np.take(alignment.taxa, second),
        }
        standard |= _values(number, pd.DataFrame(names | matched_pairs(counts)))
        faulty |= _values(number, pd.DataFrame(names | as_the_paper_computes(counts)))
    return Findings(ours, [Cause(_ERROR, faulty, standard)])


def as_the_paper_computes(counts: Integers) -> dict[str, np.ndarray]:
    """Wrong on purpose. Only the ledger uses it."""
    exchanged, excess = counts + counts.swapaxes(1, 2), counts - counts.swapaxes(1, 2)
    upper = np.triu(np.ones((4, 4), bool), 1)
    reached = upper & np.logical_and.accumulate((exchanged > 0) | ~upper, axis=2)
    bowker = (reached * excess**2 / np.maximum(exchanged, 1)).sum(axis=(1, 2))
    stuart = matched_pairs(counts)["stuart"]
    return {
        "bowker_p": chdtrc(reached.sum(axis=(1, 2)), bowker),
        "stuart_p": chdtrc(3, stuart),
        "ababneh_p": chdtrc(3, np.maximum(bowker - stuart, 0)),
    }


def _values(number: int, pairs: pd.DataFrame) -> Values:
    return {
        f"Table {number}: {row['taxon1']}-{row['taxon2']}, {test.title()} p": row[f"{test}_p"]
        for row in pairs.to_dict("records")
        for test in TESTS
    }
