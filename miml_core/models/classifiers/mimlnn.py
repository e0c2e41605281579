"""MIMLNN."""

from typing import Annotated

from sklearn.linear_model import Ridge

from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models._solvers.medoids import MEDOID_SHARE, medoids_and_distances
from miml_core.models.base import signed
from miml_core.models.parameters import OWN_DISTANCE, Positive, estimator_fields
from miml_core.models.seeding import Seed
from miml_core.models.varying_labels import VaryingLabelsClassifier
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.sharing import distances_between

_RIDGE = Positive("Ridge", "Higher gives a smoother fit.", 1e-6, 1e6, grid=(0.1, 1.0, 10.0, 100.0))


@estimator_fields
class MIMLNN(VaryingLabelsClassifier):
    """A bag becomes its distances to a few typical bags, and a linear model weighs those.

    This is MIMLNN [1]_: the distances to k-medoids, as in MIMLSVM, and then ridge regression
    against the labels as ±1.

    Parameters
    ----------
    medoid_share : float, default=0.2
        The number of medoids, as a share of the training bags.
    ridge : float, default=1.0
        The penalty on the weights, in units of the distances' variance.
    distance : str or callable, default="maximal"
        The bag distance, as for `bag_distances`.
    random_state : int, RandomState instance or None, default=0
        Seeds the first medoids.

    Attributes
    ----------
    medoids_ : sequence of ndarray
        The training bags that serve as medoids.
    regression_ : sklearn.linear_model.Ridge
        The regression from the distances to the scores.
    varies_ : ndarray of shape (n_labels,)
        Which labels some training bags have and some lack. The others get a constant score.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    References
    ----------
    .. [1] Z.-H. Zhou, M.-L. Zhang, S.-J. Huang and Y.-F. Li, "Multi-instance multi-label
       learning", Artificial Intelligence, 2012.

    Examples
    --------
    >>> from miml_core import MIMLNN
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = MIMLNN(medoid_share=0.5).fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    medoid_share: Annotated[float, MEDOID_SHARE] = 0.2
    ridge: Annotated[float, _RIDGE] = 1.0
    distance: Annotated[Distance, OWN_DISTANCE] = "maximal"
    random_state: Seed = 0

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        self.medoids_, inputs = medoids_and_distances(
            bags, self.medoid_share, self.distance, self.random_state
        )
        # Scaled with the distances, so that one ridge suits features in any unit.
        penalty = self.ridge * (inputs.var() or 1.0)
        self.regression_ = Ridge(penalty).fit(inputs, signed(labels))

    def _varying_scores(self, bags: Bags) -> Floats:
        inputs = distances_between(bags, self.medoids_, self.distance)
        return self.regression_.predict(inputs).reshape(len(bags), -1)
