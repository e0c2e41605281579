"""Text and tables on standard output."""

import sys

import pandas as pd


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
