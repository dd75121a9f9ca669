import re

import numpy as np
import pytest

from phylowf.distance.matrix import Matrix, read_matrix, write_matrix
from phylowf.errors import UserError
from tests.examples import ODD_NAMES

LAYOUTS = {
    "square": "3\nC  0 2 3\nA  2 0 1\nB  3 1 0\n",
    "wrapped": "    3\nA    0.0 1.0\n 2.0\nB    1.0 0.0\n 3.0\nC    2.0 3.0\n 0.0\n",
    "lower": "3\nA\nB 1\nC 2 3\n",
    "lower with diagonal": "3\nA 0\nB 1 0\nC 2 3 0\n",
    "upper": "3\nA 1 2\nB 3\nC\n",
    "csv from R": '"","A","B","C"\n"A",0,1,2\n"B",1,0,3\n"C",2,3,0\n',
    "tsv in another order": "\tC\tA\tB\nA\t2\t0\t1\nB\t3\t1\t0\nC\t0\t2\t3\n",
    "spreadsheet": "\ufeff;A;B;C\r\nA;0;;\r\nB;1;0;\r\nC;2;3;0\r\n;;;\r\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(file, layout):
    matrix = read_matrix(file(LAYOUTS[layout]))
    assert matrix.taxa == ("A", "B", "C")
    assert matrix.values.tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]


def test_a_written_matrix_reads_back(random, tmp_path):
    upper = np.triu(random.random((len(ODD_NAMES),) * 2), 1)
    upper[0, 1] = np.nan
    write_matrix(tmp_path / "d.phy", Matrix(tuple(sorted(ODD_NAMES)), upper + upper.T))
    matrix = read_matrix(tmp_path / "d.phy")
    assert matrix.taxa == tuple(sorted(ODD_NAMES))
    assert matrix.values == pytest.approx(upper + upper.T, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3\nA 0 1 2\nB 1 0 3\nC 2 4 0\n", "row 'B', column 'C' is 3, and 4 the other way"),
        ("3\nA 0 1 2\nB 1 0\nC 2 3 0\n", "row 'B' has 2 values"),
        ("3\nA 0 1 2\nB 1 5 3\nC 2 3 0\n", "distance from itself"),
        ("4\nA 0 1 2\nB 1 0 3\nC 2 3 0\n", "says 4 taxa, but there are 3 rows"),
        (";A;B;C\nA;0;0,1;2\nB;0,1;0;3\nC;2;3;0\n", "'0,1' is not a number"),
        ("99999\nA 0\n", "phylowf's limit"),
    ],
)
def test_bad_matrices(file, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read_matrix(file(text))
