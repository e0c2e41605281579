"""A set's instances under one metric: which part of one bag matches which part of another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator

from miml_core._runtime.keys import key_of
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.bags import Bags, Bools, Floats, Indices, bag_sizes, bag_starts, take
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.picture_files import open_picture
from miml_core.datasets.preparing import Prepared
from miml_core.explain.matches import Pair
from miml_core.media.pictures.regions import are_blank
from miml_core.models.pipelines import transformed
from miml_core.neighbors.distances import Distance, as_distance
from miml_core.neighbors.distances.maxsim import Maxsim
from miml_core.neighbors.search import rounded

_TYPICAL_BAGS, _BAGS_AT_ONCE = 200, 1000


@dataclass(frozen=True)
class InstanceSpace:
    """Instances as they are after the scaling and the `transformers`, for the bag distance `kind`.

    All instances count, also those that a bag's summary drops. `key` tells it from other spaces.
    """

    data: Dataset
    prepared: Prepared
    workspace: Workspace
    key: str
    kind: Distance
    transformers: Sequence[BaseEstimator] = ()

    def mapped(self, bags: Sequence[int]) -> Bags:
        """Give the instances of these bags."""
        return transformed(self.transformers, self.prepared.whole(take(self.data.bags, bags)))

    @property
    def by_angle(self) -> bool:
        return as_distance(self.kind).by_angle

    def gaps(self, first: Floats, second: Floats) -> Floats:
        """Measure between mapped instances: by 1 - their cosine if `kind` does, else straight."""
        return Maxsim().gaps(first, second) if self.by_angle else cdist(first, second)

    def partners(self, bag: int, other: int) -> Indices:
        """Give for each instance of a bag the nearest one in another."""
        return self.gaps(*self.mapped([bag, other])).argmin(axis=1)

    def shows_nothing(self, bag: int) -> Bools:
        """Mark the instances that are no part to look at: blank patches, and whole texts."""
        data = self.data
        if data.pictures is not None and data.regions is not None:
            return are_blank(open_picture(data.pictures[bag]), data.regions[bag])
        return data.subset([bag]).media.covers_whole_source(data.sizes[[bag]])

    def _usual_gaps(self, bag: int) -> Floats:
        """Measure from each instance of a bag (rows) to its nearest in some typical bags."""
        others = np.delete(np.arange(len(self.data)), bag)[:: 1 + len(self.data) // _TYPICAL_BAGS]
        query, *rest = self.mapped([bag, *(others.tolist() or [bag])])
        gaps = self.gaps(query, np.concatenate(rest))
        return np.minimum.reduceat(gaps, bag_starts(bag_sizes(rest)), axis=1)

    def most_telling(self, bag: int) -> int:
        """Pick the instance that a few other bags match far better than most do."""
        few, most = np.quantile(self._usual_gaps(bag), [0.03, 0.5], axis=1)
        return int(np.lexsort((few - most, self.shows_nothing(bag)))[0])

    def telling_pair(self, bags: tuple[int, int], pairs: Sequence[Pair]) -> Pair:
        """Pick the pair that most sets the second bag apart from other bags.

        It is the one that the fewest bags could match: few have an instance as near to the first
        bag's. Blank patches and whole texts show nothing, so they come last.
        """
        usual, (first, second) = self._usual_gaps(bags[0]), map(self.shows_nothing, bags)

        def order(pair: Pair) -> tuple[float, ...]:
            empty = int(first[pair.first]) + int(second[pair.second])
            # Rounding must not decide whether an equal gap, such as this bag's own, counts.
            rivals = (usual[pair.first] <= pair.distance * (1 + 1e-9)).sum()
            return not pair.share, empty, rivals, pair.distance - usual[pair.first].mean()

        return min(pairs, key=order)

    def nearest(self, bag: int, instance: int, count: int) -> pd.DataFrame:
        """List the nearest instances of other bags: the index of `bag` and `instance`, `distance`.

        Of equally near ones, the earlier in the set comes first.
        """
        key = key_of(self.key, "nearest instances", self.by_angle, bag, instance, count)
        return self.workspace.cached(key, partial(self._nearest, bag, instance, count))

    def _nearest(self, bag: int, instance: int, count: int) -> pd.DataFrame:
        query, bags = self.mapped([bag])[0][[instance]], range(len(self.data))
        batches = (self.mapped(bags[start:][:_BAGS_AT_ONCE]) for start in bags[::_BAGS_AT_ONCE])
        gaps = np.concatenate([self.gaps(query, np.concatenate(batch))[0] for batch in batches])
        owners, order = np.repeat(bags, self.data.sizes), np.argsort(rounded(gaps), kind="stable")
        rows = order[owners[order] != bag][:count]
        instances = rows - bag_starts(self.data.sizes)[owners[rows]]
        return pd.DataFrame({"bag": owners[rows], "instance": instances, "distance": gaps[rows]})

    def match_maps(self, bag: int, other: int, terms: Floats, regions: Indices) -> Floats | None:
        """Spread the squared distances from a bag's instances over another picture's patches.

        The other bag's instance k must be ``terms[regions == k].sum(axis=0)``. If an affine map
        takes two instances to a and b, then b is the mean of its mapped patches p, and so
        |a - b|² is the mean of |a|² + |b|² - 2 a·p. By angle, a and b are first brought to
        length 1, and p with b, which makes that twice 1 - their cosine.

        Returns
        -------
        ndarray of shape (n_instances, rows, columns) or None
            For each instance of `bag`, a value for each patch. Their mean over a region is the
            squared distance to it. None if that fails, as under a metric that is not linear,
            or with the terms of another encoder.
        """
        scaler, owners, counts = self.prepared.scaler, regions.ravel(), np.bincount(regions.ravel())
        if (len(counts), terms.shape[-1]) != self.data.bags[other].shape:
            return None
        patches = terms.reshape(len(owners), -1) * counts[owners, None]
        patches, wholes = replace(scaler, unit_length=False).transform(
            [patches, self.data.bags[other]]
        )
        if scaler.unit_length:  # A patch shrinks as its region does, which keeps the map affine.
            patches = patches / np.linalg.norm(wholes, axis=1)[owners, None]
        [patches] = transformed(self.transformers, self.prepared.projection.transform([patches]))
        first, second = self.mapped([bag, other])
        if self.by_angle:
            lengths = np.linalg.norm(second, axis=1, keepdims=True)
            first = first / np.linalg.norm(first, axis=1, keepdims=True)
            second, patches = second / lengths, patches / lengths[owners]
        maps = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1)[owners]
        maps -= 2 * first @ patches.T
        squares = cdist(first, second, "sqeuclidean")
        means = maps @ np.eye(len(counts))[owners] / counts
        # The encoder computes in single precision.
        if not np.allclose(means, squares, rtol=0, atol=1e-4 * squares.max()):
            return None
        return maps.reshape(len(first), *regions.shape)
