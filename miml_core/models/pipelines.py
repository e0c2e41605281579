"""Working with any estimator: ours or not, alone or at the end of a pipeline."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Bools, Floats, as_labels
from miml_core.datasets.splitting import splits_by_groups
from miml_core.models.base import MIMLClassifier

_NO_SETTINGS = (
    "memory",
    "steps",
    "transform_input",
    "verbose",
    "estimator",
    "classifier",
    "metric",
    "nca",
)


def steps_of(estimator: Any) -> list[Any]:
    """The transformers in order, and then the classifier."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    steps = (step for _, step in estimator.steps if step not in (None, "passthrough"))
    return [inner for step in steps for inner in steps_of(step)]


def classifier_in(estimator: Any) -> Any:
    """The classifier at the end of a pipeline, and inside any tuning or calibration."""
    last = steps_of(estimator)[-1]
    return classifier_in(last.estimator) if getattr(last, "wraps_estimator", False) else last


def own_copy(estimator: Any) -> Any:
    """Clone an estimator for one thread. `clone` alone would share its frozen parts with others."""
    return deepcopy(clone(estimator))


def fitted_inside(classifier: Any) -> Any:
    """The fitted estimator that a search or a calibration wraps; None for any other classifier."""
    inner = getattr(classifier, "best_estimator_", None)
    return classifier.estimator_ if hasattr(classifier, "probabilities_of") else inner


def layers_of(fitted: Any) -> list[Any]:
    """A fitted pipeline's classifier, and then each classifier that is wrapped in it."""
    last = steps_of(fitted)[-1]
    inner = fitted_inside(last)
    return [last] if inner is None else [last, *layers_of(inner)]


def fit_transformers(transformers: Sequence[Any], bags: Bags, labels: Bools) -> Any:
    """Returns the bags as they leave the last of them."""
    for transformer in transformers:
        if hasattr(transformer, "fit_transform"):
            bags = transformer.fit_transform(bags, labels)
        else:
            bags = transformer.fit(bags, labels).transform(bags)
    return bags


def transformed(transformers: Sequence[Any], bags: Bags) -> Any:
    for transformer in transformers:
        bags = transformer.transform(bags)
    return bags


def scores_and_labels(fitted: Any, bags: Bags) -> tuple[Floats, Bools]:
    """(bags, labels) scores, from probabilities if need be, and the predicted labels."""
    *front, last = steps_of(fitted)
    # Our own `predict` would score the bags a second time.
    if getattr(type(last), "predict", None) is MIMLClassifier.predict:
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

    A name that several steps have means the classifier's. A last underscore is passed over.
    """
    paths, wanted = estimator.get_params(), name.removesuffix("_").replace(".", "__")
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
    """Fit an estimator, and pass the bags' groups to each part of it that splits the bags again."""
    names = [] if groups is None else _group_arguments(estimator)
    return estimator.fit(bags, labels, **dict.fromkeys(names, groups))


def _group_arguments(estimator: Any) -> list[str]:
    """The arguments of `fit` that lead to those parts."""
    if isinstance(estimator, Pipeline):
        steps = ((name, step) for name, step in estimator.steps if hasattr(step, "fit"))
        return [f"{name}__{inner}" for name, step in steps for inner in _group_arguments(step)]
    if has_fit_parameter(estimator, "groups"):
        return ["groups"]
    own = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}
    if not {"cv", "estimator"} <= own.keys():
        return []
    # A search keeps `groups` for its splitter, and hands other arguments on.
    inner = [name for name in _group_arguments(own["estimator"]) if name != "groups"]
    return ["groups"] * splits_by_groups(own["cv"]) + inner


def check_steps(estimator: Any, n_bags: int | None) -> None:
    """So that a fault in the last step does not wait for the first steps to be fitted."""
    for step in steps_of(estimator):
        if hasattr(step, "check_parameters"):
            step.check_parameters(n_bags)
