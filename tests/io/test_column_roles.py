"""Leaving columns out and choosing labels mean the same in every format that has columns."""

import pytest

from tests.io.samples import choice, photo, read, refusal, unlabelled_notice, upload

ROWS = "a,1.5,1,0\nb,2.5,0,1\n"
ARFF = (
    "@relation r\n@attribute id {a,b}\n@attribute bag relational\n@attribute x numeric\n@end bag\n"
    f"@attribute cat {{0,1}}\n@attribute dog {{0,1}}\n@data\n{ROWS}"
)
XML = '<labels><label name="cat"/><label name="dog"/></labels>'
PHOTOS = {"a.png": photo("red"), "b.png": photo("blue")}
# The files, and the prefix of their label columns.
FORMS = {
    "guessed": ({"d.csv": f"id,x,cat,dog\n{ROWS}"}, ""),
    "counted": ({"d.csv": f"2\nid,x,cat,dog\n{ROWS}"}, ""),
    "marked": ({"d.csv": f"id,x,label:cat,label:dog\n{ROWS}"}, "label:"),
    "arff": ({"d.arff": ARFF}, ""),
    "arff and xml": ({"d.arff": ARFF, "d.xml": XML}, ""),
    "photos": (PHOTOS | {"d.csv": "id,cat,dog\na,1,0\nb,0,1\n"}, ""),
}
every_form = pytest.mark.parametrize(("files", "prefix"), FORMS.values(), ids=FORMS)


@every_form
@pytest.mark.parametrize("also_listed", [False, True])
def test_a_column_left_out_is_no_label_and_no_feature(files, prefix, also_listed):
    cat, dog = f"{prefix}cat", f"{prefix}dog"
    reading = upload(files, ignore_columns=[dog], label_columns=[cat, dog] if also_listed else None)
    assert reading.dataset.label_names == ["cat"]
    assert reading.dataset.feature_names == read(files).feature_names
    assert cat in choice(reading, "label_columns").value
    assert choice(reading, "ignore_columns").value == (dog,)


@every_form
def test_choosing_no_label_does_not_bring_the_guesses_back(files, prefix):
    reading = upload(files, label_columns=())
    assert "No label" in (reading.error or unlabelled_notice(files, label_columns=()))
    assert not choice(reading, "label_columns").value
    assert f"{prefix}cat" in choice(reading, "label_columns").candidates


@every_form
def test_leaving_out_every_label_is_said(files, prefix):
    both = [f"{prefix}cat", f"{prefix}dog"]
    reading = upload(files, ignore_columns=both)
    assert "label" in (reading.error or unlabelled_notice(files, ignore_columns=both))
    assert "Every label column is left out" in refusal(
        files, ignore_columns=both, label_columns=both
    )


def test_a_binary_feature_does_not_stand_in_for_marked_labels():
    files = {"d.csv": "id,x,wet,label:cat\n" + ROWS}
    assert "Every label column is left out" in refusal(files, ignore_columns=["label:cat"])


@pytest.mark.parametrize("bag_column", [None, "id"])
def test_a_column_left_out_is_no_bag_id(bag_column):
    options = {"ignore_columns": ["id"], "bag_column": bag_column}
    table = "id,site,x,cat\na,k,1.5,1\nb,k,2.5,1\nc,m,3.5,0\n"
    assert read({"d.csv": table}, **options).bag_ids == ["k", "m"]
    assert read({"d.arff": ARFF}, **options).bag_ids == ["1", "2"]
    assert "must not be left out" in refusal(FORMS["photos"][0], **options)


def test_a_column_left_out_gives_no_folds():
    files = {"d.csv": "id,x,fold,cat\na,1.5,0,1\nb,2.5,1,0\n"}
    assert read(files).folds.tolist() == [0, 1]
    assert read(files, ignore_columns=["fold"]).folds is None
