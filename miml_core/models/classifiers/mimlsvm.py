"""MIMLSVM."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models._solvers.medoids import MEDOID_SHARE, medoids_and_distances
from miml_core.models.base import rbf_gamma, with_top_label
from miml_core.models.parameters import GAMMA, OWN_DISTANCE, PENALTY, estimator_fields
from miml_core.models.seeding import Seed
from miml_core.models.varying_labels import VaryingLabelsClassifier
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.sharing import distances_between

# The inputs are hundreds of distances, which call for a wide kernel and a high penalty.
_GAMMA = replace(GAMMA, grid=("scale", 0.001, 0.01, 0.1))
_PENALTY = replace(PENALTY, grid=(1.0, 10.0, 100.0))


@estimator_fields
class MIMLSVM(VaryingLabelsClassifier):
    """A bag becomes its distances to medoid bags, which one SVM per label classifies.

    This is MIMLSVM [1]_, with k-medoids and an RBF kernel. A label is predicted when its score is
    above 0, and a bag's top label always is.

    Parameters
    ----------
    medoid_share : float, default=0.2
        The number of medoids, as a share of the training bags.
    gamma : float or "scale", default="scale"
        The gamma of the RBF kernel. "scale" is scikit-learn's rule.
    C : float, default=1.0
        The SVMs' penalty. Higher fits the training bags more closely.
    distance : str or callable, default="maximal"
        The bag distance, as for `bag_distances`.
    random_state : int, RandomState instance or None, default=0
        Seeds the first medoids.

    Attributes
    ----------
    medoids_ : sequence of ndarray
        The training bags that serve as medoids.
    gamma_ : float
        The gamma that was used.
    dual_weights_ : ndarray of shape (n_training_bags, n_labels)
        Each SVM's dual coefficients, which are 0 except at its support vectors.
    intercepts_ : ndarray of shape (n_labels,)
        Each SVM's intercept. Labels with one class in training have no SVM.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    References
    ----------
    .. [1] Z.-H. Zhou and M.-L. Zhang, "Multi-instance multi-label learning with application to
       scene classification", NIPS, 2006.

    Examples
    --------
    >>> from miml_core import MIMLSVM
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = MIMLSVM(medoid_share=0.5).fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    medoid_share: Annotated[float, MEDOID_SHARE] = 0.2
    gamma: Annotated[float | str, _GAMMA] = "scale"
    C: Annotated[float, _PENALTY] = 1.0
    distance: Annotated[Distance, OWN_DISTANCE] = "maximal"
    random_state: Seed = 0

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        self.medoids_, self.inputs_ = medoids_and_distances(
            bags, self.medoid_share, self.distance, self.random_state
        )
        self.gamma_ = rbf_gamma(self.gamma, self.inputs_)

        # All labels share one kernel matrix, and their decision functions become one product.
        kernel = rbf_kernel(self.inputs_, gamma=self.gamma_)
        self.dual_weights_, self.intercepts_ = np.zeros(labels.shape), np.zeros(labels.shape[1])
        for label, target in enumerate(steps(labels.T, "Fitting each label")):
            machine = SVC(C=self.C, kernel="precomputed", random_state=0)
            machine.fit(kernel, target)
            self.dual_weights_[machine.support_, label] = machine.dual_coef_[0]
            self.intercepts_[label] = machine.intercept_[0]

    def _varying_scores(self, bags: Bags) -> Floats:
        inputs = distances_between(bags, self.medoids_, self.distance)
        kernel = rbf_kernel(inputs, self.inputs_, gamma=self.gamma_)
        return kernel @ self.dual_weights_ + self.intercepts_

    def decide(self, scores: Floats) -> Bools:
        """Predict the labels that score above 0, and each bag's top label in any case.

        Parameters
        ----------
        scores : ndarray of shape (n_bags, n_labels)
            Scores from `decision_function`.

        Returns
        -------
        ndarray of shape (n_bags, n_labels)
            True where a label is predicted.
        """
        return with_top_label(scores)
