"""Working with any estimator: ours or not, alone or at the end of a pipeline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Bools, Floats, as_labels
from miml_core.models.base import BagEstimator, MIMLClassifier

_NO_SETTINGS = (
    "memory",
    "steps",
    "transform_input",
    "verbose",
    "estimator",
    "classifier",
    "metric",
)


def steps_of(estimator: Any) -> list[Any]:
    """The transformers in order, and then the classifier."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    steps = (step for _, step in estimator.steps if step not in (None, "passthrough"))
    return [inner for step in steps for inner in steps_of(step)]


def fit_transformers(transformers: Sequence[Any], bags: Bags, labels: Bools) -> Any:
    """Returns the bags as they leave the last of them."""
    for transformer in transformers:
        bags = transformer.fit_transform(bags, labels)
    return bags


def transformed(transformers: Sequence[Any], bags: Bags) -> Any:
    for transformer in transformers:
        bags = transformer.transform(bags)
    return bags


def scores_and_labels(fitted: Any, bags: Bags) -> tuple[Floats, Bools]:
    """(bags, labels) scores, from probabilities if need be, and the predicted labels."""
    *front, last = steps_of(fitted)
    if type(last).predict is MIMLClassifier.predict:  # which would score the bags a second time
        return last.answer(transformed(front, bags))
    if hasattr(fitted, "decision_function"):
        scores = fitted.decision_function(bags)
    else:
        scores = fitted.predict_proba(bags)
    if isinstance(scores, list):  # a table for each label, with a column for each class seen
        pairs = zip(scores, fitted.classes_, strict=True)
        scores = np.column_stack([table @ classes for table, classes in pairs])
    return np.asarray(scores, np.float64), as_labels(fitted.predict(bags), len(bags))


def parameter_path(estimator: Any, name: str) -> str:
    """What `set_params` calls a parameter that was named like "C" or "metric.n_centers".

    A name that several steps have means the classifier's.
    """
    paths, wanted = estimator.get_params(), name.replace(".", "__")
    found = [path for path in paths if f"__{path}".endswith(f"__{wanted}")]
    if not found:
        plain = (path.rpartition("__")[2] for path in paths)
        known = [one for one in dict.fromkeys(plain) if one not in _NO_SETTINGS]
        raise MIMLError(f"Unknown parameter {name!r}. Choose from: {', '.join(known) or 'none'}.")
    return wanted if wanted in found else found[-1]


def parts_of(estimator: Any) -> list[Any]:
    """The estimator and all that are nested in it."""
    nested = (one for one in estimator.get_params().values() if hasattr(one, "get_params"))
    return [estimator, *nested]


def fit_with_groups(estimator: Any, bags: Bags, labels: Bools, groups: Any) -> Any:
    """An estimator that splits its training bags must keep their groups together too."""
    splitter = type(getattr(estimator, "cv", None)).__name__
    if groups is not None and (has_fit_parameter(estimator, "groups") or "Group" in splitter):
        return estimator.fit(bags, labels, groups=groups)
    return estimator.fit(bags, labels)


def check_steps(estimator: Any, n_bags: int | None) -> None:
    """So that a fault in the last step does not wait for the first steps to be fitted."""
    for step in steps_of(estimator):
        if isinstance(step, BagEstimator):
            step.check_parameters(n_bags)
