"""The mean of several classifiers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, bag_sizes
from miml_core.models.classifiers.pooled_forest import PooledForest
from miml_core.models.classifiers.pooling_net import PoolingNet
from miml_core.models.classifiers.set_kernel_ridge import SetKernelRidge
from miml_core.models.instance_scores import stacked_instance_scores
from miml_core.models.pipelines import check_steps, fit_with_groups, scores_and_labels
from miml_core.models.seeding import seeded_clone, seeds_from
from miml_core.models.varying_labels import VaryingLabelsClassifier, training_sample
from miml_core.models.wrappers.per_label import require_classifier


class Ensemble(VaryingLabelsClassifier):
    """Averages the set kernel, the pooling network and the pooled forest, whose mistakes differ.

    The averaging of Dietterich, "Ensemble methods in machine learning", 2000. Each member's scores
    are divided by their standard deviation on up to 200 training bags, which puts them on one
    scale and leaves 0 as the threshold. A probability first has one half subtracted.

    Args:
        estimators: a list of any classifiers of bags, or pipelines, in place of those three.
        random_state: seeds the three, and any other member whose own seed is None.

    Attributes:
        estimators_, spreads_: the fitted members, and what their scores are divided by.

    Example:
        >>> from miml_core import MIMLRBF, PooledLogistic
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> model = Ensemble([MIMLRBF(), PooledLogistic()]).fit(bags, labels)
        >>> model.predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    instance_rule = "An instance's score is the mean of the members' scores for it."

    def __init__(self, estimators: Sequence[Any] | None = None, random_state: Any = 0) -> None:
        self.estimators = estimators
        self.random_state = random_state

    def members(self) -> list[Any]:
        """The unfitted estimators."""
        if self.estimators is None:
            seed = self.random_state
            return [
                SetKernelRidge(),
                PoolingNet(random_state=seed),
                PooledForest(random_state=seed),
            ]
        if not isinstance(self.estimators, list | tuple) or not self.estimators:
            raise MIMLError(f"estimators must be a list of classifiers, not {self.estimators!r}.")
        for member in self.estimators:
            require_classifier(member, "Each of estimators")
        return list(self.estimators)

    def check_parameters(self, n_bags: int | None) -> None:
        for member in self.members():
            check_steps(member, n_bags)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` has one per bag, for members that split the bags again."""
        self._groups = groups
        return super().fit(X, y)

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        seeds, sample = seeds_from(self.random_state), training_sample(bags)
        self.estimators_ = [
            fit_with_groups(seeded_clone(one, seeds), bags, labels, self._groups)
            for one in steps(self.members(), "Fitting the members")
        ]
        self.spreads_ = [scores_and_labels(one, sample)[0].std() or 1.0 for one in self.estimators_]

    def _varying_scores(self, bags: Bags) -> Floats:
        return self._mean([scores_and_labels(one, bags)[0] for one in self.estimators_])

    def _mean(self, scores: Sequence[Floats]) -> Floats:
        members = zip(self.estimators_, scores, self.spreads_, strict=True)
        return np.mean([_centered(one, own) / spread for one, own, spread in members], axis=0)

    def stacked_instance_scores(self, bags: Bags) -> Floats:
        """(instances, labels): the mean of the members' scores for all instances of the bags."""
        if not self.varies_.any():
            return np.tile(self.constants_, (bag_sizes(bags).sum(), 1))
        each = [stacked_instance_scores(member, bags) for member in self.estimators_]
        return self._with_constants(self._mean(each))


def _centered(fitted: Any, scores: Floats) -> Floats:
    return scores if hasattr(fitted, "decision_function") else scores - 0.5
