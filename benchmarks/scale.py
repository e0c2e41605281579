"""Large sets of wide bags: the memory that they take, and the time to learn from them."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from warnings import catch_warnings

import numpy as np

from benchmarks.library import unit_bags
from benchmarks.report import Figure, in_a_fresh_process, peak_gigabytes
from miml_core import (
    Dataset,
    MIMLMetricLearner,
    SetKernelRidge,
    bag_distances,
    predict,
    read_dataset,
)
from miml_core._runtime.threads import single_blas_thread


def _write(path: Path, n_bags: int) -> None:
    np.save(path, unit_bags(n_bags, 32, 384))


def _growth(small: Path, large: Path) -> float:
    """Find how much higher the peak is after the large file. The small one loads the code."""
    peaks = []
    for path in (small, large):
        with catch_warnings(action="ignore"):  # that it has no labels
            bags = read_dataset(path).bags
        bag_distances(bags[:10], bags)
        peaks.append(peak_gigabytes())
    return (peaks[1] - peaks[0]) * 2**30 / large.stat().st_size


def memory() -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        small, large = Path(folder, "small.npy"), Path(folder, "large.npy")
        in_a_fresh_process(_write, small, 20)
        in_a_fresh_process(_write, large, 10_000)
        ratio = in_a_fresh_process(_growth, small, large)
    what = "float32 features, from the file to distances: memory over their size"
    yield Figure(what, ratio, "×", at_most=1.2)


def labelled_set(n_bags: int, size: int) -> Dataset:
    """Draw bags of 384 features. Each has up to two of five labels, which shift some instances."""
    random, bags = np.random.default_rng(0), unit_bags(n_bags, size, 384)
    own = random.integers(5, size=(n_bags, 2))
    shifts = random.normal(0, 0.015, (5, 384))[own]
    bags[:, 0::4] += shifts[:, :1]
    bags[:, 1::4] += shifts[:, 1:]
    return Dataset(list(bags), np.eye(5)[own].sum(axis=1) > 0)


def _processor_seconds(work: Callable[[], object]) -> float:
    start = process_time()
    with single_blas_thread():  # BLAS's idle threads would count too
        work()
    return process_time() - start


def learning() -> Iterator[Figure]:
    """Time what learns from a set, against measuring all its distances once."""
    for n_bags, size in ((5000, 9), (200, 256)):
        data = labelled_set(n_bags, size)
        floor = _processor_seconds(partial(bag_distances, data.bags))
        works = {
            "learning a metric": partial(MIMLMetricLearner().fit, data.bags, data.labels),
            "fitting the set kernel": partial(SetKernelRidge().fit, data.bags, data.labels),
            "`predict` with `auto`": partial(predict, data, data.bags[:10]),
        }
        for name, work in works.items():
            what = f"{n_bags:,} bags of {size} × 384, {name}: work over all distances"
            yield Figure(what, _processor_seconds(work) / floor, "×", at_most=10)
