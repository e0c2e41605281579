"""The set kernel: the mean RBF kernel over two bags' instance pairs, scaled to 1 for equal bags.

Doubling gamma squares the RBF kernel. So one pass over the instance distances, with a single
exponential, gives the kernel for a whole series of gammas.
"""

from functools import partial

import numpy as np

from miml_core._runtime.keys import key_of
from miml_core._runtime.limits import check_memory
from miml_core._runtime.timing import fetch, timed
from miml_core._runtime.workspace import WORKING_BUDGET_BYTES
from miml_core.datasets.bags import Bags, Floats, in_stacks
from miml_core.neighbors.sharing import is_shared
from miml_core.neighbors.tiles import Tile, over_tiles

_INSTANCES_AT_ONCE = 300


def set_kernels(first: Bags, second: Bags, gammas: Floats) -> Floats:
    """Compute the (gammas, first, second) set kernels. Each gamma must be twice the one before."""
    check_memory(
        16 * len(gammas) * len(first) * len(second),
        f"A {len(first):,} × {len(second):,} set kernel",
    )
    kernels = _mean_rbfs(first, second, gammas)
    is_square = first is second
    rows = np.sqrt(kernels.diagonal(0, 1, 2)) if is_square else kernel_norms(first, gammas)
    kernels /= rows[:, :, None]
    kernels /= (rows if is_square else kernel_norms(second, gammas))[:, None]
    return kernels


def kernel_norms(bags: Bags, gammas: Floats) -> Floats:
    """Compute the root of the mean RBF kernel among each bag's own instances: (gammas, bags)."""
    runs = (bags[run] for run, _ in in_stacks(bags, _INSTANCES_AT_ONCE * bags[0].shape[1]))
    return np.hstack([_mean_rbfs(run, run, gammas).diagonal(0, 1, 2) for run in runs]) ** 0.5


def _mean_rbfs(first: Bags, second: Bags, gammas: Floats) -> Floats:
    def between(left: Tile, right: Tile) -> Floats:
        sums, done = np.zeros((len(gammas), left.count, right.count)), 0
        for values, _ in left.squares(right):
            values *= -float(gammas[0])
            np.exp(values, out=values)
            values[~left.is_real[done : done + len(values)]] = 0
            done += len(values)
            for doublings, layer in enumerate(sums):
                if doublings:
                    values *= values
                layer += np.einsum("asb,sb->ab", values.sum(axis=0), right.is_real)
        return sums / np.outer(left.sizes, right.sizes)

    return over_tiles(first, second, between, True, "Set kernels", len(gammas))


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
