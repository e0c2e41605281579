"""The classical Hausdorff distance."""

import numpy as np

from miml_core.neighbors.distances.matched import MatchedInstances


class Maximal(MatchedInstances):
    name = "maximal"
    rule = (
        "Every instance is matched to its nearest in the other bag, and the longest match is the "
        "distance."
    )
    pool = np.maximum
