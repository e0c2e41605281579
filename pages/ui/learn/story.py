"""A real picture as a bag of patches with its labels."""

from math import ceil, sqrt

import numpy as np

from miml_core.catalog import DEFAULT_DATASET
from miml_core.datasets import Dataset
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import row
from pages.ui import selection, sets


def _telling_example(data: Dataset) -> int:
    """A bag with several labels, something in every patch, and no warning."""
    merit = data.labels.sum(axis=1).clip(max=3)
    if data.instance_labels is not None:
        merit += [truth.any(axis=1).all() for truth in data.instance_labels]
    merit[list(data.bag_notes)] = 0
    return int(np.argmax(merit))


def picture_to_labels() -> str:
    data = selection.current().data
    medium = None if data is None else medium_of(data, selection.current().workspace)
    if medium is None or not medium.cuts_into_patches:
        data, _ = sets.catalog_set(DEFAULT_DATASET)
        medium = medium_of(data, sets.workspace_of(DEFAULT_DATASET))
    data = medium.data
    bag = _telling_example(data)
    parts = [medium.instance_card(bag, number, "") for number in range(min(16, data.sizes[bag]))]
    return (
        '<h4>In the same way, a picture is a bag of patches</h4><div class="story">'
        f'<div class="card">{medium.face(bag)}</div><span>→</span>'
        f"{row(parts, ceil(sqrt(len(parts))), least_width=0)}</div>{medium.chips(data.labels[bag])}"
    )
