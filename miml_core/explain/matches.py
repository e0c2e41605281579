"""Why two bags are as near as they are."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # loads its parts on first use

from miml_core._runtime.errors import require_choice
from miml_core.datasets.bags import Floats, as_bags
from miml_core.datasets.choices import DISTANCES

_ROWS_AT_ONCE = 256
_MOST_TERMS_WRITTEN = 20


@dataclass(frozen=True)
class Match:
    """An instance of the first bag and one of the second, by index.

    `forward`: the first bag's instance chose the second's, and not the reverse. `counts`: the
    match is part of the bag distance.
    """

    first: int
    second: int
    distance: float
    forward: bool
    counts: bool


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
    kind: str
    matches: tuple[Match, ...]

    @property
    def distance(self) -> float:
        """The mean of the matches that count: all of them for "average", otherwise one."""
        return float(np.mean([match.distance for match in self.matches if match.counts]))

    def pairs(self) -> list[Pair]:
        """Those that weigh most come first. Of equal weight, the nearest does."""
        by_pair: dict[tuple[int, int], list[Match]] = {}
        for match in self.matches:
            by_pair.setdefault((match.first, match.second), []).append(match)
        counted = [match.distance for match in self.matches if match.counts]
        total, pairs = sum(counted), []
        for (first, second), own in by_pair.items():
            times, gap = sum(match.counts for match in own), own[0].distance
            share = times * gap / total if total else times / len(counted)
            arrow = "↔" if len(own) == 2 else "→" if own[0].forward else "←"
            pairs.append(Pair(first, second, gap, arrow, share))
        return sorted(pairs, key=lambda pair: (-pair.share, pair.distance))

    def arithmetic(self, decimals: int | None = None) -> str:
        """The calculation, written out with as many digits as make it true as written.

        The result has four significant digits, or else so many `decimals`.
        """
        least, form = (3, "g") if decimals is None else (decimals, "f")
        shown = f"{{:.{4 if decimals is None else decimals}{form}}}".format
        gaps, result = [match.distance for match in self.matches], shown(self.distance)
        first, rest = gaps[:_MOST_TERMS_WRITTEN], gaps[_MOST_TERMS_WRITTEN:]
        if self.kind != "average":
            extreme = max if self.kind == "maximal" else min
            terms = [*map(shown, first), *["…", shown(extreme(rest or gaps))] * bool(rest)]
            return f"{extreme.__name__}({', '.join(terms)}) = {result}"
        for digits in range(least, 17):
            terms = [f"{gap:.{digits}{form}}" for gap in first + [sum(rest)] * bool(rest)]
            if shown(sum(map(float, terms)) / len(gaps)) == result:
                break
        others = f" for the other {len(rest):,}" if rest else ""
        return f"({' + '.join(terms)}{others}) / {len(gaps)} = {result}"


def _partners(bag: Floats, other: Floats, farthest: bool) -> list[tuple[int, int, float]]:
    found = []
    for start in range(0, len(bag), _ROWS_AT_ONCE):
        for own, row in enumerate(
            scipy.spatial.distance.cdist(bag[start : start + _ROWS_AT_ONCE], other), start
        ):
            partner = int(row.argmax() if farthest else row.argmin())
            found.append((own, partner, float(row[partner])))
    return found


def match_instances(first: Any, second: Any, kind: str = "average") -> Matching:
    """The instance pairs behind `bag_distances([first], [second], kind)`.

    Each instance of the first bag is matched to its nearest in the second (for "minmax", its
    farthest). "average" and "maximal" match the other way too.

    Args:
        first, second: two (instances, features) arrays.
        kind: a kind of `bag_distances`.

    Example:
        >>> match_instances([[0], [4]], [[1]]).arithmetic()
        '(1 + 3 + 1) / 3 = 1.667'
    """
    require_choice("bag distance", kind, DISTANCES)
    first, second = as_bags([first, second])
    pairs = [(i, j, gap, True) for i, j, gap in _partners(first, second, kind == "minmax")]
    if kind in ("average", "maximal"):
        pairs += [(i, j, gap, False) for j, i, gap in _partners(second, first, False)]
    gaps = np.array([pair[2] for pair in pairs])
    deciding = int(gaps.argmax() if kind == "maximal" else gaps.argmin())
    return Matching(
        kind,
        tuple(Match(*pair, kind == "average" or n == deciding) for n, pair in enumerate(pairs)),
    )
