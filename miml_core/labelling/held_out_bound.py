"""The precision that held-out answers prove, if the labelled bags are a fair sample."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, log

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.evaluation.fold_results import pooled
from miml_core.labelling.check import CONFIDENCE
from miml_core.labelling.labeller import Labeller


def clearly_under(right: np.ndarray | int, count: np.ndarray | int, precision: float) -> Bools:
    """Tell whether so few right of `count` answers show their precision to be lower than this."""
    wrong = count - right
    return (wrong > 0) & (betaincinv(right + 1, np.maximum(wrong, 1), CONFIDENCE) < precision)


def weak_labels(labels: ArrayLike, are_right: ArrayLike, precision: float) -> Indices:
    """List the labels whose own answers, of these, are clearly under this precision."""
    right, count = np.bincount(labels, are_right), np.bincount(labels)
    return np.flatnonzero(clearly_under(right, count, precision))


@dataclass(frozen=True)
class HeldOutAnswers:
    """These are the labels that a model predicted for bags that it never saw, the surest first.

    Answers of one of the `units`, such as a group, are taken to go wrong together.
    """

    probabilities: Floats
    are_right: Bools
    labels: Indices
    units: Indices

    @classmethod
    def ranked(cls, probabilities: Floats, *others: np.ndarray) -> "HeldOutAnswers":
        """Sort the fields by falling probability."""
        order = np.argsort(-probabilities, kind="stable")
        return cls(probabilities[order], *(other[order] for other in others))

    @classmethod
    def of(cls, labeller: Labeller) -> "HeldOutAnswers":
        units, truth, probabilities, predicted = pooled(
            labeller.held_out, "units", "labels", "probabilities", "predicted"
        )
        rows, labels = np.nonzero(predicted)
        return cls.ranked(probabilities[predicted], truth[predicted], labels, units[rows])

    @cached_property
    def _worth(self) -> Floats:
        """How many independent answers each start of the ranking is worth, after Kish."""
        earlier_of_unit = pd.Series(self.units).groupby(self.units).cumcount().to_numpy()
        return np.arange(1, len(self.units) + 1) ** 2 / np.cumsum(2 * earlier_of_unit + 1)

    def threshold(self, precision: float) -> float:
        """Give the least probability down to which the precision is proven; infinite if none.

        The ranking is walked in steps as long as the shortest flawless start that proves the
        precision, while the one-sided Clopper-Pearson bound holds. Stopping at the first failure
        keeps the confidence of a single test.
        """
        is_enough = self._worth >= ceil(log(1 - CONFIDENCE) / log(precision))
        if not is_enough.any():
            return np.inf
        step, ranked = int(is_enough.argmax()) + 1, self.probabilities
        thresholds = ranked[step - 1 :: step]
        counts = np.searchsorted(-ranked, -thresholds, side="right")
        worth, shares = self._worth[counts - 1], self.are_right.cumsum()[counts - 1] / counts
        bounds = betaincinv(worth * shares, worth * (1 - shares) + 1, 1 - CONFIDENCE)
        n_passed = int(np.logical_and.accumulate(bounds >= precision).sum())
        return float(thresholds[n_passed - 1]) if n_passed else np.inf

    def weak_labels(self, threshold: float, precision: float) -> Indices:
        """List the labels whose own answers down to this threshold are clearly less precise."""
        kept = self.probabilities >= threshold
        return weak_labels(self.labels[kept], self.are_right[kept], precision)
