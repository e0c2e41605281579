"""Using a classifier that the user supplies inside one of ours."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bools, Floats
from miml_core.models.seeding import Seed, seeded_clone, seeds_from


def require_classifier(estimator: object, name: str) -> None:
    """Refuse an argument, called `name` in the message, that is no scikit-learn classifier."""
    if isinstance(estimator, type):
        raise MIMLError(f"{estimator.__name__} is a class. Write {estimator.__name__}() instead.")
    if not all(hasattr(estimator, method) for method in ("get_params", "fit", "predict")):
        raise MIMLError(f"{name} must be a scikit-learn classifier, not {estimator!r}.")


def fit_per_label(
    estimator: BaseEstimator | None, rows: Floats, labels: Bools, random_state: Seed
) -> list[BaseEstimator]:
    """Fit a copy of `estimator` for each label. None means standardized logistic regression."""
    if estimator is None:
        estimator = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cg"))
    require_classifier(estimator, "estimator")
    seeds = seeds_from(random_state)
    return [
        seeded_clone(estimator, seeds).fit(rows, label.astype(int))
        for label in steps(labels.T, "Fitting each label")
    ]


def scores_per_label(classifiers: list[BaseEstimator], rows: Floats) -> Floats:
    """Score each row by each label's classifier, so that above 0 the label is predicted."""
    return np.column_stack([_binary_scores(classifier, rows) for classifier in classifiers])


def _binary_scores(classifier: BaseEstimator, rows: Floats) -> Floats:
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(rows)[:, 1] - 0.5
    if hasattr(classifier, "decision_function"):
        return classifier.decision_function(rows)
    return classifier.predict(rows) - 0.5
