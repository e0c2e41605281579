"""The precision that held-out answers prove, if the labelled bags are a fair sample."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, log
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.labelling.check import CONFIDENCE
from miml_core.labelling.labeller import Labeller


def clearly_under(right: Any, count: Any, precision: float) -> Any:
    """Tell whether so few right of `count` answers show their precision to be lower than this."""
    wrong = count - right
    return (wrong > 0) & (betaincinv(right + 1, np.maximum(wrong, 1), CONFIDENCE) < precision)


@dataclass(frozen=True)
class HeldOutAnswers:
    """The labels that a model predicted for bags that it never saw, the surest first.

    Answers of one of the `units`, such as a group, are taken to go wrong together.
    """

    probabilities: Floats
    are_right: Bools
    labels: Indices
    units: Indices

    @classmethod
    def ranked(cls, probabilities: Floats, *others: Any) -> "HeldOutAnswers":
        order = np.argsort(-probabilities, kind="stable")
        return cls(probabilities[order], *(one[order] for one in others))

    @classmethod
    def of(cls, labeller: Labeller) -> "HeldOutAnswers":
        units, truth, probabilities, predicted = (
            np.concatenate([getattr(one, part) for one in labeller.held_out])
            for part in ("units", "labels", "probabilities", "predicted")
        )
        rows, labels = np.nonzero(predicted)
        return cls.ranked(probabilities[predicted], truth[predicted], labels, units[rows])

    @cached_property
    def _worth(self) -> Floats:
        """Give how many independent answers each start of the ranking is worth, after Kish."""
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
        right, count = (np.bincount(self.labels[kept], one) for one in (self.are_right[kept], None))
        return np.flatnonzero(clearly_under(right, count, precision))
