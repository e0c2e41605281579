"""What a command puts out: text and tables on standard output, and tables in files."""

import re
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core._runtime.outputs import refuse_if_in_use, write_outputs
from miml_core.io.writing.spreadsheet import spreadsheet_csv, spreadsheet_xlsx

_OTHER_FORMATS = re.compile(
    r"\.(x?html?|jsonl?|xml|xls|ods|pdf|docx?|md|tex|parquet|miml|arff|mat|np[yz]|h5|pkl|zip|gz|"
    r"png|jpe?g|svg)"
)


def show(text: str) -> None:
    """Print for a reader. What the console cannot write, such as an arrow, becomes "?"."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)


def use_utf8() -> None:
    """Write UTF-8 whatever the console's encoding, since the output is a file's content."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def check_page_name(file: str) -> None:
    """Refuse, before any long work, a web page that could not be written after it."""
    path = typed_path(file)
    refuse_if_in_use(path)
    if not (is_web_page(path) and path.parent.is_dir()):
        raise MIMLError(f"{file}: A web page's name must end in .html, in a folder that exists.")


def is_web_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def check_table_name(file: str) -> None:
    """Refuse, before any long work, a table that could not be written after it."""
    path = typed_path(file)
    refuse_if_in_use(path)
    if _OTHER_FORMATS.fullmatch(path.suffix.lower()):
        raise MIMLError(
            f"{path.name}: A table cannot be written as {path.suffix}. End the name in .csv, .tsv "
            "or .xlsx."
        )


def save_table(table: pd.DataFrame, file: str, about: Sequence[pd.DataFrame] = ()) -> None:
    """Write Excel for .xlsx, with the tables `about` it; TSV for .tsv; and otherwise CSV."""
    path = typed_path(file)
    if path.suffix.lower() == ".xlsx":
        content = spreadsheet_xlsx(table, about)
    else:
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        # Excel shows a CSV's accents rightly only after a byte-order mark.
        content = spreadsheet_csv(table, separator=separator).encode("utf-8-sig")
    write_outputs({path: content})
