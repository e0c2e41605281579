"""The base of classifiers that set aside the labels which every training bag has, or none has."""

from abc import abstractmethod

import numpy as np

from miml_core.datasets.bags import Bags, Bools, Floats, Indices
from miml_core.models.base import MIMLClassifier, constant_scores
from miml_core.neighbors.sharing import subset

_BAGS_THAT_SHOW_THE_RANGE = 200


class VaryingLabelsClassifier(MIMLClassifier):
    """A classifier that learns the labels with both classes, and gives others a constant score.

    That score lies well outside those of the training bags, so a label never seen ranks last.
    """

    @abstractmethod
    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        """Learn the labels that have both classes, of which there is at least one."""

    @abstractmethod
    def _varying_scores(self, bags: Bags) -> Floats:
        """Score the labels that `_fit_varying` was given."""

    def _fit(self, bags: Bags, labels: Bools) -> None:
        self.varies_, self.constants_ = constant_scores(labels)
        if not self.varies_.any():
            return
        self._fit_varying(bags, labels[:, self.varies_])
        if not self.varies_.all():
            usual = self._varying_scores(training_sample(bags))
            self.constants_ *= max(1.0, 2 * float(abs(usual).max()))

    def _scores(self, bags: Bags) -> Floats:
        if not self.varies_.any():
            return np.tile(self.constants_, (len(bags), 1))
        return self._with_constants(self._varying_scores(bags))

    def _with_constants(self, varying: Floats) -> Floats:
        scores = np.tile(self.constants_, (len(varying), 1))
        scores[:, self.varies_] = varying
        return scores


def training_sample(bags: Bags) -> Bags:
    """Take enough of the training bags to see how large a model's scores are."""
    return subset(bags, evenly_spaced(len(bags), _BAGS_THAT_SHOW_THE_RANGE))


def evenly_spaced(count: int, most: int) -> Indices:
    """Pick at most `most` indices below `count`, in ascending order."""
    kept = min(count, most)
    return np.arange(kept) * count // kept
