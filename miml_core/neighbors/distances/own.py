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
from miml_core.neighbors.distances.kernel import mirror_upper_triangle
from miml_core.neighbors.distances.matched import MOST_TERMS_WRITTEN

# A formula such as 1 - cosine lands just under 0 for equal bags.
_ROUNDING = 1e-12
_PARTS = 20


class OwnDistance(UsableDistance, Guarded):
    """`given` is a function of two bags or a BagDistance. It gets copies, which it may change."""

    def __init__(self, given: Any, name: str = "") -> None:
        Guarded.__init__(self)
        if isinstance(given, type):
            raise MIMLError(f"{given.__name__} is a class. Write {given.__name__}() instead.")
        self.given, inner = given, getattr(given, "func", given)  # a partial has its function there
        described = inner if isroutine(inner) else type(inner)
        is_object = isinstance(given, BagDistance)
        self.title = given.name if is_object else described.__name__
        self.name, self.symmetric = name or self.title, is_object and bool(given.symmetric)
        self.rule = " ".join((described.__doc__ or "").strip().partition("\n\n")[0].split())
        self._package = (described.__module__ or "").partition(".")[0]
        self._measures_many = is_object and type(given).matrix is not BagDistance.matrix

    def __repr__(self) -> str:
        return self.name

    def _asked(self, method: Callable[..., Any], first: Floats, second: Floats) -> Any:
        check()
        try:
            return method(first.copy(), second.copy())
        except (Exception, SystemExit) as error:
            what = describe_fault(error, {self._package})
            raise PairFault.of(self.name, first, second, what) from error

    def __call__(self, first: Floats, second: Floats) -> float:
        method = partial(BagDistance.__call__, self.given) if self._measures_many else self.given
        value = self._asked(method, first, second)
        with suppress(TypeError, ValueError):
            if not isinstance(value, str) and -_ROUNDING <= (value := float(value)) < inf:
                return max(0.0, value)
        shown = f"{value:g}" if isinstance(value, float) else f"a {type(value).__name__}"
        what = f"it gave {shown}, and must give one finite number of at least 0."
        raise PairFault.of(self.name, first, second, what)

    def matrix(self, first: Bags, second: Bags) -> Floats:
        half, found = self.symmetric and first is second, np.empty((len(first), len(second)))
        rows, columns = list(first), list(second)
        step = 1 + len(rows) // _PARTS if self._measures_many else 1

        def fill(start: int) -> None:
            some, others = slice(start, start + step), slice(start * half, None)
            found[some, others] = self._block(rows[some], columns[others])

        starts = range(0, len(rows), step)
        sizes = [len(columns) - start * half for start in starts]
        in_threads([partial(fill, start) for start in starts], "Measuring distances", sizes, 1)
        if half:
            mirror_upper_triangle(found)
        return found

    def _block(self, first: Bags, second: Bags) -> Any:
        if self._measures_many:
            with suppress(Exception):  # it comes again below, where its two bags are known
                copies = ([bag.copy() for bag in bags] for bags in (first, second))
                block = np.asarray(self.given.matrix(*copies), np.float64)
                is_sound = ((block >= -_ROUNDING) & (block < inf)).all()
                if is_sound and block.shape == (len(first), len(second)):
                    return np.where(block > 0, block, 0.0)
        return [[self(one, other) for other in second] for one in first]

    def pair_weights(self, first: Floats, second: Floats) -> Floats | None:
        if not isinstance(self.given, BagDistance):
            return None
        if (weights := self._asked(self.given.pair_weights, first, second)) is None:
            return None
        with suppress(TypeError, ValueError):
            weights = np.asarray(weights, np.float64)
            is_sound = ((weights >= -_ROUNDING) & (weights < inf)).all()
            if is_sound and weights.shape == (len(first), len(second)):
                return weights
        what = f"pair_weights must give {len(first)} × {len(second)} finite numbers of at least 0."
        raise PairFault.of(self.name, first, second, what)

    def matches(self, first: Floats, second: Floats) -> list[Match]:
        if (weights := self.pair_weights(first, second)) is None:
            return []
        return [
            Match(i, j, float(np.linalg.norm(first[i] - second[j])), True, True, weights[i, j])
            for i, j in np.argwhere(weights > _ROUNDING).tolist()
        ]

    def written(self, matches: Sequence[Match], form: Format) -> tuple[str, float]:
        factors = [(form(one.weight), form(one.distance)) for one in matches[:MOST_TERMS_WRITTEN]]
        terms = [" × ".join(both) for both in factors]
        total = sum(float(weight) * float(gap) for weight, gap in factors)
        if rest := matches[MOST_TERMS_WRITTEN:]:
            others = form(sum(one.weight * one.distance for one in rest))
            terms, total = [*terms, f"{others} for the other {len(rest):,}"], total + float(others)
        return " + ".join(terms), total
