"""What users stored with earlier releases keeps opening.

Each folder is named after a commit, and holds files that its code wrote: `dataset.miml` is
`load_dataset("outfits").sample(3)`, `documents.miml` is `documents()`, and the exports are
`learnable(12)`. The formats are version 1 in 26c96c7, 2 in 90f8554, and 3 in 7ec52f9, whose
visitor's files are opened by tests/visitors/test_store.py.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from miml_core import Dataset, read_dataset, write_dataset
from miml_core.cli import main
from miml_core.visitors import Storage, VisitorStore
from tests.brute_force import learnable

HERE = Path(__file__).parent


def documents():
    texts = [
        f"{kind} note {n}\nThe {kind} was seen." for n in range(3) for kind in ("otter", "heron")
    ]
    frame = pd.DataFrame({"id": list("abcdef"), "text": texts, "labels": ["otter", "heron"] * 3})
    return Dataset.from_frame(frame, name="notes", text_columns=["text"])


@pytest.mark.parametrize("release", ["26c96c7", "90f8554", "7ec52f9"])
def test_a_set_of_pictures_opens_whole(release, outfits, tmp_path):
    stored = read_dataset(HERE / release / "dataset.miml")
    [path] = write_dataset(stored, tmp_path / "again.miml")
    chosen = [outfits.bag_ids.index(bag_id) for bag_id in stored.bag_ids]
    for data in (stored, read_dataset(path)):
        assert data.name.startswith("outfits")
        assert (data.generator, data.presets) == ("grid-2", outfits.presets)
        assert (data.label_names, data.credit) == (outfits.label_names, outfits.credit)
        np.testing.assert_array_equal(data.labels, outfits.labels[chosen])
        for place, bag in enumerate(chosen):
            np.testing.assert_array_equal(data.bags[place], outfits.bags[bag])
            np.testing.assert_array_equal(data.instance_labels[place], outfits.instance_labels[bag])
            np.testing.assert_array_equal(data.regions[place].boxes, outfits.regions[bag].boxes)
            assert data.pictures[place] == outfits.pictures[bag]


@pytest.mark.parametrize("release", ["90f8554", "7ec52f9"])
def test_a_set_of_documents_opens_whole(release):
    data, fresh = read_dataset(HERE / release / "documents.miml"), documents()
    assert (list(data.texts), data.generator) == (list(fresh.texts), "tfidf")
    assert [data.digest, data.subset([4]).texts[0]] == [fresh.digest, fresh.texts[4]]
    np.testing.assert_array_equal(data.passages, fresh.passages)


@pytest.mark.parametrize("suffix", ["csv", "arff", "mat"])
def test_an_export_reads_back(suffix):
    data, fresh = read_dataset(HERE / "7ec52f9" / f"export.{suffix}"), learnable(12)
    assert (data.digest, data.label_names) == (fresh.digest, fresh.label_names)


def test_a_visitors_set_opens_for_that_visitor(tmp_path, monkeypatch):
    shutil.copytree(HERE / "90f8554" / "uploads", tmp_path / "uploads")
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    [stored] = VisitorStore.of("0" * 64, Storage()).sets().values()
    assert list(stored.words) == ["photos.zip", "--generator", "grid-2"]
    data, expected = stored.load(), read_dataset(HERE / "90f8554" / "dataset.miml")
    assert (data.digest, data.pictures) == (expected.digest, expected.pictures)
    assert not VisitorStore.of("1" * 64, Storage()).sets()


def test_a_study_with_each_command_runs(tmp_path):
    page = tmp_path / "study.html"
    assert main(["report", str(HERE / "7ec52f9" / "study.toml"), "--output", str(page)]) == 0
    views = BeautifulSoup(page.read_text("utf-8"), "html.parser").select("[data-command]")
    assert len(views) == 5 and 'A "note"' in views[0].text
