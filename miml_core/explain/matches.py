"""Why two bags are as near as they are."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from miml_core.datasets.bags import as_bags
from miml_core.neighbors.distances import Distance, as_distance, as_setting
from miml_core.neighbors.distances.base import Match


@dataclass(frozen=True)
class Pair:
    """A pair is two instances, of which one or both chose the other.

    `share` is their part of the bag distance.
    """

    first: int
    second: int
    distance: float
    arrow: str
    share: float


@dataclass(frozen=True)
class Matching:
    """A matching holds the `matches` between two bags' instances that make up their distance.

    There are none for a distance that cannot name them. Then, and for a user's distance, `value`
    is what was measured.
    """

    kind: Distance
    matches: tuple[Match, ...]
    value: float | None = field(default=None, compare=False)

    @property
    def distance(self) -> float:
        if self.value is not None:
            return self.value
        counted = [match for match in self.matches if match.counts]
        weights = [match.weight for match in counted]
        return float(np.average([match.distance for match in counted], weights=weights))

    def pairs(self) -> list[Pair]:
        """List the pairs, those that weigh most first. Of equal weight, the nearest goes first."""
        by_pair = defaultdict(list)
        for match in self.matches:
            by_pair[match.first, match.second].append(match)
        counted = [match for match in self.matches if match.counts]
        total = sum(match.weight * match.distance for match in counted)
        all_weights, pairs = sum(match.weight for match in counted), []
        for (first, second), matches in by_pair.items():
            weight = sum(match.weight for match in matches if match.counts)
            gap = matches[0].distance
            share = weight * gap / total if total else weight / all_weights
            arrow = "↔" if len(matches) == 2 else "→" if matches[0].forward else "←"
            pairs.append(Pair(first, second, gap, arrow, share))
        return sorted(pairs, key=lambda pair: (-pair.share, pair.distance))

    def arithmetic(self) -> str:
        """Write out the calculation, with as many digits as make it true as written."""
        kind, result = as_distance(self.kind), f"{self.distance:.4g}"
        for digits in range(3, 18) if self.matches else ():
            text, as_written = kind.written(self.matches, f"{{:.{digits}g}}".format)
            if f"{as_written:.4g}" == result or (digits == 17 and self.value is None):
                return f"{text} = {result}"
        # A user's distance need not be the weighted sum of its pairs.
        return f"{kind.title} = {result}"


def match_instances(first: ArrayLike, second: ArrayLike, kind: Distance = "average") -> Matching:
    """Find the pairs of instances that make up the distance between two bags.

    Each instance of the first bag is matched to its nearest in the second (for "minmax", its
    farthest). "average", "chamfer" and "maximal" match the other way too. "maxsim" matches one
    way, by the cosine. "mean" and "cosine" match nothing. A distance of your own has the pairs that
    its `pair_weights` names, and a plain function has none.

    Parameters
    ----------
    first, second : array-like of shape (n_instances, n_features)
        The two bags.
    kind : str or callable, default="average"
        The bag distance, as for `bag_distances`.

    Returns
    -------
    Matching
        Its `matches` are the instance pairs, its `distance` is that of `bag_distances`, and its
        ``arithmetic()`` writes out how the one follows from the others.

    Examples
    --------
    >>> match_instances([[0], [4]], [[1]]).arithmetic()
    '(1 + 3 + 1) / 3 = 1.667'
    """
    kind, bags = as_setting(kind), as_bags([first, second])
    distance = as_distance(kind)
    matches = tuple(distance.matches(*bags))
    # Our own follow from their matches, and need not be measured again.
    return Matching(kind, matches, None if isinstance(kind, str) and matches else distance(*bags))
