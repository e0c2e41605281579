"""MIMLRBF."""

from math import ceil
from typing import Annotated, Any

import numpy as np
from sklearn.utils import check_random_state

from miml_core._runtime.limits import check_memory
from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models._solvers.medoids import k_medoids
from miml_core.models.base import MIMLClassifier, constant_scores, signed
from miml_core.models.parameters import OWN_DISTANCE, Positive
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


class MIMLRBF(MIMLClassifier):
    """An RBF network whose units sit on medoids of each label's bags.

    Zhang and Wang, 2009.

    Args:
        medoid_share: a label's medoids, as a share of its bags, rounded up.
        width: the units' sigma, as a multiple of the mean distance between medoids.
        distance: as for `bag_distances`.
        random_state: seeds the first medoids.

    Example:
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> MIMLRBF().fit(bags, labels).predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    def __init__(
        self,
        medoid_share: Annotated[float, _MEDOIDS] = 0.1,
        width: Annotated[float, _WIDTH] = 0.6,
        distance: Annotated[Distance, OWN_DISTANCE] = "average",
        random_state: Any = 0,
    ) -> None:
        self.medoid_share = medoid_share
        self.width = width
        self.distance = distance
        self.random_state = random_state

    def _fit(self, bags: Bags, labels: Bools) -> None:
        check_memory(24 * len(bags) ** 2, f"MIMLRBF on {len(bags):,} bags")
        distances = distances_between(bags, bags, self.distance)
        random = check_random_state(self.random_state)
        chosen: list[int] = []
        for members in map(np.flatnonzero, labels.T):
            if len(members):
                k = max(1, ceil(round(self.medoid_share * len(members), 9)))
                chosen += members[
                    k_medoids(distances[np.ix_(members, members)], k, random)
                ].tolist()
        medoids = np.array(chosen or [0])
        self.medoids_ = subset(bags, medoids)
        between = distances[np.ix_(medoids, medoids)][~np.eye(len(medoids), dtype=bool)]
        self.sigma_ = self.width * (between.mean() if between.any() else distances.mean() or 1.0)

        varies, constant = constant_scores(labels)
        self.weights_ = (
            np.linalg.lstsq(self._units(distances[:, medoids]), signed(labels))[0] * varies
        )
        self.weights_[-1] += constant * ~varies

    def _units(self, distances: Floats) -> Floats:
        gaussians = np.exp(-0.5 * (distances / self.sigma_) ** 2)
        return np.column_stack([gaussians, np.ones(len(distances))])

    def _scores(self, bags: Bags) -> Floats:
        return self._units(distances_between(bags, self.medoids_, self.distance)) @ self.weights_
