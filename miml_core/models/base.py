"""What all estimators share: scikit-learn's conventions over lists of bags."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import check
from miml_core.datasets.bags import (
    Bags,
    Bools,
    Floats,
    as_bags,
    as_labels,
    dense,
    require_same_features,
)
from miml_core.models.parameters import declared_parameters
from miml_core.models.ranking import average_precision


class BagEstimator(BaseEstimator, ABC):
    """`title` is its name on pages, where the first line of its docstring describes it."""

    title: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.title = vars(cls).get("title", cls.__name__)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.target_tags.two_d_labels = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags

    def check_parameters(self, n_bags: int | None) -> None:
        """Refuse values that cannot work on so many training bags; with None, on any number."""
        for name, parameter in declared_parameters(type(self)).items():
            parameter.check(getattr(self, name))

    def _known_bags(self, X: Any) -> Bags:
        check_is_fitted(self, "n_features_in_")
        bags = as_bags(X)
        require_same_features(bags, self.n_features_in_)
        return bags


class MIMLClassifier(ClassifierMixin, BagEstimator):
    """The base of a classifier. A subclass provides `_fit` and `_scores`, and gets checked input.

    Arguments of its `__init__` that are annotated with `Whole`, `Positive`, `Switch` or `OneOf`
    are checked at `fit`.

    Example:
        >>> class Commonest(MIMLClassifier):
        ...     def _fit(self, bags, labels):
        ...         self.scores_ = labels.mean(axis=0) - 0.5
        ...
        ...     def _scores(self, bags):
        ...         return [self.scores_] * len(bags)
        >>> Commonest().fit([[[0.0]], [[1.0]]], [[1, -1], [1, 1]]).predict([[[2.0]]]).tolist()
        [[1, -1]]
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label, tags.classifier_tags.multi_class = True, False
        return tags

    @abstractmethod
    def _fit(self, bags: Bags, labels: Bools) -> None:
        """Learn from (instances, features) arrays and their (bags, labels) booleans."""

    @abstractmethod
    def _scores(self, bags: Bags) -> Floats:
        """(bags, labels) scores. Above 0, a label is predicted."""

    def fit(self, X: Any, y: Any) -> Self:
        """`X`: a list of (instances, features) arrays. `y`: (bags, labels) booleans, 0/1 or ±1."""
        check()
        bags, given = as_bags(X), dense(y)
        self.check_parameters(len(bags))
        labels = as_labels(given, len(bags))
        self._fit(bags, labels)
        # What `predict` answers for no and yes.
        self._coding = np.array([-1 if (given == -1).any() else 0, 1], given.dtype)
        self.n_features_in_ = bags[0].shape[1]
        # For a single label, scikit-learn expects no and yes as the classes.
        self.n_labels_ = labels.shape[1]
        self.classes_ = self._coding if self.n_labels_ == 1 else np.arange(self.n_labels_)
        return self

    def decision_function(self, X: Any) -> Floats:
        """(bags, labels) scores; higher means likelier."""
        bags = self._known_bags(X)
        scores = np.asarray(self._scores(bags), dtype=np.float64)
        expected = len(bags), self.n_labels_
        if scores.shape != expected:
            raise MIMLError(
                f"{type(self).__name__}._scores gave the shape {scores.shape}; it must be "
                f"(bags, labels), which is {expected}."
            )
        return scores

    def decide(self, scores: Floats) -> Bools:
        """Which labels these scores predict."""
        return scores > 0

    def answer(self, X: Any) -> tuple[Floats, Bools]:
        """The scores and the predicted labels, from one pass over the bags."""
        scores = self.decision_function(X)
        return scores, np.asarray(self.decide(scores), bool)

    def predict(self, X: Any) -> Any:
        """(bags, labels) in the coding that `fit` was given: booleans, 0/1 or ±1."""
        _, predicted = self.answer(X)
        return self._coding[predicted.astype(np.intp)]

    def score(self, X: Any, y: Any, sample_weight: None = None) -> float:
        """Average precision, which is what GridSearchCV then maximizes.

        Where no bag has labels to rank, as with a single label, it is that of ranking the bags.
        """
        if sample_weight is not None:
            raise MIMLError("Scoring with sample weights is not supported.")
        return average_precision(as_labels(y), self.decision_function(X))


def constant_scores(labels: Bools | Floats) -> tuple[Bools, Floats]:
    """Which labels have both classes, and the ±1 that the others always score."""
    counts = np.ones(len(labels)) @ labels  # much faster than a sum over so few columns
    return (counts > 0) & (counts < len(labels)), signed(labels[0])


def signed(labels: Bools | Floats) -> Floats:
    return np.where(labels, 1.0, -1.0)


def rbf_gamma(gamma: float | str, inputs: Floats) -> float:
    """A number as it is; "scale" by scikit-learn's rule."""
    if gamma != "scale":
        return float(gamma)
    variance = float(inputs.var())
    return 1 / (inputs.shape[1] * variance) if variance > 0 else 1.0
