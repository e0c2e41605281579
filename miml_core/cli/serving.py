"""`miml app`: the dashboard, from any folder."""

import runpy
import sys
from argparse import Namespace
from typing import Any

from miml_core._runtime.files import project_root
from miml_core._runtime.hosting import HOSTING
from miml_core.cli import complain
from miml_core.models.registry import estimator_class, owners_in


def app(arguments: Namespace) -> None:
    for name in arguments.algorithms:
        if fault := getattr(estimator_class(owners_in(name)[0]), "fault", None):
            complain("note", f"{name} cannot be loaded yet. {fault}")
    HOSTING.algorithms = tuple(arguments.algorithms)
    HOSTING.start = _start_set(arguments) if arguments.data else None
    HOSTING.upload_quota_mb, HOSTING.upload_days = arguments.upload_quota, arguments.upload_days
    HOSTING.uploads_in_memory = arguments.uploads_in_memory
    script = str(project_root() / "app.py")
    sys.argv = ["streamlit", "run", script, "--server.address", arguments.host]
    if arguments.port:
        sys.argv += ["--server.port", str(arguments.port)]
    # In this process, so that stopping `miml` stops the server.
    runpy.run_module("streamlit", run_name="__main__")


def _start_set(arguments: Namespace) -> Any:
    """Read the set now, so that a fault shows in the terminal and not in a browser."""
    from miml_core.cli.data import catalog_name, load

    data, name = load(arguments), catalog_name(arguments)
    return name if name and not arguments.generator else data
