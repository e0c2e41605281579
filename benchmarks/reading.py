"""Reading a large CSV file, against the time that pandas takes only to parse it."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.report import Figure, seconds
from miml_core import read_dataset

_LABELS = ("oak", "elm", "ash", "fir", "yew")


def table(n_rows: int) -> pd.DataFrame:
    """Bags of 20 instances, with 20 features of four decimals and five 0/1 labels."""
    random, bag = np.random.default_rng(0), np.arange(n_rows) // 20
    values = random.normal(size=(n_rows, 20)).round(4)
    table = pd.DataFrame(values, columns=[f"f{number + 1}" for number in range(20)])
    table.insert(0, "bag", [f"b{number}" for number in bag])
    table[list(_LABELS)] = (random.random((bag[-1] + 1, len(_LABELS))) < 0.3).astype(int)[bag]
    return table


def reading() -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        table(400_000).to_csv(path, index=False)
        # The two take turns, so that a slow minute of the machine falls on both.
        ratio = median(
            seconds(lambda: read_dataset(path)) / seconds(lambda: pd.read_csv(path))
            for _ in range(5)
        )
    yield Figure("Reading a CSV of 400,000 rows, over `pandas.read_csv`", ratio, "×", at_most=5)
