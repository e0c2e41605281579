"""An export gives the results of the set that it came from, or says how to get them."""

import zipfile
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from miml_core import compare, read_dataset, write_dataset
from miml_core.cli import main
from miml_core.datasets.dataset import Presets
from miml_core.io import FORMATS, export_bytes, export_contents
from miml_core.io.formats.arff.sets import arff_text
from tests.brute_force import learnable
from tests.io.samples import read, refusal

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


@pytest.mark.parametrize(("old", "new"), [('"presets"', '"other"'), ("{", "["), ("0.2}", "")])
def test_damaged_metadata_is_refused(old, new):
    message = refusal({"d.arff": arff_text(DESCRIBED).replace(old, new, 1)})
    assert message.startswith("d.arff: The first comment should hold the set's name and presets")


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
def test_the_contents_name_just_what_is_lost(outfits, key):
    data = replace(
        outfits.sample(4),
        folds=np.array([0, 1, 0, 1]),
        bag_notes={1: "Odd."},
        label_titles={},
        presets=Presets("unit"),
    )
    back, lost = exported(data, key), export_contents(data, key).partition("leaves out")[2]
    assert (back.folds == data.folds).all() and back.details.equals(data.details)
    for field in ("name", "description", "terms", "pictures", "generator", "bag_notes"):
        title = field.removeprefix("bag_")
        assert (title in lost) == (getattr(back, field) != getattr(data, field))
    assert ("--scaling unit" in lost) == (back.presets != data.presets)
