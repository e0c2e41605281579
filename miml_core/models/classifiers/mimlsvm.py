"""MIMLSVM."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from miml_core._runtime.limits import check_memory
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models._solvers.medoids import MEDOID_SHARE, medoids_and_distances
from miml_core.models.base import MIMLClassifier, constant_scores, rbf_gamma
from miml_core.models.parameters import GAMMA, OWN_DISTANCE, PENALTY
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.sharing import distances_between

# The inputs are hundreds of distances, which call for a wide kernel and a high penalty.
_GAMMA = replace(GAMMA, grid=("scale", 0.001, 0.01, 0.1))
_PENALTY = replace(PENALTY, grid=(1.0, 10.0, 100.0))


class MIMLSVM(MIMLClassifier):
    """A bag becomes its distances to medoid bags, which one SVM per label classifies.

    Zhou and Zhang, NIPS 2006. The kernel is RBF. The top label is always predicted.

    Args:
        medoid_share: the number of medoids, as a share of the training bags.
        gamma: the RBF kernel's, or "scale" for scikit-learn's rule.
        C: the SVMs' penalty.
        distance: as for `bag_distances`.
        random_state: seeds the first medoids.

    Example:
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> MIMLSVM(medoid_share=0.5).fit(bags, labels).predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    def __init__(
        self,
        medoid_share: Annotated[float, MEDOID_SHARE] = 0.2,
        gamma: Annotated[float | str, _GAMMA] = "scale",
        C: Annotated[float, _PENALTY] = 1.0,
        distance: Annotated[Distance, OWN_DISTANCE] = "maximal",
        random_state: Any = 0,
    ) -> None:
        self.medoid_share = medoid_share
        self.gamma = gamma
        self.C = C
        self.distance = distance
        self.random_state = random_state

    def _fit(self, bags: Bags, labels: Bools) -> None:
        check_memory(24 * len(bags) ** 2, f"MIMLSVM on {len(bags):,} bags")
        self.medoids_, self.inputs_ = medoids_and_distances(
            bags, self.medoid_share, self.distance, self.random_state
        )
        self.gamma_ = rbf_gamma(self.gamma, self.inputs_)

        # All labels share one kernel matrix, and their decision functions become one product.
        kernel = rbf_kernel(self.inputs_, gamma=self.gamma_)
        varies, self.intercepts_ = constant_scores(labels)
        self.dual_weights_ = np.zeros(labels.shape)
        for label in steps(np.flatnonzero(varies), "Fitting each label"):
            machine = SVC(C=self.C, kernel="precomputed", random_state=0)
            machine.fit(kernel, labels[:, label])
            self.dual_weights_[machine.support_, label] = machine.dual_coef_[0]
            self.intercepts_[label] = machine.intercept_[0]

    def _scores(self, bags: Bags) -> Floats:
        inputs = distances_between(bags, self.medoids_, self.distance)
        kernel = rbf_kernel(inputs, self.inputs_, gamma=self.gamma_)
        return kernel @ self.dual_weights_ + self.intercepts_

    def decide(self, scores: Floats) -> Bools:
        predicted = scores > 0
        predicted[np.arange(len(scores)), scores.argmax(axis=1)] = True
        return predicted
