"""Distances, the sweep and the slower algorithms, on the real sets."""

from collections.abc import Iterator
from functools import partial
from time import process_time

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.report import Figure, median_seconds, seconds
from miml_core import bag_distances, compare, load_dataset, predict, scale_bags, sweep
from miml_core.datasets.bags import Bags, Floats


def _per_pair(bags: Bags, upper: Floats) -> None:
    for i, first in enumerate(bags):
        for j in range(i + 1, len(bags)):
            gaps = cdist(first, bags[j])
            upper[i, j] = (gaps.min(axis=0).sum() + gaps.min(axis=1).sum()) / sum(gaps.shape)


def _bare_product(instances: Floats) -> None:
    """All instances against all, into one reused block."""
    columns, block = np.ascontiguousarray(instances.T), np.empty((256, len(instances)))
    for start in range(0, len(instances), len(block)):
        rows = instances[start : start + len(block)]
        np.matmul(rows, columns, out=block[: len(rows)])


def distances() -> Iterator[Figure]:
    for name in ("scene", "reuters"):
        data = load_dataset(name)
        bags = scale_bags(data.bags, data.presets.scaling)
        upper = np.zeros((len(bags), len(bags)))
        loop = seconds(partial(_per_pair, bags, upper))
        ours = median_seconds(partial(bag_distances, bags), 7)
        error = abs(bag_distances(bags) - upper - upper.T).max()
        yield Figure(f"{name}: `cdist` per pair, half the matrix", loop, "s")
        yield Figure(f"{name}: `bag_distances`", ours, "s")
        yield Figure(f"{name}: faster than that loop", loop / ours, "×", at_least=60)
        yield Figure(f"{name}: largest difference from that loop", error, at_most=1e-9)
        if name == "scene":
            cold = median_seconds(partial(sweep, data))
            yield Figure("scene: Figure 1 from cold, 550 evaluations", cold, "s")
            yield Figure("scene: Figure 1, faster than that loop", loop / cold, "×", at_least=15)
        product = median_seconds(partial(_bare_product, np.concatenate(bags)))
        yield Figure(f"{name}: time over the bare product of all instances", ours / product, "×")


def algorithms() -> Iterator[Figure]:
    scene = load_dataset("scene")
    for name, target, repeats in (("mimlsvm", 6, 3), ("mimlrbf", 6, 3), ("mimlboost", 60, 1)):
        taken = median_seconds(partial(compare, scene, [name]), repeats)
        yield Figure(f"scene: ten folds of {name}", taken, "s", at_most=target)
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
