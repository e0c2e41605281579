"""Distances computed once and shared by every fold and algorithm that works on the same bags.

Estimators are handed `SharedBags`, which behave as any bags do but also say which bags of which
`BagSpace` they are. While a workspace is active, the functions that measure between two such
selections look the answer up there. At any other time they compute it.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any, Self, TypeGuard, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import only_once
from miml_core._runtime.threads import single_blas_thread
from miml_core._runtime.timing import fetch, timed
from miml_core._runtime.workspace import Workspace, active_workspace
from miml_core.datasets.bags import Bags, CheckedBags, Floats, Indices, take
from miml_core.neighbors.distances import Distance, as_distance, as_setting, bag_distances
from miml_core.neighbors.distances.faults import naming
from miml_core.neighbors.search import Nearest, Shortlist, nearest_others

T = TypeVar("T")
MOST_BAGS_IN_A_MATRIX = 5000
_USUAL_MOST_NEIGHBORS = 30
_DEPTH_STEP = 64


def distances_key(space_key: str, kind: Distance) -> str:
    """Make the key under which a space's distances of one kind are kept."""
    return key_of(space_key, "distances", as_setting(kind))


def kept(key: str, compute: Callable[[], T]) -> T:
    """Compute a value, or take it from the active workspace."""
    workspace = active_workspace()
    return workspace.cached(key, compute) if workspace else compute()


@dataclass(frozen=True, eq=False)
class BagSpace:
    """A whole set of bags, from which folds are selected.

    `key` identifies the bags' content, and `ids` name them in messages. A space that `is_mapped`
    was made by a fitted transformer, and so differs from fold to fold.
    """

    bags: Bags
    key: str
    is_mapped: bool = False
    ids: Sequence[str] | None = None

    @property
    def keeps_matrix(self) -> bool:
        return len(self.bags) <= MOST_BAGS_IN_A_MATRIX

    def cached(self, key: str, compute: Callable[[], T]) -> T:
        """Compute a value that all selections of these bags share, or look it up."""
        with nullcontext() if self.is_mapped else only_once(), naming(self.bags, ids=self.ids):
            return kept(key, compute)

    @contextmanager
    def working_in(self, workspace: Workspace) -> Iterator["BagSpace"]:
        """Keep whatever is measured on these bags within the block in `workspace`."""
        with workspace.active(), single_blas_thread(), naming(self.bags, ids=self.ids):
            yield self

    def select(self, indices: ArrayLike) -> "SharedBags":
        return SharedBags(self, np.asarray(indices))

    def mapped(self, key: str, transform: Callable[[Bags], Bags]) -> tuple["BagSpace", float]:
        """Return the space of these bags after `transform`, and the seconds that it once took."""
        bags, seconds = kept(key, lambda: timed(lambda: transform(self.bags)))
        return replace(self, bags=bags, key=key, is_mapped=True), seconds

    def matrix(self, kind: Distance) -> tuple[Floats, float]:
        """Return the distances between all bags, and the seconds that they once took."""
        key = distances_key(self.key, kind)
        return self.cached(key, lambda: timed(lambda: bag_distances(self.bags, kind=kind)))

    def lists(self, kind: Distance, k: int, n_training: int) -> tuple[Nearest, float]:
        """Return each bag's nearest others, and the seconds that they once took.

        A list is nearly always long enough to hold k bags of any `n_training` training bags.
        """
        depth = self._depth(max(k, _USUAL_MOST_NEIGHBORS), n_training / len(self.bags))
        search = partial(timed, lambda: nearest_others(self.bags, depth, kind))

        def compute() -> tuple[Nearest, float]:
            if self.keeps_matrix:
                matrix, matrix_seconds = self.matrix(kind)
                shortlist = Shortlist(len(matrix), depth, np.arange(len(matrix)))
                _, seconds = timed(lambda: shortlist.offer(matrix))
                return shortlist.result(), matrix_seconds + seconds
            # With no matrix, the first lists found stand in for it, as far as they reach.
            first = kept(distances_key(self.key, kind), search)
            return first if first[0].indices.shape[1] >= depth else search()

        return self.cached(key_of(self.key, "lists", as_setting(kind), depth), compute)

    def _depth(self, k: int, training_share: float) -> int:
        """Estimate how long a list must be to hold k training bags.

        A listed bag is a training bag with the chance `training_share`, so k / share entries hold
        k on average, and six standard deviations more almost always do. The search finishes the
        rare list that falls short.
        """
        enough = int((k + 6 * np.sqrt(k * (1 - training_share)) + 8) / training_share)
        # Rounded up, so that folds of unequal size ask for the same lists.
        return min(ceil(enough / _DEPTH_STEP) * _DEPTH_STEP, len(self.bags) - 1)


