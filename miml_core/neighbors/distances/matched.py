"""What our own distances share: each instance is matched to a partner in the other bag."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import ClassVar

import numpy as np
import scipy  # loads its parts on first use

from miml_core.datasets.bags import Bags, Bools, Floats, Indices, as_bags, map_instances
from miml_core.datasets.choices import DISTANCES
from miml_core.datasets.scaling import unit_length
from miml_core.neighbors.distances import compiled
from miml_core.neighbors.distances.base import Format, Match, UsableDistance
from miml_core.neighbors.tiles import MOST_NARROW_FEATURES, Tile, over_tiles

MOST_TERMS_WRITTEN = 20
_INSTANCES_AT_ONCE = 500
Sizes = Indices | int


class MatchedInstances(UsableDistance):
    """A distance that matches each instance to a partner in the other bag, and pools the matches.

    A subclass declares how it matches and pools, and this class does the measuring.

    Attributes
    ----------
    both_ways : bool
        Whether the second bag's instances choose partners too.
    partner : ufunc
        np.minimum if an instance chooses its nearest, and np.maximum for its farthest.
    pool : ufunc
        np.add to sum the matches of each way; np.minimum or np.maximum to keep one match.
    """

    symmetric = True
    both_ways: ClassVar[bool] = True
    partner: ClassVar[np.ufunc] = np.minimum
    pool: ClassVar[np.ufunc]

    def __init__(self) -> None:
        self.title = DISTANCES[self.name]

    def join(self, forward: Floats, backward: Floats, n_first: Sizes, n_second: Sizes) -> Floats:
        """Combine the pooled matches of the two ways into distances, given the bags' sizes."""
        return self.pool(forward, backward) if self.both_ways else forward

    def matrix(self, first: Bags, second: Bags) -> Floats:
        rows = self.points(as_bags(first))
        columns = rows if second is first else self.points(as_bags(second))
        return over_tiles(rows, columns, self._between, self.symmetric, "Measuring distances")[0]

    def _between(self, left: Tile, right: Tile) -> Floats:
        """Compute the distances from each bag of one tile to each bag of another."""
        kernel = compiled.in_use()
        is_wide = left.instances.shape[1] > MOST_NARROW_FEATURES
        is_usual = self.partner is np.minimum and not self.by_angle
        if kernel and is_usual and not (is_wide or right.is_by_bag):
            forward, backward = kernel.pooled(left, right, self.pool)
        else:
            partners, nearest = [], []
            for squares, least in left.squares(right):
                partners.append(self.partner.reduce(squares, axis=2))
                nearest.append(least)
            forward = backward = self._pooled(np.concatenate(partners), left.is_real[:, :, None])
            if self.both_ways:
                backward = self._pooled(
                    reduce(np.minimum, nearest).swapaxes(0, 1), right.is_real[:, None]
                )
        return self.join(forward, backward, left.sizes[:, None], right.sizes)

    def _pooled(self, squares: Floats, is_real: Bools) -> Floats:
        """Pool the matches over the slots, which are the first axis."""
        gaps = squares if self.by_angle else np.sqrt(squares, out=squares)
        if self.pool is np.add and not is_real.all():  # padding moves no extreme
            gaps *= is_real
        return self.pool.reduce(gaps)

    def points(self, bags: Bags) -> Bags:
        """Return the bags as the points between which Euclidean distances are taken."""
        return map_instances(_on_a_sphere, bags) if self.by_angle else bags

    def gaps(self, first: Floats, second: Floats) -> Floats:
        """Measure from each instance of one bag to each of another."""
        metric = "sqeuclidean" if self.by_angle else "euclidean"
        return scipy.spatial.distance.cdist(*self.points([first, second]), metric)

    def matches(self, first: Floats, second: Floats) -> list[Match]:
        pairs = [(i, j, gap, True) for i, j, gap in self._partners(first, second)]
        if self.both_ways:
            pairs += [(i, j, gap, False) for j, i, gap in self._partners(second, first)]
        if self.pool is np.add:
            # A sum's weights are what one match of length 1 comes to.
            forward, backward = self.join(
                np.array([1, 0]), np.array([0, 1]), len(first), len(second)
            )
            return [Match(*pair, True, forward if pair[-1] else backward) for pair in pairs]
        deciding = _first_extreme(self.pool, np.array([gap for _, _, gap, _ in pairs]))
        return [Match(*pair, number == deciding) for number, pair in enumerate(pairs)]

    def _partners(self, bag: Floats, other: Floats) -> Iterator[tuple[int, int, float]]:
        """Yield each instance's index, its partner's in the other bag, and their distance."""
        for start in range(0, len(bag), _INSTANCES_AT_ONCE):
            rows = self.gaps(bag[start : start + _INSTANCES_AT_ONCE], other)
            for index, gaps in enumerate(rows, start):
                partner = _first_extreme(self.partner, gaps)
                yield index, partner, float(gaps[partner])

    def written(self, matches: Sequence[Match], format_number: Format) -> tuple[str, float]:
        if self.pool is np.add:
            return written_mean(matches, format_number)
        gaps = [match.distance for match in matches]
        terms = [format_number(gap) for gap in gaps[:MOST_TERMS_WRITTEN]]
        if rest := gaps[MOST_TERMS_WRITTEN:]:
            terms += ["…", format_number(self.pool.reduce(rest))]
        extreme = self.pool.__name__.removesuffix("imum")
        return f"{extreme}({', '.join(terms)})", float(format_number(self.pool.reduce(gaps)))


def _on_a_sphere(instances: Floats) -> Floats:
    """Move instances to where their squared distance is 1 - their cosine.

    An instance of zeros has no direction, so it gets an axis of its own.
    """
    return np.column_stack([unit_length(instances), ~instances.any(axis=1)]) * 0.5**0.5


def _first_extreme(extreme: np.ufunc, values: Floats) -> int:
    return int((values == extreme.reduce(values)).argmax())


def written_mean(matches: Sequence[Match], format_number: Format) -> tuple[str, float]:
    """Write a mean such as "(1 + 3) / 2", and return it with what its rounded numbers come to."""
    gaps = [match.distance for match in matches]
    terms, remark = list(map(format_number, gaps[:MOST_TERMS_WRITTEN])), ""
    if rest := gaps[MOST_TERMS_WRITTEN:]:
        terms.append(format_number(sum(rest)))
        remark = f" for the other {len(rest):,}"
    return f"({' + '.join(terms)}{remark}) / {len(gaps)}", sum(map(float, terms)) / len(gaps)
