import json
import tempfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Presets
from miml_core.io.formats.native import read_native, write_native
from miml_core.io.reading import read_dataset
from miml_core.io.writing.exports import export_bytes
from tests.io.samples import claiming_size, content, read

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "version-1.miml"


def pixels(encoded):
    return np.asarray(Image.open(BytesIO(encoded))).tolist()


@pytest.mark.parametrize("rewritten", [False, True])
def test_version_1_keeps_every_value(rewritten):
    data = read_dataset(VERSION_1)
    if rewritten:
        data = read({"again.miml": export_bytes(data, "miml")})
    assert content(data) == {
        "007": ([[0.1, -2.0], [1e-300, 4.0]], ["forêt", "=1+1"]),
        "b": ([[5.5, 6.0]], []),
        "c": ([[7.0, 8.25]], ["=1+1"]),
    }
    assert (data.label_names, data.feature_names) == (["forêt", "=1+1"], ["hue", "size"])
    texts = (data.name, data.description, data.credit, data.terms, data.generator)
    assert texts == ("tiny", "Three made-up bags.", "MIML Explorer", "MIT", "slic")
    colors = ([255, 0, 0], [0, 255, 0], [0, 0, 255])
    assert [pixels(picture) for picture in data.pictures] == [[[color] * 2] for color in colors]
    boxes = [regions.boxes.tolist() for regions in data.regions]
    assert boxes == [[[0, 0, 0.5, 1], [0.5, 0, 1, 1]], [[0, 0, 1, 1]], [[0, 0, 1, 1]]]
    assert pixels(data.regions[0].segments) == [[0, 1]]
    assert [regions.segments for regions in data.regions[1:]] == [None, None]
    assert [bag.tolist() for bag in data.instance_labels] == [[[1, 0], [0, 1]], [[0, 0]], [[0, 1]]]
    assert data.folds.tolist() == [0, 1, -1]
    assert data.bag_notes == {1: "Has no label."}
    assert data.presets == Presets("minmax", "minimal", {"miml-knn": {"r": 2, "c": 1}})


def altered(manifest=None, **changes):
    with np.load(VERSION_1) as original:
        arrays = dict(original)
    text = json.dumps(json.loads(arrays["manifest"].tobytes()) | (manifest or {}))
    arrays |= {"manifest": np.frombuffer(text.encode(), np.uint8), **changes}
    buffer = BytesIO()
    np.savez(buffer, **{name: array for name, array in arrays.items() if array is not None})
    return buffer.getvalue()


REFUSED = {
    "newer": (lambda: altered({"version": 99}), "Upgrade"),
    "foreign": (lambda: altered({"format": "other"}), "not a whole .miml"),
    "cut off": (lambda: VERSION_1.read_bytes()[:-100], "not a whole .miml"),
    "no labels": (lambda: altered(labels=None), "not a whole .miml"),
    "pickle": (lambda: altered(labels=np.ones((3, 2), object)), "not a whole .miml"),
    "wrong sizes": (lambda: altered(sizes=np.array([2, 2, 2])), "not a whole .miml"),
    "many instances": (lambda: altered(sizes=np.array([10**7, 1, 1])), "past the limit"),
    "unpacks too far": (lambda: claiming_size(altered(), 3 * 2**30), "limit of 2 GB"),
    "missing value": (lambda: altered(instances=np.full((4, 2), np.nan)), "Bag '007'"),
    "bad picture": (
        lambda: altered(pictures=np.zeros(3, np.uint8), pictures_lengths=np.ones(3, int)),
        "A picture is not",
    ),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_faulty_files_are_refused(tmp_path, fault):
    make, words = REFUSED[fault]
    path = tmp_path / "d.miml"
    path.write_bytes(make())
    with pytest.raises(MIMLError, match=words):
        read_native(path)
    with pytest.raises(MIMLError, match=rf"^d\.miml: .*{words}"):
        read_dataset(path)


def test_an_open_file_is_written_and_read_and_stays_open():
    data = read_dataset(VERSION_1)
    with tempfile.TemporaryFile() as file:
        write_native(data, file)
        assert content(read_native(file)) == content(data)
        assert not file.closed


def test_an_upload_needs_no_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert read({"d.miml": VERSION_1.read_bytes()}).bag_ids == ["007", "b", "c"]


@pytest.mark.parametrize("rewritten", [False, True])
def test_version_2_keeps_every_value(rewritten):
    data = read_dataset(VERSION_1.with_name("version-2.miml"))
    if rewritten:
        data = read({"again.miml": export_bytes(data, "miml")})
    assert content(data) == {
        "a": ([[1, 0], [0, 2]], ["sea"]),
        "b": ([[3, 4]], []),
        "c": ([[5, 6]], []),
    }
    assert list(data.texts) == ["Été\nBoats, 🌊 and wheat.", "<b>=1+1", ""]
    assert [own.tolist() for own in data.passages] == [[[0, 12], [4, 23]], [[3, 7]], [[0, 0]]]
    assert (data.groups, data.labelled.tolist()) == (["p1", "p1", "p2"], [True, True, False])
    assert (data.shown_labels, data.generator) == (["The open sea", "farm"], "tfidf")


def test_version_1_has_no_texts_and_is_all_labelled():
    data = read_dataset(VERSION_1)
    assert data.texts is None and data.labelled.all() and data.shown_labels == data.label_names


@pytest.mark.parametrize("rewritten", [False, True])
def test_version_3_keeps_whose_labels_they_are(rewritten):
    data = read_dataset(VERSION_1.with_name("version-3.miml"))
    if rewritten:
        data = read({"again.miml": export_bytes(data, "miml")})
    assert data.label_sources == ["file", "person", "model", ""]
    assert (data.labels_of(1), data.by_model) == (["farm"], {"c": ["sea"]})
    assert (data.n_labelled, data.presets.release) == (2, "0.3.0")


def test_the_labels_of_earlier_versions_are_the_files():
    assert read_dataset(VERSION_1.with_name("version-2.miml")).label_sources == ["file", "file", ""]
