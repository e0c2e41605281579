"""MIMLRBF."""

from math import ceil
from typing import Annotated

import numpy as np
from sklearn.utils import check_random_state

from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models._solvers.medoids import all_distances, k_medoids
from miml_core.models.base import signed
from miml_core.models.parameters import OWN_DISTANCE, Positive, estimator_fields
from miml_core.models.seeding import Seed
from miml_core.models.varying_labels import VaryingLabelsClassifier
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.sharing import distances_between, subset

_MEDOIDS = Positive(
    "Medoids, share of a label's bags",
    "How many of each label's bags get a unit of the network.",
    0.001,
    1.0,
    most=1,
    grid=(0.05, 0.1, 0.2),
)
_WIDTH = Positive(
    "Width",
    "How far a unit reaches, as a multiple of the mean distance between medoids.",
    0.001,
    100.0,
    grid=(0.3, 0.6, 1.2),
)


@estimator_fields
class MIMLRBF(VaryingLabelsClassifier):
    """An RBF network whose units sit on medoids of each label's bags.

    This is MIMLRBF [1]_. Each unit turns a bag's distance to one medoid into a Gaussian
    similarity, and the output weights are the least-squares fit to the labels as ±1.

    Parameters
    ----------
    medoid_share : float, default=0.1
        The number of a label's medoids, as a share of its bags, rounded up.
    width : float, default=0.6
        The units' sigma, as a multiple of the mean distance between medoids.
    distance : str or callable, default="average"
        The bag distance, as for `bag_distances`.
    random_state : int, RandomState instance or None, default=0
        Seeds the first medoids.

    Attributes
    ----------
    medoids_ : sequence of ndarray
        The training bags that serve as medoids.
    sigma_ : float
        The width of the units.
    weights_ : ndarray of shape (n_medoids + 1, n_labels)
        The output weights. The last row holds the biases. Labels with one class in training are
        left out.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    References
    ----------
    .. [1] M.-L. Zhang and Z.-J. Wang, "MIMLRBF: RBF neural networks for multi-instance
       multi-label learning", Neurocomputing, 2009.

    Examples
    --------
    >>> from miml_core import MIMLRBF
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = MIMLRBF().fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    medoid_share: Annotated[float, _MEDOIDS] = 0.1
    width: Annotated[float, _WIDTH] = 0.6
    distance: Annotated[Distance, OWN_DISTANCE] = "average"
    random_state: Seed = 0

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        distances = all_distances(bags, self.distance)
        random = check_random_state(self.random_state)
        medoids: list[int] = []
        for members in map(np.flatnonzero, labels.T):
            k = max(1, ceil(round(self.medoid_share * len(members), 9)))
            medoids.extend(members[k_medoids(distances[np.ix_(members, members)], k, random)])
        self.medoids_ = subset(bags, medoids)
        between = distances[np.ix_(medoids, medoids)][~np.eye(len(medoids), dtype=bool)]
        self.sigma_ = self.width * (between.mean() if between.any() else distances.mean() or 1.0)

        self.weights_ = np.linalg.lstsq(self._units(distances[:, medoids]), signed(labels))[0]

    def _units(self, distances: Floats) -> Floats:
        gaussians = np.exp(-0.5 * (distances / self.sigma_) ** 2)
        return np.column_stack([gaussians, np.ones(len(distances))])

    def _varying_scores(self, bags: Bags) -> Floats:
        return self._units(distances_between(bags, self.medoids_, self.distance)) @ self.weights_
