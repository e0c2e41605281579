"""The distance of the closest pair: Eq. 1 of the metric paper, not squared."""

import numpy as np

from miml_core.neighbors.distances.matched import MatchedInstances


class Minimal(MatchedInstances):
    name = "minimal"
    rule = "The closest pair of instances is the distance."
    both_ways = False
    pool = np.minimum
