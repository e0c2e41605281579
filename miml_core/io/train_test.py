"""Published folds, and train/test pairs joined into one set."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import ALWAYS_TRAINING, PER_BAG_EXTRAS, Dataset
from miml_core.io.guessing.parts import tested_among
from miml_core.io.names import folded, listed
from miml_core.io.options import NO_GROUPS, option_name


def as_split(n_train: int, n_test: int) -> Indices:
    return np.repeat([ALWAYS_TRAINING, 0], [n_train, n_test]).astype(np.intp)


def split_notice(names: Sequence[str], parts: Sequence[str]) -> str:
    """Says which of these files or words give the test bags."""
    tested = [name for name, part in zip(names, parts, strict=True) if part == tested_among(parts)]
    trained = [name for name in names if name not in tested]
    return (
        f"Joined into one set: {listed(trained)} give{'s' * (len(trained) == 1)} the training bags "
        f"and {listed(tested)} the test bags."
    ) * bool(trained and tested)


def pair_name(train: str) -> str:
    return re.sub(r"(?i)[\W_]*\d*train(ing)?", "", train).strip("_- ") or train


def join_pair(train: Dataset, test: Dataset, *, same_labels: bool) -> Dataset:
    """Features and labels are matched by name. A column of names may lack a label in one file."""
    import pandas as pd

    train_labels, test_labels = _keys(train.label_names, test.label_names)
    train_features, test_features = _keys(train.feature_names, test.feature_names)
    _require_same("features", train_features, test_features)
    if (train.groups is None) != (test.groups is None):
        raise MIMLError(
            "Only one of the two files has groups. Give them to both, or set "
            f"{option_name('group_column')} to {NO_GROUPS}."
        )
    if same_labels:
        _require_same("labels", train_labels, test_labels)
    names = dict(zip(train_labels, train.label_names, strict=True))
    for key, name in zip(test_labels, test.label_names, strict=True):
        names.setdefault(key, name)
    label_column = {key: column for column, key in enumerate(names)}
    labels = np.zeros((len(train) + len(test), len(names)), bool)
    labels[: len(train), : train.n_labels] = train.labels
    labels[len(train) :, [label_column[key] for key in test_labels]] = test.labels
    feature_column = {key: column for column, key in enumerate(test_features)}
    order = [feature_column[key] for key in train_features]
    ids = [*train.bag_ids, *test.bag_ids]
    if len(set(ids)) < len(ids):
        ids = [f"train-{id_}" for id_ in train.bag_ids] + [f"test-{id_}" for id_ in test.bag_ids]

    def both(extra: str) -> Any:
        first, second = getattr(train, extra), getattr(test, extra)
        if extra == "instance_labels" and train_labels != test_labels:
            return None
        return None if first is None or second is None else (*first, *second)

    return replace(
        train,
        name=pair_name(train.name),
        bags=[*train.bags, *(bag[:, order] for bag in test.bags)],
        labels=labels,
        label_names=list(names.values()),
        bag_ids=ids,
        details=pd.concat([train.details, test.details], ignore_index=True),
        folds=as_split(len(train), len(test)),
        labelled=np.concatenate([train.labelled, test.labelled]),
        bag_notes={**train.bag_notes, **{len(train) + at: n for at, n in test.bag_notes.items()}},
        **{extra: both(extra) for extra in PER_BAG_EXTRAS},
    )


def _keys(*name_lists: Sequence[str]) -> list[list[str]]:
    """Letter case is ignored, unless it tells two names apart."""
    keys = [[folded(name) for name in names] for names in name_lists]
    distinct = all(len(set(some)) == len(some) for some in keys)
    return keys if distinct else [list(names) for names in name_lists]


def _require_same(what: str, train: Sequence[str], test: Sequence[str]) -> None:
    if odd := sorted(set(train) ^ set(test)):
        raise MIMLError(
            f"Only one of the two files has the {what} {listed(odd)}. Give both the same {what}."
        )
