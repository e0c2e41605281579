"""The `miml` command. Heavy imports wait until a command runs."""

import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.outputs import protecting_inputs
from miml_core._runtime.user_code import using_own_code
from miml_core.cli.parser import build_parser, own_code_of


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        with using_own_code(own_code_of(arguments)), protecting_inputs(), warnings.catch_warnings():
            # Threads and folds can raise one warning many times, and it is said once.
            note = cache(partial(complain, "note"))
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            draw = run(arguments)
            if arguments.html and draw:
                words = sys.argv[1:] if argv is None else argv
                import_module(f"{__name__}.report").save_view(draw, words, arguments)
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


def run(arguments: Namespace) -> Any:
    """Run a command. One that computes a view gives a function that draws it for a web page."""
    module, function = arguments.handler.split(".")
    return getattr(import_module(f"{__name__}.{module}"), function)(arguments)


def complain(kind: str, message: object) -> None:
    print(f"miml: {kind}: {' '.join(str(message).split())}", file=sys.stderr)
