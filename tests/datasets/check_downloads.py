"""`make check-downloads`: does every public address still give its file?

Not a test, because it needs the internet. It ignores MIML_MIRROR and saves nothing.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from miml_core import MIMLError
from miml_core.catalog import CATALOG
from miml_core.catalog.download import Download


def catalog_downloads() -> list[Download]:
    return list(dict.fromkeys(file for entry in CATALOG.values() for file in entry.files))


def check(downloads: Iterable[Download]) -> int:
    """Print a line for each file, and return the exit status."""
    status = 0
    for file in downloads:
        try:
            with TemporaryDirectory() as folder:
                size = file.fetch(file.url, Path(folder)).stat().st_size
        except MIMLError as error:
            print(f"FAILED {file.name}: {error}", flush=True)
            status = 1
        else:
            print(f"ok     {file.name}: {size:,} bytes (listed as {file.size:,})", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(check(catalog_downloads()))
