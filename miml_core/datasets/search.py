"""Finding bags by id, label or words."""

import numpy as np

from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import Dataset


def search_bags(data: Dataset, typed: str) -> Indices:
    """The bag with this id, or else those that have every word in their id, labels or text."""
    if (bag := data.find(typed)) is not None:
        return np.array([bag])
    names = [f"{name} {data.label_titles.get(name, '')}".casefold() for name in data.label_names]
    found = np.arange(len(data))
    for word in typed.casefold().split():
        by_label = data.labels @ np.array([word in name for name in names])
        fits = [
            by_label[bag]
            or word in data.bag_ids[bag].casefold()
            or (data.texts is not None and word in data.texts[bag].casefold())
            for bag in found.tolist()
        ]
        found = found[np.array(fits, bool)]
    return found
