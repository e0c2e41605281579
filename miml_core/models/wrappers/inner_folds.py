"""The base of the classifiers that improve another by cross-validating on their training bags."""

from typing import Any, Self

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Bools, Indices
from miml_core.datasets.choices import SPLITS
from miml_core.datasets.copies import find_copies
from miml_core.datasets.splitting import most_folds, split_indices, whole_units
from miml_core.models.base import MIMLClassifier
from miml_core.models.parameters import OneOf, Whole
from miml_core.models.seeding import seeds_from

SPLIT = OneOf("Split", "How the inner folds are made.", SPLITS, follows_protocol=True)
INNER_FOLDS = Whole("Inner folds", "The training bags are split into so many folds.", 2, 20)


class InnerFoldClassifier(MIMLClassifier):
    estimator: Any
    folds: int
    split: str
    random_state: Any
    wraps_estimator = True

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` has one per bag, for a `split` of "grouped"."""
        self._groups = None if groups is None else np.asarray(groups)
        return super().fit(X, y)

    def _inner_folds(self, bags: Bags, labels: Bools) -> list[tuple[Indices, Indices]]:
        if self.split == "grouped" and (self._groups is None or len(self._groups) != len(labels)):
            raise MIMLError('split="grouped" needs groups= at fit, with one for each bag.')
        if len(labels) < 2:
            raise MIMLError("Inner folds need two training bags.")
        # The bags of a single group can only be dealt one by one.
        split = self.split if most_folds(len(labels), self._groups, self.split) > 1 else "random"
        units = whole_units(find_copies(bags), self._groups if split == "grouped" else None)
        n_folds = min(self.folds, int(units.max()) + 1)
        return split_indices(labels, units, split, n_folds, seeds_from(self.random_state)())

    def _groups_of(self, bags: Indices) -> Any:
        return None if self._groups is None else self._groups[bags]
