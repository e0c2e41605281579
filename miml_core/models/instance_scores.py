"""Which instance earned which label, for any model."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Floats, as_bags, bag_sizes
from miml_core.models.pipelines import (
    classifier_in,
    fitted_inside,
    scores_and_labels,
    steps_of,
    transformed,
)

SCORES_INSTANCES = "This algorithm scores instances itself, on its way to the bag's score."
_SCORES_ONLY_BAGS = (
    "This algorithm scores only bags, so each instance is scored as a bag of its own."
)


def instance_scores(model: BaseEstimator, bag: ArrayLike) -> Floats:
    """Score how much each instance of a bag speaks for each label.

    A model with an `instance_scores` method answers for itself. Any other scores each instance as
    if it were a bag of its own. An ensemble averages its members' answers, and a tuned or
    calibrated model gives those of the model inside it.

    Parameters
    ----------
    model : estimator
        Any fitted classifier of bags, alone or at the end of a pipeline.
    bag : array-like of shape (n_instances, n_features)
        The bag to look into.

    Returns
    -------
    ndarray of shape (n_instances, n_labels)
        Higher where an instance speaks more for a label.

    Examples
    --------
    >>> from miml_core import CitationKNN, instance_scores
    >>> model = CitationKNN(r=1, c=0).fit([[[0.0]], [[9.0]]], [[1, 0], [0, 1]])
    >>> instance_scores(model, [[8.0], [1.0]]).argmax(axis=0).tolist()
    [1, 0]
    """
    return stacked_instance_scores(model, as_bags([bag]))


def stacked_instance_scores(model: BaseEstimator, bags: Bags) -> Floats:
    """Compute the `instance_scores` of several bags, and stack them bag after bag."""
    *transformers, classifier = steps_of(model)
    mapped, sizes = transformed(transformers, bags), bag_sizes(bags)
    are_bags = all(np.ndim(bag) == 2 for bag in mapped)
    if not (are_bags and np.array_equal(bag_sizes(mapped), sizes)):
        # A step has pooled or dropped instances, so only the whole pipeline can score them.
        return _each_alone(model, bags)
    inner = fitted_inside(classifier)
    if inner is not None:
        return stacked_instance_scores(inner, mapped)
    if _answers_for_many(type(classifier)):
        return classifier.stacked_instance_scores(mapped)
    if not hasattr(classifier, "instance_scores"):
        return _each_alone(classifier, mapped)
    by_bag = [np.asarray(classifier.instance_scores(bag), np.float64) for bag in mapped]
    if [scores.shape[:-1] for scores in by_bag] != [(size,) for size in sizes]:
        raise MIMLError(
            f"{type(classifier).__name__}.instance_scores must give (instances, labels)."
        )
    return np.concatenate(by_bag)


def _each_alone(model: BaseEstimator, bags: Bags) -> Floats:
    return scores_and_labels(model, list(np.concatenate(bags)[:, None]))[0]


def _answers_for_many(kind: type) -> bool:
    """Tell whether `stacked_instance_scores` applies: a subclass's `instance_scores` goes first."""
    for methods in map(vars, kind.__mro__):
        if {"instance_scores", "stacked_instance_scores"} & methods.keys():
            return "stacked_instance_scores" in methods
    return False


def describe_rule(estimator: BaseEstimator) -> str:
    """Say where an unfitted estimator's instance scores come from."""
    classifier = classifier_in(estimator)
    return getattr(
        classifier,
        "instance_rule",
        SCORES_INSTANCES if hasattr(classifier, "instance_scores") else _SCORES_ONLY_BAGS,
    )
