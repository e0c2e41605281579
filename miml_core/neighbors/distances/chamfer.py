"""Chamfer's distance, in which a small bag weighs as much as a large one."""

from collections.abc import Sequence

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.neighbors.distances.base import Format, Match
from miml_core.neighbors.distances.matched import MatchedInstances, Sizes, written_mean


class Chamfer(MatchedInstances):
    name = "chamfer"
    rule = (
        "Every instance is matched to its nearest in the other bag. The distance is the mean of "
        "the two bags' own means, so a small bag weighs as much as a large one."
    )
    pool = np.add

    def join(self, forward: Floats, backward: Floats, n_first: Sizes, n_second: Sizes) -> Floats:
        return (forward / n_first + backward / n_second) / 2

    def written(self, matches: Sequence[Match], format_number: Format) -> tuple[str, float]:
        (forward_text, forward), (backward_text, backward) = (
            written_mean([match for match in matches if match.forward == is_forward], format_number)
            for is_forward in (True, False)
        )
        return f"({forward_text} + {backward_text}) / 2", (forward + backward) / 2
