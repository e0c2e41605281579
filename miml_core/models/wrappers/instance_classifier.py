"""The reduction that gives every instance its bag's labels."""

from typing import Annotated

import numpy as np
from sklearn.base import BaseEstimator

from miml_core.datasets.bags import Bags, Bools, Floats, Indices, bag_sizes
from miml_core.models._solvers.pooling import bag_maxima, bag_means
from miml_core.models.instance_scorer import InstanceScorer
from miml_core.models.parameters import OneOf, estimator_fields
from miml_core.models.seeding import Seed
from miml_core.models.wrappers.per_label import fit_per_label, scores_per_label

_POOLINGS = {"mean": bag_means, "max": bag_maxima}
_POOLING = OneOf(
    "Pooling",
    "Whether a bag gets the mean of its instances' scores, or the highest.",
    tuple(_POOLINGS),
    grid=tuple(_POOLINGS),
)


@estimator_fields
class InstanceClassifier(InstanceScorer):
    """Any ordinary classifier, trained on single instances that inherit their bag's labels.

    This is the single-instance reduction of Ray and Craven [1]_. Each label gets its own copy of
    the classifier. An instance's score is its probability minus one half, or its decision function
    if it has no probabilities.

    Parameters
    ----------
    estimator : classifier, default=None
        Any scikit-learn classifier. None means logistic regression on standardized features.
    pooling : {"mean", "max"}, default="mean"
        How the instances' scores become the bag's.
    random_state : int, RandomState instance or None, default=0
        Seeds the classifier wherever its own seed is None.

    Attributes
    ----------
    classifiers_ : list of classifier
        The fitted copies, one for each label in `varies_`.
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
    .. [1] S. Ray and M. Craven, "Supervised versus multiple instance learning: an empirical
       comparison", ICML, 2005.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from miml_core import InstanceClassifier
    >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = InstanceClassifier(SVC(), pooling="max").fit(bags, labels)
    >>> model.predict([[[0.5]], [[0.5], [8.5]]]).tolist()
    [[1, 0], [1, 1]]
    """

    title = "Instance classifier"

    estimator: BaseEstimator | None = None
    pooling: Annotated[str, _POOLING] = "mean"
    random_state: Seed = 0

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        inherited = labels.repeat(bag_sizes(bags), axis=0)
        self.classifiers_ = fit_per_label(
            self.estimator, np.concatenate(bags), inherited, self.random_state
        )

    def _instance_outputs(self, instances: Floats) -> Floats:
        return scores_per_label(self.classifiers_, instances)

    def _pool(self, outputs: Floats, sizes: Indices) -> Floats:
        return _POOLINGS[self.pooling](outputs, sizes)
