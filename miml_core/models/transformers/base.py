"""The base of the steps that turn bags into other bags."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags

from miml_core._runtime.keys import key_of
from miml_core._runtime.timing import Stopwatch, fetch
from miml_core.datasets.bags import (
    Bags,
    Bools,
    CheckedBags,
    Floats,
    Indices,
    as_bags,
    as_labels,
    bag_sizes,
    unstack,
)
from miml_core.models.base import BagEstimator
from miml_core.neighbors.sharing import SharedBags, is_shared, kept


def fit_key(transformer: Any, space_key: str, indices: Indices, labels: Bools | None) -> str:
    """Identifies what a transformer learns from some bags of a space."""
    return key_of(transformer, space_key, indices, labels)


def mapped_key(space_key: str, fitted_key: str) -> str:
    return key_of(space_key, "mapped", fitted_key)


# Left to wrap the output, scikit-learn would turn `SharedBags` into a plain tuple.
class BagTransformer(TransformerMixin, BagEstimator, auto_wrap_output_keys=None):
    """A subclass provides `_fit` and `_transform`, which must treat each bag on its own.

    On `SharedBags`, an equal fit is done once and the result of `transform` is shared too. So all
    pipelines that start with the same steps share those, and the distances after them.
    """

    _fit_key: str | None = None

    @abstractmethod
    def _fit(self, bags: Bags, labels: Any, **options: Any) -> None: ...

    @abstractmethod
    def _transform(self, bags: Bags) -> Bags: ...

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """`X`: a list of (instances, features) arrays. `y`: (bags, labels) booleans, 0/1 or ±1."""
        bags = as_bags(X)
        self.check_parameters(len(bags))
        needs_labels = self.__sklearn_tags__().target_tags.required
        labels = as_labels(y, len(bags)) if needs_labels else None
        if is_shared(bags):
            self._fit_once(bags, labels, options)
        else:
            self._fit_key = None
            self._fit(bags, labels, **options)
        self.n_features_in_ = bags[0].shape[1]
        return self

    def _fit_once(self, bags: SharedBags, labels: Bools | None, options: dict[str, Any]) -> None:
        def compute() -> tuple[Self, float]:
            with Stopwatch() as stopwatch:
                twin = clone(self)
                twin._fit(bags, labels, **options)
                return twin, stopwatch.lap()

        key = fit_key(self, bags.space.key, bags.indices, labels)
        fitted: Self = fetch(key, lambda: kept(key, compute))
        self.__dict__.update(fitted.__dict__)
        self._fit_key = key

    def fit_transform(self, X: Any, y: Any = None, **options: Any) -> Bags:
        return self.fit(X, y, **options).transform(X)

    def transform(self, X: Any) -> Bags:
        bags = self._known_bags(X)
        if self._fit_key is None or not is_shared(bags):
            return self._transform(bags)
        key, share = mapped_key(bags.space.key, self._fit_key), len(bags) / len(bags.space.bags)
        space = fetch(key, lambda: bags.space.mapped(key, self._transform), share)
        return space.select(bags.indices)


@dataclass(frozen=True)
class Stage:
    """A learner's state after so many rounds; number 0 is the Euclidean start.

    `weights` is the (features, components) map.
    """

    number: int
    weights: Floats
    objective: float


class LinearLearner(BagTransformer):
    """Learns a linear map of the instances from the bags' labels, and keeps its stages."""

    history_: list[Any]
    mean_: Floats
    components_: Floats

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(  # type: ignore[override]
        self, X: Any, y: Any, callback: Callable[[Any], None] | None = None
    ) -> Self:
        """`callback` sees each entry of `history_` as it is made."""
        return super().fit(X, y, callback=callback)

    def _transform(self, bags: Bags) -> Bags:
        """The bags in coordinates where the Euclidean distance is the learned one."""
        mapped = (np.concatenate(bags) - self.mean_) @ self.components_.T
        return CheckedBags(unstack(mapped, bag_sizes(bags)))
