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
from miml_core.neighbors.distances import Distance, as_setting
from miml_core.neighbors.search import nearest_among
from miml_core.neighbors.sharing import BagSpace

_MOST_COVERING = 200


@dataclass(frozen=True)
class Surroundings:
    """All bags of a set, labelled or not, under a bag distance `kind` without a learned metric."""

    data: Dataset
    space: BagSpace
    kind: Distance
    workspace: Workspace

    @classmethod
    def of(cls, data: Dataset, workspace: Workspace, **settings: Any) -> "Surroundings":
        """`settings` are an experiment's. Those that are missing or None follow the preset."""
        now = vars(data.presets) | {name: one for name, one in settings.items() if one is not None}
        preparation = now["scaling"], now["summarize"], now["dimensions"]
        key = key_of("all bags", data.bags, *preparation)
        prepared = workspace.cached(key, partial(Prepared.of, data.bags, *preparation))
        with workspace.active():
            kind = as_setting(now["distance"])
        return cls(data, BagSpace(prepared.bags, key, ids=data.bag_ids), kind, workspace)

    def nearest(self, bag: int, count: int, among: Bools | None = None) -> list[tuple[int, float]]:
        """The nearest other bags and their distances, perhaps only among some."""
        others = np.flatnonzero(
            (np.arange(len(self.data)) != bag) & (True if among is None else among)
        )
        if not len(others):
            return []
        bags, count = self.space.bags, min(count, len(others))
        with self.space.working_in(self.workspace):
            found = nearest_among([bags[bag]], take(bags, others), count, self.kind)
        return list(
            zip(others[found.indices[0]].tolist(), found.distances[0].tolist(), strict=True)
        )

    def table(self, count: int) -> pd.DataFrame:
        """Each `bag` with its `count` nearest: `neighbor`, `distance` and `reference_rank`."""
        ids, count = np.array(self.data.bag_ids, object), min(count, len(self.data) - 1)
        with self.space.working_in(self.workspace):
            found = self.space.lists(self.kind, count, len(ids))[0]
        return pd.DataFrame(
            {
                "bag": ids.repeat(count),
                "neighbor": ids[found.indices[:, :count].ravel()],
                "distance": found.distances[:, :count].ravel(),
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
            return np.asarray(pd.unique(np.concatenate([seeds, rest])))

        return self.workspace.cached(key_of(self.space.key, "covering order"), compute)
