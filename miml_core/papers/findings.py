"""What comes of checking a published claim here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from miml_core.papers.figures import Figure

HOLDS, PARTLY, FAILS, PENDING = "Holds", "Partly holds", "Does not hold", "Not known yet"
Pair = tuple[str, str, Figure, Figure]
"""A chart's panel and row, the published figure, and ours. What is not known is NaN."""


@dataclass(frozen=True)
class Finding:
    """A finding sets a published result beside whatever of ours is computed.

    `checks` says for each part of the claim whether it holds, and `reason` sums them up. Both count
    only once all runs are there, and `so_far` is what can be said before. `pairs` are for a chart.
    `context` is a sentence and a table without which the first table would mislead.
    """

    checks: Iterable[bool]
    reason: str
    table: pd.DataFrame
    pairs: Sequence[Pair] = ()
    so_far: str = ""
    context: tuple[str, pd.DataFrame] | None = None

    @property
    def verdict(self) -> str:
        return HOLDS if all(self.checks) else PARTLY if any(self.checks) else FAILS
