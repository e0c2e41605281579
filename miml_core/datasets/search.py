"""Finding bags by id, label or words."""

import re

import numpy as np

from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import Dataset


def search_bags(data: Dataset, typed: str) -> Indices:
    """The bag with this id, or else those that have every word in their id, or at the start
    of a word of their labels or text."""
    if (bag := data.find(typed)) is not None:
        return np.array([bag])
    names = [f"{name} {data.label_titles.get(name, '')}" for name in data.label_names]
    found = np.arange(len(data))
    for word in typed.split():
        starts = re.compile(rf"(?<![^\W_]){re.escape(word)}", re.IGNORECASE).search
        by_label = data.labels @ np.array([bool(starts(name)) for name in names])
        fits = [
            by_label[bag]
            or word.casefold() in data.bag_ids[bag].casefold()
            or (data.texts is not None and bool(starts(data.texts[bag])))
            for bag in found.tolist()
        ]
        found = found[np.array(fits, bool)]
    return found
