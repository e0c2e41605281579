"""The mean of several classifiers."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, bag_sizes
from miml_core.models.classifiers.pooled_forest import PooledForest
from miml_core.models.classifiers.pooling_net import PoolingNet
from miml_core.models.classifiers.set_kernel_ridge import SetKernelRidge
from miml_core.models.instance_scores import stacked_instance_scores
from miml_core.models.parameters import estimator_fields
from miml_core.models.pipelines import check_steps, fit_with_groups, scores_and_labels
from miml_core.models.seeding import Seed, seeded_clone, seeds_from
from miml_core.models.varying_labels import VaryingLabelsClassifier, training_sample
from miml_core.models.wrappers.per_label import require_classifier


@estimator_fields
class Ensemble(VaryingLabelsClassifier):
    """Averages the set kernel, the pooling network and the pooled forest, whose mistakes differ.

    This is plain averaging, as in [1]_. Each member's scores are divided by their standard
    deviation on up to 200 training bags, which puts them on one scale and leaves 0 as the
    threshold. A probability first has one half subtracted.

    Parameters
    ----------
    estimators : list of estimator, default=None
        Any classifiers of bags, or pipelines, to average in place of those three.
    random_state : int, RandomState instance or None, default=0
        Seeds the three, and any other member whose own seed is None.

    Attributes
    ----------
    estimators_ : list of estimator
        The fitted members.
    spreads_ : list of float
        What each member's scores are divided by.
    varies_ : ndarray of shape (n_labels,)
        Which labels some training bags have and some lack. The others get a constant score.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    References
    ----------
    .. [1] T. G. Dietterich, "Ensemble methods in machine learning", Multiple Classifier Systems,
       2000.

    Examples
    --------
    >>> from miml_core import MIMLRBF, Ensemble, PooledLogistic
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = Ensemble([MIMLRBF(), PooledLogistic()]).fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    instance_rule = "An instance's score is the mean of the members' scores for it."

    estimators: Sequence[BaseEstimator] | None = None
    random_state: Seed = 0

    def _members(self) -> list[BaseEstimator]:
        """List the unfitted members."""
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
        """Refuse members, or values of their parameters, that cannot work on so many bags.

        Parameters
        ----------
        n_bags : int or None
            The number of training bags. With None, only what fails on any number is refused.

        Raises
        ------
        MIMLError
            If a value cannot work.
        """
        for member in self._members():
            check_steps(member, n_bags)

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit every member to the labelled bags.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The training bags.
        y : array-like or sparse matrix of shape (n_bags, n_labels)
            Their labels, as booleans, 0/1 or ±1.
        groups : array-like of shape (n_bags,), default=None
            Each bag's group, for members that split the bags again.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._groups = groups
        return super().fit(X, y)

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        seeds, sample = seeds_from(self.random_state), training_sample(bags)
        self.estimators_ = [
            fit_with_groups(seeded_clone(member, seeds), bags, labels, self._groups)
            for member in steps(self._members(), "Fitting the members")
        ]
        self.spreads_ = [
            scores_and_labels(member, sample)[0].std() or 1.0 for member in self.estimators_
        ]

    def _varying_scores(self, bags: Bags) -> Floats:
        return self._mean([scores_and_labels(member, bags)[0] for member in self.estimators_])

    def _mean(self, scores: Sequence[Floats]) -> Floats:
        scaled = []
        for member, raw, spread in zip(self.estimators_, scores, self.spreads_, strict=True):
            threshold = 0 if hasattr(member, "decision_function") else 0.5
            scaled.append((raw - threshold) / spread)
        return np.mean(scaled, axis=0)

    def stacked_instance_scores(self, X: Iterable[ArrayLike]) -> Floats:
        """Average the members' scores for each instance of several bags.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The bags.

        Returns
        -------
        ndarray of shape (n_instances_in_all, n_labels)
            The scores of all instances, bag after bag.
        """
        bags = self._known_bags(X)
        if not self.varies_.any():
            return np.tile(self.constants_, (bag_sizes(bags).sum(), 1))
        by_member = [stacked_instance_scores(member, bags) for member in self.estimators_]
        return self._with_constants(self._mean(by_member))
