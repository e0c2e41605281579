"""The baseline that flattens a bag into one vector."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models._solvers.pooling import pool_bags
from miml_core.models.parameters import PENALTY, estimator_fields
from miml_core.models.varying_labels import VaryingLabelsClassifier

_PENALTY = replace(PENALTY, grid=(0.01, 0.1, 1.0, 10.0, 100.0))
_LEAST_TOTAL_SPREAD, _MOST_SPREAD = 0.25, 1000.0


@estimator_fields
class PooledLogistic(VaryingLabelsClassifier):
    """A baseline: logistic regression on each bag's mean, minimum and maximum.

    Each label has its own regression, and the score is its probability minus one half. The penalty
    suits features of ordinary size, so those that are huge, or all tiny, are first brought to a
    spread of 1.

    Parameters
    ----------
    C : float, default=1.0
        The inverse of the penalty's strength. Higher fits the training bags more closely.

    Attributes
    ----------
    center_ : ndarray of shape (3 * n_features,)
        The mean of the pooled training bags, which is subtracted first.
    weights_ : ndarray of shape (3 * n_features, n_labels)
        The weights of the means, then the minima, then the maxima.
    intercepts_ : ndarray of shape (n_labels,)
        The intercepts. Here and in `weights_`, labels with one class in training are left out.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    Examples
    --------
    >>> from miml_core import PooledLogistic
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = PooledLogistic().fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    title = "Pooled logistic"

    C: Annotated[float, _PENALTY] = 1.0

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        pooled = pool_bags(bags)
        # The intercept is not penalized, so centering helps the solver and changes no score.
        self.center_ = pooled.mean(axis=0)
        units = _units(pooled)
        inputs = (pooled - self.center_) / units
        models = [
            LogisticRegression(C=self.C, solver="newton-cg").fit(inputs, target)
            for target in steps(labels.T, "Fitting each label")
        ]
        self.weights_ = np.column_stack([model.coef_[0] / units for model in models])
        self.intercepts_ = np.hstack([model.intercept_ for model in models])

    def _varying_scores(self, bags: Bags) -> Floats:
        return expit((pool_bags(bags) - self.center_) @ self.weights_ + self.intercepts_) - 0.5


def _units(pooled: Floats) -> Floats:
    """Choose what to divide each pooled feature by, so that the penalty suits it."""
    spreads = pooled.std(axis=0)
    total = float(np.linalg.norm(spreads))
    if 0 < total < _LEAST_TOTAL_SPREAD:
        return np.full_like(spreads, total / np.sqrt(len(spreads)))
    return np.where(spreads > _MOST_SPREAD, spreads, 1.0)
