"""Working with any estimator: ours or not, alone or at the end of a pipeline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Bools, Floats, as_labels
from miml_core.models.base import MIMLClassifier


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
    last = steps_of(fitted)[-1]
    if hasattr(fitted, "decision_function"):
        scores = fitted.decision_function(bags)
    else:
        scores = fitted.predict_proba(bags)
    if isinstance(scores, list):  # a table for each label, with a column for each class seen
        pairs = zip(scores, fitted.classes_, strict=True)
        scores = np.column_stack([table @ classes for table, classes in pairs])
    # Our own `predict` would only score the bags again.
    is_ours = type(last).predict is MIMLClassifier.predict
    predicted = last.decide(scores) if is_ours else fitted.predict(bags)
    return np.asarray(scores, np.float64), as_labels(predicted, len(bags))


def parameter_path(estimator: Any, name: str) -> str:
    """What `set_params` calls a parameter that was named like "C" or "metric.n_centers"."""
    paths, wanted = estimator.get_params(), name.replace(".", "__")
    if wanted in paths:
        return wanted
    found = [path for path in paths if path.endswith(f"__{wanted}")]
    if len(found) > 1:
        raise MIMLError(f"{name!r} could mean {' or '.join(found)}. Write the one in full.")
    if not found:
        known = (path.rpartition("__")[2] for path in paths)
        raise MIMLError(
            f"Unknown parameter {name!r}. Choose from: {', '.join(dict.fromkeys(known))}."
        )
    return found[0]
