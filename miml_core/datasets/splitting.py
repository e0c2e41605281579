"""Dealing bags into folds: at random, stratified by their labels, or in whole groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError, require_choice, require_count
from miml_core.datasets.bags import Bools, Indices, as_labels
from miml_core.datasets.choices import SPLITS

Seed = int | Sequence[int]
HOLDOUT_SHARE = 0.25


def split_indices(
    labels: Any, units: Any, split: str, n_folds: int, seed: Seed
) -> list[tuple[Indices, Indices]]:
    """Give the training and test bags of each fold, in rising order. Every bag is tested once.

    Args:
        labels: (bags, labels); only "stratified" looks at their values.
        units: a name or number per bag, which bags share if they must stay in one fold; or None.
        split: "random", "stratified" or "grouped". Only the last evens out units of unequal size.
        n_folds: at most the number of units.
    """
    require_count("The number of folds", n_folds, 2)
    units = np.arange(len(labels)) if units is None else units
    _, firsts, unit_of_bag = np.unique(units, return_index=True, return_inverse=True)
    if n_folds > len(firsts):
        raise MIMLError(f"{len(firsts)} {dealt_units(split)} are too few for {n_folds} folds.")
    random = np.random.default_rng(seed)
    if split == "grouped":
        tested_in = _by_size(np.bincount(unit_of_bag), n_folds, random)
    elif split == "stratified":
        tested_in = _by_label(as_labels(labels)[firsts], n_folds, random)
    else:
        tested_in = random.permutation(len(firsts)) % n_folds
    return [_sides(tested_in[unit_of_bag] == fold) for fold in range(n_folds)]


def holdout_indices(labels: Any, units: Indices, split: str, seed: Seed) -> tuple[Indices, Indices]:
    """Give training bags, and about a quarter of the bags to test. `units` count from 0."""
    n_units = int(units.max()) + 1
    if split == "random":
        wanted = max(1, round(HOLDOUT_SHARE * n_units))
        return _sides(np.random.default_rng(seed).permutation(n_units)[units] < wanted)
    wanted = max(1, round(HOLDOUT_SHARE * len(labels)))
    folds = split_indices(labels, units, split, min(round(1 / HOLDOUT_SHARE), n_units), seed)
    return min(folds, key=lambda fold: abs(len(fold[1]) - wanted))


def whole_units(copies: Indices, groups: Any = None) -> Indices:
    """Number the bags from 0, so that copies share a number, and so do the bags of a group.

    Copies are passed over where holding them together would leave too little to learn from: if one
    bag makes up a quarter of the set, or if they tie most of the groups into one.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n = len(copies)
    is_common = np.bincount(copies)[copies] > n / 4
    copies = np.where(is_common, np.arange(n), copies)
    own = np.arange(n) if groups is None else group_numbers(groups)
    links = coo_array((np.ones(n), (own, own[copies])), shape=(own.max() + 1,) * 2)
    joined: Indices = connected_components(links)[1].astype(np.intp)[own]
    return own if np.bincount(joined).max() > max(n / 2, np.bincount(own).max()) else joined


def most_folds(n_bags: int, groups: Any, split: str) -> int:
    """Each fold needs a bag to test or, if the split is grouped, a whole group."""
    require_choice("split", split, SPLITS)
    if split != "grouped":
        return n_bags
    if groups is None or len(groups) != n_bags:
        raise MIMLError("A grouped split needs one group per bag.")
    return len(set(groups))


def dealt_units(split: str) -> str:
    return "groups" if split == "grouped" else "bags"


def group_numbers(groups: Any) -> Indices:
    """Each bag's group as a number from 0."""
    return np.unique(np.asarray(groups), return_inverse=True)[1]


def splits_by_groups(splitter: Any) -> bool:
    """Whether a splitter needs `groups`. scikit-learn's say so; for others, its signature does."""
    from sklearn.utils.metadata_routing import get_routing_for_object

    if isinstance(splitter, str) or not hasattr(splitter, "split"):
        return False
    if not type(splitter).split.__module__.startswith("sklearn."):
        return "groups" in signature(splitter.split).parameters
    return bool(get_routing_for_object(splitter).consumes("split", ["groups"]))


def stratifies_by_class(splitter: Any) -> bool:
    """Whether this is one of scikit-learn's splitters that expect one class per bag."""
    from sklearn import model_selection as known

    return isinstance(
        splitter,
        known.StratifiedKFold
        | known.StratifiedGroupKFold
        | known.StratifiedShuffleSplit
        | known.RepeatedStratifiedKFold,
    )


def _sides(is_tested: Bools) -> tuple[Indices, Indices]:
    return np.flatnonzero(~is_tested), np.flatnonzero(is_tested)


def _by_size(sizes: Indices, n_folds: int, random: np.random.Generator) -> Indices:
    """Give each group's fold. It joins the one that has the fewest bags so far."""
    fold_of_group, filled = np.empty(len(sizes), np.intp), np.zeros(n_folds, np.intp)
    # Large groups go first, so that small ones can even the folds out. Without the noise, groups
    # of different sizes would be dealt in the same way under every seed.
    for group in np.argsort(-sizes * random.uniform(0.5, 1.5, len(sizes))):
        fold_of_group[group] = fold = filled.argmin()
        filled[fold] += sizes[group]
    return random.permutation(n_folds)[fold_of_group]


def _by_label(labels: Bools, n_folds: int, random: np.random.Generator) -> Indices:
    """Iterative stratification: the label with the fewest bags left is dealt next, each of its
    bags to the fold that has the fewest bags with that label, or among equals the fewest bags.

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
    """`source` is the file as it was named, and `pairs` are each fold's training and test bags.

    Those index `bag_ids`. `repeats` has each fold's repeat, from 0, if there are several.
    """

    source: str
    bag_ids: Indices
    pairs: Sequence[tuple[Indices, Indices]]
    repeats: Sequence[int | None]

    def __str__(self) -> str:
        return self.source

    def pairs_among(self, bag_ids: Sequence[str]) -> Sequence[tuple[Indices, Indices]]:
        if not np.array_equal(self.bag_ids, bag_ids):
            raise MIMLError(f"The folds of {self.source} were read for other bags.")
        return self.pairs
