"""Splitting bags into training and test."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from miml_core._runtime.errors import MIMLError, require_count
from miml_core._runtime.limits import MAX_REPEATS
from miml_core.datasets.bags import Bools, Indices
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.details import detail_groups
from miml_core.datasets.splitting import (
    ListedFolds,
    holdout_indices,
    indivisible_units,
    most_folds,
    split_indices,
    splits_by_groups,
    stratifies_by_class,
    unit_name,
)


class Splitter(Protocol):
    """A splitter gives pairs of training and test indices, as scikit-learn's do."""

    split: Any


Folds = int | str | PathLike[str] | ListedFolds | Splitter | Iterable[tuple[ArrayLike, ArrayLike]]
"""A number, "published", "holdout", a file of folds, a splitter, or pairs of indices."""
_USUAL_FOLDS, _FEWEST_TEST_BAGS = 10, 4
BY_DETAIL = "by:"


@dataclass(frozen=True)
class Split:
    """A split holds one fold's training and test bags, as indices in rising order.

    `repeat` counts from 0, if the folds are repeated. Under label noise,
    `labelled_as` has for each training bag the bag whose labels it gets.
    """

    train: Indices
    test: Indices
    repeat: int | None = None
    labelled_as: Indices | None = None

    def training_labels(self, labels: Bools) -> Bools:
        return labels[self.train if self.labelled_as is None else self.labelled_as]


def default_split(data: Dataset) -> str:
    """Give the set's preset split, or else "grouped" wherever that makes a difference."""
    preset = data.presets.split
    if preset not in (None, "grouped"):
        return str(preset)
    return "grouped" if 1 < data.n_groups < len(data) else "random"


def grouped_by_detail(data: Dataset, split: str | None) -> tuple[Dataset, str | None]:
    """Turn a split like "by:site" into a grouped one, of the set with that detail as its groups."""
    if split and split.startswith(BY_DETAIL):
        return replace(data, groups=detail_groups(data, split.removeprefix(BY_DETAIL))), "grouped"
    return data, split


def default_folds(data: Dataset, split: str | None = None, repeats: int = 1) -> int | str:
    """Give the published folds, or else as many of the usual ten as leave each a few test bags.

    Published folds are fixed, so whoever asks for a split or repeats gets folds of ours.
    """
    data, split = grouped_by_detail(data, split)
    if data.folds is not None and split is None and repeats == 1:
        return "published"
    is_grouped = (split or default_split(data)) == "grouped"
    n_units = int(indivisible_units(data.copies, data.groups if is_grouped else None).max()) + 1
    return max(2, min(_USUAL_FOLDS, len(data) // _FEWEST_TEST_BAGS, n_units))


def are_dealt(folds: Folds) -> bool:
    """Tell whether we deal the bags into these folds, so that `split` and `repeats` apply."""
    if isinstance(folds, str):
        return folds != "published"
    return not (hasattr(folds, "split") or isinstance(folds, Iterable | ListedFolds))


def make_splits(
    data: Dataset,
    folds: Any,
    seed: int,
    groups: ArrayLike | None = None,
    split: str | None = None,
    repeats: int = 1,
    copies: Indices | None = None,
) -> list[Split]:
    """Split a set's bags into the training and test bags of each fold.

    `folds` is a number or "holdout" (a quarter), dealt by `split` once per repeat; or else
    "published", a file's, a scikit-learn splitter, which is given `groups`, or pairs of indices.
    Dealt folds keep `copies` together, which by default are those of `data`.
    """
    require_count("The number of repeats", repeats, 1)
    if repeats > MAX_REPEATS:
        raise MIMLError(f"{repeats:,} repeats are past the limit of {MAX_REPEATS:,}. Use fewer.")
    is_splitter = not isinstance(folds, str) and hasattr(folds, "split")
    if groups is not None and not is_splitter:
        raise MIMLError(
            "groups go to a splitter that uses them, such as folds=GroupKFold(5), or with "
            'split="grouped".'
        )
    if are_dealt(folds):
        split = default_split(data) if split is None else split
        return _dealt(data, folds, seed, split, repeats, data.copies if copies is None else copies)
    if split is not None or repeats > 1:
        given = "Published folds" if isinstance(folds, str) else "A splitter's or your own folds"
        change = "repeated" if split is None else f"made {split}"
        raise MIMLError(
            f"{given} are fixed, and cannot be {change}. Choose a number of folds, or holdout."
        )
    if isinstance(folds, ListedFolds):
        splits = zip(_checked(data, folds.pairs_among(data.bag_ids)), folds.repeats, strict=True)
        return [replace(listed, repeat=repeat) for listed, repeat in splits]
    if not isinstance(folds, str):
        return _checked(data, _ask_splitter(data, folds, groups) if is_splitter else folds)
    if data.folds is None:
        raise MIMLError(f"{data.name} has no published folds. Choose a number, or holdout.")
    return [
        Split(np.flatnonzero(data.folds != fold), np.flatnonzero(data.folds == fold))
        for fold in range(data.folds.max() + 1)
    ]


def _dealt(
    data: Dataset, folds: Any, seed: int, split: str, repeats: int, copies: Indices
) -> list[Split]:
    is_holdout = folds == "holdout"
    if not is_holdout:
        require_count('folds, unless "published" or "holdout",', folds, 2)
    if split == "grouped" and data.groups is None:
        raise MIMLError(
            f"{data.name} has no groups to split by. Read it with group_column (--group-column), "
            "or choose another split."
        )
    most, units = most_folds(len(data), data.groups, split), unit_name(split)
    if most < (2 if is_holdout else folds):
        what = "a holdout" if is_holdout else f"{folds} folds"
        raise MIMLError(
            f"{data.name} has {most} {units}, too few for {what}. Use fewer folds or more {units}."
        )
    whole = indivisible_units(copies, data.groups if split == "grouped" else None)
    splits = []
    for repeat in range(repeats):
        # The first repeat has the folds of a run without repeats, and no two seeds share any.
        repeat_seed = (seed, repeat) if repeat else seed
        if is_holdout:
            pairs = [holdout_indices(data.labels, whole, split, repeat_seed)]
        else:
            pairs = split_indices(
                data.labels, whole, split, min(folds, whole.max() + 1), repeat_seed
            )
        splits += [Split(*pair, repeat if repeats > 1 else None) for pair in pairs]
    return splits


def _ask_splitter(data: Dataset, splitter: Splitter, groups: ArrayLike | None) -> list[Any]:
    rows = np.arange(len(data))[:, None]
    target: np.ndarray = data.labels
    # Other splitters complain of groups that they have no use for.
    if groups is None and splits_by_groups(splitter):
        groups = data.groups
    if stratifies_by_class(splitter):
        # Each set of labels stands for a class.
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
