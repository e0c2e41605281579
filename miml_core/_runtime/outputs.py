"""The one way to write a file for the user: whole or not at all, and never over an input."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from contextvars import ContextVar
from pathlib import Path

from miml_core._runtime.context import setting
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import ReadOnlyError, replacing

# By device and inode, which also catch links and another letter case: what the run does with it.
_in_use: ContextVar[dict[tuple[int, int], str]] = ContextVar("in_use")


def protecting_inputs() -> AbstractContextManager:
    """Let no output replace a file that was read or written within this `with` block."""
    return setting(_in_use, {})


def remember_input(path: Path, use: str = "is being read") -> None:
    """Note that a file is in use, if inputs are being protected."""
    with suppress(LookupError, OSError):
        _in_use.get()[_identity(path)] = use


def refuse_if_in_use(path: Path) -> None:
    """Raise MIMLError if this file was noted as being in use."""
    with suppress(LookupError, OSError):
        use = _in_use.get()[_identity(path)]
        raise MIMLError(f"{path.name} {use}, and stays as it is. Choose another name.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def write_outputs(contents: Mapping[Path, bytes]) -> None:
    """Write files that belong together. They are moved into place once all are complete."""
    for path in contents:
        refuse_if_in_use(path)
    try:
        with ExitStack() as pending:
            for path, content in reversed(list(contents.items())):
                # A pipe or a device cannot be replaced, and a link goes on leading to its file.
                is_stream = path.exists() and not (path.is_file() or path.is_dir())
                target = path if is_stream else pending.enter_context(replacing(path.resolve()))
                target.write_bytes(content)
    except ReadOnlyError as error:
        raise MIMLError(
            f"{Path(error.filename).name}: This file is read-only, and is left as it is. Make it "
            "writable, or choose another name."
        ) from error
    except OSError as error:
        raise MIMLError(
            f"{path.name}: This cannot be written ({error.strerror}). Choose another place."
        ) from error
    for path in filter(Path.is_file, contents):
        remember_input(path, "holds another result of this command")
