"""The files that visitors keep on the server: in the data folder, or else in memory."""

import time
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from miml_core.work import data_dir, replacing


class Storage:
    def __init__(self) -> None:
        self._in_memory: dict[str, tuple[bytes, float]] = {}

    @property
    def _folder(self) -> Path:
        return data_dir() / "uploads"

    def names(self, pattern: str) -> list[str]:
        on_disk = (file.name for file in self._folder.glob(pattern))
        return sorted(
            {*on_disk, *(name for name in self._in_memory.copy() if fnmatch(name, pattern))}
        )

    def is_on_disk(self, name: str) -> bool:
        return name not in self._in_memory

    def read(self, name: str) -> bytes:
        """Raises OSError if the file is missing or unreadable."""
        kept = self._in_memory.get(name)
        return kept[0] if kept else (self._folder / name).read_bytes()

    def size_and_time(self, name: str) -> tuple[int, float]:
        """A file's bytes, and when it was written; both 0 if it is missing."""
        if kept := self._in_memory.get(name):
            return len(kept[0]), kept[1]
        with suppress(OSError):
            found = (self._folder / name).stat()
            return found.st_size, found.st_mtime
        return 0, 0.0

    def write(self, name: str, content: bytes, on_disk: bool) -> None:
        """What the disk refuses is kept in memory, so that it lasts as long as the server."""
        if on_disk:
            with suppress(OSError):
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                with replacing(self._folder / name) as scratch:
                    scratch.write_bytes(content)
                self._in_memory.pop(name, None)
                return
        self._in_memory[name] = content, time.time()

    def delete(self, name: str) -> None:
        self._in_memory.pop(name, None)
        with suppress(OSError):
            (self._folder / name).unlink()
