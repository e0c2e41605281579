"""Train/test pairs, joined into one set."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import ALWAYS_TRAINING, PER_BAG_EXTRAS, Dataset
from miml_core.io.guessing.parts import are_tested
from miml_core.io.iterables import without
from miml_core.io.join import Parts, concatenated
from miml_core.io.names import finder, listed
from miml_core.io.options import NO_GROUPS, option_name


def as_split(n_train: int, n_test: int) -> Indices:
    """Return the folds of so many training bags, followed by so many test bags."""
    return np.repeat([ALWAYS_TRAINING, 0], [n_train, n_test])


def split_notice(names: Sequence[str], parts: Sequence[str]) -> str:
    """Say which of these files or words give the test bags, if some do and some do not."""
    tested = [*compress(names, are_tested(parts))]
    trained = without(names, tested)
    if not (trained and tested):
        return ""
    verb = "gives" if len(trained) == 1 else "give"
    return (
        f"Joined into one set: {listed(trained)} {verb} the training bags and {listed(tested)} "
        "the test bags."
    )


def _pair_name(train: str) -> str:
    return re.sub(r"(?i)[\W_]*\d*train(ing)?", "", train).strip("_- ") or train


def _distinct_ids(train: Sequence[str], test: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    if {*train} & {*test}:
        return [f"train-{id_}" for id_ in train], [f"test-{id_}" for id_ in test]
    return train, test


def paired_documents(train: Parts, test: Parts) -> Parts:
    """Join two halves before their bags are made, so that both share a vocabulary."""
    train_ids, test_ids = _distinct_ids(train[1].ids, test[1].ids)
    halves = [replace(train[1], ids=train_ids), replace(test[1], ids=test_ids)]
    annotations, texts = (
        concatenated(halves, [False, True]),
        [*train[0].contents, *test[0].contents],
    )
    source = replace(train[0], name=_pair_name(train[0].name), ids=annotations.ids, contents=texts)
    return source, annotations


def join_pair(train: Dataset, test: Dataset, *, same_labels: bool) -> Dataset:
    """Join two sets, whose features and labels are matched by name."""
    import pandas as pd

    features = _matched("features", train.feature_names, test.feature_names, True)
    if (train.groups is None) != (test.groups is None):
        raise MIMLError(
            "Only one of the two files has groups. Give them to both, or set "
            f"{option_name('group_column')} to {NO_GROUPS}."
        )
    names = _matched("labels", train.label_names, test.label_names, same_labels)
    labels = pd.concat(
        [
            pd.DataFrame(train.labels, columns=train.label_names),
            pd.DataFrame(test.labels, columns=names),
        ]
    )
    order = pd.Index(features).get_indexer(train.feature_names)
    train_ids, test_ids = _distinct_ids(train.bag_ids, test.bag_ids)
    extras: dict = {}
    for extra in PER_BAG_EXTRAS:
        head, tail = getattr(train, extra), getattr(test, extra)
        extras[extra] = head and tail and (*head, *tail)
    if names != train.label_names:
        extras["instance_labels"] = None
    return replace(
        train,
        name=_pair_name(train.name),
        bags=[*train.bags, *(bag[:, order] for bag in test.bags)],
        labels=labels.eq(True).to_numpy(bool),
        label_names=list(labels),
        bag_ids=[*train_ids, *test_ids],
        details=pd.concat([train.details, test.details], ignore_index=True),
        folds=as_split(len(train), len(test)),
        labelled=np.r_[train.labelled, test.labelled],
        bag_notes={
            **train.bag_notes,
            **{len(train) + bag: note for bag, note in test.bag_notes.items()},
        },
        **extras,
    )


def _matched(what: str, train: Sequence[str], test: Sequence[str], are_same: bool) -> Sequence[str]:
    """Spell the test file's names as the train file does, unless letter case tells two apart."""
    find = finder(train)
    spelled = [find(name) or name for name in test]
    if len({*spelled}) == len(test):
        test = spelled
    if are_same and (odd := sorted({*train} ^ {*test})):
        raise MIMLError(
            f"Only one of the two files has the {what} {listed(odd)}. Give both the same {what}."
        )
    return test
