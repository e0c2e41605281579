"""An export gives the results of the set that it came from, or says how to get them."""

import zipfile
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from miml_core import compare, read_dataset, write_dataset
from miml_core._runtime.errors import MIMLError
from miml_core.cli import main
from miml_core.datasets.dataset import Dataset, Presets
from miml_core.io import FORMATS, export_bytes, export_contents
from miml_core.io.formats.arff.sets import arff_text
from miml_core.io.writing.contents import optional_parts
from tests.brute_force import learnable
from tests.io.samples import read, refusal

PLAIN = Dataset([[[1.0]], [[2.0]]], np.array([[0], [1]]))
DESCRIBED = replace(
    learnable(),
    name="forêt 🌲 (a subsample)",
    description='Two lines,\n@data % and "quotes" \\ \u2028',
    credit="<b>Us</b>",
    terms="MIT",
    presets=Presets("minmax", "minimal", {"mimlsvm": {"gamma": 0.2}, "miml-knn": {"r": 3}}),
)


def metadata(data):
    return data.name, data.description, data.credit, data.terms, data.presets


def exported(data, key):
    return read({f"other{FORMATS[key].suffix}": export_bytes(data, key)})


@pytest.mark.parametrize("suffix", [".miml", ".arff", ".zip", ".mat"])
def test_formats_with_room_carry_the_metadata(tmp_path, suffix, recwarn):
    written = write_dataset(DESCRIBED, tmp_path / f"other{suffix}")
    assert metadata(read_dataset(written[0])) == metadata(DESCRIBED)
    assert not recwarn


@pytest.mark.parametrize("key", ["arff", "mat"])
def test_scene_scores_the_same_after_an_export(downloaded, key):
    rows = compare(exported(downloaded("scene"), key), ["miml-knn"])
    assert rows["average_precision"].mean() == pytest.approx(0.787, abs=0.0005)


def test_other_programs_see_a_comment_or_a_text_variable():
    archive = zipfile.ZipFile(BytesIO(export_bytes(DESCRIBED, "arff")))
    first, second, *_ = archive.read(archive.namelist()[0]).decode().splitlines()
    assert first.startswith("% ") and first.isascii() and second.startswith("@relation")
    assert loadmat(BytesIO(export_bytes(DESCRIBED, "mat")))["miml_explorer"].dtype.kind == "U"


def test_a_file_without_metadata_is_named_after_itself():
    data = read({"walks.arff": arff_text(DESCRIBED).partition("\n")[2]})
    assert metadata(data) == ("walks", "", "", "", Presets())


@pytest.mark.parametrize(
    ("old", "new"), [('"minmax"', '"huge"'), ('"presets"', '"other"'), ("{", "["), ("0.2}", "")]
)
def test_damaged_metadata_is_refused(old, new):
    message = refusal({"d.arff": arff_text(DESCRIBED).replace(old, new, 1)})
    assert message.startswith("d.arff: Line 1 should hold the set's name and presets")


def test_the_flags_that_convert_names_restore_the_results(tmp_path, capsys):
    def scores(*words):
        assert main(["compare", *words, "--algorithms=miml-knn,mimlsvm", "--folds=3", "--csv"]) == 0
        printed = BytesIO(capsys.readouterr().out.encode())
        return pd.read_csv(printed)["average_precision"].tolist()

    whole, table = str(tmp_path / "d.miml"), str(tmp_path / "d.csv")
    write_dataset(DESCRIBED, whole)
    assert main(["convert", whole, table]) == 0
    note = capsys.readouterr().err
    assert "d.csv: CSV has no room for the set's presets" in note
    flags = note[note.index("--scaling minmax") :].split()
    assert scores(table) != scores(whole) == scores(table, *flags)


@pytest.mark.parametrize("key", FORMATS)
def test_the_contents_name_just_what_is_held_and_lost(outfits, key):
    data = replace(
        outfits.sample(4),
        folds=np.array([0, 1, 0, 1]),
        bag_notes={1: "Odd."},
        label_titles={},
        presets=Presets("unit"),
    )
    back = exported(data, key)
    held, _, lost = export_contents(data, key).partition("Leaves out")
    assert held.startswith("Holds 4 bags") and len(optional_parts(data)) == 12
    for field, title in optional_parts(data).items():
        survives = back.name == data.name if field == "name" else field in optional_parts(back)
        assert (title in held, title in lost) == (survives, not survives)


def test_the_contents_mention_only_what_the_set_has():
    basics = "Holds 2 bags with their ids, features and labels"
    assert export_contents(PLAIN, "miml") == f"{basics}, and the set's name."
    assert export_contents(replace(PLAIN, presets=Presets("none")), "csv") == (
        f"{basics}. Leaves out the set's name and presets. "
        "For the same results from this file, use --scaling none"
    )
    with pytest.raises(MIMLError, match="Unknown format 'pdf'"):
        export_contents(PLAIN, "pdf")
