"""Files as they are published. They are not ours to ship, so these tests need MIML_MIRROR."""

import os
from pathlib import Path

import pytest

from miml_core.io.reading import read_dataset

MIRROR = Path(os.environ.get("MIML_MIRROR") or "no mirror").absolute()
FORMATS = MIRROR.parent / "formats"
pytestmark = [
    pytest.mark.skipif(
        not (MIRROR.is_dir() and FORMATS.is_dir()),
        reason="MIML_MIRROR must be a folder, with the format samples in its sibling 'formats'",
    ),
    pytest.mark.filterwarnings("error::UserWarning"),
]


def counts(data):
    return len(data), data.n_instances, data.n_features, data.n_labels


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (FORMATS / "toy.arff", (2, 5, 3, 4)),
        (FORMATS / "miml_birds_random_20test.arff", (52, 434, 38, 19)),
        (FORMATS / "miml_birds.csv", (257, 2062, 38, 19)),
        (FORMATS / "letter_frost.mat", (141, 562, 16, 20)),
        (MIRROR / "MSRC_MIML.mat", (591, 1758, 48, 23)),
        (MIRROR / "miml-text-data.mat", (2000, 7119, 243, 7)),
        (MIRROR / "miml-image-data.mat", (2000, 18000, 15, 5)),
    ],
)
def test_counts(path, expected):
    assert counts(read_dataset(path)) == expected


@pytest.mark.parametrize(
    ("paths", "twin"),
    [
        ([FORMATS / "miml_text_data.arff"], MIRROR / "miml-text-data.mat"),
        ([MIRROR / "miml_birds.arff", FORMATS / "miml_birds.xml"], FORMATS / "miml_birds.csv"),
    ],
)
def test_one_set_in_two_formats(paths, twin):
    first, second = read_dataset(*paths), read_dataset(twin)
    assert (first.digest, first.label_names) == (second.digest, second.label_names)


@pytest.mark.slow
def test_scene_photos_have_the_published_labels():
    photos = read_dataset(MIRROR / "scene-images.zip", generator="sbn")
    published = read_dataset(MIRROR / "miml-image-data.mat")
    assert counts(photos) == (2000, 18000, 15, 5)
    assert photos.label_names == published.label_names
    assert photos.labels.tolist() == published.labels.tolist()
