"""The average Hausdorff distance: Eq. 3 of the kNN paper."""

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.neighbors.distances.matched import MatchedInstances, Sizes


class Average(MatchedInstances):
    name = "average"
    rule = (
        "Every instance is matched to its nearest in the other bag, and the distance is the mean "
        "of all matches. Two instances that choose each other count twice."
    )
    pool = np.add

    def join(self, forward: Floats, backward: Floats, n_first: Sizes, n_second: Sizes) -> Floats:
        return (forward + backward) / (n_first + n_second)
