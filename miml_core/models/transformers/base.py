"""The base of the steps that turn bags into other bags."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags

from miml_core._runtime.keys import key_of
from miml_core._runtime.timing import Stopwatch, fetch
from miml_core.datasets.bags import (
    Bags,
    Bools,
    Floats,
    as_bags,
    as_labels,
    map_instances,
)
from miml_core.models.base import BagEstimator
from miml_core.neighbors.sharing import is_shared, kept


# Left to wrap the output, scikit-learn would turn `SharedBags` into a plain tuple.
class BagTransformer(TransformerMixin, BagEstimator, auto_wrap_output_keys=None):
    """A transformer of bags, whose `_transform` must treat each bag on its own.

    On `SharedBags`, an equal fit is done once and the result of `transform` is shared too. So all
    pipelines that start with the same steps share those, and the distances after them.
    """

    _fit_key: str | None = None

    @abstractmethod
    def _transform(self, bags: Bags) -> Bags: ...

    def _fit_once(self, bags: Bags, labels: Bools | None, learn: Callable[[Self], None]) -> Self:
        """Call `learn` on this transformer, or take over the result of an equal fit."""

        def compute() -> tuple[Self, float]:
            with Stopwatch() as stopwatch:
                twin = clone(self)
                learn(twin)
                return twin, stopwatch.lap()

        self.check_parameters(len(bags))
        if is_shared(bags):
            key = key_of(self, bags.space.key, bags.indices, labels)
            self.__dict__.update(vars(fetch(key, lambda: kept(key, compute))), _fit_key=key)
        else:
            self._fit_key = None
            learn(self)
        self.n_features_in_ = bags[0].shape[1]
        return self

    def fit_transform(
        self, X: Iterable[ArrayLike], y: ArrayLike | None = None, **fit_params: object
    ) -> Bags:
        """Fit to the bags, and return them transformed.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The training bags.
        y : array-like or sparse matrix of shape (n_bags, n_labels), default=None
            Their labels, which only a metric learner needs.
        **fit_params : dict
            Passed on to `fit`.

        Returns
        -------
        sequence of ndarray
            The transformed bags.
        """
        return self.fit(X, y, **fit_params).transform(X)

    def transform(self, X: Iterable[ArrayLike]) -> Bags:
        """Transform bags as the training bags were transformed.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The bags, with the features seen in `fit`.

        Returns
        -------
        sequence of ndarray
            The transformed bags, in the same order.
        """
        bags = self._known_bags(X)
        if self._fit_key is None or not is_shared(bags):
            return self._transform(bags)
        key = key_of(bags.space.key, "mapped", self._fit_key)
        share = len(bags) / len(bags.space.bags)
        space = fetch(key, lambda: bags.space.mapped(key, self._transform), share)
        return space.select(bags.indices)


class UnsupervisedTransformer(BagTransformer):
    """A transformer of bags that sees no labels."""

    @abstractmethod
    def _fit(self, bags: Bags) -> None: ...

    def fit(self, X: Iterable[ArrayLike], y: object = None) -> Self:
        """Fit to the instances of the training bags.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The training bags.
        y : None
            Ignored, and present only because a pipeline passes it.

        Returns
        -------
        self
            The fitted estimator.
        """
        bags = as_bags(X)
        return self._fit_once(bags, None, lambda transformer: transformer._fit(bags))


@dataclass(frozen=True)
class Stage:
    """A learner's state after so many rounds, where number 0 is the Euclidean start.

    `weights` is the (features, components) map.
    """

    number: int
    weights: Floats
    objective: float


class LinearLearner(BagTransformer):
    """A transformer that learns a linear map of the instances from the bags' labels."""

    history_: list[Any]  # each learner's own kind of Stage
    mean_: Floats
    components_: Floats

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @abstractmethod
    def _stages(self, bags: Bags, labels: Bools) -> Iterator[Stage]:
        """Set `mean_`, and learn the map, yielding each stage as it is reached."""

    def fit(
        self, X: Iterable[ArrayLike], y: ArrayLike, callback: Callable[[Stage], None] | None = None
    ) -> Self:
        """Learn the map from labelled bags.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The training bags.
        y : array-like or sparse matrix of shape (n_bags, n_labels)
            Their labels, as booleans, 0/1 or ±1.
        callback : callable, default=None
            Called with each entry of `history_` as it is made.

        Returns
        -------
        self
            The fitted estimator.
        """
        bags = as_bags(X)
        labels = as_labels(y, len(bags))

        def learn(learner: Self) -> None:
            history = []
            for stage in learner._stages(bags, labels):
                history.append(stage)
                if callback:
                    callback(stage)
            learner.history_, learner.components_ = history, history[-1].weights.T

        return self._fit_once(bags, labels, learn)

    def _transform(self, bags: Bags) -> Bags:
        """Map the bags to coordinates in which the Euclidean distance is the learned one."""
        return map_instances(lambda instances: (instances - self.mean_) @ self.components_.T, bags)
