"""The base of the classifiers that improve another by cross-validating on their training bags."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Bools, Indices
from miml_core.datasets.choices import SPLITS
from miml_core.datasets.copies import find_copies
from miml_core.datasets.splitting import Split, indivisible_units, most_folds, split_indices
from miml_core.models.base import MIMLClassifier
from miml_core.models.parameters import OneOf, Whole
from miml_core.models.seeding import Seed, seeds_from

SPLIT = OneOf("Split", "How the inner folds are made.", SPLITS, follows_protocol=True)
INNER_FOLDS = Whole("Inner folds", "The training bags are split into so many folds.", 2, 20)


class InnerFoldClassifier(MIMLClassifier):
    """A classifier that improves `estimator` by cross-validating it on the training bags."""

    estimator: BaseEstimator
    folds: int
    split: str
    random_state: Seed
    wraps_estimator = True

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Cross-validate on the labelled bags, and then fit the estimator to all of them.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The training bags.
        y : array-like or sparse matrix of shape (n_bags, n_labels)
            Their labels, as booleans, 0/1 or ±1.
        groups : array-like of shape (n_bags,), default=None
            Each bag's group, which a `split` of "grouped" needs.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._groups = None if groups is None else np.asarray(groups)
        return super().fit(X, y)

    def _inner_folds(self, bags: Bags, labels: Bools) -> list[Split]:
        """Split the training bags into (training, test) indices, with copies kept together."""
        if self.split == "grouped" and (self._groups is None or len(self._groups) != len(labels)):
            raise MIMLError('split="grouped" needs groups= at fit, with one for each bag.')
        if len(labels) < 2:
            raise MIMLError("Inner folds need two training bags.")
        # The bags of a single group can only be dealt one by one.
        split = self.split if most_folds(len(labels), self._groups, self.split) > 1 else "random"
        units = indivisible_units(find_copies(bags), self._groups if split == "grouped" else None)
        n_folds = min(self.folds, int(units.max()) + 1)
        return split_indices(labels, units, split, n_folds, seeds_from(self.random_state)())

    def _groups_of(self, bags: Indices) -> np.ndarray | None:
        return None if self._groups is None else self._groups[bags]
