"""Corel 5k as the metric paper used it, with regions computed from the pictures and kept."""

from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from miml_core.catalog.addresses import COREL_PICTURES
from miml_core.catalog.derived_sets import derived
from miml_core.catalog.published import paper_metric
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset, Presets
from miml_core.media.pictures.bagging import get_generator, make_bags

_KEYWORDS = 20


def load_corel() -> Dataset:
    members = COREL_PICTURES.read()
    by_number = {PurePosixPath(name).stem: content for name, content in members.items()}
    data = derived("corel-regions", lambda: _compute(by_number))
    return replace(
        data,
        # A second listing of a picture has the id "number (2)".
        pictures=tuple(by_number[bag_id.split()[0]] for bag_id in data.bag_ids),
        details={"disc": [int(bag_id.split()[0]) // 1000 for bag_id in data.bag_ids]},
        presets=Presets("none", "minimal", paper_metric("labels")),
    )


def _lines(content: bytes) -> list[tuple[str, set[int]]]:
    rows = (line.split() for line in content.decode().splitlines() if line.strip())
    return [(number, {int(word) - 1 for word in words}) for number, *words in rows]


def _compute(files: dict[str, bytes]) -> Dataset:
    words = files["words"].decode().split()
    training, test = _lines(files["training_label"]), _lines(files["test_label"])
    frequency = Counter(word for _, own in training for word in own)
    keywords = sorted(frequency, key=lambda word: (-frequency[word], word))[:_KEYWORDS]
    listed = [
        (number, own, fold)
        for lines, fold in ((training, ALWAYS_TRAINING), (test, 0))
        for number, own in lines
        if own.intersection(keywords)
    ]
    listings: Counter[str] = Counter()
    ids = []
    for number, _, _ in listed:
        listings[number] += 1
        ids.append(number if listings[number] == 1 else f"{number} ({listings[number]})")
    generator = get_generator("slic")
    bags, regions = make_bags([files[number] for number, _, _ in listed], generator)
    return Dataset(
        bags,
        np.array([[word in own for word in keywords] for _, own, _ in listed]),
        [words[word] for word in keywords],
        feature_names=generator.feature_names,
        bag_ids=ids,
        regions=regions,
        generator="slic",
        folds=np.array([fold for _, _, fold in listed]),
    )
