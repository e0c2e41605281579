"""What a command puts out: text and tables on standard output, and tables in files."""

import re
import sys
from argparse import Namespace
from collections.abc import Callable
from io import TextIOWrapper
from pathlib import Path

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core._runtime.outputs import refuse_if_in_use, write_outputs
from miml_core.io.writing.spreadsheet import spreadsheet_csv, spreadsheet_xlsx

_ROWS_SHOWN = 20
_OUTPUT_FLAGS = ("output", "save", "save_folds", "save_atlas")
_OTHER_FORMATS = re.compile(
    r"\.(x?html?|jsonl?|xml|xls|ods|pdf|docx?|md|tex|parquet|miml|arff|mat|np[yz]|h5|pkl|zip|gz|"
    r"png|jpe?g|svg)"
)
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]|~$]|<(?! )|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def show(text: str) -> None:
    """Print for a reader. What the console cannot write, such as an arrow, becomes "?"."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)


def use_utf8() -> None:
    """For output that is a file's content, whatever the console's encoding."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def print_csv(table: pd.DataFrame) -> None:
    use_utf8()
    sys.stdout.write(spreadsheet_csv(table, "\n"))


def plain_table(table: pd.DataFrame) -> str:
    rows = [list(map(str, row)) for row in [table.columns, *table.values]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def show_top(title: str, table: pd.DataFrame, whole: str = "--csv or --output FILE") -> None:
    show(f"\n{title}:\n{plain_table(table.head(_ROWS_SHOWN).rename(columns=str.capitalize))}")
    if len(table) > _ROWS_SHOWN:
        show(f"and {len(table) - _ROWS_SHOWN:,} more; {whole} gives all.")


def markdown_text(text: object) -> str:
    """One line that Markdown shows as it is."""
    line = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(str(text).split()))
    # At the start of a line or of a list's item, these would begin a heading, a quote or a list.
    return re.sub(r"^(\d*)([#>]|[-+.)](?= ))", r"\1\\\2", line)


def markdown_table(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.values]
    return "\n".join(f"| {' | '.join(map(markdown_text, row))} |" for row in rows)


def check_outputs(arguments: Namespace) -> None:
    """Refuse, before any long work, the files that could not be written after it."""
    if page := getattr(arguments, "html", None):
        refuse_if_in_use(typed_path(page))
        if (
            Path(page).suffix.lower() not in (".html", ".htm")
            or not typed_path(page).parent.is_dir()
        ):
            raise MIMLError(
                f"{page}: A web page's name must end in .html, in a folder that exists."
            )
    for flag in _OUTPUT_FLAGS:
        if file := getattr(arguments, flag, None):
            path, suffix = typed_path(file), Path(file).suffix.lower()
            refuse_if_in_use(path)
            is_table = flag != "save" and arguments.handler != "data.convert"
            if is_table and _OTHER_FORMATS.fullmatch(suffix):
                raise MIMLError(
                    f"{path.name}: A table cannot be written as {suffix}. End the name in .csv, "
                    ".tsv or .xlsx."
                )


def save_table(
    table: pd.DataFrame, file: str, about: Callable[[], list[pd.DataFrame]] = list
) -> None:
    """Write Excel for .xlsx, with the tables `about` it; TSV for .tsv; and otherwise CSV."""
    path, suffix = typed_path(file), Path(file).suffix.lower()
    if suffix == ".xlsx":
        content = spreadsheet_xlsx(table, about())
    else:
        # Excel shows a CSV's accents rightly only after a byte-order mark.
        content = spreadsheet_csv(table, separator="\t" if suffix == ".tsv" else ",").encode(
            "utf-8-sig"
        )
    write_outputs({path: content})
