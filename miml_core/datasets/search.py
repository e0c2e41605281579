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
    details = list(map(" ".join, data.details.to_numpy().tolist()))
    matches = list(range(len(data)))
    for word in typed.split():
        search = re.compile(rf"(?<![^\W_]){re.escape(word)}", re.IGNORECASE).search
        has_label = data.labels @ [bool(search(name)) for name in names]
        matches = [
            bag
            for bag in matches
            if has_label[bag]
            or (exact is None and word.casefold() in data.bag_ids[bag].casefold())
            or search(details[bag])
            or (data.texts is not None and search(data.texts[bag]))
        ]
    return np.array(matches if exact is None else sorted({*matches, exact}), int)
