"""Bag distances and the sweep, each against a floor or a peer in the same run."""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from warnings import catch_warnings

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.report import Figure, median_seconds, seconds, time_over
from miml_core import bag_distances, load_dataset, scale_bags, sweep
from miml_core.datasets.bags import Bags
from miml_core.neighbors.distances import compiled, compiling

_INSTANCES, _BLOCK = 18_432, 1536
_ROWS_OF_THE_LOOP = 10


def unit_bags(n_bags: int, size: int, n_features: int) -> np.ndarray:
    """Draw bags of float32 instances of length 1, as an encoder gives them."""
    bags = np.random.default_rng(0).standard_normal((n_bags, size, n_features), np.float32)
    bags /= np.linalg.norm(bags, axis=2, keepdims=True)
    return bags


def _half_product(first: np.ndarray, second: np.ndarray) -> None:
    """Multiply half of some instances with all of some others, into one reused block."""
    block, n_parts = np.empty((_BLOCK, _BLOCK), np.float32), _INSTANCES // _BLOCK
    for rows, columns in product(np.split(first, n_parts)[::2], np.split(second, n_parts)):
        np.matmul(rows, columns.T, out=block)


def wide_bags() -> Iterator[Figure]:
    for size, n_features in ((9, 384), (32, 128), (256, 384)):
        bags = unit_bags(_INSTANCES // size, size, n_features)
        instances = bags.reshape(-1, n_features)
        floor = partial(_half_product, instances, instances.copy())
        ratio = time_over(partial(bag_distances, bags), floor)
        what = f"All distances, float32 bags of {size} × {n_features}: time over the bare product"
        yield Figure(what, ratio, "×", at_most=1.5)


def maxsim() -> Iterator[Figure]:
    if not find_spec("maxsim_cpu"):
        return
    bags, peer = unit_bags(400, 32, 128), import_module("maxsim_cpu").maxsim_scores
    np.testing.assert_allclose(
        bag_distances(bags[:1], bags, "maxsim")[0], 1 - peer(bags[0], bags) / 32, atol=1e-5
    )
    ratio = time_over(
        partial(bag_distances, bags, kind="maxsim"), lambda: [peer(bag, bags) for bag in bags]
    )
    yield Figure("`maxsim`, all pairs of 32 × 128: time over `maxsim-cpu`", ratio, "×", at_most=1)


def _scaled(name: str) -> Bags:
    data = load_dataset(name)
    return scale_bags(data.bags, data.presets.scaling)


def compilers() -> Iterator[Figure]:
    if not (shutil.which("gcc") and shutil.which("clang")):
        return
    bags = _scaled("scene")

    def measure(kernel: compiled.Kernel | None) -> None:
        with patch.object(compiled, "in_use", lambda: kernel):
            bag_distances(bags)

    with TemporaryDirectory() as folder:
        kernels = {}
        for name in ("gcc", "clang"):
            with patch.dict(os.environ, CC=name):
                compiling.build(Path(folder, name))
            kernels[name] = compiled.Kernel(Path(folder, name))
    for peer, kernel, target in (("NumPy", None, 1), ("GCC's", kernels["gcc"], 1.3)):
        ratio = time_over(partial(measure, kernels["clang"]), partial(measure, kernel), 5)
        yield Figure(f"Scene, Clang's kernel: time over {peer}", ratio, "×", at_most=target)


def _loop_seconds(bags: Bags) -> float:
    """Time a loop over `cdist` for each pair of bags, from a sample of its rows."""

    def loop() -> None:
        for row in range(_ROWS_OF_THE_LOOP // 2, len(bags), _ROWS_OF_THE_LOOP):
            for other in bags[row + 1 :]:
                gaps = cdist(bags[row], other)
                (gaps.min(axis=0).sum() + gaps.min(axis=1).sum()) / sum(gaps.shape)

    return _ROWS_OF_THE_LOOP * seconds(loop)


def papers() -> Iterator[Figure]:
    with catch_warnings(action="ignore"):  # Scene's published folds part some copies
        cold = median_seconds(partial(sweep, load_dataset("scene")))
    ratio = _loop_seconds(_scaled("scene")) / cold
    yield Figure("Figure 1 on Scene from cold: faster than a `cdist` loop", ratio, "×", at_least=40)
    bags = _scaled("reuters")
    ratio = _loop_seconds(bags) / median_seconds(partial(bag_distances, bags))
    yield Figure("Reuters, all distances: faster than a `cdist` loop", ratio, "×", at_least=60)
