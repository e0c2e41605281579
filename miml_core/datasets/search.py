"""Finding bags by id, label, detail or words."""

import re
from itertools import compress
from unicodedata import normalize

import numpy as np

from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import Dataset


def _folded(text: str) -> str:
    """Take letter case, accents and apostrophes out of a text."""
    return re.sub("[\u0300-\u036f'\u2019]", "", normalize("NFKD", text)).casefold()


def search_bags(data: Dataset, typed: str) -> Indices:
    """Find the bag with this id, and those in which every word starts a word that they have.

    Those are the words of a label, a detail or a text. Quotes, punctuation and accents make
    no difference, but the pieces of a word such as 2024-05 must follow each other. If no bag has
    the id, a word may also lie inside an id.
    """
    exact, words = data.find(typed), _folded(typed).split()
    patterns = list(filter(None, (r"[\W_]+".join(re.findall(r"[^\W_]+", word)) for word in words)))
    titles = [f"{name} {data.label_titles.get(name, '')}" for name in data.label_names]
    details = data.details.to_numpy()

    def is_found(bag: int) -> bool:
        parts = (
            *compress(titles, data.labels[bag]),
            *details[bag],
            data.texts[bag] if data.texts else "",
        )
        text, bag_id = _folded(" ".join(parts)), _folded(data.bag_ids[bag]) * (exact is None)
        return bool(patterns or not words) and all(
            re.search(rf"(?<![^\W_]){pattern}", text) or re.search(pattern, bag_id)
            for pattern in patterns
        )

    return np.flatnonzero([bag == exact or is_found(bag) for bag in range(len(data))])
