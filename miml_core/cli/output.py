"""Progress on standard error, tables on standard output."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import pandas as pd
from tqdm import tqdm

from miml_core._runtime.progress import Progress

_QUIET_SECONDS = 1.0


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line for each task that takes a while."""
    bar = tqdm(total=1.0, bar_format="{l_bar}{bar}| {elapsed}", leave=False, disable=None)
    announced: set[str] = set()
    start = monotonic()

    def report(task: str, share: float) -> None:
        if not bar.disable:
            bar.set_description(task, refresh=False)
            bar.update(share - bar.n)
        elif task not in announced and monotonic() - start > _QUIET_SECONDS:
            announced.add(task)
            print(f"{task}...", file=sys.stderr)

    with bar:
        yield report


def show(text: str) -> None:
    """Characters that the console cannot write, such as arrows on older Windows, become "?"."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)


def plain_table(table: pd.DataFrame) -> str:
    rows = [list(map(str, row)) for row in [table.columns, *table.values]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def markdown_table(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.values]
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)
