"""What our own distances share: each instance is matched to a partner in the other bag."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import scipy  # loads its parts on first use

from miml_core.datasets.bags import Bags, Floats, as_bags
from miml_core.datasets.choices import DISTANCES
from miml_core.neighbors.distances import kernel
from miml_core.neighbors.distances.base import Format, Match, UsableDistance

MOST_TERMS_WRITTEN = 20
_ROWS_AT_ONCE = 256


class MatchedInstances(UsableDistance):
    """A subclass declares how it matches and pools, and the kernel does the measuring.

    Attributes:
        both_ways: whether the second bag's instances choose partners too.
        partner: np.minimum if an instance chooses its nearest, np.maximum for its farthest.
        pool: np.add to sum the matches of each way; np.minimum or np.maximum to keep one match.
        formula: in LaTeX, for the bags U and V.
    """

    symmetric = True
    both_ways: ClassVar[bool] = True
    partner: ClassVar[np.ufunc] = np.minimum
    pool: ClassVar[np.ufunc]
    formula: ClassVar[str]

    def __init__(self) -> None:
        self.title = DISTANCES[self.name]

    def join(self, forward: Any, backward: Any, n_first: Any, n_second: Any) -> Any:
        """The distance, from what `pool` made of each way's matches and the sizes of the bags."""
        return self.pool(forward, backward) if self.both_ways else forward

    def matrix(self, first: Bags, second: Bags) -> Floats:
        return kernel.measure(as_bags(first), as_bags(second), self, np.float64)

    def lower_bounds(self, first: Bags, second: Bags) -> Floats:
        """Slightly less than the distances, in half the time, by single precision.

        The instances must be centered, and no longer than 1. No square between two of them is too
        large, but a mean of n roots can be too large by n roundings.
        """
        return kernel.measure(first, second, self, np.float32)

    def matches(self, first: Floats, second: Floats) -> list[Match]:
        found = [(i, j, gap, True) for i, j, gap in self._partners(first, second)]
        if self.both_ways:
            found += [(i, j, gap, False) for j, i, gap in self._partners(second, first)]
        if self.pool is np.add:
            # A sum's weights are what one match of length 1 comes to.
            ways = {way: self.join(way, not way, len(first), len(second)) for way in (True, False)}
            return [Match(*one, True, ways[one[-1]]) for one in found]
        gaps = np.array([gap for _, _, gap, _ in found])
        deciding = int((gaps == self.pool.reduce(gaps)).argmax())
        return [Match(*one, number == deciding) for number, one in enumerate(found)]

    def _partners(self, bag: Floats, other: Floats) -> list[tuple[int, int, float]]:
        found: list[tuple[int, int, float]] = []
        for start in range(0, len(bag), _ROWS_AT_ONCE):
            gaps = scipy.spatial.distance.cdist(bag[start : start + _ROWS_AT_ONCE], other)
            chosen = self.partner.reduce(gaps, axis=1)
            partners = (gaps == chosen[:, None]).argmax(axis=1).tolist()
            found += zip(range(start, len(bag)), partners, chosen.tolist(), strict=False)
        return found

    def pair_weights(self, first: Floats, second: Floats) -> Floats:
        weights = np.zeros((len(first), len(second)))
        for match in self.matches(first, second):
            weights[match.first, match.second] += match.weight * match.counts
        return weights

    def written(self, matches: Sequence[Match], form: Format) -> tuple[str, float]:
        """For a distance that keeps one match."""
        gaps = [match.distance for match in matches]
        terms = [form(gap) for gap in gaps[:MOST_TERMS_WRITTEN]]
        if rest := gaps[MOST_TERMS_WRITTEN:]:
            terms += ["…", form(self.pool.reduce(rest))]
        extreme = self.pool.__name__.removesuffix("imum")
        return f"{extreme}({', '.join(terms)})", float(form(self.pool.reduce(gaps)))


def written_mean(matches: Sequence[Match], form: Format) -> tuple[str, float]:
    """Such as "(1 + 3) / 2", and what it comes to as written."""
    gaps = [match.distance for match in matches]
    rest = gaps[MOST_TERMS_WRITTEN:]
    terms = list(map(form, gaps[:MOST_TERMS_WRITTEN] + [sum(rest)] * bool(rest)))
    others = f" for the other {len(rest):,}" * bool(rest)
    return f"({' + '.join(terms)}{others}) / {len(gaps)}", sum(map(float, terms)) / len(gaps)
