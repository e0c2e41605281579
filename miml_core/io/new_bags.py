"""Fitting new bags to the set that is to label them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools
from miml_core.datasets.dataset import Dataset
from miml_core.io.names import finder, listed, numbered, places_among
from miml_core.io.report import warn
from miml_core.media.bagging import generated, generators_for, sources_for


def feature_order(names: Sequence[str], like: Dataset) -> list[int]:
    """Find each of `like`'s features among these: by name, or by place if either has no names."""
    wanted = like.feature_names
    find = finder(names)
    missing = [name for name in wanted if find(name) is None]
    are_unnamed = names == numbered(len(names), "f")
    if missing and not are_unnamed and missing != numbered(len(wanted), "f"):
        raise MIMLError(
            f"Features of {like.name} are missing: {listed(missing, 8)}. Add a column of that name."
        )
    if (missing or are_unnamed) and len(names) != len(wanted):
        raise MIMLError(
            f"These bags have {len(names):,} features, and those of {like.name} have "
            f"{len(wanted):,}. Describe them in the same way."
        )
    if missing:
        warn(f"The features are taken in the order of {like.name}'s, for lack of names.")
        return [*range(len(names))]
    return places_among(names, wanted)


def labels_under(data: Dataset, names: Sequence[str]) -> Bools:
    """Return a set's labels with a column for each of these names, however it spells them."""
    find = finder(names)
    labels = np.zeros((len(data), len(names)), bool)
    for column, name in enumerate(map(find, data.label_names)):
        if name:
            labels[:, names.index(name)] |= data.labels[:, column]
    return labels


def in_labels_of(data: Dataset, like: Dataset) -> Dataset:
    """Give a set `like`'s labels and presets. Labels that `like` lacks count for nothing."""
    find = finder(like.label_names)
    others = [name for name in data.label_names if not find(name)]
    shares_labels = len(others) < data.n_labels
    if others and shares_labels:
        warn(f"Left out labels that {like.name} does not have: {listed(others, 6)}.")
    return replace(
        data,
        labels=labels_under(data, like.label_names),
        label_names=like.label_names,
        label_titles=like.label_titles,
        labelled=data.labelled & shares_labels,
        instance_labels=None,
        by_model={},
        presets=like.presets,
    )


def made_like(data: Dataset, like: Dataset) -> Dataset:
    """Make new bags of a whole set. Its sources go through `like`'s generator, if they can."""
    generator = like.generator or ""
    is_made_alike = (
        data.generator == generator != "tfidf" and data.generator_options == like.generator_options
    )
    if generator in generators_for(data) and not is_made_alike:
        made = generated(sources_for(data, generator) or (), generator, like)
    else:
        order = feature_order(data.feature_names, like)
        made = {"bags": [bag[:, order] for bag in data.bags], "feature_names": like.feature_names}
    return in_labels_of(replace(data, instance_labels=None, **made), like)
