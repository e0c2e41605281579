from io import BytesIO

import openpyxl
import pytest

from miml_core import MIMLError, read_dataset
from miml_core._runtime import limits
from tests.io.samples import choice, content, read, refusal, unlabelled_notice, upload

CLEAN = "bag,f1,f2,forest,sea\na,1.5,-2,1,0\nb,1234.5,4,1,1\na,0.25,6,1,0\nc,7,8,0,0\n"
NAMES = "bag_id,x,y,labels\na,1.5,-2,forest\nb,1234.5,4,{}\na,0.25,6,forest\nc,7,8,\n"
EXPECTED = {
    "a": ([[1.5, -2], [0.25, 6]], ["forest"]),
    "b": ([[1234.5, 4]], ["forest", "sea"]),
    "c": ([[7, 8]], []),
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def with_column(name, *values, first=False):
    pairs = zip((name, *values), CLEAN.splitlines(), strict=True)
    return "\n".join(f"{cell},{line}" if first else f"{line},{cell}" for cell, line in pairs)


def with_flags(yes, no):
    return (
        CLEAN.replace(",1,0", f",{yes},{no}")
        .replace(",1,1", f",{yes},{yes}")
        .replace(",0,0", f",{no},{no}")
    )


SAME = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands spaces": EUROPEAN.replace("1234", "1\u202f234"),
    "typographic minus": CLEAN.replace("-", "−"),
    "sep line": "sep=;\n" + EUROPEAN,
    "title": "Survey, spring\n\n" + EUROPEAN,
    "padded title": "Survey,,,,\nExported,2024,,,\n,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "header case": CLEAN.replace("bag", "Bag ID"),
    "unusual id name": CLEAN.replace("bag", "molécule"),
    "repeated header": CLEAN.replace("\nc", "\nbag,f1,f2,forest,sea\nc"),
    "index": with_column("", 0, 1, 2, 3, first=True),
    "row ids": with_column("id", 1, 2, 3, 4, first=True),
    "instance numbers": with_column("instance", 0, 0, 1, 0),
    "remarks": with_column("remarks", "checked", "", "", "odd"),
    "label count": "2\n" + CLEAN,
    "plus minus": with_flags("+1", "-1"),
    "booleans": with_flags("TRUE", "False"),
    "floats": with_flags("1.0", "0.0"),
    "ticks": with_flags("x", ""),
    "names with commas": NAMES.format('"sea, forest"'),
    "names with semicolons": NAMES.format("forest;sea"),
    "names with pipes": NAMES.format("sea|Forest"),
    "lists": NAMES.replace("forest", "['forest']").format("\"['forest', 'sea']\""),
}


@pytest.mark.parametrize("form", SAME)
def test_usual_forms_give_the_same_data_and_so_does_confirming_what_was_understood(form):
    files = {"t.csv": SAME[form]}
    reading = upload(files)
    understood = {option: role.value for option, role in reading.choices.items()}
    assert content(reading.dataset) == content(read(files, **understood)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("0.25", ""), "Row 4, column 'f1' is empty"),
        (CLEAN.replace("0.25", "NA"), "Row 4, column 'f1' holds 'NA'"),
        (CLEAN.replace("0.25", "inf"), "Row 4, column 'f1' holds 'inf'"),
        (CLEAN.replace("0.25", "1e999"), "Row 4, column 'f1' holds '1e999'"),
        (CLEAN.replace("0.25", "1_0"), "Row 4, column 'f1' holds '1_0'"),
        (CLEAN.replace("0.25", '"0,25"'), "Row 4, column 'f1' holds '0,25'"),
        (CLEAN.replace("0.25", "0,25"), "row 4 has 6"),
        ("bag,x,sea\na,0,5,1,5,1\nb,2,5,1,5,0", "The header has 3 cells, but row 2 has 6"),
        ("bag,x,A,B\na,2.5,.2,1\nb,3,.2,0\nc,4,0,1\nd,5,1,1\ne,6,0,0", "'A' holds '.2'"),
        (CLEAN[:-5], "row 5 has 3"),
        (CLEAN.replace("\nb", "\n"), "Row 3, column 'bag' is empty"),
        (
            CLEAN.replace("6,1,0", "6,1,1"),
            "'sea' disagrees within bag 'a': row 2 has '0' and row 4",
        ),
        (CLEAN.replace("6,1,0", "6,0,0"), "'forest' disagrees within bag 'a'"),
        (CLEAN.replace("4,1,1", "4,l,1"), "Row 3, column 'forest' holds 'l'"),
        (CLEAN.replace("4,1,1", "4,1,?"), "Row 3, column 'sea' is a label but holds '?'"),
        (CLEAN.replace("4,1,1", "4,1,"), "Row 3, column 'sea' is a label but is empty"),
        (CLEAN.replace("8,0,0", "8,-1,0"), "holds '-1', which means unknown"),
        (NAMES.format("sea").replace("6,forest", "6,sea"), "disagrees within bag 'a'"),
        (CLEAN + "Total,99,99,9,1\n", "Row 6 looks like a summary"),
        (CLEAN.replace("f2", "f1"), "Two columns are called 'f1'"),
        (CLEAN.split("\n", 1)[1], "Row 1 holds numbers where the header should be"),
        (CLEAN.replace("\nb", '\n"b'), "Row 3 has a stray or unclosed quote"),
        (CLEAN.replace("sea", "île").encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        (CLEAN.splitlines()[0], "no rows under the header"),
        ("", "empty"),
        ("bag,forest,sea\na,0,1\nb,1,0\n", "No column of numbers is left"),
    ],
)
def test_faults_are_named_with_their_place(text, words):
    message = refusal({"t.csv": text})
    assert message.startswith("t.csv: ")
    assert words in message


