"""The set kernel: the mean RBF kernel over two bags' instance pairs, scaled to 1 for equal bags.

Doubling gamma squares the RBF kernel. So one pass over the instance distances, with a single
exponential, gives the kernel for a whole series of gammas.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement, product

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from miml_core._runtime.keys import key_of
from miml_core._runtime.limits import check_memory
from miml_core._runtime.progress import steps
from miml_core._runtime.timing import fetch, timed
from miml_core._runtime.workspace import WORKING_BUDGET_BYTES
from miml_core.datasets.bags import Bags, Floats, bag_sizes
from miml_core.neighbors.sharing import is_shared

# A block of this many rows and columns stays in the processor's cache.
_BLOCK_INSTANCES = 320


def set_kernels(first: Bags, second: Bags, gammas: Floats) -> Floats:
    """Compute the (gammas, first, second) set kernels. Each gamma must be twice the one before."""
    check_memory(
        8 * (len(gammas) + 1) * len(first) * len(second),
        f"A {len(first):,} × {len(second):,} set kernel",
    )
    # The products below lose digits far from the origin. One wild bag cannot move a median.
    center = np.median(np.concatenate(second), axis=0)
    columns = list(_blocks(second, center))
    # Of a symmetric matrix only half is computed, and the rest is its mirror image.
    is_mirrored = first is second
    if is_mirrored:
        pairs = list(combinations_with_replacement(columns, 2))
    else:
        pairs = list(product(_blocks(first, center), columns))
    kernels = np.zeros((len(gammas), len(first), len(second)))
    for left, right in steps(pairs, "Set kernels"):
        values = _rbf(left, right, gammas[0])
        for doublings, kernel in enumerate(kernels):
            if doublings:
                values *= values
            means = (right.averaging @ (left.averaging @ values).T).T
            kernel[left.bags, right.bags] += means
            if is_mirrored and right is not left:
                kernel[right.bags, left.bags] += means.T
    row_norms = kernel_norms(first, gammas)
    kernels /= row_norms[:, :, None]
    kernels /= (row_norms if is_mirrored else kernel_norms(second, gammas))[:, None]
    return kernels


def kernel_norms(bags: Bags, gammas: Floats) -> Floats:
    """Compute the root of the mean RBF kernel among each bag's own instances: (gammas, bags)."""
    sums = np.zeros((len(gammas), len(bags)))
    for index, bag in enumerate(bags):
        step = max(1, _BLOCK_INSTANCES**2 // len(bag))
        for start in range(0, len(bag), step):
            squared = cdist(bag[start : start + step], bag, "sqeuclidean")
            sums[:, index] += np.exp(-gammas[:, None] * squared.ravel()).sum(axis=1)
    return np.sqrt(sums) / bag_sizes(bags)


def kernels_between(first: Bags, second: Bags, gammas: Floats, wanted: slice) -> Floats:
    """Return the `set_kernels` of `gammas[wanted]`, from one pass for all folds if possible.

    That pass serves all `gammas`. It is kept only if it does not push everything else out.
    """
    if not (
        is_shared(first)
        and first.shares_space_with(second)
        and 8 * len(gammas) * len(first.space.bags) ** 2 <= WORKING_BUDGET_BYTES // 2
    ):
        return set_kernels(first, second, gammas[wanted])
    space = first.space
    key = key_of(space.key, "set kernels", gammas)
    compute = partial(timed, lambda: set_kernels(space.bags, space.bags, gammas))
    share = first.share_of_work(second, is_symmetric=True) * len(gammas[wanted]) / len(gammas)
    kernels = fetch(key, lambda: space.cached(key, compute), share)
    return kernels[wanted].take(first.indices, axis=1).take(second.indices, axis=2)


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
    bag_of_instance = np.arange(len(bags)).repeat(sizes)
    for start in range(0, len(instances), _BLOCK_INSTANCES):
        run = slice(start, start + _BLOCK_INSTANCES)
        points, bag_of_point = instances[run], bag_of_instance[run]
        norms, ones = np.einsum("ij,ij->i", points, points), np.ones(len(points))
        yield _Block(
            slice(bag_of_point[0], bag_of_point[-1] + 1),
            np.column_stack([points, norms, ones]),
            np.vstack([-2 * points.T, ones, norms]),
            csr_array(
                (
                    1 / sizes[bag_of_point],
                    (bag_of_point - bag_of_point[0], np.arange(len(bag_of_point))),
                )
            ),
        )


def _rbf(left: _Block, right: _Block, gamma: float) -> Floats:
    exponents = (-gamma * left.as_rows) @ right.as_columns
    if exponents.max() > 0:  # rounding has left a squared distance just below 0
        np.minimum(exponents, 0, out=exponents)
    return np.exp(exponents, out=exponents)
