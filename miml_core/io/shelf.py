"""Visitors' own data sets, kept for the browser that brought them."""

import json
import secrets
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatch
from io import BytesIO
from pathlib import Path

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import data_dir, replacing
from miml_core._runtime.hosting import HOSTING
from miml_core._runtime.keys import key_of
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.datasets.dataset import Dataset
from miml_core.io.native import read_native, write_native

_SECONDS_A_DAY = 86_400
QUOTAS_A_SERVER = 10
_lock = threading.Lock()
_in_memory: dict[str, bytes] = {}


@dataclass(frozen=True)
class StoredSet:
    """`words` name the set on the command line. `size` is in bytes, and `used` is a timestamp."""

    owner: str
    id: str
    name: str
    n_bags: int
    words: list[str]
    size: int
    used: float
    on_disk: bool

    @property
    def workspace(self) -> Workspace:
        """Holds all that is computed from this set, the loaded set included."""
        return process_workspace(self.id, self.on_disk)

    @property
    def expires(self) -> float:
        return self.used + HOSTING.upload_days * _SECONDS_A_DAY

    def load(self) -> Dataset:
        def read() -> Dataset:
            try:
                return read_native(BytesIO(self._read(".miml")), check_pictures=False)
            except (OSError, KeyError, MIMLError) as error:
                raise MIMLError(
                    f"The stored copy of {self.name} is damaged. Delete it on the Data page, and "
                    "upload it again."
                ) from error

        if time.time() - self.used > _SECONDS_A_DAY / 24:
            with suppress(OSError):
                replace(self, used=time.time()).write_record()
        return self.workspace.cached("dataset", read)

    def delete(self) -> None:
        self.workspace.erase()
        for suffix in (".miml", ".json"):
            _in_memory.pop(self._name(suffix), None)
            if self.on_disk:
                (_folder() / self._name(suffix)).unlink(missing_ok=True)

    def save(self, content: bytes) -> None:
        # The record first: whatever a crash leaves is then listed, and can be deleted or expire.
        self.write_record()
        self._write(".miml", content)

    def write_record(self) -> None:
        self._write(".json", json.dumps(asdict(self)).encode())

    def _name(self, suffix: str) -> str:
        return f"{self.owner}.{self.id}{suffix}"

    def _read(self, suffix: str) -> bytes:
        name = self._name(suffix)
        return (_folder() / name).read_bytes() if self.on_disk else _in_memory[name]

    def _write(self, suffix: str, content: bytes) -> None:
        if self.on_disk:
            _folder().mkdir(0o700, parents=True, exist_ok=True)
            with replacing(_folder() / self._name(suffix)) as scratch:
                scratch.write_bytes(content)
        else:
            _in_memory[self._name(suffix)] = content


def _folder() -> Path:
    return data_dir() / "uploads"


def _stored(owner: str = "*") -> list[StoredSet]:
    """By name. Sets that have expired are deleted on the way."""
    pattern = f"{owner}.*.json"
    records = [content for name, content in _in_memory.copy().items() if fnmatch(name, pattern)]
    for file in _folder().glob(pattern):
        with suppress(OSError):
            records.append(file.read_bytes())
    found = []
    for record in records:
        with suppress(OSError, ValueError, TypeError):
            stored = StoredSet(**json.loads(record))
            if stored.expires < time.time():
                stored.delete()
            else:
                found.append(stored)
    return sorted(found, key=lambda stored: (stored.name, stored.id))


def delete_expired() -> None:
    _stored()


class Shelf:
    """The sets of whoever holds `secret`. Only a digest of it is stored."""

    def __init__(self, secret: str) -> None:
        self._owner = key_of(secret)[:32]

    def sets(self) -> dict[str, StoredSet]:
        return {stored.id: stored for stored in _stored(self._owner)}

    def add(self, data: Dataset, words: Sequence[str]) -> StoredSet:
        """In memory if the server was told so, or if the disk refuses."""
        write_native(data, file := BytesIO())
        content = file.getvalue()
        stored = StoredSet(
            self._owner,
            f"own-{secrets.token_hex(6)}",
            data.name,
            len(data),
            list(words),
            len(content),
            time.time(),
            not HOSTING.uploads_in_memory,
        )
        with _lock:
            self._require_room(stored)
            try:
                stored.save(content)
            except OSError:
                with suppress(OSError):
                    stored.delete()
                stored = replace(stored, id=f"own-{secrets.token_hex(6)}", on_disk=False)
                stored.save(content)
        stored.workspace.cached("dataset", lambda: data)
        return stored

    def _require_room(self, new: StoredSet) -> None:
        everyones, quota = _stored(), HOSTING.upload_quota_mb * 1e6
        own = sum(stored.size for stored in everyones if stored.owner == self._owner)
        if own + new.size > quota:
            advice = "Delete one under Your sets" if new.size <= quota else "Use a part of it"
            raise MIMLError(
                f"This set takes {new.size / 1e6:,.1f} MB, and your other sets {own / 1e6:,.1f} MB "
                f"of the {HOSTING.upload_quota_mb:,} MB that a browser may keep. {advice}."
            )
        if sum(stored.size for stored in everyones) + new.size > QUOTAS_A_SERVER * quota:
            raise MIMLError(
                "The server has no room for more visitors' sets. Delete one of yours, or ask "
                "whoever runs it to raise --upload-quota."
            )