class SharedBags(CheckedBags):
    """The bags at `indices` of `space`.

    They are indexed like an array, because scikit-learn splits anything else into plain lists.
    So the inner folds of a GridSearchCV share their distances too.
    """

    space: BagSpace
    indices: Indices

    def __new__(cls, space: BagSpace, indices: Indices) -> Self:
        bags = super().__new__(cls, take(space.bags, indices))
        bags.space, bags.indices = space, indices
        return bags

    def __reduce__(self) -> tuple[type, tuple[tuple[Floats, ...]]]:
        # A pickled model keeps its training bags, and not the whole space.
        return CheckedBags, (tuple(self),)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __getitem__(self, which: Any) -> Any:  # a bag for an integer, and bags for any other index
        if isinstance(which, int | np.integer):
            return super().__getitem__(which)
        return SharedBags(self.space, self.indices[which])

    def shares_space_with(self, others: Bags) -> TypeGuard["SharedBags"]:
        return isinstance(others, SharedBags) and self.space.key == others.space.key

    def share_of_work(self, others: "SharedBags", is_symmetric: bool) -> float:
        """Compute the cost of measuring against `others`, as a share of the whole space's cost."""
        pairs = len(self) * len(others) / len(self.space.bags) ** 2
        return 2 * pairs if is_symmetric and others is not self else pairs


def is_shared(bags: Bags) -> TypeGuard[SharedBags]:
    """Tell whether what is computed on these bags can be kept for others of their space."""
    return isinstance(bags, SharedBags) and active_workspace() is not None


@contextmanager
def shared(bags: Bags) -> Iterator[SharedBags]:
    """Share distances within a block that measures the same bags many times."""
    if is_shared(bags):
        yield bags
        return
    with Workspace().active():
        yield BagSpace(bags, key_of(secrets.token_hex())).select(np.arange(len(bags)))


def subset(bags: Bags, indices: ArrayLike) -> Bags:
    """Take some of the bags, which go on sharing whatever those share."""
    return bags[np.asarray(indices)] if isinstance(bags, SharedBags) else take(bags, indices)


def distances_between(a: Bags, b: Bags, kind: Distance = "average") -> Floats:
    """Measure bag distances inside an estimator, once for all folds and algorithms.

    The result is that of `bag_distances`. Within `compare` and `sweep`, it is looked up in the
    distances of the whole set, which are computed only once.

    Parameters
    ----------
    a, b : sequence of ndarray of shape (n_instances, n_features)
        The bags that `_fit` or `_scores` was given, as they came.
    kind : str or callable, default="average"
        The bag distance, as for `bag_distances`.

    Returns
    -------
    ndarray of shape (len(a), len(b))
        The distance from each bag of `a` to each bag of `b`.

    Examples
    --------
    >>> from miml_core import distances_between
    >>> distances_between([[[0.0]]], [[[3.0]], [[4.0]]]).tolist()
    [[3.0, 4.0]]
    """
    if not (is_shared(a) and a.shares_space_with(b) and a.space.keeps_matrix):
        return bag_distances(a, b, kind)
    share = a.share_of_work(b, as_distance(kind).symmetric)
    matrix = fetch(distances_key(a.space.key, kind), lambda: a.space.matrix(kind), share)
    return matrix.take(a.indices, axis=0).take(b.indices, axis=1)
