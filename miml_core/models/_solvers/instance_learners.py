"""The weighted instance classifiers that MIMLBoost can boost, one for each label."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import RandomState
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from miml_core.datasets.bags import Bools, Floats
from miml_core.models._solvers.weighted_ridge import WeightedRidge
from miml_core.models.seeding import seeded_clone, seeds_from

Predictor = Callable[[Floats], Bools]
"""One round's classifier, from instances' features to their labels. It can be pickled."""


def fit_ridge(solver: WeightedRidge, weights: Floats) -> Predictor:
    """Fit a least-squares SVM for each label, under (instances, labels) weights."""
    return partial(_predict_linear, solver.solve(weights))


def _predict_linear(coefficients: Floats, features: Floats) -> Bools:
    return features @ coefficients > 0


def fit_classifiers(
    estimator: BaseEstimator, features: Floats, targets: Bools, random: RandomState, weights: Floats
) -> Predictor:
    """Fit a copy of any classifier for each label. One that takes no weights gets a resample."""
    classifiers = []
    for target, sample_weight in zip(targets.T, weights.T, strict=True):
        classifier = seeded_clone(estimator, seeds_from(random))
        if has_fit_parameter(classifier, "sample_weight"):
            classifier.fit(features, target, sample_weight=sample_weight)
        else:
            drawn = random.choice(len(target), len(target), p=sample_weight / sample_weight.sum())
            if len(np.unique(target[drawn])) == 1:
                classifier = DummyClassifier()
            classifier.fit(features[drawn], target[drawn])
        classifiers.append(classifier)
    return partial(_predict_each, classifiers)


def _predict_each(classifiers: list[BaseEstimator], features: Floats) -> Bools:
    return np.column_stack([model.predict(features) for model in classifiers]).astype(bool)
