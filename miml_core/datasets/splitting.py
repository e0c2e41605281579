"""Dealing bags into folds: at random, stratified by their labels, or in whole groups."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from inspect import signature

import numpy as np
from numpy.typing import ArrayLike

from miml_core._runtime.errors import MIMLError, require_choice, require_count
from miml_core.datasets.bags import Bools, Indices, as_labels
from miml_core.datasets.choices import SPLITS

Seed = int | Sequence[int]
Split = tuple[Indices, Indices]
"""The indices of the training bags and of the test bags."""
HOLDOUT_SHARE = 0.25


def split_indices(
    labels: Bools, units: ArrayLike | None, split: str, n_folds: int, seed: Seed
) -> list[Split]:
    """Deal the bags into folds, so that every bag is tested once.

    Parameters
    ----------
    labels : ndarray of shape (n_bags, n_labels)
        The labels. Only "stratified" looks at their values.
    units : array-like of shape (n_bags,) or None
        A name or number per bag, which bags share if they must stay in one fold.
    split : {"random", "stratified", "grouped"}
        The kind of folds. Only the last evens out units of unequal size.
    n_folds : int
        At most the number of units.
    seed : int or sequence of int
        The seed of the deal.

    Returns
    -------
    list of (ndarray, ndarray)
        The training and test bags of each fold, in rising order.
    """
    require_count("The number of folds", n_folds, 2)
    units = np.arange(len(labels)) if units is None else units
    _, firsts, unit_of_bag = np.unique(units, return_index=True, return_inverse=True)
    if n_folds > len(firsts):
        raise MIMLError(f"{len(firsts)} {unit_name(split)} are too few for {n_folds} folds.")
    random = np.random.default_rng(seed)
    if split == "grouped":
        tested_in = _by_size(np.bincount(unit_of_bag), n_folds, random)
    elif split == "stratified":
        tested_in = _by_label(as_labels(labels)[firsts], n_folds, random)
    else:
        tested_in = random.permutation(len(firsts)) % n_folds
    return [_sides(tested_in[unit_of_bag] == fold) for fold in range(n_folds)]


def holdout_indices(labels: Bools, units: Indices, split: str, seed: Seed) -> Split:
    """Hold out about a quarter of the bags for testing. `units` count from 0."""
    n_units = int(units.max()) + 1
    if split == "random":
        wanted = max(1, round(HOLDOUT_SHARE * n_units))
        return _sides(np.random.default_rng(seed).permutation(n_units)[units] < wanted)
    wanted = max(1, round(HOLDOUT_SHARE * len(labels)))
    folds = split_indices(labels, units, split, min(round(1 / HOLDOUT_SHARE), n_units), seed)
    return min(folds, key=lambda fold: abs(len(fold[1]) - wanted))


def indivisible_units(copies: Indices, groups: ArrayLike | None = None) -> Indices:
    """Number the bags from 0, so that copies share a number, and so do the bags of a group.

    Copies are passed over where holding them together would leave too little to learn from: if one
    bag makes up a quarter of the set, or if they tie most of the groups into one.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n = len(copies)
    is_common = np.bincount(copies)[copies] > n / 4
    copies = np.where(is_common, np.arange(n), copies)
    units = np.arange(n) if groups is None else group_numbers(groups)
    links = coo_array((np.ones(n), (units, units[copies])), shape=(units.max() + 1,) * 2)
    joined = connected_components(links)[1].astype(np.intp)[units]
    return units if np.bincount(joined).max() > max(n / 2, np.bincount(units).max()) else joined


def most_folds(n_bags: int, groups: Collection | None, split: str) -> int:
    """Count the folds that there can be. Each needs a bag to test, or a whole group."""
    require_choice("split", split, SPLITS)
    if split != "grouped":
        return n_bags
    if groups is None or len(groups) != n_bags:
        raise MIMLError("A grouped split needs one group per bag.")
    return len(set(groups))


