"""Fitting new bags to the set that is to label them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.findings import Findings
from miml_core.io.names import finder, listed
from miml_core.media.bagging import generated, generators_for, sources_for


def are_unnamed(names: Sequence[str]) -> bool:
    """Whether these are only the numbers that a set without feature names gets."""
    return all(name == f"f{number}" for number, name in enumerate(names, 1))


def feature_order(names: Sequence[str], count: int, like: Dataset, findings: Findings) -> list[int]:
    """Where each of `like`'s features is among these: by name, or by place if either has none."""
    places, find = {name: at for at, name in enumerate(names)}, finder(names)
    found = [find(name) for name in like.feature_names]
    if None not in found:
        return [places[str(name)] for name in found]
    if names and not (are_unnamed(names) or (are_unnamed(like.feature_names) and not any(found))):
        raise lacking(
            [n for n, own in zip(like.feature_names, found, strict=True) if not own], like
        )
    if count != like.n_features:
        raise MIMLError(
            f"These bags have {count:,} features, and those of {like.name} have "
            f"{like.n_features:,}. Describe them in the same way."
        )
    if not (are_unnamed(names) and are_unnamed(like.feature_names)):
        findings.notice(f"The features are taken in the order of {like.name}'s, for lack of names.")
    return list(range(count))


def lacking(features: Sequence[str], like: Dataset) -> MIMLError:
    return MIMLError(
        f"Features of {like.name} are missing: {listed(features, 8)}. Add a column of that name."
    )


def in_labels_of(data: Dataset, like: Dataset, findings: Findings) -> Dataset:
    """With `like`'s labels and presets. Labels that it does not have count for nothing."""
    find = finder(like.label_names)
    known = {own: name for own in data.label_names if (name := find(own))}
    labels = np.zeros((len(data), like.n_labels), bool)
    for own, name in known.items():
        labels[:, like.label_names.index(name)] = data.labels[:, data.label_names.index(own)]
    if known and (others := [own for own in data.label_names if own not in known]):
        findings.notice(f"Left out labels that {like.name} does not have: {listed(others, 6)}.")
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


def fitted_to(data: Dataset, like: Dataset, findings: Findings) -> Dataset:
    """A whole set as new bags. Its sources go through `like`'s generator, if they can."""
    sources = sources_for(data, like.generator) if like.generator else None
    is_made_alike = data.generator == like.generator != "tfidf"
    is_made_alike &= data.generator_options == like.generator_options
    if like.generator in generators_for(data) and sources and not is_made_alike:
        made = generated(sources, str(like.generator), like)
    else:
        order = feature_order(data.feature_names, data.n_features, like, findings)
        made = {"bags": [bag[:, order] for bag in data.bags], "feature_names": like.feature_names}
    return in_labels_of(replace(data, instance_labels=None, **made), like, findings)
