"""The baseline that ignores the bags."""

import numpy as np

from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models.base import MIMLClassifier


class LabelPrior(MIMLClassifier):
    """A baseline that scores every bag alike: a label's training frequency minus one half.

    Example:
        >>> LabelPrior().fit([[[0.0]], [[1.0]]], [[1, 0], [1, 1]]).decision_function([[[7.0]]])
        array([[0.5, 0. ]])
    """

    title = "Label prior"

    def _fit(self, bags: Bags, labels: Bools) -> None:
        self.frequencies_ = labels.mean(axis=0)

    def _scores(self, bags: Bags) -> Floats:
        return np.tile(self.frequencies_ - 0.5, (len(bags), 1))
