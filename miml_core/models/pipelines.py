"""Working with any estimator: ours or not, alone or at the end of a pipeline."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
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


def steps_of(estimator: BaseEstimator) -> list[BaseEstimator]:
    """List an estimator's transformers in order, and then its classifier."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    steps = (step for _, step in estimator.steps if step not in (None, "passthrough"))
    return [inner for step in steps for inner in steps_of(step)]


def classifier_in(estimator: BaseEstimator) -> BaseEstimator:
    """Find the classifier at the end of a pipeline, and inside any tuning or calibration."""
    last = steps_of(estimator)[-1]
    return classifier_in(last.estimator) if getattr(last, "wraps_estimator", False) else last


def own_copy(estimator: BaseEstimator) -> BaseEstimator:
    """Clone an estimator for one thread. `clone` alone would share its frozen parts with others."""
    return deepcopy(clone(estimator))


def fitted_inside(classifier: BaseEstimator) -> BaseEstimator | None:
    """Return the fitted estimator that a search or a calibration wraps, and otherwise None."""
    inner = getattr(classifier, "best_estimator_", None)
    return classifier.estimator_ if hasattr(classifier, "probabilities_of") else inner


def layers_of(fitted: BaseEstimator) -> list[BaseEstimator]:
    """List a fitted pipeline's classifier, and then each classifier that is wrapped in it."""
    last = steps_of(fitted)[-1]
    inner = fitted_inside(last)
    return [last] if inner is None else [last, *layers_of(inner)]


def fit_transformers(transformers: Sequence[BaseEstimator], bags: Bags, labels: Bools) -> Bags:
    """Fit transformers in turn, and return the bags as they leave the last of them."""
    for transformer in transformers:
        if hasattr(transformer, "fit_transform"):
            bags = transformer.fit_transform(bags, labels)
        else:
            bags = transformer.fit(bags, labels).transform(bags)
    return bags


def transformed(transformers: Sequence[BaseEstimator], bags: Bags) -> Bags:
    for transformer in transformers:
        bags = transformer.transform(bags)
    return bags


def scores_and_labels(fitted: BaseEstimator, bags: Bags) -> tuple[Floats, Bools]:
    """Get any fitted classifier's scores, from probabilities if need be, and predicted labels."""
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


def parameter_path(estimator: BaseEstimator, name: str) -> str:
    """Find what `set_params` calls a parameter that was named like "C" or "metric.n_centers".

    A name that several steps have means the classifier's. A last underscore is passed over.
    """
    paths, wanted = estimator.get_params(), name.removesuffix("_").replace(".", "__")
    matching = [path for path in paths if f"__{path}".endswith(f"__{wanted}")]
    if not matching:
        last_parts = (path.rpartition("__")[2] for path in paths)
        known = [short for short in dict.fromkeys(last_parts) if short not in _NO_SETTINGS]
        raise MIMLError(f"Unknown parameter {name!r}. Choose from: {', '.join(known) or 'none'}.")
    return wanted if wanted in matching else matching[-1]


def parts_of(estimator: BaseEstimator) -> list[BaseEstimator]:
    """List an estimator and all estimators that are nested in it."""
    nested = (value for value in estimator.get_params().values() if hasattr(value, "get_params"))
    return [estimator, *nested]


def fit_with_groups(
    estimator: BaseEstimator, bags: Bags, labels: Bools, groups: ArrayLike | None
) -> BaseEstimator:
    """Fit an estimator, and pass the bags' groups to each part of it that splits the bags again."""
    names = [] if groups is None else _group_arguments(estimator)
    return estimator.fit(bags, labels, **dict.fromkeys(names, groups))


def _group_arguments(estimator: BaseEstimator) -> list[str]:
    """List the arguments of `fit` that carry groups to the parts that split the bags again."""
    if isinstance(estimator, Pipeline):
        steps = ((name, step) for name, step in estimator.steps if hasattr(step, "fit"))
        return [f"{name}__{inner}" for name, step in steps for inner in _group_arguments(step)]
    if has_fit_parameter(estimator, "groups"):
        return ["groups"]
    parameters = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}
    if not {"cv", "estimator"} <= parameters.keys():
        return []
    # A search keeps `groups` for its splitter, and hands other arguments on.
    inner = [name for name in _group_arguments(parameters["estimator"]) if name != "groups"]
    return ["groups", *inner] if splits_by_groups(parameters["cv"]) else inner


def check_steps(estimator: BaseEstimator, n_bags: int | None) -> None:
    """Check all steps' parameters, so that a fault in the last does not wait for any fit."""
    for step in steps_of(estimator):
        if hasattr(step, "check_parameters"):
            step.check_parameters(n_bags)
