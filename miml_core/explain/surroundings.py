"""Which bags are near each other, before any label is known."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.keys import key_of
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.bags import Bools, Indices, take
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.preparing import Prepared
from miml_core.explain.instance_space import InstanceSpace
from miml_core.neighbors.distances import Distance, as_setting
from miml_core.neighbors.search import nearest_among
from miml_core.neighbors.sharing import BagSpace

_MOST_COVERING = 200


@dataclass(frozen=True)
class Surroundings:
    """Surroundings hold all of a set's bags, labelled or not, under the bag distance `kind`."""

    data: Dataset
    space: BagSpace
    kind: Distance
    workspace: Workspace
    instances: InstanceSpace

    @classmethod
    def of(cls, data: Dataset, workspace: Workspace, **settings: Any) -> "Surroundings":
        """Prepare the bags by these `Settings`. What is missing or None follows the preset."""
        given = {name: value for name, value in settings.items() if value is not None}
        settings = vars(data.presets) | given
        preparation = settings["scaling"], settings["summarize"], settings["dimensions"]
        key = key_of("all bags", data.bags, *preparation)
        prepared = workspace.cached(key, partial(Prepared, data.bags, *preparation))
        with workspace.active():
            kind = as_setting(settings["distance"])
        space = BagSpace(prepared.bags, key, ids=data.bag_ids)
        return cls(
            data, space, kind, workspace, InstanceSpace(data, prepared, workspace, key, kind)
        )

    def nearest(self, bag: int, count: int, among: Bools | None = None) -> list[tuple[int, float]]:
        """List a bag's nearest others with their distances, perhaps only `among` some."""
        others = np.arange(len(self.data)) if among is None else np.flatnonzero(among)
        others = others[others != bag]
        if not len(others):
            return []
        bags, count = self.space.bags, min(count, len(others))
        with self.space.working_in(self.workspace):
            nearest = nearest_among([bags[bag]], take(bags, others), count, self.kind)
        neighbors = others[nearest.indices[0]].tolist()
        return list(zip(neighbors, nearest.distances[0].tolist(), strict=True))

    def table(self, count: int) -> pd.DataFrame:
        """List each `bag` with its `count` nearest: `neighbor`, `distance` and `reference_rank`."""
        ids, count = np.array(self.data.bag_ids, object), min(count, len(self.data) - 1)
        with self.space.working_in(self.workspace):
            nearest = self.space.lists(self.kind, count, len(ids))[0]
        return pd.DataFrame(
            {
                "bag": ids.repeat(count),
                "neighbor": ids[nearest.indices[:, :count].ravel()],
                "distance": nearest.distances[:, :count].ravel(),
                "reference_rank": np.tile(np.arange(count) + 1, len(ids)),
            }
        )

    @cached_property
    def covering_order(self) -> Indices:
        """All bags, starting with some that spread over the set: the seeds of k-means++."""

        def compute() -> Indices:
            from sklearn.cluster import kmeans_plusplus

            means = np.array([bag.mean(axis=0) for bag in self.space.bags])
            seeds = kmeans_plusplus(means, min(_MOST_COVERING, len(means)), random_state=0)[1]
            rest = np.random.default_rng(0).permutation(len(means))
            return pd.unique(np.concatenate([seeds, rest]))

        return self.workspace.cached(key_of(self.space.key, "covering order"), compute)
