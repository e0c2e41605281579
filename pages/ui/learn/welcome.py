"""The home page's first screen, and its closing questions."""

from math import ceil, sqrt

import numpy as np
import streamlit as st

from miml_core.datasets import DEFAULT_DATASET, Dataset
from pages.ui import display, markup, sets, sidebar
from pages.ui.media import medium_of
from pages.ui.media.medium import row

_WAYS_IN = {
    "sweep": ("Sweep r and c", "Watch the curves being drawn, fold by fold."),
    "compare": ("Compare algorithms", "The same folds, with significance and time."),
    "neighbors": ("See the neighbors", "Under the Euclidean and the learned distance."),
}
_QUESTIONS: tuple[tuple[str, str, dict[str, str]], ...] = (
    ("Can citers make up for having only two references?", "sweep", {"r_range": "2,4"}),
    ("Does a learned metric help at every r and c?", "sweep", {"learned": "true"}),
    ("Which pictures did learning help the most?", "neighbors", {"order": "helped"}),
    ("And which did it harm?", "neighbors", {"order": "harmed"}),
    ("Did the metric notice that color says nothing?", "metric", {"shows": "features"}),
    ("Does a learned metric always help? Try the Earth.", "compare", {"dataset": "earth"}),
)


def _telling_example(data: Dataset) -> int:
    """A bag with several labels, something in every patch, and no warning."""
    merit = data.labels.sum(axis=1).clip(max=3)
    if data.instance_labels is not None:
        merit += [own.any(axis=1).all() for own in data.instance_labels]
    merit[list(data.bag_notes)] = 0
    return int(np.argmax(merit))


def picture_to_labels() -> None:
    data = sidebar.dataset_if_ready()
    medium = None if data is None else medium_of(data, sidebar.workspace())
    if medium is None or not medium.cuts_into_patches:
        medium = medium_of(sets.catalog_set(DEFAULT_DATASET), sets.workspace_of(DEFAULT_DATASET))
    data = medium.data
    bag = _telling_example(data)
    parts = [medium.instance_card(bag, number, "") for number in range(min(16, data.sizes[bag]))]
    markup.show(
        f'<div class="story"><div><h4>A picture</h4>'
        f'<div class="card">{medium.face(bag)}</div></div>'
        f"<span>→</span><div><h4>is a bag of instances</h4>{row(parts, ceil(sqrt(len(parts))))}"
        f"</div><span>→</span><div><h4>with a set of labels</h4>{medium.chips(data.labels[bag])}"
        "</div></div>",
        "story",
    )


def ways_in() -> None:
    for column, (page, way) in zip(st.columns(3, border=True), _WAYS_IN.items(), strict=True):
        title, sentence = way
        with column:
            display.link(page, f"**{title}** →")
            st.caption(sentence)


def questions() -> None:
    for question, page, choices in _QUESTIONS:
        display.link(page, question, {"dataset": DEFAULT_DATASET} | choices)
