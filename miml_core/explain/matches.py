"""Why two bags are as near as they are."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from miml_core.datasets.bags import as_bags
from miml_core.neighbors.distances import Distance, as_distance, as_setting
from miml_core.neighbors.distances.base import Match as Match


@dataclass(frozen=True)
class Pair:
    """Two instances that one or both have chosen, and their `share` of the bag distance."""

    first: int
    second: int
    distance: float
    arrow: str
    share: float


@dataclass(frozen=True)
class Matching:
    """`matches` is empty for a distance that cannot name them. `value` is what it answered."""

    kind: Distance
    matches: tuple[Match, ...]
    value: float | None = field(default=None, compare=False)

    @property
    def distance(self) -> float:
        if self.value is not None:
            return self.value
        gaps, weights = np.array(
            [(one.distance, one.weight) for one in self.matches if one.counts]
        ).T
        return float(np.average(gaps, weights=weights))

    def pairs(self) -> list[Pair]:
        """Those that weigh most come first. Of equal weight, the nearest does."""
        by_pair: dict[tuple[int, int], list[Match]] = {}
        for match in self.matches:
            by_pair.setdefault((match.first, match.second), []).append(match)
        counted = [match for match in self.matches if match.counts]
        total = sum(match.weight * match.distance for match in counted)
        all_weights, pairs = sum(match.weight for match in counted), []
        for (first, second), own in by_pair.items():
            weight, gap = sum(match.weight * match.counts for match in own), own[0].distance
            share = weight * gap / total if total else weight / all_weights
            arrow = "↔" if len(own) == 2 else "→" if own[0].forward else "←"
            pairs.append(Pair(first, second, gap, arrow, share))
        return sorted(pairs, key=lambda pair: (-pair.share, pair.distance))

    def arithmetic(self, decimals: int | None = None) -> str:
        """The calculation, written out with as many digits as make it true as written.

        The result has four significant digits, or else so many `decimals`.
        """
        least, form = (3, "g") if decimals is None else (decimals, "f")
        shown = f"{{:.{4 if decimals is None else decimals}{form}}}".format
        kind, result = as_distance(self.kind), shown(self.distance)
        for digits in range(least, 18) if self.matches else ():
            text, as_written = kind.written(self.matches, f"{{:.{digits}{form}}}".format)
            if shown(as_written) == result or (digits == 17 and self.value is None):
                return f"{text} = {result}"
        # A user's distance need not be the weighted sum of its pairs.
        return f"{kind.title} = {result}"


def match_instances(first: Any, second: Any, kind: Distance = "average") -> Matching:
    """The instance pairs behind `bag_distances([first], [second], kind)`.

    Each instance of the first bag is matched to its nearest in the second (for "minmax", its
    farthest). "average", "chamfer" and "maximal" match the other way too. A distance of your own
    has the pairs that its `pair_weights` names, and a plain function has none.

    Args:
        first, second: two (instances, features) arrays.
        kind: as for `bag_distances`.

    Example:
        >>> match_instances([[0], [4]], [[1]]).arithmetic()
        '(1 + 3 + 1) / 3 = 1.667'
    """
    kind, (first, second) = as_setting(kind), as_bags([first, second])
    # Our own follow from their matches, and need not be measured again.
    value = None if isinstance(kind, str) else kind(first, second)
    return Matching(kind, tuple(as_distance(kind).matches(first, second)), value)
