"""The files that visitors keep. What the disk refuses waits in memory until it can be written."""

import fnmatch
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from miml_core._runtime.files import data_dir, replacing, visitors_dir
from miml_core._runtime.limits import UPLOAD_QUOTA_MB


class _Unwritten(NamedTuple):
    """A file's whole content, or an addition to its end."""

    content: bytes
    time: float
    is_addition: bool


@dataclass(eq=False)
class Storage:
    """One folder of files for all visitors, which several processes may share.

    Parameters
    ----------
    quota_mb : float
        What one browser may keep.
    days : int, optional
        After so many days unused, what a browser keeps is deleted. By default it is kept for good.
    in_memory : bool
        Whether to write nothing to disk.
    notes_use : bool
        Whether reading a file counts as using it.

    Attributes
    ----------
    fault : str
        Why the last write failed.
    """

    quota_mb: float = UPLOAD_QUOTA_MB
    days: int | None = None
    in_memory: bool = False
    notes_use: bool = True

    def __post_init__(self) -> None:
        self.fault = ""
        self._unwritten: dict[str, _Unwritten] = {}
        self._lock = threading.RLock()

    def _paths(self, pattern: str) -> list[Path]:
        """Find files in their folder, and then in the cache, where release 0.3 kept them."""
        folders = dict.fromkeys([visitors_dir(), data_dir() / "uploads"])
        return [path for folder in folders for path in folder.glob(pattern)]

    def _path(self, name: str) -> Path:
        path, cached = visitors_dir() / name, data_dir() / "uploads" / name
        return cached if cached.exists() and not path.exists() else path

    def _waiting(self, pattern: str) -> list[str]:
        return fnmatch.filter(self._unwritten.copy(), pattern)

    def names(self, pattern: str) -> list[str]:
        """List the files that fit a pattern, whether they are on disk or still waiting."""
        return sorted({*(path.name for path in self._paths(pattern)), *self._waiting(pattern)})

    def is_written(self, pattern: str) -> bool:
        """Tell whether all files that fit the pattern are on disk as they now stand."""
        return not self._waiting(pattern)

    def read(self, name: str) -> bytes:
        """Read a file, which is empty if it is missing. An unreadable one raises OSError."""
        with self._lock:
            waiting = self._unwritten.get(name, _Unwritten(b"", 0, is_addition=True))
            if waiting.is_addition:
                with suppress(FileNotFoundError, NotADirectoryError):
                    return self._path(name).read_bytes() + waiting.content
            return waiting.content

    def size_and_time(self, name: str) -> tuple[int, float]:
        """Return a file's size and when it was last used. Both are 0 if it is missing."""
        if waiting := self._unwritten.get(name):
            return len(waiting.content), waiting.time
        with suppress(OSError):
            status = self._path(name).stat()
            return status.st_size, status.st_mtime
        return 0, 0.0

    def last_used(self, names: Iterable[str]) -> float:
        """Return when any of these files was last written or touched."""
        return max(self.size_and_time(name)[1] for name in names)

    def touch(self, name: str) -> None:
        """Note that a file is in use, which keeps it from expiring."""
        if not self.notes_use:
            return
        now = time.time()
        with self._lock, suppress(OSError):
            if waiting := self._unwritten.get(name):
                self._unwritten[name] = waiting._replace(time=now)
            os.utime(self._path(name), (now, now))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other threads and processes from changing any file within the block."""
        with self._lock, ExitStack() as stack:
            # Where no lock can be made, nothing else can be written either.
            with suppress(OSError):
                if not self.in_memory:
                    visitors_dir().mkdir(0o700, parents=True, exist_ok=True)
                    stack.enter_context(FileLock(visitors_dir() / ".lock", is_singleton=True))
            yield

    def write(self, name: str, content: bytes) -> None:
        """Replace a file's whole content."""
        with self._lock:
            self._unwritten[name] = _Unwritten(content, time.time(), is_addition=False)
            self.flush()

    def append(self, name: str, content: bytes) -> None:
        """Add to a file's end, so that what it holds is never at risk."""
        with self._lock:
            earlier = self._unwritten[name].content if name in self._unwritten else b""
            self._unwritten[name] = _Unwritten(earlier + content, time.time(), is_addition=True)
            self.flush()

    def flush(self) -> None:
        """Write whatever is waiting, as far as the disk now takes it."""
        if self.in_memory or not self._unwritten:
            return
        with self.locked():
            for name, waiting in list(self._unwritten.items()):
                try:
                    save = _append if waiting.is_addition else _replace
                    save(visitors_dir() / name, waiting.content)
                except OSError as error:
                    self.fault = error.strerror or str(error)
                else:
                    del self._unwritten[name]

    def move_from_cache(self) -> None:
        """Bring along what release 0.3 stored. A file that cannot be moved is read where it is."""
        if self.in_memory:
            return
        for path in self._paths("[!.]*"):
            with self.locked(), suppress(OSError):
                moved = visitors_dir() / path.name
                if not moved.exists():
                    _replace(moved, path.read_bytes())
                    path.unlink()

    def delete(self, pattern: str) -> None:
        """Delete the files that fit a pattern."""
        with self._lock:
            for name in self._waiting(pattern):
                del self._unwritten[name]
            for path in self._paths(pattern):
                with suppress(OSError):
                    path.unlink()


def _replace(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        _append(scratch, content)


def _append(path: Path, content: bytes) -> None:
    """Return only once all of `content` is on the disk, and otherwise leave the file as it was."""
    size = path.stat().st_size if path.exists() else 0
    try:
        with path.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        with suppress(OSError):
            os.truncate(path, size)
        raise
