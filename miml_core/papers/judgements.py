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
    verdict: str
    reason: str

    @classmethod
    def of(cls, checks: Iterable[bool], reason: str) -> "Judgement":
        """It holds if all of the claim's parts do, and partly if some do."""
        share = np.mean(list(checks))
        return cls(HOLDS if share == 1 else PARTLY if share else FAILS, reason)


NOT_YET = Judgement(PENDING, "Some of the runs that decide it are still to be computed.")


def points(rows: Iterable[tuple[str, str, str, Figure]]) -> pd.DataFrame:
    """One row for each point of a chart; what is not computed yet is left out."""
    table = pd.DataFrame(
        [(panel, row, source, *figure) for panel, row, source, figure in rows],
        columns=["panel", "row", "source", "value", "deviation"],
    )
    return table.dropna(subset="value")
