"""Train/test pairs, joined into one set."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import ALWAYS_TRAINING, PER_BAG_EXTRAS, Dataset
from miml_core.io.facts import Annotations
from miml_core.io.guessing.parts import are_tested
from miml_core.io.iterables import without
from miml_core.io.names import finder, folded, listed, places_among
from miml_core.io.new_bags import labels_under
from miml_core.io.options import NO_GROUPS, option_name
from miml_core.media.bagging import generated


def split_notice(names: Sequence[str], parts: Sequence[str]) -> str:
    """Say which of these files or words give the test bags."""
    tested = [*compress(names, are_tested(parts))]
    return (
        f"Joined into one set, with the training bags from {listed(without(names, tested))} and "
        f"the test bags from {listed(tested)}."
    )


def join_pair(
    train: Dataset, test: Dataset, annotations: Sequence[Annotations], like: Dataset | None
) -> Dataset:
    """Join two sets, whose features and labels are matched by name.

    `annotations` are those that they were made with, of which a .miml file has none.
    """
    # 0/1 label columns must match. A column of names may just never mention some label.
    if not any(half.are_names for half in annotations):
        _require_same("labels", train.label_names, test.label_names)
    if bool(train.groups) != bool(test.groups):
        raise MIMLError(
            "Only one of the two files has groups. Give them to both, or set "
            f"{option_name('group_column')} to {NO_GROUPS}."
        )
    fields: dict = {}
    for extra in PER_BAG_EXTRAS:
        head = getattr(train, extra)
        tail = getattr(test, extra)
        fields[extra] = head and tail and (*head, *tail)
    if annotations and train.generator == test.generator == "tfidf":  # they need one vocabulary
        fields |= generated(fields["texts"], "tfidf", like)
    else:
        _require_same("features", train.feature_names, test.feature_names)
        order = places_among(test.feature_names, train.feature_names)
        fields["bags"] = [*train.bags, *(bag[:, order] for bag in test.bags)]
    if test.label_names != train.label_names:
        fields["instance_labels"] = None
    find = finder(train.label_names)
    ids = [*train.bag_ids, *test.bag_ids]
    names = [*train.label_names, *(name for name in test.named_labels if not find(name))]
    if len({*ids}) < len(ids):
        ids = [f"train-{id_}" for id_ in train.bag_ids] + [f"test-{id_}" for id_ in test.bag_ids]
    return replace(
        train,
        name=re.sub(r"(?i)[\W_]*\d*train(ing)?", "", train.name).strip("_- ") or train.name,
        labels=np.r_[labels_under(train, names), labels_under(test, names)],
        label_names=names,
        bag_ids=ids,
        details=pd.concat([train.details, test.details], ignore_index=True),
        folds=np.repeat([ALWAYS_TRAINING, 0], [len(train), len(test)]),
        labelled=np.r_[train.labelled, test.labelled],
        bag_notes={
            **train.bag_notes,
            **{len(train) + bag: note for bag, note in test.bag_notes.items()},
        },
        **fields,
    )


def _require_same(what: str, train: Sequence[str], test: Sequence[str]) -> None:
    if odd := sorted({*map(folded, train)} ^ {*map(folded, test)}):
        raise MIMLError(
            f"Only one of the two files has the {what} {listed(odd)}. Give both the same {what}."
        )
