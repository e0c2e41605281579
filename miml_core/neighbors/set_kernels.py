"""The set kernel: the mean RBF kernel over two bags' instance pairs, scaled to 1 for equal bags.

Doubling gamma squares the RBF kernel. So one pass over the instance distances, with a single
exponential, gives the kernel for a whole ladder of gammas.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from miml_core._runtime.keys import key_of
from miml_core._runtime.limits import check_memory
from miml_core._runtime.progress import steps
from miml_core._runtime.timing import fetch, timed
from miml_core._runtime.workspace import WORKING_BUDGET_BYTES
from miml_core.datasets.bags import Bags, Floats, bag_sizes
from miml_core.neighbors.sharing import BagSpace, SharedBags, is_shared

# A block of this many rows and columns stays in the processor's cache.
_BLOCK_INSTANCES = 320
# The kernel is symmetric, so its work is shared out as that of this distance is.
_SYMMETRIC = "average"


@dataclass(frozen=True)
class Ladder:
    """`rungs` gammas from `lowest` up, each twice the one before."""

    lowest: float
    rungs: int = 1

    @property
    def gammas(self) -> Floats:
        return self.lowest * 2.0 ** np.arange(self.rungs)


def kernels_key(space_key: str, ladder: Ladder) -> str:
    return key_of(space_key, "set kernels", ladder.lowest, ladder.rungs)


def shares_kernels(n_bags: int, rungs: int) -> bool:
    """Whether the kernels of so many bags can be kept without pushing all else out."""
    return 8 * rungs * n_bags**2 <= WORKING_BUDGET_BYTES // 2


def set_kernels(a: Bags, b: Bags, ladder: Ladder) -> Floats:
    """(rungs, len(a), len(b)): the set kernel for each gamma."""
    check_memory(8 * (ladder.rungs + 1) * len(a) * len(b), f"A {len(a):,} × {len(b):,} set kernel")
    # The products below lose digits far from the origin. One wild bag cannot move a median.
    center = np.median(np.concatenate(b), axis=0)
    columns = list(_blocks(b, center))
    kernels = np.zeros((ladder.rungs, len(a), len(b)))
    rows = columns if a is b else list(_blocks(a, center))
    # Of a symmetric matrix only half is computed, and the rest is its mirror image.
    pairs = [(left, right) for n, left in enumerate(rows) for right in columns[n * (a is b) :]]
    for left, right in steps(pairs, "Set kernels"):
        values = _rbf(left, right, ladder.lowest)
        for rung, kernel in enumerate(kernels):
            if rung:
                values *= values
            means = (right.averaging @ (left.averaging @ values).T).T
            kernel[left.bags, right.bags] += means
            if a is b and right is not left:
                kernel[right.bags, left.bags] += means.T
    row_norms = kernel_norms(a, ladder)
    kernels /= row_norms[:, :, None]
    kernels /= (row_norms if a is b else kernel_norms(b, ladder))[:, None]
    return kernels


def kernel_norms(bags: Bags, ladder: Ladder) -> Floats:
    """(rungs, bags): the root of the mean RBF kernel among a bag's own instances."""
    sums, gammas = np.zeros((ladder.rungs, len(bags))), ladder.gammas[:, None]
    for index, bag in enumerate(bags):
        step = max(1, _BLOCK_INSTANCES**2 // len(bag))
        for start in range(0, len(bag), step):
            squared = cdist(bag[start : start + step], bag, "sqeuclidean")
            sums[:, index] += np.exp(-gammas * squared.ravel()).sum(axis=1)
    return np.sqrt(sums) / bag_sizes(bags)


def kernels_within(bags: Bags, ladder: Ladder) -> Floats:
    """`set_kernels` of the bags with themselves, computed once for all folds if they are shared."""
    if is_shared(bags) and _can_look_up(bags, bags, ladder):
        return _look_up(bags, bags, ladder, slice(None), bags.share_of_work(bags, _SYMMETRIC))
    return set_kernels(bags, bags, ladder)


def kernel_between(a: Bags, b: Bags, ladder: Ladder, rung: int) -> Floats:
    """One rung of `set_kernels`, computed once for all folds if the bags are shared."""
    if is_shared(a) and is_shared(b) and _can_look_up(a, b, ladder):
        # Only one of the rungs is used, so only that part of the pass is charged.
        return _look_up(a, b, ladder, rung, a.share_of_work(b, _SYMMETRIC) / ladder.rungs)
    return set_kernels(a, b, Ladder(ladder.gammas[rung]))[0]


def _can_look_up(a: SharedBags, b: SharedBags, ladder: Ladder) -> bool:
    return a.shares_space_with(b) and shares_kernels(len(a.space.bags), ladder.rungs)


def _look_up(
    a: SharedBags, b: SharedBags, ladder: Ladder, rungs: int | slice, share: float
) -> Floats:
    key = kernels_key(a.space.key, ladder)
    whole = fetch(key, lambda: _kernels_of_space(a.space, ladder), share)
    return whole[rungs].take(a.indices, axis=-2).take(b.indices, axis=-1)


def _kernels_of_space(space: BagSpace, ladder: Ladder) -> tuple[Floats, float]:
    compute = partial(timed, partial(set_kernels, space.bags, space.bags, ladder))
    return space.cached(kernels_key(space.key, ladder), compute)


@dataclass(frozen=True)
class _Block:
    """A run of instances, which may begin or end in the middle of a bag.

    [x, |x|², 1] in `as_rows` times [-2y, 1, |y|²] in `as_columns` is the squared distance.
    `averaging` is (bags, instances), and holds one over the bag's size for each of its instances.
    """

    bags: slice
    as_rows: Floats
    as_columns: Floats
    averaging: csr_array


def _blocks(bags: Bags, center: Floats) -> Iterator[_Block]:
    instances, sizes = np.concatenate(bags) - center, bag_sizes(bags)
    owners = np.arange(len(bags)).repeat(sizes)
    for start in range(0, len(instances), _BLOCK_INSTANCES):
        run = slice(start, start + _BLOCK_INSTANCES)
        points, own = instances[run], owners[run]
        norms, ones = np.einsum("ij,ij->i", points, points), np.ones(len(points))
        yield _Block(
            slice(own[0], own[-1] + 1),
            np.column_stack([points, norms, ones]),
            np.vstack([-2 * points.T, ones, norms]),
            csr_array((1 / sizes[own], (own - own[0], np.arange(len(own))))),
        )


def _rbf(left: _Block, right: _Block, gamma: float) -> Floats:
    exponents = (-gamma * left.as_rows) @ right.as_columns
    if exponents.max() > 0:  # rounding has left a squared distance just below 0
        np.minimum(exponents, 0, out=exponents)
    return np.exp(exponents, out=exponents)
