"""Distances, the sweep and the slower algorithms, on the real sets."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from time import process_time

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.report import Figure, median_seconds, seconds
from miml_core import BagNCA, bag_distances, compare, load_dataset, predict, scale_bags, sweep
from miml_core.datasets.bags import Bags, Floats

_TORCH_BAGS = 10


def _per_pair(bags: Bags, upper: Floats) -> None:
    for i, first in enumerate(bags):
        for j in range(i + 1, len(bags)):
            gaps = cdist(first, bags[j])
            upper[i, j] = (gaps.min(axis=0).sum() + gaps.min(axis=1).sum()) / sum(gaps.shape)


def _bare_product(instances: Floats) -> None:
    """All instances against all, into one reused block."""
    columns, block = (
        np.ascontiguousarray(instances.T),
        np.empty((256, len(instances)), instances.dtype),
    )
    for start in range(0, len(instances), len(block)):
        rows = instances[start : start + len(block)]
        np.matmul(rows, columns, out=block[: len(rows)])


def _with_torch(bags: Bags) -> None:
    """Half the matrix, for bags of one size."""
    import torch

    stacked = torch.from_numpy(np.stack(bags)).float()
    (size, n_features), matrix = stacked.shape[1:], torch.zeros(len(bags), len(bags))
    for start in range(0, len(bags), _TORCH_BAGS):
        rows, columns = stacked[start : start + _TORCH_BAGS], stacked[start:]
        gaps = torch.cdist(rows.reshape(-1, n_features), columns.reshape(-1, n_features))
        gaps = gaps.reshape(len(rows), size, len(columns), size)
        matrix[start : start + len(rows), start:] = (gaps.amin(3).sum(1) + gaps.amin(1).sum(2)) / (
            2 * size
        )


def distances() -> Iterator[Figure]:
    for name, target in {"scene": 150, "reuters": 60}.items():
        data = load_dataset(name)
        bags = scale_bags(data.bags, data.presets.scaling)
        upper = np.zeros((len(bags), len(bags)))
        loop = seconds(partial(_per_pair, bags, upper))
        ours = median_seconds(partial(bag_distances, bags), 7)
        error = abs(bag_distances(bags) - upper - upper.T).max()
        yield Figure(f"{name}: `cdist` per pair, half the matrix", loop, "s")
        yield Figure(f"{name}: `bag_distances`", ours, "s")
        yield Figure(f"{name}: faster than that loop", loop / ours, "×", at_least=target)
        yield Figure(f"{name}: largest difference from that loop", error, at_most=1e-9)
        if name == "scene":
            cold = median_seconds(partial(sweep, data))
            yield Figure("scene: Figure 1 from cold, 550 evaluations", cold, "s")
            yield Figure("scene: Figure 1, faster than that loop", loop / cold, "×", at_least=40)
        for precision in ("float64", "float32"):
            product = median_seconds(partial(_bare_product, np.concatenate(bags, dtype=precision)))
            yield Figure(f"{name}: time over the bare {precision} product", ours / product, "×")
        if name == "scene" and find_spec("torch"):
            peer = median_seconds(partial(_with_torch, bags), 3)
            yield Figure(
                "scene: faster than PyTorch's batched `cdist` in float32", peer / ours, "×"
            )


def algorithms() -> Iterator[Figure]:
    scene = load_dataset("scene")
    for name, target, repeats in (("mimlsvm", 6, 3), ("mimlrbf", 6, 3), ("mimlboost", 20, 1)):
        taken = median_seconds(partial(compare, scene, [name]), repeats)
        yield Figure(f"scene: ten folds of {name}", taken, "s", at_most=target)
    bags = list(scale_bags(scene.bags, "minmax"))
    once, tenfold = (
        median_seconds(partial(BagNCA().fit, bags * times, np.tile(scene.labels, (times, 1))), 3)
        for times in (1, 10)
    )
    yield Figure("scene: a fit of BagNCA", once, "s", at_most=2)
    yield Figure("scene: BagNCA on ten times the bags, over that", tenfold / once, "×", at_most=1.3)
    random = np.random.default_rng(0)
    new = [bag + random.normal(0, 2, bag.shape) for bag in list(scene.bags) * 5]
    taken = seconds(partial(predict, scene, new, "miml-knn"))
    yield Figure("scene: 10,000 new bags labelled by MIML-kNN, from cold", taken, "s", at_most=15)
    targets = {"set-kernel": 15, "pooling-net": 15, "mimlfast": 30, "ensemble": 45}
    for name, target in targets.items():
        start = process_time()
        taken = seconds(partial(compare, scene, [name]))
        yield Figure(f"scene: ten folds of {name}", taken, "s", at_most=target)
        # Other programs on the machine disturb this less than they do the clock.
        yield Figure("scene: the same in processor time, all cores", process_time() - start, "s")
