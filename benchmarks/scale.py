"""Large and lopsided sets, each swept in a fresh process so that its peak memory is its own."""

import resource
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from benchmarks.report import Figure, median_seconds, seconds
from miml_core import Dataset, load_dataset, sweep


def random_set(sizes: list[int], n_labels: int = 5) -> Dataset:
    """15 features; a bag has up to two labels, each of which shifts one of its instances."""
    random = np.random.default_rng(0)
    centers = 1.5 * random.normal(size=(n_labels, 15))
    bags, labels = [], np.zeros((len(sizes), n_labels), bool)
    for size, row in zip(sizes, labels, strict=True):
        own = random.integers(n_labels, size=2)
        row[own] = True
        bags.append(random.normal(size=(size, 15)))
        bags[-1][:2] += centers[own]
    return Dataset(bags, labels)


def _many_bags() -> None:
    sweep(random_set([9] * 20_000))


def _huge_bags() -> None:
    sweep(random_set([5000] * 4 + [9] * 1000))


def _many_labels() -> None:
    sweep(random_set([9] * 2000, 1500), [10], [20], folds=3)


def _measure(work: Callable[[], None]) -> tuple[float, float]:
    taken = seconds(work)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return taken, peak / (2**30 if sys.platform == "darwin" else 2**20)


def _in_a_fresh_process(work: Callable[[], None]) -> tuple[float, float]:
    # Forked from a small server process: a child's peak starts from its parent's.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_measure, work).result()


def scale() -> Iterator[Figure]:
    scene = load_dataset("scene")
    usual = median_seconds(lambda: sweep(scene))
    taken, peak = _in_a_fresh_process(_many_bags)
    yield Figure("20,000 bags of 9 × 15: the sweep", taken, "s")
    yield Figure("20,000 bags: time over Scene's", taken / usual, "×", at_most=120)
    yield Figure("20,000 bags: peak memory", peak, "GB", at_most=1.5)
    for what, work in (
        ("Four bags of 5,000 instances among 1,000 small ones", _huge_bags),
        ("1,500 labels, one setting", _many_labels),
    ):
        yield Figure(f"{what}: peak memory", _in_a_fresh_process(work)[1], "GB", at_most=1.5)
