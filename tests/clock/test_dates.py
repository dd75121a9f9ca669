import re

import pytest

from phylowf.clock.date_file import read_date_file
from phylowf.clock.years import decimal_year, decimal_years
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
    dates, _, notes = read_date_file(file(text), TAXA)
    assert (dates.tolist(), notes) == ([1990, 1991, 1992], [])


WIDE_TABLES = {
    "submission too": "strain\tcollection date (ISO)\tsubmission_date\n"
    "A\t1994-07-02\t2020-01-01\nB\t1995-07-02\t2020-01-01\n",
    "in three columns": "name,year,month,day\nA,1994,7,2\nB,1995,,\n",
    "units": "name,year,month,day\n,,-,-\nA,1994,7,2\nB,1995,7,2\n",
    "month by name": "Day,Month,Year,Name\n2,Jul,1994,A\n2,July,1995,B\n",
    "with its year": "name,year,date\nA,1994,1994-07-02\nB,1995,1995-07-02\n",
    "with its decimal": "name,num_date,date\nA,1994.5,1994-07-02\nB,1995.5,1995-07-02\n",
    "capitals": "LENGTH;COLLECTION_DATE;NAME\n1485;1994,5;A\n1490;1995,5;B\n",
    "a bare year among days": "A\t1994-07-02\nB\t1995\n",
    "a note over two lines": 'name,note,date\nA,"one\ntwo",1994.5\nB,,1995.5\n',
    "first words": "2\nA first sample\t1994.5\nB second sample\t1995.5\n",
    "spaces": '"name" "host" "date"\n"A" "wild boar" 1994.5\n"B" "pig" 1995.5\n',
}


@pytest.mark.parametrize("layout", WIDE_TABLES)
def test_the_sampling_date_is_found(file, layout):
    assert read_date_file(file(WIDE_TABLES[layout]), ("A", "B"))[0].tolist() == [1994.5, 1995.5]


def test_a_bare_year_among_numbers_stands_as_it_is():
    assert decimal_years(["1994", "1995.25"]) == [1994, 1995.25]


def test_one_date_can_settle_the_order_of_day_and_month():
    assert decimal_years(["02/07/1994", "25/12/1994"])[0] == 1994.5
    assert decimal_years(["07/02/1994", "12/25/1994"])[0] == 1994.5
    assert decimal_years(["02/07/1994", "03/07/1994"]) == [None, None]
    assert decimal_years(["02/07/1994", "25/12/1994", "12/25/1994"])[0] is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,date,sampling date\nA,1994,1990\nB,1995,1991\n", "'date', 'sampling date'"),
        ("name,onset date,test date\nA,1994,1990\nB,1995,1991\n", "'onset date', 'test date'"),
        ("name,host,release date\nA,pig,1990\nB,pig,1991\n", "'host', 'release date'"),
        ("name,host,length\nA,pig,1485\nB,pig,1490\n", "'host', 'length'"),
        ("A,1994,2020\nB,1995,2021\n", "column 2, column 3"),
        ("name,date\nA,1994,5\nB,1995\n", "column 2, column 3"),
        ("name,age\nA,10\nB,0\n", "'age' seems to count back"),
        ("name,nearest,date\nA,B,1994\nB,A,1995\n", "columns 1 and 2 both hold"),
    ],
)
def test_a_table_with_two_readings_is_refused(file, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read_date_file(file(text), ("A", "B"))


def test_names_match_however_spaces_and_accents_are_encoded(file):
    text = "Homo\xa0sapiens,1990\nPan_paniscus,1991\nZu\u0308rich,1992\n"
    dates, *_ = read_date_file(file(text), ("Homo sapiens", "Pan paniscus", "Zürich"))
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
        read_date_file(file(text), TAXA)


FOUR = ("A", "B", "C c", "D")


@pytest.mark.parametrize(
    "text",
    [
        "A,B -7.5\nA,C_c,D\t-30:-20\n",
        "2\nmrca(A,B) -7.5  # a fossil\nmrca(A, C_c, D) b(-30,-20)\n",
        "A 0\nD 0\nA, B   -7.5\nA,C_c,D -20:-30",
        'taxa,date\r\n"A,B",-7.5\r\n"A,C c,D",-30:-20\r\n',
        "A,B;-7,5;\nA,C c,D;-30:-20;\n",
    ],
)
def test_ancestors_dates_are_calibrations(file, text):
    tips, calibrations, notes = read_date_file(file(text), FOUR)
    assert tips is None
    assert calibrations == [
        {"taxa": ["A", "B"], "age": 7.5},
        {"taxa": ["A", "C c", "D"], "min": 20, "max": 30},
    ]
    assert "calibrates 2 of" in notes[-1]


@pytest.mark.parametrize(
    ("date", "ages"),
    [("NA:-5", {"min": 5}), ("u(-5)", {"min": 5}), ("-5:NA", {"max": 5}), ("0:-5", {"max": 5})],
)
def test_a_range_may_be_open(file, date, ages):
    assert read_date_file(file(f"root {date}"), FOUR).calibrations == [{"taxa": [*FOUR]} | ages]


def test_ancestors_are_dated_back_from_the_latest_tip(file):
    text = "A 2000.5\nB\t 2010.5\nC_c\t1990:1992\nD   b(2001,2003)\nA,B 1980.5\n"
    tips, calibrations, notes = read_date_file(file(text), FOUR)
    assert tips.tolist() == [2000.5, 2010.5, 1991, 2002]
    assert calibrations == [{"taxa": ["A", "B"], "age": 30}]
    assert "gets the middle" in notes[0]


def test_a_calibration_of_an_excluded_taxon_is_not_moved_to_another_node(file):
    _, calibrations, notes = read_date_file(file("A,B,E -9\nA,D -20"), FOUR, ["E"])
    assert calibrations == [{"taxa": ["A", "D"], "age": 20}]
    assert "because 'E' is left out" in notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "A,2 Jul 1994\nB,2 Jul 1995",
        "name,near,date\nA,B,Jul 1994\nB,x,Jul 1995",
        "A,x\t1994.5\nB\t1995.5",
    ],
)
def test_a_comma_alone_makes_no_ancestor(file, text):
    found = read_date_file(file(text), ("A,x" if "A,x" in text else "A", "B"))
    assert (found.tips.astype(int).tolist(), found.calibrations) == ([1994, 1995], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,B 10", "write an age as a negative number"),
        ("A,B -10\nA,Dd -20", "line 2 names 'Dd' (did you mean 'D'?)"),
        ("A,B -10my", "cannot read the date '-10my'"),
        ("A,B -10\nnode7 -20", "line 2: cannot read 'node7 -20'"),
        ("A,B -10\nA,", "no date for 'B'"),
        ("A -3\nA,B -10", "no date for 'B'"),
    ],
)
def test_a_doubtful_ancestor_is_refused(file, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read_date_file(file(text), FOUR)