def test_ids_stay_as_typed():
    reading = upload({"t.csv": "bag,x,sea\n007,2,1\nNA,3,0\n7,4,1\nna.,5,1\n1e3,6,0"})
    assert reading.dataset.bag_ids == ["007", "NA", "7", "na.", "1e3"]
    assert "'007', '7', 'NA', 'na.' are nearly alike" in reading.notices[1]


@pytest.mark.parametrize(
    ("value", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_a_mark_before_three_digits_is_asked_about(value, point, comma):
    files = {"t.csv": f"bag;x;sea\na;{value};1\nb;5;0\n"}
    assert "--decimal" in refusal(files)
    assert not choice(upload(files), "decimal").value
    assert read(files, decimal="point").bags[0].item() == point
    assert read(files, decimal=",").bags[0].item() == comma


def test_columns_with_different_decimal_marks_are_asked_about():
    assert "--decimal" in refusal({"t.csv": "bag;x;y;sea\na;0,5;1.234;1\nb;2,5;2.345;0\n"})


def test_a_binary_feature_next_to_the_labels_is_asked_about():
    files = {"t.csv": "bag,size,wet,sea\na,2.5,0,1\na,3.5,1,1\nb,4.5,1,0\n"}
    reading = upload(files)
    assert "--label-columns" in reading.error
    assert choice(reading, "bag_column").value == "bag"
    assert not choice(reading, "label_columns").value
    assert choice(reading, "label_columns").candidates == ["bag", "size", "wet", "sea"]
    assert reading.preview["wet"].tolist() == ["0", "1", "1"]
    assert read(files, label_columns="SEA").feature_names == ["size", "wet"]


@pytest.mark.parametrize(
    ("text", "features"),
    [
        ("bag,wet,size,sea\na,0,2.5,1\na,1,3.5,1\nb,1,4.5,0", ["wet", "size"]),
        ("bag,f1,f2,f3,sea\na,2.5,3,0,1\na,3.5,4,0,1\nb,4.5,5,1,0", ["f1", "f2", "f3"]),
        ("bag,size,wet,tags\na,2.5,0,sea\na,3.5,1,sea\nb,4.5,1,", ["size", "wet"]),
        ("bag,f1,f2,sea\na,0.5,1,1\na,1,0,1\nb,3,0,0", ["f1", "f2"]),
        ("sea,bag,size\n1,a,2.5\n1,a,3.5\n0,b,4.5", ["size"]),
    ],
)
def test_plain_binary_features_need_no_option(text, features):
    data = read({"t.csv": text})
    assert (data.feature_names, data.label_names) == (features, ["sea"])


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("bag,wet,size,sea\na,0,2.5,1\nb,1,4.5,0", "--label-columns"),
        ("bag,size,wet,species\na,2.5,0,oak\nb,4.5,1,elm", "--label-columns"),
        ("patient_id,scan_id,x,sea\n1,1,2.5,1\n1,2,3.5,1\n2,2,4.5,1", "--bag-column"),
        ("x,y,sea\n2,3,1\n2,4,1", "--bag-column"),
        ('bag,x,labels\na,2,"oak, elm|ash"\nb,3,oak', "--label-separator"),
        ("bag,x,labels\na,2,oak elm\nb,3,oak\nc,4,elm", "--label-separator"),
    ],
)
def test_two_plausible_readings_are_asked_about(text, option):
    assert option in refusal({"t.csv": text})


