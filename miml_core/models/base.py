"""What all estimators share: scikit-learn's conventions over lists of bags."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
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
    """The base class of our estimators, which take lists of bags.

    `title` is its name on the pages, where the first line of its docstring describes it.
    """

    title: ClassVar[str]

    def __init_subclass__(cls, **kwargs: object) -> None:
        super().__init_subclass__(**kwargs)
        cls.title = vars(cls).get("title", cls.__name__)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.target_tags.two_d_labels = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags

    def check_parameters(self, n_bags: int | None) -> None:
        """Refuse parameter values that cannot work on so many training bags.

        Parameters
        ----------
        n_bags : int or None
            The number of training bags. With None, only what fails on any number is refused.

        Raises
        ------
        MIMLError
            If a value cannot work.
        """
        for name, parameter in declared_parameters(type(self)).items():
            parameter.check(getattr(self, name))

    def _known_bags(self, X: Iterable[ArrayLike]) -> Bags:
        """Check that the estimator is fitted, and that these bags have its features."""
        check_is_fitted(self, "n_features_in_")
        bags = as_bags(X)
        require_same_features(bags, self.n_features_in_)
        return bags


class MIMLClassifier(ClassifierMixin, BagEstimator):
    """The base class of a classifier of bags, ours or your own.

    A subclass provides `_fit(bags, labels)`, which is given checked arrays and boolean labels, and
    `_scores(bags)`, which returns one number for each bag and label. A label is predicted when
    its score is above 0. Arguments of `__init__` that are annotated with `Whole`, `Positive`,
    `Switch` or `OneOf` are checked at `fit`.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    Examples
    --------
    >>> from miml_core import MIMLClassifier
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
        """Return the (bags, labels) scores. Above 0, a label is predicted."""

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike) -> Self:
        """Learn from labelled bags.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The training bags. They may differ in their number of instances.
        y : array-like or sparse matrix of shape (n_bags, n_labels)
            Their labels, as booleans, 0/1 or ±1.

        Returns
        -------
        self
            The fitted estimator.
        """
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

    def decision_function(self, X: Iterable[ArrayLike]) -> Floats:
        """Score every label for each bag.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The bags to score.

        Returns
        -------
        ndarray of shape (n_bags, n_labels)
            The scores. Higher means likelier, and 0 is the threshold.
        """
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
        """Predict the labels that score above 0.

        Parameters
        ----------
        scores : ndarray of shape (n_bags, n_labels)
            Scores from `decision_function`.

        Returns
        -------
        ndarray of shape (n_bags, n_labels)
            True where a label is predicted.
        """
        return scores > 0

    def answer(self, X: Iterable[ArrayLike]) -> tuple[Floats, Bools]:
        """Score and predict in one pass over the bags.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The bags to label.

        Returns
        -------
        scores : ndarray of shape (n_bags, n_labels)
            The result of `decision_function`.
        predicted : ndarray of shape (n_bags, n_labels)
            True where a label is predicted.
        """
        scores = self.decision_function(X)
        return scores, np.asarray(self.decide(scores), bool)

    def predict(self, X: Iterable[ArrayLike]) -> np.ndarray:
        """Predict the labels of each bag.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The bags to label.

        Returns
        -------
        ndarray of shape (n_bags, n_labels)
            The labels, in the coding that `fit` was given: booleans, 0/1 or ±1.
        """
        _, predicted = self.answer(X)
        return self._coding[predicted.astype(np.intp)]

    def score(self, X: Iterable[ArrayLike], y: ArrayLike, sample_weight: None = None) -> float:
        """Compute the average precision on test bags, which GridSearchCV then maximizes.

        Where no bag has labels to rank, as with a single label, it is that of ranking the bags.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The test bags.
        y : array-like or sparse matrix of shape (n_bags, n_labels)
            Their labels, as booleans, 0/1 or ±1.
        sample_weight : None
            Not supported, and present only because scikit-learn passes it.

        Returns
        -------
        float
            The average precision, where 1 is perfect.
        """
        if sample_weight is not None:
            raise MIMLError("Scoring with sample weights is not supported.")
        return average_precision(as_labels(y), self.decision_function(X))


def constant_scores(labels: Bools | Floats) -> tuple[Bools, Floats]:
    """Find which labels have both classes, and the ±1 that the others always score."""
    counts = np.ones(len(labels)) @ labels  # much faster than a sum over so few columns
    return (counts > 0) & (counts < len(labels)), signed(labels[0])


def signed(labels: Bools | Floats) -> Floats:
    return np.where(labels, 1.0, -1.0)


def with_top_label(scores: Floats) -> Bools:
    """Predict the labels that score above 0, and each bag's top label in any case."""
    return (scores > 0) | (np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None])


def rbf_gamma(gamma: float | str, inputs: Floats) -> float:
    """Return a gamma as it is, or for "scale" the one that scikit-learn's rule gives."""
    if gamma != "scale":
        return float(gamma)
    variance = float(inputs.var())
    return 1 / (inputs.shape[1] * variance) if variance > 0 else 1.0
