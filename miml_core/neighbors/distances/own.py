"""A user's own distance, inside a guard that checks its answers and can stop it between pairs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from inspect import isroutine
from math import inf
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import Guarded
from miml_core._runtime.parallel import in_threads
from miml_core._runtime.progress import check
from miml_core._runtime.user_code import describe_fault
from miml_core.datasets.bags import Bags, Floats
from miml_core.neighbors.distances.base import BagDistance, Format, Match, UsableDistance
from miml_core.neighbors.distances.faults import PairFault
from miml_core.neighbors.distances.matched import MOST_TERMS_WRITTEN
from miml_core.neighbors.tiles import mirror_upper_triangle

# A formula such as 1 - cosine lands just under 0 for equal bags.
_ROUNDING = 1e-12
_PARTS = 20


class OwnDistance(UsableDistance, Guarded):
    """A guard around a user's function of two bags, or around their BagDistance.

    The user's code is given float64 copies of the bags, which it may change.
    """

    def __init__(self, given: Callable[[Floats, Floats], float], name: str = "") -> None:
        Guarded.__init__(self)
        if isinstance(given, type):
            raise MIMLError(f"{given.__name__} is a class. Write {given.__name__}() instead.")
        function = getattr(given, "func", given)  # a partial has its function there
        described = function if isroutine(function) else type(function)
        self.given, self.title = given, described.__name__
        self._pair, self._matrix = given, None
        if isinstance(given, BagDistance):
            self.title, self.symmetric = given.name, bool(given.symmetric)
            if type(given).matrix is not BagDistance.matrix:
                self._pair, self._matrix = partial(BagDistance.__call__, given), given.matrix
        self.name = name or self.title
        self.rule = " ".join((described.__doc__ or "").strip().partition("\n\n")[0].split())
        self._package = (described.__module__ or "").partition(".")[0]

    def __repr__(self) -> str:
        return self.name

    def _call_guarded(self, method: Callable, first: Floats, second: Floats) -> Any:
        """Call the user's code, which may return anything, on copies of two bags."""
        check()
        try:
            return method(first.astype(float), second.astype(float))
        except (Exception, SystemExit) as error:
            reason = describe_fault(error, {self._package})
            raise PairFault(self.name, (first, second), reason) from error

    def __call__(self, first: Floats, second: Floats) -> float:
        value = self._call_guarded(self._pair, first, second)
        with suppress(TypeError, ValueError):
            if not isinstance(value, str):
                value = float(value)
                if -_ROUNDING <= value < inf:
                    return max(0.0, value)
        shown = f"{value:g}" if isinstance(value, float) else f"a {type(value).__name__}"
        reason = f"it gave {shown}, and must give one finite number of at least 0."
        raise PairFault(self.name, (first, second), reason)

    def matrix(self, first: Bags, second: Bags) -> Floats:
        is_mirrored = self.symmetric and first is second
        distances = np.empty((len(first), len(second)))
        step = 1 + len(first) // _PARTS if self._matrix else 1
        blocks = [
            (slice(start, start + step), slice(start if is_mirrored else 0, None))
            for start in range(0, len(first), step)
        ]

        def fill(rows: slice, columns: slice) -> None:
            distances[rows, columns] = self._block(first[rows], second[columns])

        sizes = [distances[block].size for block in blocks]
        in_threads([partial(fill, *block) for block in blocks], "Measuring distances", sizes, 1)
        if is_mirrored:
            mirror_upper_triangle(distances)
        return distances

    def _block(self, first: Bags, second: Bags) -> Floats:
        if self._matrix:
            with suppress(Exception):  # it comes again below, where its two bags are known
                copies = ([bag.astype(float) for bag in bags] for bags in (first, second))
                return _nonnegative_matrix(self._matrix(*copies), len(first), len(second))
        return super().matrix(first, second)

    def matches(self, first: Floats, second: Floats) -> list[Match]:
        if not isinstance(self.given, BagDistance):
            return []
        weights = self._call_guarded(self.given.pair_weights, first, second)
        if weights is None:
            return []
        try:
            weights = _nonnegative_matrix(weights, len(first), len(second))
        except (TypeError, ValueError):
            reason = (
                f"pair_weights must give {len(first)} × {len(second)} finite numbers of at least 0."
            )
            raise PairFault(self.name, (first, second), reason) from None
        return [
            Match(i, j, float(np.linalg.norm(first[i] - second[j])), True, True, weights[i, j])
            for i, j in np.argwhere(weights > _ROUNDING).tolist()
        ]

    def written(self, matches: Sequence[Match], format_number: Format) -> tuple[str, float]:
        terms, total = [], 0.0
        for match in matches[:MOST_TERMS_WRITTEN]:
            weight, gap = format_number(match.weight), format_number(match.distance)
            terms.append(f"{weight} × {gap}")
            total += float(weight) * float(gap)
        if rest := matches[MOST_TERMS_WRITTEN:]:
            remainder = format_number(sum(match.weight * match.distance for match in rest))
            terms.append(f"{remainder} for the other {len(rest):,}")
            total += float(remainder)
        return " + ".join(terms), total


def _nonnegative_matrix(answer: object, *shape: int) -> Floats:
    """Convert a user's answer to finite numbers of at least 0, or raise ValueError."""
    values = np.asarray(answer, np.float64)
    if values.shape != shape or not ((values >= -_ROUNDING) & (values < inf)).all():
        raise ValueError
    return np.where(values > 0, values, 0.0)
