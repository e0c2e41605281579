"""`miml app`: the dashboard, from any folder."""

import runpy
import sys
from argparse import Namespace

from miml_core import neighbors
from miml_core._runtime.files import project_root
from miml_core.cli import note
from miml_core.cli.parser import texts_of
from miml_core.datasets import Dataset
from miml_core.models.registry import estimator_class, owners_in, require_classifier, spelled
from miml_core.views import parsing


def app(arguments: Namespace) -> None:
    texts = texts_of(arguments)
    algorithms = parsing.list_of(parsing.algorithm)(",".join(texts.get("algorithms", ())))
    distances = list(map(spelled, texts.get("distance", ())))
    for name in algorithms:
        base, *_ = owners = owners_in(name)
        require_classifier(base)
        for fault in {getattr(estimator_class(owner), "fault", None) for owner in owners} - {None}:
            note(f"{name} cannot be loaded yet. {fault}")
    for name in distances:
        neighbors.as_distance(name)  # A fault then shows in the terminal.
    start = _start_set(arguments) if arguments.data else None
    port = {"server.port": arguments.port} if arguments.port else {}
    sys.path.insert(0, str(project_root()))
    # By its path, since the library imports no page.
    runpy.run_path(str(project_root() / "app.py"))["serve"](
        {"server.address": arguments.host} | port,
        start=start,
        algorithms=algorithms,
        distance=next(iter(distances), None),
        upload_quota_mb=arguments.upload_quota,
        upload_days=arguments.upload_days,
        uploads_in_memory=arguments.uploads_in_memory,
        shows_answers=not arguments.no_answers,
    )


def _start_set(arguments: Namespace) -> str | Dataset:
    """Read the set now, so that a fault shows in the terminal and not in a browser."""
    from miml_core.cli.data import catalog_name, load, read_options

    name, options = catalog_name(arguments.data), read_options(arguments)
    data = load(arguments.data, options)
    return name if name and not options else data
