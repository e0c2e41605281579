from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from miml_core import Dataset, MIMLError, load_dataset, read_dataset, write_dataset
from miml_core._runtime.files import project_root
from miml_core.catalog import CATALOG, corel
from miml_core.catalog.derived_sets import derived_path
from miml_core.catalog.download import Download
from miml_core.media.bagging import generated


@pytest.fixture
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


def test_nothing_is_downloaded_unasked_and_a_damaged_file_is_replaced(downloaded, data_dir):
    with pytest.raises(MIMLError, match="miml fetch msrc"):
        load_dataset("msrc", download=False)
    load_dataset("msrc")
    (data_dir / "MSRC_MIML.mat").write_bytes(b"damaged")
    with pytest.raises(MIMLError, match="is damaged"):
        load_dataset("msrc", download=False)
    assert len(load_dataset("msrc")) == 591


@pytest.mark.parametrize(
    ("name", "shape"), [("outfits", (1000, 4000, 36, 8)), ("earth", (1057, 9513, 36, 8))]
)
def test_bundled_sets_match_their_pictures_and_instance_labels(name, shape):
    data = load_dataset(name)
    assert (len(data), data.n_instances, data.n_features, data.n_labels) == shape
    assert data.credit and data.terms
    assert (np.array([truth.any(axis=0) for truth in data.instance_labels]) == data.labels).all()
    remade = generated(data.pictures[:3], data.generator)["bags"]
    np.testing.assert_allclose(remade, data.bags[:3], rtol=0.02, atol=0.02)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("outfits", "MIT"),
        ("scene", "Academic use"),
        ("reuters", "Reuters' copyright"),
        ("corel", "Corel's copyright"),
        ("birds", "GPL-3.0"),
    ],
)
def test_the_terms_are_those_of_the_source(name, words):
    assert words in CATALOG[name].terms


def test_bundled_sets_stay_small():
    assert sum(file.stat().st_size for file in (project_root() / "data").glob("*.miml")) <= 8e6


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("reuters", (2000, 7119, 243, 7)),
        ("birds", (257, 2062, 38, 19)),
        ("msrc", (591, 1758, 48, 23)),
    ],
)
def test_downloaded_sets_have_their_counts(downloaded, name, shape):
    data = downloaded(name)
    assert (len(data), data.n_instances, data.n_features, data.n_labels) == shape


def test_scene_shows_each_bags_true_picture(downloaded):
    scene, repaired = downloaded("scene"), downloaded("scene-repaired")
    remade = generated(scene.pictures[::10], "sbn")["bags"]
    errors = abs(np.array(remade)[:, None] - np.array(scene.bags)).mean(axis=(2, 3))
    assert np.median(errors[range(200), range(0, 2000, 10)]) < 2
    assert (errors.argmin(axis=1) == range(0, 2000, 10)).sum() >= 198
    assert np.flatnonzero((scene.labels != repaired.labels).any(axis=1)).tolist() == list(
        scene.bag_notes
    )
    assert len(scene.bag_notes) == 217


def test_corels_regions_are_computed_once_and_again_when_damaged(data_dir, monkeypatch, outfits):
    members = {f"images/0/{n}.jpeg": outfits.pictures[n] for n in range(3)}
    members |= {
        "labels/words": b"sky\nsea\n",
        "labels/training_label": b"0 1 2 2\n1 2\n",
        "labels/test_label": b"2 1\n2 1\n",
    }
    monkeypatch.setattr(Download, "read", lambda _: members)
    compute = Mock(wraps=generated)
    monkeypatch.setattr(corel, "generated", compute)
    first = corel.load_corel()
    assert first.bag_ids == ["0", "1", "2", "2 (2)"] and first.label_names == ["sea", "sky"]
    assert corel.load_corel().digest == first.digest and compute.call_count == 1
    derived_path("corel-regions").write_bytes(derived_path("corel-regions").read_bytes()[:500])
    assert corel.load_corel().digest == first.digest and compute.call_count == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"labels": [[1, 0]]}, r"expected \(2, labels\)"),
        ({"labels": [[2, 0], [0, 1]]}, "all 0/1"),
        ({"label_names": ["a", "a"]}, "'a' is used 2 times"),
        ({"bag_ids": ["x", "y"], "bags": [[[1]], [[np.inf]]]}, "Bag 'y', instance 1, feature 1"),
        ({"pictures": [b""]}, "2 bags but 1 pictures"),
        ({"folds": [0, 2]}, "without gaps"),
        ({"folds": [-1, -1]}, "leave bags to train on"),
        ({"groups": "ab"}, "one per bag"),
        ({"texts": ["a", "b"], "passages": [[[0, 1]], [[0, 2]]]}, "Bag '2' needs a start"),
        ({"windows": [[[0, 1]], [[1, np.inf]]]}, "Bag '2' needs a start"),
        ({"regions": [[[0, 0, 1, 1]], [[0, 0, 9, 9]]]}, "between 0 and 1"),
        ({"instance_labels": [[[1]], [[1]]]}, "needs instance labels"),
    ],
)
def test_a_dataset_is_checked_on_the_way_in(fault, message):
    with pytest.raises(MIMLError, match=message):
        Dataset(**{"bags": [[[1]], [[2]]], "labels": [[1, 0], [0, 1]]} | fault)


def test_a_set_with_two_media_keeps_both_and_shows_the_one_with_places(outfits, tmp_path):
    texts, passages = ["sea \udc80", "sky"], [[[0, 3]], [[0, 3]]]
    data = Dataset(
        [[[1]], [[2]]], [[1], [0]], pictures=outfits.pictures[:2], texts=texts, passages=passages
    )
    write_dataset(data, tmp_path / "both.miml")
    saved = read_dataset(tmp_path / "both.miml").subset([1, 0])
    assert (list(saved.texts), saved.pictures) == (texts[::-1], data.pictures[::-1])
    assert saved.media.sources is saved.texts and saved.media.quote(1, 0) == "sea"
    assert replace(saved, passages=None).media.sources == saved.pictures


def test_a_subsample_keeps_each_bag_with_its_own_things(outfits):
    some = outfits.sample(20, seed=3)
    originals = [outfits.find(bag_id) for bag_id in some.bag_ids]
    assert len(some) == 20 and some.digest == outfits.sample(20, seed=3).digest
    assert list(some.pictures) == [outfits.pictures[bag] for bag in originals]
    assert (some.labels == outfits.labels[originals]).all()
