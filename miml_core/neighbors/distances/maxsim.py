"""MaxSim, the late-interaction score of ColBERT and ColPali, as a distance."""

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.neighbors.distances.matched import MatchedInstances, Sizes


class Maxsim(MatchedInstances):
    name = "maxsim"
    rule = (
        "Every instance of the first bag is matched to the one of the highest cosine in the other, "
        "and the distance is the mean of 1 minus those cosines. It ranks bags as the "
        "late-interaction score of ColBERT and ColPali does."
    )
    symmetric = both_ways = False
    by_angle = True
    pool = np.add

    def join(self, forward: Floats, backward: Floats, n_first: Sizes, n_second: Sizes) -> Floats:
        return forward / n_first
