"""Corel 5k as the metric paper used it, with regions computed from the pictures and kept."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import data_dir, replacing
from miml_core._runtime.keys import code_key
from miml_core._runtime.progress import Progress
from miml_core.datasets.catalog.addresses import COREL_PICTURES
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset, Presets
from miml_core.datasets.generators import get_generator, make_bags
from miml_core.io.native import read_native, write_native

_KEYWORDS = 20


def regions_path() -> Path:
    code = code_key(("datasets/generators", "datasets/catalog"), ("scikit-image", "pillow"))
    return data_dir() / f"corel-regions-{code[:16]}.miml"


def load_corel(progress: Progress) -> Dataset:
    members = COREL_PICTURES.read()
    by_number = {PurePosixPath(name).stem: content for name, content in members.items()}
    data = None
    with suppress(MIMLError, OSError):  # missing or damaged: compute it again
        data = read_native(regions_path(), check_pictures=False)
    if data is None:
        data = _compute(by_number, progress)
        with suppress(OSError):  # a folder that cannot be written costs only time
            for outdated in data_dir().glob("corel-regions-*.miml"):
                outdated.unlink()
            with replacing(regions_path()) as scratch, scratch.open("wb") as file:
                write_native(data, file)
    return replace(
        data,
        # A second listing of a picture has the id "number (2)".
        pictures=tuple(by_number[bag_id.split()[0]] for bag_id in data.bag_ids),
        presets=Presets("none", "minimal", {"metric": {"n_components": "labels"}}),
    )


def _lines(content: bytes) -> list[tuple[str, set[int]]]:
    rows = (line.split() for line in content.decode().splitlines() if line.strip())
    return [(number, {int(word) - 1 for word in words}) for number, *words in rows]


def _compute(files: dict[str, bytes], progress: Progress) -> Dataset:
    words = files["words"].decode().split()
    training, test = _lines(files["training_label"]), _lines(files["test_label"])
    frequency = Counter(word for _, own in training for word in own)
    keywords = sorted(frequency, key=lambda word: (-frequency[word], word))[:_KEYWORDS]
    kept = [
        (number, own, fold)
        for lines, fold in ((training, ALWAYS_TRAINING), (test, 0))
        for number, own in lines
        if own.intersection(keywords)
    ]
    listings: Counter[str] = Counter()
    ids = []
    for number, _, _ in kept:
        listings[number] += 1
        ids.append(number if listings[number] == 1 else f"{number} ({listings[number]})")
    generator = get_generator("slic")
    bags, regions = make_bags([files[number] for number, _, _ in kept], generator, progress)
    return Dataset(
        bags,
        np.array([[word in own for word in keywords] for _, own, _ in kept]),
        [words[word] for word in keywords],
        feature_names=generator.feature_names,
        bag_ids=ids,
        regions=regions,
        generator="slic",
        folds=np.array([fold for _, _, fold in kept]),
    )
