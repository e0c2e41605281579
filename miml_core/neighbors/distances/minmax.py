"""Eq. 18 of the metric paper as printed, which is not zero from a bag to itself."""

import numpy as np

from miml_core.neighbors.distances.matched import MatchedInstances


class Minmax(MatchedInstances):
    name = "minmax"
    rule = (
        "Every instance of the first bag is matched to its farthest in the other, and the shortest "
        "of those matches is the distance."
    )
    symmetric = both_ways = False
    partner, pool = np.maximum, np.minimum
