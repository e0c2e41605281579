"""Splitting bags into training and test."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError, require_count
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset

DEFAULT_FOLDS = 10
HOLDOUT_SHARE = 0.25
_FEWEST_TEST_BAGS = 4


@dataclass(frozen=True)
class Split:
    """Bag indices, each in rising order."""

    train: Indices
    test: Indices


def folds_for_size(n_bags: int) -> int:
    """As many of the usual folds as leave each a few bags to test."""
    return max(2, min(DEFAULT_FOLDS, n_bags // _FEWEST_TEST_BAGS))


def make_splits(data: Dataset, folds: Any, seed: int, groups: Any = None) -> list[Split]:
    """`folds` is "published", "holdout" (a seeded quarter), a number of seeded folds, a
    scikit-learn splitter, which is given `groups`, or pairs of training and test indices."""
    if not isinstance(folds, str) and hasattr(folds, "split"):
        return _checked(data, _ask_splitter(data, folds, groups))
    if groups is not None:
        raise MIMLError("groups go to a splitter that uses them, such as folds=GroupKFold(5).")
    if not isinstance(folds, str) and isinstance(folds, Iterable):
        return _checked(data, folds)
    n = len(data)
    place = np.random.default_rng(seed).permutation(n)
    if folds == "published":
        if data.folds is None:
            raise MIMLError(f"{data.name} has no published folds. Choose a number, or holdout.")
        tested_in = data.folds
    elif folds == "holdout":
        _require_bags(data, 2, "a holdout")
        tested_in = np.where(place < max(1, round(HOLDOUT_SHARE * n)), 0, ALWAYS_TRAINING)
    else:
        require_count('folds, unless "published" or "holdout",', folds, 2)
        _require_bags(data, int(folds), f"{folds} folds")
        tested_in = place % int(folds)
    return [
        Split(np.flatnonzero(tested_in != fold), np.flatnonzero(tested_in == fold))
        for fold in range(tested_in.max() + 1)
    ]


def _ask_splitter(data: Dataset, splitter: Any, groups: Any) -> list[Any]:
    rows = np.arange(len(data))[:, None]
    target: Any = data.labels
    if "Stratified" in type(splitter).__name__ and type(splitter).__module__.startswith("sklearn"):
        # These know one class per example, so each set of labels stands for a class.
        target = np.unique(target, axis=0, return_inverse=True)[1].ravel()
    try:
        return list(splitter.split(rows, target, groups))
    except ValueError as error:
        raise MIMLError(f"{type(splitter).__name__} cannot split {data.name}: {error}") from error


def _checked(data: Dataset, pairs: Iterable[Any]) -> list[Split]:
    bags = np.arange(len(data))
    try:
        splits = [Split(np.sort(bags[train]), np.sort(bags[test])) for train, test in pairs]
    except (IndexError, TypeError, ValueError) as error:
        raise MIMLError(f"Folds must be pairs of training and test indices: {error}") from error
    if not splits or not all(len(split.train) and len(split.test) for split in splits):
        raise MIMLError("There must be a fold, and each needs bags to train on and bags to test.")
    for number, split in enumerate(splits, 1):
        if np.isin(split.test, split.train).any():
            raise MIMLError(f"Fold {number} tests bags that it also trains on.")
    return splits


def _require_bags(data: Dataset, least: int, what: str) -> None:
    if len(data) < least:
        raise MIMLError(
            f"{data.name} has {len(data)} bags, too few for {what}. Use fewer folds or more bags."
        )
