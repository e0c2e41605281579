"""The baseline that ignores the bags."""

import numpy as np

from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models.base import MIMLClassifier


class LabelPrior(MIMLClassifier):
    """A baseline that scores every bag alike: a label's training frequency minus one half.

    An algorithm that does no better has learned nothing from the bags.

    Attributes
    ----------
    frequencies_ : ndarray of shape (n_labels,)
        The share of training bags that have each label.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    Examples
    --------
    >>> from miml_core import LabelPrior
    >>> model = LabelPrior().fit([[[0.0]], [[1.0]]], [[1, 0], [1, 1]])
    >>> model.decision_function([[[7.0]]]).tolist()
    [[0.5, 0.0]]
    """

    title = "Label prior"

    def _fit(self, bags: Bags, labels: Bools) -> None:
        self.frequencies_ = labels.mean(axis=0)

    def _scores(self, bags: Bags) -> Floats:
        return np.tile(self.frequencies_ - 0.5, (len(bags), 1))
