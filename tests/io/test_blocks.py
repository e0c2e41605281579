"""Tables are read in blocks and kept in arrays. The plain way, cell by cell, must agree."""

import csv
import datetime
from io import StringIO
from itertools import product
from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from miml_core import Dataset
from miml_core.io import files
from miml_core.io.formats import delimited
from miml_core.io.tables.cells import Cells
from tests.io.samples import content, read, refusal, upload
from tests.io.test_tables import CLEAN, EXPECTED, SAME, workbook

CELLS = st.text('a,;" \n\t\u00a0é', max_size=6)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=6),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_cells_and_row_numbers_are_those_of_pythons_csv(pairs, quoting):
    rows = [("first", "x", "y"), *((f"r{n}", *pair) for n, pair in enumerate(pairs))]
    csv.writer(text := StringIO(), quoting=quoting).writerows(
        [["Title"], [], ["id", "u", "v"], *rows]
    )
    shown = upload({"t.csv": text.getvalue()}, separator="comma").preview
    assert shown.to_numpy().tolist() == [[cell.strip() for cell in row] for row in rows]
    faulty = refusal({"t.csv": f"{text.getvalue()}a,b,c,d"}, separator="comma")
    assert f"row {4 + len(rows)} has 4" in faulty


def test_numbers_are_pythons_bit_for_bit():
    random = Random(0)

    def digits(least, most):
        return "".join(random.choices("0123456789", k=random.randint(least, most)))

    texts = [
        sign + digits(1, 25) + point + digits(0, 25) + (exponent and exponent + digits(1, 3))
        for sign, point, exponent in [*product(["", "-", "+"], ["", "."], ["", "e", "e-"])] * 50
    ]
    expected = np.array([float(text) for text in texts])
    assert Cells.of(texts).numbers("point").tobytes() == expected.tobytes()
    with_commas = Cells.of([text.replace(".", ",") for text in texts] + ["1.5"])
    *values, pointed = with_commas.numbers("comma")
    assert np.array(values).tobytes() == expected.tobytes() and np.isnan(pointed)


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(files, "_BLOCK_LENGTH", 1)
    monkeypatch.setattr(delimited, "_CELLS_A_BATCH", 1)


@pytest.mark.parametrize(
    "form",
    ["bom and crlf", "cr", "sep line", "padded title", "empty rows", "repeated header", "lists"],
)
def test_where_blocks_end_changes_nothing(tiny_blocks, form):
    assert content(read({"t.csv": SAME[form]})) == EXPECTED


def test_a_table_of_many_blocks_keeps_its_order(tiny_blocks):
    header, *rows = CLEAN.splitlines()
    long = read({"t.csv": "\n".join([header, *rows * 60])})
    assert content(long)["a"] == (EXPECTED["a"][0] * 60, ["forest"])


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("z,oops,1,0", "Row 20002, column 'x' holds 'oops'"),
        ("z,1e200,1,0", "Row 20002, column 'x' holds '1e200', which is too large"),
        ("z,1.5", "row 20002 has 2"),
        ('z,1.5,1,"0\ny,2.5,1,"0"', "Row 20002 has a stray"),
        ('"z,1.5,1,0', "Row 20002 has a stray"),
        (f"{'z' * 140_000},1.5,1,0", "Row 20002 has a stray or unclosed quote, or a huge cell"),
    ],
    ids=range(6),
)
def test_a_fault_far_down_is_named_by_its_spreadsheet_row(row, words):
    rows = '"two\nlines",2.5,0,1\n' * 20_000
    assert words in refusal({"t.csv": f"bag,x,oak,elm\n{rows}{row}\n"})


def test_a_sheets_cells_read_as_excel_shows_them():
    row = [
        123456789012345,
        0.1,
        1.234,
        1e-7,
        True,
        "#N/A",
        datetime.date(2020, 1, 2),
        " a_x000D_\nb",
    ]
    assert upload({"t.xlsx": workbook(data=[list("stuvwxyz"), row])}).preview.values.tolist() == [
        ["123456789012345", "0.1", "1.2340", "1e-07", "True", "#N/A", "2020-01-02", "a\nb"]
    ]


def test_stored_floats_have_no_decimal_mark_to_mistake():
    frame = pd.DataFrame({"bag": ["a", "b"], "x": ["0,5", "2,5"], "y": 1.234, "labels": ["p", "q"]})
    assert Dataset.from_frame(frame, decimal="comma").bags[0].tolist() == [[0.5, 1.234]]


def test_an_index_of_several_unnamed_levels_becomes_columns():
    frame = pd.read_csv(StringIO(CLEAN)).set_index([list("wxyz"), list("kkll")])
    reading = upload({"t.parquet": frame.to_parquet()})
    assert content(reading.dataset) == EXPECTED
    assert "'level_0', 'level_1'" in reading.notices[0]
