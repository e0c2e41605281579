"""The `miml` command. Heavy imports wait until a command runs."""

import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from pkgutil import resolve_name

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.outputs import protecting_inputs
from miml_core._runtime.user_code import using_own_code
from miml_core.cli.parser import UsageError, build_parser, own_code_of


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, by default the process's own, and give its exit status."""
    try:
        arguments = build_parser().parse_args(argv)
        with (
            using_own_code(own_code_of(arguments)),
            protecting_inputs(),
            warnings.catch_warnings(),
        ):
            # Threads and folds can raise one warning many times, and it is said once.
            note_once = cache(note)
            warnings.showwarning = lambda message, *_, **__: note_once(str(message))
            resolve_name(f"{__name__}.{arguments.handler}")(arguments)
    except BrokenPipeError:
        # The reader left, as `head` does. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (MIMLError, OSError) as error:
        _say("error", str(error))
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    return 0


def note(*messages: str | None) -> None:
    """Print each message that is not empty as one line on standard error."""
    for message in filter(None, messages):
        _say("note", message)


def _say(kind: str, message: str) -> None:
    print(f"miml: {kind}: {' '.join(message.split())}", file=sys.stderr)
