import gzip
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspirant import InputError
from aspirant.core.sheets import is_number, read_sheet


def sheet_of(content, name="sheet.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sheet(name)


def second_column(text):
    sheet = sheet_of(text)
    return sheet.numbers(sheet.cells.iloc[:, 1:])[:, 0].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "name,value\na,0.5\nb,-2.25\n",
        "name;value\r\na;0,5\r\nb;-2,25",
        "\ufeffname\tvalue\ra\t0,5\rb\t-2,25\r",
        'name,value\na,"0,5"\nb,"-2,25"\n',
        '"name", "value"\n"a", "50%"\n"b", "\N{MINUS SIGN}2.25"\n',
        "  name   value\n  a      1/2\n  b      -225e-2\n",
        "name | value\na | .5\nb | -2.25\n",
        "sep=;\nResults;;\n;;\nname;value;\na;0.5;\n\n b ; -2.25 ;\n;;\n",
        "# a remark, with commas, in it\n,name,value\n,a,0.5\n,b,-2.25\n",
        "Results, May\nValue,Name\n0.5,a\nValue,Name\n-2.25,b\n",
        '"name" "value"\n"1" "a" 0,5\n"2" "b" -2,25\n',
    ],
)
def test_tables_as_people_save_them(text):
    sheet = sheet_of(text).headed(["name", "value"])
    assert sheet.cells["name"].tolist() == ["a", "b"]
    assert sheet.numbers_under("value").tolist() == [0.5, -2.25]


def test_a_workbook_gives_its_first_table_with_the_rows_numbers():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame({"name": ["NA"], "value": [1 / 3]}).to_excel(book, startrow=2, startcol=1, index=False)
    sheet = read_sheet("book.xlsx").headed(["name", "value"])
    assert sheet.cells["name"].tolist() == ["NA"]
    assert sheet.numbers_under("value").to_dict() == {4: 1 / 3}


def write_workbook(states, active_index):
    """Each sheet's table holds the sheet's index."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for index, state in enumerate(states):
        sheet = workbook.create_sheet(f"S{index}")
        sheet.append(["index", index])
        sheet.sheet_state = state
    workbook.active = active_index
    workbook.save("book.xlsx")
    return "book.xlsx"


@pytest.mark.parametrize(
    ("states", "expected"), [(["hidden", "visible"], 1), (["veryHidden", "hidden", "visible", "visible"], 2)]
)
def test_hidden_sheets_are_skipped(states, expected):
    sheet = read_sheet(write_workbook(states, expected))
    assert (sheet.cells.iloc[0, 1], sheet.name) == (str(expected), f"book.xlsx, sheet 'S{expected}'")


def test_an_active_table_after_the_first_is_ambiguous():
    with pytest.raises(InputError, match="first table is in the sheet 'S0', but its active sheet is 'S1'"):
        read_sheet(write_workbook(["visible", "visible"], 1))


def test_a_table_only_in_a_hidden_sheet_is_rejected():
    workbook = openpyxl.load_workbook(write_workbook(["hidden", "visible"], 1))
    workbook["S1"].delete_rows(1)
    workbook.save("book.xlsx")
    with pytest.raises(InputError, match="Hidden sheets are not read"):
        read_sheet("book.xlsx")


def test_a_packed_file_is_read_or_named_as_broken():
    packed = gzip.compress(b"a,b\n")
    assert sheet_of(packed, "sheet.CSV.GZ").cells.to_numpy().tolist() == [["a", "b"]]
    with pytest.raises(InputError, match="Cannot read sheet.csv.gz .* ended before"):
        sheet_of(packed[:-4], "sheet.csv.gz")


def test_an_empty_corner_and_quoted_separators_are_kept():
    sheet = sheet_of(',"al:s=2,a=1",tft\n"al:s=2,a=1",1,2\ntft,3\n')
    assert sheet.cells.loc[[1, 3]].to_numpy().tolist() == [["", "al:s=2,a=1", "tft"], ["tft", "3", ""]]


@pytest.mark.parametrize("first", ["7", "#N/A,1", "#DIV/0!,1", "#NAME?,1"])
def test_faulty_data_are_not_dropped_as_a_title_or_remark(first):
    assert sheet_of(f"{first}\n1,2\n3,4\n").cells.index.tolist() == [1, 2, 3]


@pytest.mark.parametrize("text", ["x;1,234\ny;2\n", "x\t1,234\ny\t0,5\n", "x,1.234\ny,2\n"])
def test_the_file_settles_what_a_mark_before_three_digits_is(text):
    assert second_column(text)[0] == 1.234


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('x,"1,234"\ny,2\n', "line 1: 1,234 may have a thousands separator"),
        ("x;1.234\ny;0,5\n", "thousands separator"),
        ("x;1,234\ny;0.5\n", "thousands separator"),
        ("x;1.234,5\ny;1\n", "not a finite number"),
        ("\n# remark\nx,nan\ny,1\n", "line 3: .* 'nan', which is not a finite number"),
        ("x,1e999\ny,1\n", "not a finite number"),
        ("x,,1\ny,1,1\n", "line 1: .* is empty"),
        ('a,1\n"c,2\ne,3\n', "line 2: a quotation mark"),
        ('a,1\n"c,2\ne",3\ng,4\n', "line 2: a quotation mark"),
        ("one\ncolumn\n", "no table"),
        ("", "no table"),
        ("x,1\n".encode("utf-16"), "UTF-8"),
        ("x,1\n".encode("utf-16-le"), "UTF-8"),
        ("Zoë,1\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_what_cannot_be_read_surely_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        second_column(text)


def test_numbers_are_told_from_names():
    assert all(map(is_number, ["1", "-0,5", "1e-3", "60 %", "1/3"]))
    assert not any(map(is_number, ["", "-", "e5", "m1", "nan"]))


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 3), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), (" ", ".")]),
)
def test_any_numbers_read_back_exactly(rows, marks):
    separator, decimal = marks
    sheet = sheet_of("\n".join(separator.join(repr(x).replace(".", decimal) for x in row) for row in rows))
    assert list(map(tuple, sheet.numbers(sheet.cells))) == rows


@given(st.binary(max_size=20) | st.text('a1.,; \t\r\n"#|\0', max_size=30))
def test_any_content_gives_rows_or_a_message(content):
    try:
        sheet = sheet_of(content)
    except InputError:
        return
    assert (sheet.cells != "").any(axis=1).all()
