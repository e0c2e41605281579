"""What the classifiers share: scikit-learn's conventions over lists of bags."""

from abc import ABC, abstractmethod
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Bools, Floats, as_bags, as_labels, require_same_features
from miml_core.models.ranking import ranking_measures


class MIMLClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass provides `_fit` and `_scores`, and gets checked input."""

    @abstractmethod
    def _fit(self, bags: Bags, labels: Bools) -> None: ...

    @abstractmethod
    def _scores(self, bags: Bags) -> Floats: ...

    def fit(self, X: Any, y: Any) -> Self:
        """`X`: a list of (instances, features) arrays. `y`: (bags, labels) booleans, 0/1 or ±1."""
        bags = as_bags(X)
        labels = as_labels(y, len(bags))
        self._fit(bags, labels)
        self.n_features_in_ = bags[0].shape[1]
        self.classes_ = np.arange(labels.shape[1])
        return self

    def decision_function(self, X: Any) -> Floats:
        """(bags, labels) scores; higher means likelier."""
        check_is_fitted(self, "classes_")
        bags = as_bags(X)
        require_same_features(bags, self.n_features_in_)
        return self._scores(bags)

    def decide(self, scores: Floats) -> Bools:
        """The labels that `predict` makes of these scores."""
        return scores > 0

    def predict(self, X: Any) -> Bools:
        return self.decide(self.decision_function(X))

    def score(self, X: Any, y: Any, sample_weight: None = None) -> float:
        """Average precision, which is what GridSearchCV then maximizes."""
        if sample_weight is not None:
            raise MIMLError("Scoring with sample weights is not supported.")
        return ranking_measures(as_labels(y), self.decision_function(X))["average_precision"]


def constant_scores(labels: Bools | Floats) -> tuple[Bools, Floats]:
    """Which labels have both classes, and the ±1 that the others always score."""
    counts = np.ones(len(labels)) @ labels  # much faster than a sum over so few columns
    return (counts > 0) & (counts < len(labels)), signed(labels[0])


def signed(labels: Bools | Floats) -> Floats:
    return np.where(labels, 1.0, -1.0)


def require_positive(what: str, value: Any, most: float = np.inf) -> None:
    if not isinstance(value, Real) or not 0 < float(value) <= most or not np.isfinite(float(value)):
        bound = "" if most == np.inf else f" and at most {most:g}"
        raise MIMLError(f"{what} must be a number above 0{bound}, not {value!r}.")


def rbf_gamma(gamma: float | str, inputs: Floats) -> float:
    """A number as it is; "scale" by scikit-learn's rule."""
    if gamma == "scale":
        variance = float(inputs.var())
        return 1 / (inputs.shape[1] * variance) if variance > 0 else 1.0
    require_positive('gamma, unless it is "scale",', gamma)
    return float(gamma)
