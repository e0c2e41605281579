"""Where files live, and how they are written so that a crash leaves nothing half-done."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ABANDONED_AFTER_SECONDS = 3600


def project_root() -> Path:
    """The folder with app.py and data/: a namespace of its own when installed, or the checkout."""
    parent = Path(__file__).resolve().parents[2]
    installed = parent / "miml_explorer"
    return installed if installed.is_dir() else parent


def data_dir() -> Path:
    """The folder for downloads and cached results."""
    if chosen := os.environ.get("MIML_DATA_DIR"):
        return Path(chosen).expanduser()
    import pooch

    return Path(pooch.os_cache("miml-explorer"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(path.parent)
    scratch = path.with_name(f".miml-{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _remove_abandoned(folder: Path) -> None:
    """A killed process cannot clean up. Young scratch files may be another process's."""
    for scratch in folder.glob(".miml-*.part"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                scratch.unlink()
