"""The published amino-acid matrices and site profiles, in the order of `PROTEIN.states`.

LG: Le and Gascuel (2008). WAG: Whelan and Goldman (2001). JTT: Jones, Taylor and Thornton (1992).
mtREV: Adachi and Hasegawa (1996). mtZOA: Rota-Stabelli, Yang and Telford (2009). mtART: Abascal,
Posada and Zardoya (2007). cpREV: Adachi, Waddell, Martin and Hasegawa (2000). The figures are those
that PAML 4.9j distributes. The other matrices, and all frequencies, are as IQ-TREE 3.1.2 has them;
its manual cites each. C10, C20 and C60: Le, Gascuel and Lartillot (2008), as in IQ-TREE 2.0.7.
"""

from functools import cache
from pathlib import Path

import numpy as np

from phylowf.arrays import Floats


@cache
def published_exchangeabilities(matrix: str) -> Floats:
    return _rows("matrices.tsv", matrix)[:, 2:].astype(float)


@cache
def published_frequencies(matrix: str) -> Floats:
    frequencies = _rows("matrices.tsv", matrix)[:, 1].astype(float)
    return frequencies / frequencies.sum()


@cache
def profile_set(name: str) -> tuple[Floats, Floats]:
    """The profiles' shares of the sites, and the profiles."""
    rows = _rows("profiles.tsv", name).astype(float)
    return rows[:, 0], rows[:, 1:]


def _rows(file: str, name: str) -> np.ndarray:
    table = _table(file)
    return table[table[:, 0] == name, 1:]


@cache
def _table(file: str) -> np.ndarray:
    return np.loadtxt(Path(__file__).with_name(file), str, skiprows=1)
