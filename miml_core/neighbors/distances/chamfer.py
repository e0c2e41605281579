"""Chamfer's distance, in which a small bag weighs as much as a large one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from miml_core.neighbors.distances.base import Format, Match
from miml_core.neighbors.distances.matched import MatchedInstances, written_mean


class Chamfer(MatchedInstances):
    name = "chamfer"
    rule = (
        "Every instance is matched to its nearest in the other bag. The distance is the mean of "
        "the two bags' own means, so a small bag weighs as much as a large one."
    )
    formula = r"\frac{\sum_u \min_v \|u - v\|}{2|U|} + \frac{\sum_v \min_u \|u - v\|}{2|V|}"
    pool = np.add

    def join(self, forward: Any, backward: Any, n_first: Any, n_second: Any) -> Any:
        return (forward / n_first + backward / n_second) / 2

    def written(self, matches: Sequence[Match], form: Format) -> tuple[str, float]:
        (there, one), (back, other) = (
            written_mean([match for match in matches if match.forward == way], form)
            for way in (True, False)
        )
        return f"({there} + {back}) / 2", (one + other) / 2
