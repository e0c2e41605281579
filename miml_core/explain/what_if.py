"""Taking instances out of a bag, and finding the fewest whose absence changes an answer."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from miml_core._runtime.errors import MIMLError, require_count
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, CheckedBags, Floats, Indices, as_bags
from miml_core.models.pipelines import scores_and_labels

Answer = Callable[[Bags], tuple[Floats, Bools]]
"""Gives some bags' scores and predicted labels."""

# All parts of a bag of 12 have 24,564 instances between them.
_MOST_INSTANCES_TRIED = 50_000
_GROUPS, _BAGS_AT_ONCE = 24, 500


@dataclass(frozen=True)
class Change:
    """A change lists the instances whose removal flips a label.

    `removed` is None if no such removal was found. If `is_exact`, none smaller flips the label.
    """

    label: int
    was_predicted: bool
    removed: list[int] | None
    is_exact: bool


def parse_instances(typed: str, size: int) -> list[int]:
    """Give the indices that a list like "1,3" names, counting from 1, in a bag of this size."""
    words = typed.replace(",", " ").replace(";", " ").split()
    if not all(word.isdecimal() and 0 < int(word) <= size for word in words):
        raise MIMLError(f"{typed!r} is no list of this bag's instances, which are 1 to {size:,}.")
    instances = sorted({int(word) - 1 for word in words})
    if len(instances) == size:
        raise MIMLError("A bag needs at least one instance, so they cannot all be left out.")
    return instances


class _Search:
    def __init__(self, answer: Answer, bag: Floats, label: int) -> None:
        scores, predicted = answer([bag])
        require_count("The label", label, 0)
        if label >= scores.shape[1]:
            raise MIMLError(f"There is no label {label}: they go from 0 to {scores.shape[1] - 1}.")
        self.answer, self.bag, self.label = answer, bag, label
        self.was_predicted = bool(predicted[0, label])

    def ranked(self, parts: Sequence[Indices]) -> tuple[Indices, Bools]:
        """Order these parts of the bag, from the one nearest to flipping; and tell which flip."""
        answers = [
            self.answer(
                CheckedBags(self.bag[np.sort(part)] for part in parts[at : at + _BAGS_AT_ONCE])
            )
            for at in steps(range(0, len(parts), _BAGS_AT_ONCE), "Trying parts of the bag")
        ]
        scores, predicted = (
            np.concatenate(batches)[:, self.label] for batches in zip(*answers, strict=True)
        )
        flips = predicted != self.was_predicted
        return np.lexsort((scores if self.was_predicted else -scores, ~flips)), flips

    def best(self, parts: Sequence[Indices]) -> tuple[Indices, bool]:
        order, flips = self.ranked(parts)
        return parts[order[0]], bool(flips[order[0]])

    def greedily(self) -> Indices | None:
        """Shed instances until the label flips, and take back what can be. Gives what is kept."""
        alone, flips_alone = self.ranked(list(np.arange(len(self.bag))[:, None]))
        # Those that speak most for the present answer come first, which settles the many ties.
        order = alone[::-1]
        kept, has_flipped = order, False
        while len(kept) > 1 and not has_flipped:
            kept, has_flipped = self.best([kept[~np.isin(kept, group)] for group in _groups(kept)])
        if not has_flipped:
            if not flips_alone.any():
                return None
            kept = alone[:1]
        while True:
            more = [np.r_[kept, group] for group in _groups(order[~np.isin(order, kept)])]
            larger, has_flipped = self.best(more)
            if not has_flipped:
                return kept
            kept = larger


def _groups(instances: Indices) -> list[Indices]:
    """Split instances into single ones, or into runs if there are many."""
    return np.array_split(instances, min(len(instances), _GROUPS))


def find_change(answer: Answer, bag: Floats, label: int) -> Change:
    """Try every removal of one instance, of two and so on; greedily once those are too many."""
    search, everything, tried = _Search(answer, bag, label), np.arange(len(bag)), 0
    change = partial(Change, label, search.was_predicted)
    for size in steps(range(len(bag) - 1, 0, -1), "Looking for the smallest change"):
        tried += size * comb(len(bag), size)
        if tried > _MOST_INSTANCES_TRIED:
            rest = search.greedily()
            return change(None if rest is None else np.delete(everything, rest).tolist(), False)
        kept, has_flipped = search.best(list(map(np.array, combinations(everything, size))))
        if has_flipped:
            return change(np.delete(everything, kept).tolist(), True)
    return change(None, True)


def smallest_change(model: BaseEstimator, bag: ArrayLike, label: int) -> list[int] | None:
    """Find the fewest instances whose removal flips a model's answer on one label.

    At least one instance stays. Of equally few, those that move the score furthest are given. The
    search is exact for up to 12 instances, and beyond that while few removals are enough. When it
    has to go greedily, a UserWarning says so: fewer may then do, and None is no proof.

    Parameters
    ----------
    model : estimator
        Any fitted classifier of bags, alone or at the end of a pipeline.
    bag : array-like of shape (n_instances, n_features)
        The bag to change.
    label : int
        The label's index.

    Returns
    -------
    list of int or None
        The indices of the instances to remove, or None if no removal flips the answer.

    Examples
    --------
    >>> from miml_core import CitationKNN
    >>> model = CitationKNN(r=1, c=0).fit([[[0]], [[0], [9]]], [[1, 0], [1, 1]])
    >>> smallest_change(model, [[1], [8], [0]], 1), smallest_change(model, [[1], [8], [0]], 0)
    ([1], None)
    """
    [instances] = as_bags([bag])
    change = find_change(partial(scores_and_labels, model), instances, label)
    if not change.is_exact:
        doubt = "a change may exist" if change.removed is None else "a smaller change may exist"
        message = f"A bag of {len(instances):,} instances had to be searched greedily, so {doubt}."
        warnings.warn(message, stacklevel=2)
    return change.removed
