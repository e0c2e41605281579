"""Which instance earned which label, for any model."""

from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Floats, as_bags, bag_sizes
from miml_core.models.pipelines import (
    classifier_in,
    fitted_inside,
    scores_and_labels,
    steps_of,
    transformed,
)

_OWN = "This algorithm scores instances itself, on its way to the bag's score."
_ALONE = "This algorithm scores only bags, so each instance is scored as a bag of its own."


def instance_scores(model: Any, bag: Any) -> Floats:
    """How much each instance speaks for each label: (instances, labels), higher for more.

    A model with an `instance_scores` method answers for itself. Any other scores each instance as
    if it were a bag of its own. An ensemble averages its members' answers, and a tuned or
    calibrated model gives those of the model inside it.

    Args:
        model: any fitted classifier of bags, alone or at the end of a pipeline.
        bag: an (instances, features) array.

    Example:
        >>> from miml_core import CitationKNN
        >>> model = CitationKNN(r=1, c=0).fit([[[0.0]], [[9.0]]], [[1, 0], [0, 1]])
        >>> instance_scores(model, [[8.0], [1.0]]).argmax(axis=0).tolist()
        [1, 0]
    """
    return stacked_instance_scores(model, as_bags([bag]))


def stacked_instance_scores(model: Any, bags: Bags) -> Floats:
    """The same for all instances of several bags, bag after bag."""
    *front, last = steps_of(model)
    seen, sizes = transformed(front, bags), bag_sizes(bags)
    are_bags = all(np.ndim(bag) == 2 for bag in seen)
    if not (are_bags and np.array_equal(bag_sizes(seen), sizes)):
        # A step has pooled or dropped instances, so only the whole pipeline can score them.
        return _each_alone(model, bags)
    if (inner := fitted_inside(last)) is not None:
        return stacked_instance_scores(inner, seen)
    if _answers_for_many(type(last)):
        return last.stacked_instance_scores(seen)
    if not hasattr(last, "instance_scores"):
        return _each_alone(last, seen)
    own = [np.asarray(last.instance_scores(bag), np.float64) for bag in seen]
    if [one.shape[:-1] for one in own] != [(size,) for size in sizes]:
        raise MIMLError(f"{type(last).__name__}.instance_scores must give (instances, labels).")
    return np.concatenate(own)


def _each_alone(model: Any, bags: Bags) -> Floats:
    return scores_and_labels(model, list(np.concatenate(bags)[:, None]))[0]


def _answers_for_many(kind: type) -> bool:
    """A subclass's own `instance_scores` goes before a `stacked_instance_scores` it inherits."""
    for methods in map(vars, kind.__mro__):
        if {"instance_scores", "stacked_instance_scores"} & methods.keys():
            return "stacked_instance_scores" in methods
    return False


def describe_rule(estimator: Any) -> str:
    """Say where an unfitted estimator's instance scores come from."""
    last = classifier_in(estimator)
    return getattr(last, "instance_rule", _OWN if hasattr(last, "instance_scores") else _ALONE)
