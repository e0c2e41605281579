"""Finding bags by id, label, detail or words."""

import re

import numpy as np

from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import Dataset


def search_bags(data: Dataset, typed: str) -> Indices:
    """Find the bag with this id, and those in which every word starts a word that they have.

    Those are the words of a label, a detail or a text. If no bag has the id, a word may also be a
    part of an id.
    """
    exact = data.find(typed)
    names = [f"{name} {data.label_titles.get(name, '')}" for name in data.label_names]
    found, details = np.arange(len(data)), list(map(" ".join, data.details.to_numpy().tolist()))
    for word in typed.split():
        starts = re.compile(rf"(?<![^\W_]){re.escape(word)}", re.IGNORECASE).search
        by_label = data.labels @ np.array([bool(starts(name)) for name in names])
        fits = [
            by_label[bag]
            or (exact is None and word.casefold() in data.bag_ids[bag].casefold())
            or bool(starts(details[bag]) or starts(data.media.words(bag)))
            for bag in found.tolist()
        ]
        found = found[np.array(fits, bool)]
    return found if exact is None else np.union1d(found, [exact])
