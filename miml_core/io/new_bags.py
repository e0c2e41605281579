"""Fitting new bags to the set that is to label them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.iterables import without
from miml_core.io.names import finder, listed, numbered
from miml_core.io.report import warn
from miml_core.media.bagging import generated, generators_for, sources_for


def are_unnamed(names: Sequence[str]) -> bool:
    """Tell whether these are only the numbers that a set without feature names gets."""
    return list(names) == numbered(len(names), "f")


def feature_order(names: Sequence[str], count: int, like: Dataset) -> list[int]:
    """Find each of `like`'s features among these: by name, or by place if either has no names."""
    places, find = {name: at for at, name in enumerate(names)}, finder(names)
    missing = [name for name in like.feature_names if find(name) is None]
    if not missing:
        return [places[str(find(name))] for name in like.feature_names]
    if not (are_unnamed(names) or (are_unnamed(missing) and len(missing) == like.n_features)):
        raise lacking(missing, like)
    if count != like.n_features:
        raise MIMLError(
            f"These bags have {count:,} features, and those of {like.name} have "
            f"{like.n_features:,}. Describe them in the same way."
        )
    if not (are_unnamed(names) and are_unnamed(like.feature_names)):
        warn(f"The features are taken in the order of {like.name}'s, for lack of names.")
    return list(range(count))


def lacking(features: Sequence[str], like: Dataset) -> MIMLError:
    """Make the error for new bags that lack some of a set's features."""
    return MIMLError(
        f"Features of {like.name} are missing: {listed(features, 8)}. Add a column of that name."
    )


def in_labels_of(data: Dataset, like: Dataset) -> Dataset:
    """Give a set `like`'s labels and presets. Labels that `like` lacks count for nothing."""
    find, labels = finder(like.label_names), np.zeros((len(data), like.n_labels), bool)
    known = []
    for column, name in enumerate(data.label_names):
        if match := find(name):
            labels[:, like.label_names.index(match)] = data.labels[:, column]
            known.append(name)
    if known and (others := without(data.label_names, known)):
        warn(f"Left out labels that {like.name} does not have: {listed(others, 6)}.")
    return replace(
        data,
        labels=labels,
        label_names=like.label_names,
        label_titles=like.label_titles,
        labelled=data.labelled & bool(known),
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
        order = feature_order(data.feature_names, data.n_features, like)
        made = {"bags": [bag[:, order] for bag in data.bags], "feature_names": like.feature_names}
    return in_labels_of(replace(data, instance_labels=None, **made), like)
