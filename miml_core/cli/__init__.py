"""The `miml` command. Heavy imports wait until a command runs."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from miml_core._runtime.errors import MIMLError
from miml_core.cli.parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    module, function = arguments.handler.split(".")
    try:
        _protect_inputs(vars(arguments))
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain("note", message)
            getattr(import_module(f"{__name__}.{module}"), function)(arguments)
    except BrokenPipeError:
        # The reader left, as `head` does. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (MIMLError, OSError) as error:
        complain("error", error)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _protect_inputs(given: dict[str, Any]) -> None:
    """No result may replace a file that it was made from."""
    read = [*given.get("data", ()), *given.get("new", ()), given.get("label_file") or ""]
    written = ["save", "save_folds", "save_atlas"] + ["output"] * (
        given["handler"] != "data.convert"
    )
    for target in filter(None, map(given.get, written)):
        path = Path(target).expanduser().resolve()
        if path.exists() and any(Path(one).expanduser().resolve() == path for one in read):
            raise MIMLError(f"{path.name} is being read, and stays as it is. Choose another name.")


def complain(kind: str, message: object) -> None:
    print(f"miml: {kind}: {' '.join(str(message).split())}", file=sys.stderr)
