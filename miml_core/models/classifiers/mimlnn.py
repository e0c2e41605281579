"""MIMLNN."""

from typing import Annotated, Any

from sklearn.linear_model import Ridge

from miml_core._runtime.limits import check_memory
from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models._solvers.medoids import MEDOID_SHARE, medoids_and_distances
from miml_core.models.base import signed
from miml_core.models.parameters import OWN_DISTANCE, Positive
from miml_core.models.varying_labels import VaryingLabelsClassifier
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.sharing import distances_between

_RIDGE = Positive("Ridge", "Higher gives a smoother fit.", 1e-6, 1e6, grid=(0.1, 1.0, 10.0, 100.0))


class MIMLNN(VaryingLabelsClassifier):
    """A bag becomes its distances to a few typical bags, and a linear model weighs those.

    Zhou, Zhang, Huang and Li, "Multi-instance multi-label learning", 2012: MIMLSVM's distances to
    medoids, and then ridge regression against ±1.

    Args:
        medoid_share: the number of medoids, as a share of the training bags.
        ridge: the penalty on the weights, in units of the distances' variance.
        distance: as for `bag_distances`.
        random_state: seeds the first medoids.

    Example:
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> MIMLNN(medoid_share=0.5).fit(bags, labels).predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    def __init__(
        self,
        medoid_share: Annotated[float, MEDOID_SHARE] = 0.2,
        ridge: Annotated[float, _RIDGE] = 1.0,
        distance: Annotated[Distance, OWN_DISTANCE] = "maximal",
        random_state: Any = 0,
    ) -> None:
        self.medoid_share = medoid_share
        self.ridge = ridge
        self.distance = distance
        self.random_state = random_state

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        check_memory(24 * len(bags) ** 2, f"MIMLNN on {len(bags):,} bags")
        self.medoids_, inputs = medoids_and_distances(
            bags, self.medoid_share, self.distance, self.random_state
        )
        # Scaled with the distances, so that one ridge suits features in any unit.
        penalty = self.ridge * (inputs.var() or 1.0)
        self.regression_ = Ridge(penalty).fit(inputs, signed(labels))

    def _varying_scores(self, bags: Bags) -> Floats:
        inputs = distances_between(bags, self.medoids_, self.distance)
        return self.regression_.predict(inputs).reshape(len(bags), -1)
