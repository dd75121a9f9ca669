import re

import pytest

from phylowf.clock.dates import decimal_year, read_dates
from phylowf.errors import UserError

TAXA = ("010", "1", "2")


@pytest.mark.parametrize(
    ("text", "year"),
    [
        ("1994", 1994),
        ("1994.5", 1994.5),
        ("1994,5", 1994.5),
        ("1994-07-02", 1994.5),
        ("1994-XX-XX", 1994.5),
        ("2 Jul 1994", 1994.5),
        ("-3000", -3000),
        ("02/07/1994", None),
        ("1994-02-30", None),
        ("34517", None),
    ],
)
def test_dates_as_people_write_them(text, year):
    assert decimal_year(text) == year


@pytest.mark.parametrize(
    "text",
    [
        "name\tdate\n1\t1991\n2\t1992\n010\t1990\n",
        "010 1990\n1 1991\n2 1992",
        "\ufeffdate;host;strain\r\n1990;pig;010\r\n1991;cat;1\r\n1992;dog;2\r\n;;\r\n",
    ],
)
def test_names_are_text(file, text):
    dates, unmatched = read_dates(file(text), TAXA)
    assert (dates.tolist(), unmatched) == ([1990, 1991, 1992], [])


def test_names_match_however_spaces_and_accents_are_encoded(file):
    text = "Homo\xa0sapiens,1990\nPan_paniscus,1991\nZu\u0308rich,1992\n"
    dates, _ = read_dates(file(text), ("Homo sapiens", "Pan paniscus", "Zürich"))
    assert dates.tolist() == [1990, 1991, 1992]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("10\t1990\n1\t1991\n2\t1992\n", "no date for '010' (did you mean '10'?)"),
        ("010\tsoon\n1\t1991\n2\t1/2/92\n", "'soon' of '010' (line 1), '1/2/92' of '2' (line 3)"),
        ("010\t1990\n1\t1991\n2\t1992\n1\t1999\n", "line 4: '1' has a second date"),
    ],
)
def test_faults_are_listed(file, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read_dates(file(text), TAXA)
