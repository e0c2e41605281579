"""Large and lopsided sets, each swept in a fresh process so that its peak memory is its own."""

from collections.abc import Iterator
from time import perf_counter, process_time
from typing import Any

import numpy as np

from benchmarks.report import Figure, in_a_fresh_process, median_seconds, peak_gigabytes, seconds
from miml_core import Dataset, compare, load_dataset, suspect_labels, sweep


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


def slides() -> Dataset:
    """200 bags of 500 × 512. Instances come from 30 kinds of background, and from each of a bag's
    labels a few, from 5 to 25."""
    random = np.random.default_rng(0)
    kinds, labels = 0.5 * random.normal(size=(35, 512)), random.random((200, 5)) < 0.3
    bags = []
    for own in labels:
        sources = random.choice(random.choice(30, 6, replace=False), 500) + 5
        marked = np.flatnonzero(own).repeat(random.integers(5, 26, own.sum()))
        sources[: len(marked)] = marked
        bags.append(kinds[sources] + random.normal(size=(500, 512)))
    return Dataset(bags, labels)


def _swept(sizes: list[int], n_labels: int = 5) -> tuple[float, float]:
    data = random_set(sizes, n_labels)
    sweep(random_set([9] * 50), [1], [1])  # imports are not part of the work
    return seconds(lambda: sweep(data)), peak_gigabytes()


def _slides_compared(summary: dict[str, Any]) -> tuple[float, float, float]:
    data, start = slides(), perf_counter()
    rows = compare(data, ["miml-knn"], **summary)
    return perf_counter() - start, peak_gigabytes(), rows["average_precision"].mean()


def scale() -> Iterator[Figure]:
    scene = load_dataset("scene")
    usual = median_seconds(lambda: sweep(scene))
    taken, peak = in_a_fresh_process(_swept, [9] * 20_000)
    yield Figure("20,000 bags of 9 × 15: the sweep", taken, "s", at_most=20)
    yield Figure("20,000 bags: time over Scene's", taken / usual, "×", at_most=120)
    yield Figure("20,000 bags: peak memory", peak, "GB", at_most=1.5)
    taken, peak = in_a_fresh_process(_swept, [9] * 3000, 1500)
    yield Figure("3,000 bags with 1,500 labels: the sweep", taken, "s", at_most=60)
    yield Figure("1,500 labels: peak memory", peak, "GB", at_most=1.5)
    _, peak = in_a_fresh_process(_swept, [5000] * 4 + [9] * 1000)
    yield Figure("Four bags of 5,000 instances among 1,000: peak memory", peak, "GB", at_most=1.5)


def audit() -> Iterator[Figure]:
    data, start = random_set([9] * 5000), process_time()
    suspect_labels(data)
    yield Figure(
        "5,000 bags: the audit, in processor time", process_time() - start, "s", at_most=15
    )


def largest() -> Iterator[Figure]:
    taken, peak = in_a_fresh_process(_swept, [9] * 100_000)
    yield Figure("100,000 bags of 9 × 15: the sweep", taken, "s", at_most=240)
    yield Figure("100,000 bags: peak memory", peak, "GB", at_most=1.5)


def summaries() -> Iterator[Figure]:
    """What summarizing saves, and what it costs in MIML-kNN's average precision."""
    ways = {
        "exact": {},
        "16 instances": {"summarize": 16},
        "16 instances, 32 dimensions": {"summarize": 16, "dimensions": 32},
    }
    for way, summary in ways.items():
        taken, peak, precision = in_a_fresh_process(_slides_compared, summary)
        yield Figure(f"Slides, {way}: ten folds", taken, "s", at_most=20 if summary else None)
        yield Figure(f"Slides, {way}: peak memory", peak, "GB", at_most=1.2)
        yield Figure(f"Slides, {way}: average precision", precision)
    for name, most in (("scene", 3), ("earth", 3), ("birds", 4)):
        data = load_dataset(name)
        exact, short = (
            compare(data, ["miml-knn"], summarize=k)["average_precision"].mean() for k in (0, most)
        )
        yield Figure(f"{name}: change in average precision with {most} instances", short - exact)
