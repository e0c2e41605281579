"""Tables are read in blocks and kept in arrays. The plain way, cell by cell, must agree."""

import csv
import datetime
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from miml_core import Dataset, MIMLError
from miml_core.io import input_files
from miml_core.io.input_files import uploaded
from miml_core.io.tables import numbers, table
from miml_core.io.tables.cells import Cells, spelled
from miml_core.io.tables.delimited import split_rows
from tests.io.samples import content, members, read, refusal, upload, zipped
from tests.io.test_tables import CLEAN, EXPECTED, SAME, workbook

LINES = st.lists(st.text('a,"" \t\u00a0é', max_size=8).map("{}\n".format), max_size=6)


def rows_by_csv(lines):
    reader = csv.reader(lines, skipinitialspace=True, strict=True)
    rows, number = [], 1
    try:
        for cells in reader:
            rows.append((number, [cell.strip() for cell in cells] or [""]))
            number = reader.line_num + 1
    except csv.Error:
        return rows, f"Row {number}"
    return rows, None


@settings(max_examples=500)
@given(LINES, st.integers(1, 6))
def test_rows_are_cut_as_pythons_csv_does(lines, lines_a_block):
    starts = range(0, len(lines), lines_a_block)
    rows, fault = [], None
    try:
        for block in split_rows(("".join(lines[at : at + lines_a_block]) for at in starts), ","):
            rows += block
    except MIMLError as error:
        fault = str(error).partition(" has a stray")[0]
    assert (rows, fault) == rows_by_csv(lines)


@given(st.lists(st.from_regex(r"[-+]?[0-9]{1,25}\.?[0-9]{0,25}(e-?[0-9]{1,3})?", fullmatch=True)))
def test_numbers_are_pythons_bit_for_bit(texts):
    expected = np.array([float(text) for text in texts])
    assert Cells.of(texts).plain_numbers().tobytes() == expected.tobytes()
    with_commas = Cells.of([text.replace(".", ",") for text in texts] + ["1.5"])
    *values, pointed = with_commas.plain_numbers(",")
    assert np.array(values).tobytes() == expected.tobytes() and np.isnan(pointed)


@given(st.lists(st.floats(allow_nan=False) | st.floats(-1e10, 1e10) | st.floats(-1e-3, 1e-3)))
def test_floats_are_spelled_as_python_does(values):
    expected = [repr(value).removesuffix(".0") for value in values]
    assert spelled(np.array(values, float)).to_pylist() == expected


@pytest.fixture
def tiny_blocks(monkeypatch):
    for module, name in [
        *((input_files, name) for name in ("_FIRST_BLOCK", "_LARGEST_BLOCK")),
        *((numbers, name) for name in ("_ROWS_A_STEP", "_COLUMNS_A_STEP")),
    ]:
        monkeypatch.setattr(module, name, 1)
    monkeypatch.setattr(table, "_ROWS_A_BATCH", 2)


@pytest.mark.parametrize("form", SAME)
def test_where_blocks_end_changes_nothing(tiny_blocks, form):
    header, *rows = CLEAN.splitlines()
    assert content(read({"t.csv": SAME[form]})) == EXPECTED
    long = read({"t.csv": "\n".join([header, *rows * 60])})
    assert content(long)["a"] == (EXPECTED["a"][0] * 60, ["forest"])


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("z,oops,1,0", "Row 40002, column 'x' holds 'oops'"),
        ("z,1e200,1,0", "Row 40002, column 'x' holds '1e200', which is too large"),
        ("z,1.5", "row 40002 has 2"),
        ('"z"z,1.5,1,0', "Row 40002 has a stray"),
        ('"z,1.5,1,0', "Row 40002 has a stray"),
        (f"{'z' * 140_000},1.5,1,0", "Row 40002 has a stray or unclosed quote, or a huge cell"),
    ],
    ids=range(6),
)
def test_a_fault_far_down_is_named_by_its_line(row, words):
    rows = '"two\nlines",2.5,0,1\n' * 20_000
    assert words in refusal({"t.csv": f"bag,x,oak,elm\n{rows}{row}\n"})


def test_a_sheets_cells_read_as_excel_shows_them():
    row = [12345678901234567, 0.1, 1.234, 1e-7, True, "#N/A", None, datetime.date(2020, 1, 2), " a"]
    sheet = members(workbook(data=[row, row]))
    # Excel itself writes 17 digits.
    xml = sheet["xl/worksheets/sheet2.xml"].replace(b"<v>0.1<", b"<v>0.10000000000000001<")
    xml = xml.replace(b"1.234567890123457e+16", b"12345678901234567")
    file = uploaded("t.xlsx", zipped(sheet | {"xl/worksheets/sheet2.xml": xml}))
    assert table.first_rows(file)[0] == [
        *("12345678901234567", "0.1", "1.2340", "1e-07", "True", "#N/A", ""),
        *("2020-01-02 00:00:00", "a"),
    ]


def test_a_sheets_texts_may_be_shared_and_formatted():
    parts = members(workbook(data=[["bag", "x", "labels"], ["a", 1.5, "OAK"], ["b", 2, "elm"]]))
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    runs = "<r><t>o</t></r><r><rPr><b/></rPr><t>ak</t></r><rPh><t>guide</t></rPh>"
    parts["xl/strings.xml"] = f'<sst xmlns="{main}"><si><t>ash</t></si><si>{runs}</si></sst>'
    for name, old, new in [
        ("xl/worksheets/sheet2.xml", '"inlineStr"><is><t>OAK</t></is>', '"s"><v>1</v>'),
        (
            "[Content_Types].xml",
            "</Types>",
            f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/></Types>',
        ),
    ]:
        parts[name] = parts[name].decode().replace(old, new)
    assert read({"t.xlsx": zipped(parts)}).label_names == ["elm", "oak"]


def test_stored_floats_have_no_decimal_mark_to_mistake():
    frame = pd.DataFrame({"bag": ["a", "b"], "x": ["0,5", "2,5"], "y": 1.234, "labels": ["p", "q"]})
    assert Dataset.from_frame(frame, decimal="comma").bags[0].tolist() == [[0.5, 1.234]]


def test_an_index_of_several_unnamed_levels_becomes_columns():
    frame = pd.read_csv(StringIO(CLEAN)).set_index([list("wxyz"), list("kkll")])
    reading = upload({"t.parquet": frame.to_parquet()})
    assert content(reading.dataset) == EXPECTED
    assert "'level_0', 'level_1'" in reading.notices[0]
