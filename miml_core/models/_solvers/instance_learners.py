"""The weighted instance classifiers that MIMLBoost can boost, one per label."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.utils.validation import has_fit_parameter

from miml_core._runtime.limits import check_memory
from miml_core.datasets.bags import Bools, Floats
from miml_core.models._solvers.weighted_ridge import WeightedRidge
from miml_core.models.base import rbf_gamma, signed
from miml_core.models.seeding import seeded_clone, seeds_from

Fit = Callable[[Floats], Any]
"""One round of boosting: from (instances, labels) weights to what `predict` needs."""


class KernelRidgeLearner:
    """A least-squares SVM on Nystroem RBF features, which are computed once."""

    def __init__(
        self,
        instances: Floats,
        landmarks: int,
        gamma: float | str,
        ridge: float,
        random: np.random.RandomState,
    ) -> None:
        landmarks = min(landmarks, len(instances))
        check_memory(20 * landmarks * len(instances), f"MIMLBoost on {len(instances):,} instances")
        self.ridge = ridge
        # Centered, because the kernel's own arithmetic loses digits under a large offset.
        self.center = instances.mean(axis=0)
        self.kernel = Nystroem(
            gamma=rbf_gamma(gamma, instances), n_components=landmarks, random_state=random
        ).fit(instances - self.center)

    def features(self, instances: Floats) -> Any:
        # Single precision halves the time of the products below; the ridge dwarfs its error.
        mapped = self.kernel.transform(instances - self.center).astype(np.float32)
        return np.column_stack([mapped, np.ones(len(mapped), np.float32)])

    def rounds(self, features: Any, targets: Bools) -> Fit:
        return WeightedRidge(features, signed(targets), self.ridge).solve

    def predict(self, fitted: Any, features: Any) -> Bools:
        return features @ fitted > 0


class ScikitLearner:
    """Any scikit-learn classifier. One that takes no weights gets a weighted resample."""

    def __init__(self, estimator: Any, random: np.random.RandomState) -> None:
        self.estimator, self.random = estimator, random

    def features(self, instances: Floats) -> Floats:
        return instances

    def rounds(self, features: Floats, targets: Bools) -> Fit:
        def fit(weights: Floats) -> list[Any]:
            return [self._fit_one(features, *one) for one in zip(targets.T, weights.T, strict=True)]

        return fit

    def _fit_one(self, features: Floats, target: Any, weights: Any) -> Any:
        classifier = seeded_clone(self.estimator, seeds_from(self.random))
        if has_fit_parameter(classifier, "sample_weight"):
            return classifier.fit(features, target, sample_weight=weights)
        drawn = self.random.choice(len(target), len(target), p=weights / weights.sum())
        if len(np.unique(target[drawn])) == 1:
            classifier = DummyClassifier()
        return classifier.fit(features[drawn], target[drawn])

    def predict(self, fitted: list[Any], features: Floats) -> Bools:
        return np.column_stack([classifier.predict(features) for classifier in fitted]).astype(bool)
