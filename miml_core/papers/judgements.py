"""Whether a published claim holds here, and the figures to draw for it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from miml_core.papers.figures import Figure

HOLDS, PARTLY, FAILS, PENDING = "Holds", "Partly holds", "Does not hold", "Not known yet"
PUBLISHED, OURS = "Published", "Ours"


@dataclass(frozen=True)
class Judgement:
    """A verdict on a published claim, and the sentences that give its reason."""

    verdict: str
    reason: str

    @classmethod
    def of(cls, checks: Iterable[bool], reason: str) -> "Judgement":
        """Judge that a claim holds if all of its parts do, and partly if some do."""
        share = np.mean(list(checks))
        return cls(HOLDS if share == 1 else PARTLY if share else FAILS, reason)


NOT_YET = Judgement(PENDING, "Some of the runs that decide it are still to be computed.")


Pair = tuple[str, str, Figure | float, Figure | float]
"""A chart's panel and row, and the published figure and ours, with or without deviations."""


def points(pairs: Iterable[Pair]) -> pd.DataFrame:
    """Make a row for each point of a chart. What is not computed yet is left out."""
    rows = [
        (panel, row, source, *(figure if isinstance(figure, tuple) else (figure, np.nan)))
        for panel, row, published, ours in pairs
        for source, figure in ((PUBLISHED, published), (OURS, ours))
    ]
    table = pd.DataFrame(rows, columns=["panel", "row", "source", "value", "deviation"])
    return table.astype({"value": float}).dropna(subset="value")
