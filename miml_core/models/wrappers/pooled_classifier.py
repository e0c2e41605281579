"""The reduction that flattens a bag into one vector."""

from typing import Any

from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models._solvers.pooling import pool_bags
from miml_core.models.varying_labels import VaryingLabelsClassifier
from miml_core.models.wrappers.per_label import fit_per_label, scores_per_label


class PooledClassifier(VaryingLabelsClassifier):
    """Any ordinary classifier, trained on each bag's mean, minimum and maximum.

    The "simple MI" reduction, as surveyed by Foulds and Frank, "A review of multi-instance
    learning assumptions", 2010. Each label gets its own copy of the classifier. The score is its
    probability minus one half, or its decision function if it has no probabilities.

    Args:
        estimator: a scikit-learn classifier; by default, standardized logistic regression.
        random_state: seeds the classifier wherever its own seed is None.

    Example:
        >>> from sklearn.svm import SVC
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> PooledClassifier(SVC()).fit(bags, labels).predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    title = "Pooled classifier"

    def __init__(self, estimator: Any = None, random_state: Any = 0) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        self.classifiers_ = fit_per_label(
            self.estimator, pool_bags(bags), labels, self.random_state
        )

    def _varying_scores(self, bags: Bags) -> Floats:
        return scores_per_label(self.classifiers_, pool_bags(bags))
