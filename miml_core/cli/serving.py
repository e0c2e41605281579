"""`miml app`: the dashboard, from any folder."""

import os
import runpy
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from miml_core._runtime.files import project_root

START_DATA = "MIML_APP_DATA"
"""The variable that tells the dashboard which set to open: a catalog name or a .miml file."""


def app(arguments: Namespace) -> None:
    with TemporaryDirectory(prefix="miml-") as folder:
        if arguments.data:
            os.environ[START_DATA] = _prepare(arguments, Path(folder))
        script = str(project_root() / "app.py")
        sys.argv = ["streamlit", "run", script, "--server.address", arguments.host]
        if arguments.port:
            sys.argv += ["--server.port", str(arguments.port)]
        # In this process, so that stopping `miml` stops the server.
        runpy.run_module("streamlit", run_name="__main__")


def _prepare(arguments: Namespace, folder: Path) -> str:
    """Read the set now, so that a fault shows in the terminal and not in a browser."""
    from miml_core.cli.data import catalog_name, load
    from miml_core.io.writing import write_dataset

    data = load(arguments)
    name = catalog_name(arguments)
    if name and not arguments.generator:
        return name
    return str(write_dataset(data, folder / "start.miml")[0])