def unit_name(split: str) -> str:
    """Name what this kind of split deals into folds."""
    return "groups" if split == "grouped" else "bags"


def group_numbers(groups: ArrayLike) -> Indices:
    """Return each bag's group as a number from 0."""
    return np.unique(groups, return_inverse=True)[1]


def splits_by_groups(splitter: object) -> bool:
    """Tell whether a splitter needs `groups`, by scikit-learn's routing or by its signature."""
    from sklearn.utils.metadata_routing import get_routing_for_object

    if isinstance(splitter, str) or not hasattr(splitter, "split"):
        return False
    if not splitter.split.__module__.startswith("sklearn."):
        return "groups" in signature(splitter.split).parameters
    return bool(get_routing_for_object(splitter).consumes("split", ["groups"]))


def stratifies_by_class(splitter: object) -> bool:
    """Tell whether this is one of scikit-learn's splitters that expect one class per bag."""
    from sklearn.model_selection import (
        RepeatedStratifiedKFold,
        StratifiedGroupKFold,
        StratifiedKFold,
        StratifiedShuffleSplit,
    )

    return isinstance(
        splitter,
        StratifiedKFold | StratifiedGroupKFold | StratifiedShuffleSplit | RepeatedStratifiedKFold,
    )


def _sides(is_tested: Bools) -> Split:
    return np.flatnonzero(~is_tested), np.flatnonzero(is_tested)


def _by_size(sizes: Indices, n_folds: int, random: np.random.Generator) -> Indices:
    """Deal each group into the fold that has the fewest bags so far."""
    fold_of_group, filled = np.empty(len(sizes), np.intp), np.zeros(n_folds, np.intp)
    # Large groups go first, so that small ones can even the folds out. Without the noise, groups
    # of different sizes would be dealt in the same way under every seed.
    for group in np.argsort(-sizes * random.uniform(0.5, 1.5, len(sizes))):
        fold_of_group[group] = fold = filled.argmin()
        filled[fold] += sizes[group]
    return random.permutation(n_folds)[fold_of_group]


def _by_label(labels: Bools, n_folds: int, random: np.random.Generator) -> Indices:
    """Deal bags by iterative stratification.

    The label with the fewest bags left is dealt next. Each of its bags goes to the fold that has
    the fewest bags with that label, or among equals the fewest bags.
    A full fold takes no more, so the sizes differ by at most one, as in a random split.
    """
    n_bags = len(labels)
    tested_in = np.full(n_bags, -1, np.intp)
    room = np.bincount(np.arange(n_bags) % n_folds)
    held, left = np.zeros((n_folds, labels.shape[1]), np.intp), labels.sum(axis=0)
    while left.any():
        label = np.where(left > 0, left, n_bags + 1).argmin()
        for bag in random.permutation(np.flatnonzero(labels[:, label] & (tested_in < 0))):
            # The last key counts most.
            fold = np.lexsort((random.random(n_folds), -room, held[:, label], room == 0))[0]
            tested_in[bag] = fold
            room[fold] -= 1
            held[fold] += labels[bag]
            left -= labels[bag]
    tested_in[tested_in < 0] = random.permutation(np.repeat(np.arange(n_folds), room))
    return tested_in


@dataclass(frozen=True, eq=False)
class ListedFolds:
    """Folds that a file lists.

    `source` is the file as it was named. `pairs` are each fold's training and test bags, as indices
    into `bag_ids`. `repeats` has each fold's repeat, from 0, if there are several.
    """

    source: str
    bag_ids: Indices
    pairs: Sequence[Split]
    repeats: Sequence[int | None]

    def __str__(self) -> str:
        return self.source

    def pairs_among(self, bag_ids: Sequence[str]) -> Sequence[Split]:
        """Return the pairs, if they were read for exactly these bags."""
        if not np.array_equal(self.bag_ids, bag_ids):
            raise MIMLError(f"The folds of {self.source} were read for other bags.")
        return self.pairs