@pytest.mark.parametrize(
    "names", [["x", "y"], ["ankle boot", "boot"], ["3", "7"], ["Na2O", "none"]]
)
def test_label_names_stay_as_typed(names):
    assert read({"t.csv": "bag,f,label\na,2,{}\nb,3,{}".format(*names)}).label_names == names


def test_options_correct_the_roles():
    files = {"t.csv": CLEAN}
    data = read(files, label_columns=["sea"], ignore_columns=["f2,forest"])
    assert (data.feature_names, data.label_names) == (["f1"], ["sea"])
    assert "There is no 'lake'" in refusal(files, label_columns=["lake"])


def test_what_is_left_out_is_reported():
    reading = upload({"t.csv": "Survey\n" + SAME["index"]})
    assert "header, which is row 2" in reading.notices[0]
    assert "'column 1'" in reading.notices[1]
    assert choice(reading, "ignore_columns").value == ("column 1",)


@pytest.mark.parametrize(
    ("column", "folds"),
    [
        (("Split", "train", "Test", "train", "train"), [-1, 0, -1]),
        (("fold", 1, 2.0, 1, 3), [0, 1, 2]),
    ],
)
def test_a_column_gives_the_folds(column, folds):
    data = read({"t.csv": with_column(*column)})
    assert (content(data), data.folds.tolist()) == (EXPECTED, folds)


@pytest.mark.slow
def test_reading_stops_at_the_limits(monkeypatch):
    labels = range(limits.MAX_LABELS + 1)
    wide = f"bag,x,{','.join(f'label{n}' for n in labels)}\na,2{',1' * len(labels)}"
    assert "5,001 labels are past the limit" in refusal({"t.csv": wide})
    monkeypatch.setattr(limits, "MAX_INSTANCES", 3)
    assert "instances are past the limit" in refusal({"t.csv": CLEAN})


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    buffer = BytesIO()
    book.save(buffer)
    return buffer.getvalue()


SHEET = [
    ["Survey"],
    [],
    [None, "bag", "x", "y", "labels"],
    [None, "a", 1.5, -2, "forest"],
    [None, "b", "1234.5", 4, "forest, sea"],
    [None, "a", 0.25, 6.0, "forest"],
    [None, "c", 7, 8],
]


def test_excel_finds_the_sheet_with_the_table():
    assert content(read({"t.XLSX": workbook(notes=[["Read me"]], data=SHEET)})) == EXPECTED


def test_excel_asks_which_of_two_tables():
    files = {"t.xlsx": workbook(old=SHEET[:-1], new=SHEET)}
    assert "--sheet" in refusal(files)
    assert content(read(files, sheet="New")) == EXPECTED


def test_excel_numbers_are_never_taken_for_thousands():
    rows = [["bag", "x", "y", "sea"], ["a", "0,5", 1.234, True], ["b", "2,5", 3, False]]
    assert "Row 2, column 'y'" in refusal({"t.xlsx": workbook(data=rows)})
    rows[1][1] = rows[2][1] = 2
    assert read({"t.xlsx": workbook(data=rows)}).bags[0].tolist() == [[2, 1.234]]


def test_a_cut_off_workbook_is_refused():
    assert "not a whole Excel" in refusal({"t.xlsx": workbook(data=SHEET)[:-200]})


def test_two_nested_id_columns_are_a_question(tmp_path):
    rows = ["p,a,1.5,1,0", "p,a,2.5,1,0", "p,b,3.5,1,0", "q,c,4.5,0,1", "q,c,5.5,0,1"]
    path = tmp_path / "slides.csv"
    path.write_text("\n".join(["patient,slide,size,tumor,inflamed", *rows]))
    with pytest.raises(MIMLError, match="'patient', 'slide' could be the bag id"):
        read_dataset(path)
    assert read_dataset(path, bag_column="slide", ignore_columns="patient").bag_ids == [
        "a",
        "b",
        "c",
    ]


def test_a_table_without_labels_opens_unlabelled():
    assert "No labels were found" in unlabelled_notice({"d.csv": "bag,x,y\na,2,3\nb,4,5\n"})
