"""Where files live, and how they are written so that a crash leaves nothing half-done."""

import errno
import os
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

_ABANDONED_AFTER_SECONDS = 3600


class ReadOnlyError(PermissionError):
    """A file's mode says that nobody may change it."""


def project_root() -> Path:
    """Find the folder with app.py and data/, in an installed package or in a checkout."""
    parent = Path(__file__).resolve().parents[2]
    installed = parent / "miml_explorer"
    return installed if installed.is_dir() else parent


def data_dir() -> Path:
    """Find the folder for downloads and cached results."""
    if chosen := os.environ.get("MIML_DATA_DIR"):
        return Path(chosen).expanduser()
    return user_cache_path("miml-explorer")


def visitors_dir() -> Path:
    """Find the folder for what people have made, which is no cache that anybody might clear."""
    if os.environ.get("MIML_DATA_DIR"):
        return data_dir() / "uploads"
    return user_data_path("miml-explorer", appauthor=False) / "uploads"


def typed_path(text: str) -> Path:
    """Expand ~ to the home folder. Path's own method fails on a file named like ~a.csv."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def storage_fault(what: str, error: OSError) -> str:
    """Say why something could not be saved in the data folder, and the fix."""
    reason = error.strerror or "Permission denied"  # Pooch words that error anew.
    return (
        f"{what} cannot be written to the data folder {data_dir()} ({reason}). Set "
        "MIML_DATA_DIR to a folder that can be written and has room."
    )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes.

    A file that is there already passes on its mode and owner, or is refused if it is read-only.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(path.parent)
    scratch = path.with_name(f".miml-{uuid.uuid4().hex}.part")
    try:
        with suppress(FileNotFoundError):
            _create_like(path, scratch)
        yield scratch
        scratch.replace(path)
    finally:
        with suppress(OSError):  # It would hide the error that matters.
            scratch.unlink()


def _create_like(path: Path, scratch: Path) -> None:
    """Create `scratch` with the owner and mode of `path`, so that it is never open to others."""
    old = path.stat()
    if not stat.S_ISREG(old.st_mode):
        return
    # Renaming asks only the folder's permission, and os.access says yes to root.
    if not old.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise ReadOnlyError(errno.EACCES, "the file is read-only", str(path))
    scratch.touch(0o600)
    if hasattr(os, "chown"):
        for owner in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # Only root may give a file away.
                os.chown(scratch, *owner)
    with suppress(OSError):  # Some file systems have no modes.
        scratch.chmod(stat.S_IMODE(old.st_mode))


def _remove_abandoned(folder: Path) -> None:
    """Delete the scratch files of killed processes. Young ones may still be in use."""
    for scratch in folder.glob(".miml-*.part"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                scratch.unlink()
