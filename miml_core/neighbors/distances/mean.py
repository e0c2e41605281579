"""The distance between two bags' mean instances: what is left when the bag is thrown away."""

import numpy as np

from miml_core.datasets.bags import Bags, Floats
from miml_core.neighbors.distances.base import Match
from miml_core.neighbors.distances.minimal import Minimal


class Mean(Minimal):
    name = "mean"
    rule = (
        "Each bag is pooled into one vector, the mean of its instances, and the distance is the "
        "straight line between the two. No instances are matched."
    )

    def points(self, bags: Bags) -> Bags:
        return super().points([np.mean(bag, axis=0, dtype=float, keepdims=True) for bag in bags])

    def matches(self, first: Floats, second: Floats) -> list[Match]:
        return []
