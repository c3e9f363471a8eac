from fractions import Fraction

import numpy as np
import pytest

from wickery.errors import WickeryError
from wickery.numeric.files import as_table, read_table

CLEAN = [[1, 0.5, -0.25], [0.2, -1, 3]]


def read(tmp_path, text):
    path = tmp_path / "inputs.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path)


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("1,0.5,-0.25\n0.2,-1,3\n", 0),
        ("\ufeff1,0.5,-0.25\r\n\r\n  \r\n0.2,-1,3", 0),
        ("1;0.5;-0.25\r0.2;-1;3\r;;\r", 0),
        ("1\t0.5\t-0.25\t\n0.2\t-1\t3\t\n", 0),
        ("  1   0.5  -0.25\n0.2    -1      3\n", 0),
        ("1,\t.5,\t-2.5E-1,\n+0.2,\t\N{MINUS SIGN}1,\t3.,\n", 0),
        ('"1", "1/2", "-0.25"\n"0.2", "-1", "3"\n', 0),
        ("\ufeffx1,x2,x3\n1,0.5,-0.25\n0.2,-1,3\n", 1),
        ("# x y z\n1 0.5 -0.25\n0.2 -1 3\n", 1),
        ("first input, second input, third\n1 0.5 -0.25\n0.2 -1 3\n", 1),
        ("Inputs, run 3; final\n\na,b,c\n1,0.5,-0.25\n0.2,-1,3\n", 2),
        ("Inputs of run 3\n1 0.5 -0.25\n0.2 -1 3\n", 1),
        ("Rows,2\na,b,c\n1,0.5,-0.25\n0.2,-1,3\n", 2),
        ("a;b;c\n1;0,5;-0,25\n0,2;-1;3\n", 2),
        ('"1","0,5","-0,25"\n"0,2","-1","3"\n', 1),
        (",0,1,2\n0,1.0,0.5,-0.25\n1,0.2,-1.0,3.0\n", 2),
        ('"","V1","V2","V3"\n"1",1,0.5,-0.25\n"2",0.2,-1,3\n', 2),
    ],
)
def test_a_saved_table_reads_as_the_clean_one_and_says_what_it_left_out(tmp_path, text, notes):
    table = read(tmp_path, text)
    assert table.values.tolist() == CLEAN
    assert table.exact[1][0] == Fraction(1, 5)
    assert len(table.notes) == notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,x,3\n4,5,6\n", "row 1, column 2: 'x'"),
        ("about 1,2,3\n4,5,6\n", "row 1, column 1"),
        ("nan,nan\n4,5\n", "row 1, column 1"),
        ("#N/A,2\n4,5\n", "row 1, column 1"),
        ("1.5x\n2\n", "row 1, column 1"),
        ("about 1.5\n2\n", "row 1, column 1"),
        ("a,b\n1,\n4,5\n", "row 2"),
        ("a,b\n,2\n4,5\n", "row 2, column 1: the cell is empty"),
        ("a,b\nx,2\n4,5\n", "row 2, column 1"),
        ("a,b\nx,1,2\n4,5\n", "row 2, column 1"),
        ("1,2\n\n3,4,5\n", "row 3: it has 3 numbers"),
        ("1,2\n3,4\nTotal,6\n", "row 3, column 1"),
        ("1,2,cat\n3,4,dog\n", "row 1, column 3"),
        ("1,2\n3,1e999\n", "row 2, column 2"),
        ("1,2\n3,1/0\n", "row 2, column 2"),
        ("1,2\n3,1_0\n", "row 2, column 2"),
        ("x\n1,5\n2,5\n", "header in row 1 has 1"),
        ("0,05\n1,5\n", "one number or two"),
        ("1,234;2\n3;4\n", "decimals or thousands"),
        ("1.234;2,5\n3;4\n", "decimals or thousands"),
        ("0,1,2\n0.5,1.0,2.5\n", "numbers of the columns"),
        ('y\n1\n""\n2\n', "row 3, column 1: the cell is empty"),
        ('y\n""\n1\n2\n', "row 2, column 1: the cell is empty"),
        ('""\n1\n2\n', "row 1, column 1: the cell is empty"),
        ("a,b\n", "no row of numbers"),
        ("", "no row of numbers"),
        ("1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_doubtful_row_is_refused_by_its_number(tmp_path, text, message):
    with pytest.raises(WickeryError, match=message):
        read(tmp_path, text)


def test_a_row_that_may_be_a_missing_sample_is_noted(tmp_path):
    assert read(tmp_path, "1\n\n2\n\n").notes == ("row 2 was left out: it is empty",)
    assert read(tmp_path, "1,2\n,\n\n3,4\n").notes == ("row 2 was left out: it is empty",)


def test_arrays_and_npy_files(tmp_path):
    np.save(tmp_path / "x.npy", np.array(CLEAN))
    assert read_table(tmp_path / "x.npy").values.tolist() == CLEAN
    assert as_table([0.2, 3]).exact == ((Fraction(1, 5),), (3,))
    assert as_table([[Fraction(1, 3), 1]]).exact == ((Fraction(1, 3), 1),)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-8])
    (tmp_path / "text.npy").write_text("1,2\n")
    files = [tmp_path / name for name in ("objects.npy", "cut.npy", "text.npy", "absent.csv", "")]
    for bad in [*files, [[1, 2], [3]], [[1j]], [[np.nan]], [], np.ones((2, 2, 2))]:
        with pytest.raises(WickeryError):
            as_table(bad)


def test_an_empty_cell_above_the_header_is_no_missing_sample(tmp_path):
    table = read(tmp_path, 'Targets of the run\n""\ny\n1\n-0.5\n')
    assert table.values.tolist() == [[1], [-0.5]]
