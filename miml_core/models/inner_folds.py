"""The base of the classifiers that improve another by cross-validating on their training bags."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Indices
from miml_core.datasets.choices import SPLITS
from miml_core.datasets.splitting import split_indices
from miml_core.models.base import MIMLClassifier
from miml_core.models.parameters import OneOf, Whole
from miml_core.models.pipelines import steps_of

SPLIT = OneOf("Split", "How the inner folds are made.", SPLITS, follows_protocol=True)
INNER_FOLDS = Whole("Inner folds", "The training bags are split into so many folds.", 2, 20)


class InnerFoldClassifier(MIMLClassifier):
    estimator: Any
    folds: int
    split: str
    random_state: Any

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` has one per bag, for a `split` of "grouped"."""
        self._groups = None if groups is None else np.asarray(groups)
        return super().fit(X, y)

    def _inner_folds(self, labels: Bools) -> list[tuple[Indices, Indices]]:
        units = len(labels)
        if self.split == "grouped":
            if self._groups is None or len(self._groups) != len(labels):
                raise MIMLError('split="grouped" needs groups= at fit, with one for each bag.')
            units = len(np.unique(self._groups))
        if units < 2:
            raise MIMLError(
                f"Inner folds need two training {'groups' if self.split == 'grouped' else 'bags'}."
            )
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        return split_indices(labels, self._groups, self.split, min(self.folds, units), seed)

    def _groups_of(self, bags: Indices) -> Any:
        return None if self._groups is None else self._groups[bags]


def unwrapped_steps(estimator: Any) -> list[Any]:
    """`steps_of`, also looking inside tuning and calibration."""
    *front, last = steps_of(estimator)
    return front + (
        unwrapped_steps(last.estimator) if isinstance(last, InnerFoldClassifier) else [last]
    )


def classifier_in(estimator: Any) -> Any:
    return unwrapped_steps(estimator)[-1]
