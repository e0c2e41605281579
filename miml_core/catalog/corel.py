"""Corel 5k as the metric paper used it, with regions computed from the pictures and kept."""

from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from miml_core.catalog.addresses import COREL_PICTURES
from miml_core.catalog.derived_sets import derived
from miml_core.catalog.published import paper_metric
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset, Presets
from miml_core.media.bagging import generated

_KEYWORDS = 20


def load_corel() -> Dataset:
    """Load the set. Its regions are computed at the first use."""
    files = {PurePosixPath(name).stem: content for name, content in COREL_PICTURES.read().items()}
    # Kept without its pictures, which the archive has already.
    data = derived("corel-regions", lambda: replace(_with_regions(files), pictures=None))
    # A second listing of a picture has the id "number (2)".
    numbers = [bag_id.split()[0] for bag_id in data.bag_ids]
    return replace(
        data,
        pictures=[files[number] for number in numbers],
        details={"disc": [int(number) // 1000 for number in numbers]},
        presets=Presets("none", "minimal", paper_metric("labels")),
    )


def _listings(content: bytes, fold: int) -> list[tuple[str, set[int], int]]:
    """Read each line as a picture's number and its words' indices, and add the fold."""
    rows = (line.split() for line in content.decode().splitlines() if line.strip())
    return [(number, {int(word) - 1 for word in words}, fold) for number, *words in rows]


def _with_regions(files: dict[str, bytes]) -> Dataset:
    """Make the set of the pictures that have any of the commonest keywords."""
    vocabulary = files["words"].decode().split()
    training = _listings(files["training_label"], ALWAYS_TRAINING)
    frequency = Counter(word for _, words, _ in training for word in words)
    keywords = sorted(frequency, key=lambda word: (-frequency[word], word))[:_KEYWORDS]
    listings = training + _listings(files["test_label"], 0)
    numbers, word_sets, folds = zip(
        *(listing for listing in listings if listing[1].intersection(keywords)), strict=True
    )
    seen: Counter[str] = Counter()
    ids = []
    for number in numbers:
        seen[number] += 1
        ids.append(number if seen[number] == 1 else f"{number} ({seen[number]})")
    return Dataset(
        labels=np.array([[word in words for word in keywords] for words in word_sets]),
        label_names=[vocabulary[word] for word in keywords],
        bag_ids=ids,
        folds=np.array(folds),
        **generated([files[number] for number in numbers], "slic"),
    )
