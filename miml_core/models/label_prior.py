"""The baseline that ignores the bags."""

import numpy as np

from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models.base import MIMLClassifier


class LabelPrior(MIMLClassifier):
    """Scores every bag alike: a label's training frequency minus one half."""

    def _fit(self, bags: Bags, labels: Bools) -> None:
        self.frequencies_ = labels.mean(axis=0)

    def _scores(self, bags: Bags) -> Floats:
        return np.tile(self.frequencies_ - 0.5, (len(bags), 1))
