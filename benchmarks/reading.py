"""Large tables, each read in a fresh process so that its peak memory is its own."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd

from benchmarks.report import Figure, in_a_fresh_process, median_seconds, peak_gigabytes, seconds
from miml_core import read_dataset
from miml_core.io import inspect_upload

_LABELS = ("oak", "elm", "ash", "fir", "yew")


def table(n_rows: int) -> pd.DataFrame:
    """Bags of 20 instances, with 20 features of four decimals and five 0/1 labels."""
    random, bag = np.random.default_rng(0), np.arange(n_rows) // 20
    values = random.normal(size=(n_rows, 20)).round(4)
    table = pd.DataFrame(values, columns=[f"f{number + 1}" for number in range(20)])
    table.insert(0, "bag", [f"b{number}" for number in bag])
    table[list(_LABELS)] = (random.random((bag[-1] + 1, len(_LABELS))) < 0.3).astype(int)[bag]
    return table


def _write(folder: Path) -> None:
    table(1_000_000).to_csv(folder / "long.csv", index=False)
    table(50_000).to_excel(folder / "sheet.xlsx", index=False)


def _peak_and_silence(path: Path) -> tuple[float, float]:
    moments = [perf_counter()]
    read_dataset(path, progress=lambda task, share: moments.append(perf_counter()))
    return peak_gigabytes(), float(np.diff([*moments, perf_counter()]).max())


def _beside_pandas(path: Path) -> tuple[float, float]:
    """The two take turns, so that a slow minute of the machine falls on both."""
    pairs = [
        (seconds(lambda: read_dataset(path)), seconds(lambda: pd.read_csv(path))) for _ in range(5)
    ]
    return median(ours for ours, _ in pairs), median(ours / theirs for ours, theirs in pairs)


def _sheet_seconds(path: Path) -> float:
    return median_seconds(lambda: read_dataset(path), 3)


def _three_uploads(path: Path) -> tuple[float, float]:
    uploads = [[(path.name, path.read_bytes())] for _ in range(3)]
    start = perf_counter()
    with ThreadPoolExecutor(len(uploads)) as pool:
        readings = list(pool.map(inspect_upload, uploads))
    if error := next(filter(None, (one.error for one in readings)), None):
        raise RuntimeError(error)
    return perf_counter() - start, peak_gigabytes()


def reading() -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        long, sheet = Path(folder, "long.csv"), Path(folder, "sheet.xlsx")
        in_a_fresh_process(_write, Path(folder))
        taken, ratio = in_a_fresh_process(_beside_pandas, long)
        yield Figure("A CSV file of 1,000,000 × 20: `read_dataset`", taken, "s")
        yield Figure("That file: time over `pandas.read_csv`", ratio, "×", at_most=5)
        peak, silence = in_a_fresh_process(_peak_and_silence, long)
        yield Figure("That file: peak memory", peak, "GB", at_most=0.7)
        yield Figure("That file: longest wait for a report of progress", silence, "s", at_most=1)
        taken, peak = in_a_fresh_process(_three_uploads, long)
        yield Figure("That file, uploaded three times at once", taken, "s")
        yield Figure("The three uploads: peak memory, with their own bytes", peak, "GB")
        taken = in_a_fresh_process(_sheet_seconds, sheet)
        yield Figure("An Excel sheet of 50,000 × 20", taken, "s", at_most=4)
