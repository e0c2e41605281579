"""MIMLRBF."""

from math import ceil
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from miml_core._runtime.limits import check_memory
from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models.base import MIMLClassifier, constant_scores, require_positive, signed
from miml_core.models.medoids import k_medoids
from miml_core.neighbors.sharing import distances_between, subset


class MIMLRBF(MIMLClassifier):
    """An RBF network whose units sit on medoids of each label's bags (Zhang and Wang, 2009).

    Args:
        medoid_share: a label's medoids, as a share of its bags, rounded up.
        width: the units' sigma, as a multiple of the mean distance between medoids.
        distance: a kind of `bag_distances`.
        random_state: seeds the first medoids.
    """

    def __init__(
        self,
        medoid_share: float = 0.1,
        width: float = 0.6,
        distance: str = "average",
        random_state: Any = 0,
    ) -> None:
        self.medoid_share = medoid_share
        self.width = width
        self.distance = distance
        self.random_state = random_state

    def _fit(self, bags: Bags, labels: Bools) -> None:
        require_positive("medoid_share", self.medoid_share, most=1)
        require_positive("width", self.width)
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
