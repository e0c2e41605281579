"""The reduction that flattens a bag into one vector."""

from sklearn.base import BaseEstimator

from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models._solvers.pooling import pool_bags
from miml_core.models.parameters import estimator_fields
from miml_core.models.seeding import Seed
from miml_core.models.varying_labels import VaryingLabelsClassifier
from miml_core.models.wrappers.per_label import fit_per_label, scores_per_label


@estimator_fields
class PooledClassifier(VaryingLabelsClassifier):
    """Any ordinary classifier, trained on each bag's mean, minimum and maximum.

    This is the "simple MI" reduction, as surveyed in [1]_. Each label gets its own copy of the
    classifier. The score is its probability minus one half, or its decision function if it has no
    probabilities.

    Parameters
    ----------
    estimator : classifier, default=None
        Any scikit-learn classifier. None means logistic regression on standardized features.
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
    .. [1] J. Foulds and E. Frank, "A review of multi-instance learning assumptions", The
       Knowledge Engineering Review, 2010.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from miml_core import PooledClassifier
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = PooledClassifier(SVC()).fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    title = "Pooled classifier"

    estimator: BaseEstimator | None = None
    random_state: Seed = 0

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        self.classifiers_ = fit_per_label(
            self.estimator, pool_bags(bags), labels, self.random_state
        )

    def _varying_scores(self, bags: Bags) -> Floats:
        return scores_per_label(self.classifiers_, pool_bags(bags))
