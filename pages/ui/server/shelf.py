"""Visitors' own data sets and decisions about labels, kept for the browser that brought them.

A set is two files, OWNER.ID.miml and a record OWNER.ID.json. Decisions on any set, a catalog set
too, are in OWNER.ID.corrections. A study, its views and files of folds are in OWNER.NAME.kept.
"""

import json
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import groupby
from typing import Any

from miml_core import Dataset, MIMLError
from miml_core.io import read_native, write_native
from miml_core.labelling import Decision
from miml_core.work import Workspace, key_of, process_workspace
from pages.ui.server.hosting import Server

QUOTAS_A_SERVER = 10
_DAY, _HOUR = 86_400, 3600
_OWNER_DIGITS = 32
_RECORD = {
    "name": str,
    "n_bags": int,
    "words": list,
    "used": float,
    "added": float,
    "notices": list,
}
_lock = threading.Lock()
_USUAL_SERVER = Server()  # for programs that reach the stored sets through `miml_core.io`


@dataclass(frozen=True)
class StoredSet:
    """`words` name the set on the command line, and `notices` are what its reader remarked.

    `size` is in bytes. `added` and `used` are timestamps.
    """

    server: Server = field(repr=False)
    owner: str
    id: str
    size: int
    added: float
    used: float
    name: str = "A damaged set"
    n_bags: int = 0
    words: Sequence[str] = ()
    notices: Sequence[str] = ()

    @property
    def on_disk(self) -> bool:
        return self.server.storage.is_on_disk(self._file("miml"))

    @property
    def workspace(self) -> Workspace:
        """Holds all that is computed from this set, the loaded set included."""
        return process_workspace(self.id, self.on_disk)

    @property
    def expires(self) -> float:
        return self.used + self.server.upload_days * _DAY

    def load(self) -> Dataset:
        if time.time() - self.used > _HOUR:
            replace(self, used=time.time()).write_record()
        return self.workspace.cached(
            key_of("dataset", self.name), lambda: replace(self.read(), name=self.name)
        )

    def read(self) -> Dataset:
        try:
            content = self.server.storage.read(self._file("miml"))
            return read_native(BytesIO(content), check_sources=False)
        except (OSError, MIMLError) as error:
            raise MIMLError(
                f"The stored copy of {self.name} is damaged. Delete it on the Data page, and "
                "upload it again."
            ) from error

    def rename(self, name: str) -> None:
        replace(self, name=name).write_record()

    def write_record(self) -> None:
        record = json.dumps({key: getattr(self, key) for key in _RECORD}).encode()
        self.server.storage.write(self._file("json"), record, self.on_disk)

    def delete(self) -> None:
        self.workspace.erase()
        for suffix in ("miml", "corrections", "json"):
            self.server.storage.delete(self._file(suffix))
        for name in self.server.storage.names(f"{self.owner}.pin-*.{self.id}.*"):
            self.server.storage.delete(name)

    def _file(self, suffix: str) -> str:
        return f"{self.owner}.{self.id}.{suffix}"


def _opened(server: Server, stem: str) -> StoredSet:
    """If the record is missing or damaged, it is made again from the set itself."""
    owner, _, set_id = stem.partition(".")
    size, written = server.storage.size_and_time(f"{stem}.miml")
    stored = StoredSet(server, owner, set_id, size, written, time.time())
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        # Records of earlier releases have no time of adding and no notices.
        record = {"added": written, "notices": []} | json.loads(server.storage.read(f"{stem}.json"))
        if all(isinstance(record[key], kind) for key, kind in _RECORD.items()):
            return replace(stored, **{key: record[key] for key in _RECORD})
    with suppress(MIMLError):
        data = stored.read()
        stored = replace(stored, name=data.name, n_bags=len(data))
    if server.storage.names(f"{stem}.*"):  # unless it was deleted meanwhile
        stored.write_record()
    return stored


def _stored(server: Server, owner: str = "?" * _OWNER_DIGITS) -> list[StoredSet]:
    """By name and then by age. Sets that have expired are deleted on the way."""
    files = (name.rpartition(".") for name in server.storage.names(f"{owner}.own-*"))
    found = [_opened(server, stem) for stem in {s for s, _, kind in files if kind != "corrections"}]
    now = time.time()
    for expired in (stored for stored in found if stored.expires < now):
        expired.delete()
    return sorted(
        (one for one in found if one.expires >= now), key=lambda one: (one.name, one.added)
    )


def delete_expired(server: Server = _USUAL_SERVER) -> None:
    with _lock:
        alive = {f"{stored.owner}.{stored.id}.corrections" for stored in _stored(server)}
    for name in set(server.storage.names("*.corrections")) - alive:
        if server.storage.size_and_time(name)[1] + server.upload_days * _DAY < time.time():
            server.storage.delete(name)
    # What one browser has kept belongs together, and lasts while any of it is in use.
    for _, group in groupby(server.storage.names("*.kept"), lambda name: name.partition(".")[0]):
        written = {name: server.storage.size_and_time(name)[1] for name in group}
        if max(written.values()) + server.upload_days * _DAY < time.time():
            for name in written:
                server.storage.delete(name)


class Shelf:
    """What a server keeps for whoever holds `secret`. Only a digest of that is stored."""

    def __init__(self, secret: str, server: Server = _USUAL_SERVER) -> None:
        self._server, self._storage, self._owner = (
            server,
            server.storage,
            key_of(secret)[:_OWNER_DIGITS],
        )

    def sets(self) -> dict[str, StoredSet]:
        with _lock:
            return {stored.id: stored for stored in _stored(self._server, self._owner)}

    def add(self, data: Dataset, words: Sequence[str], notices: Sequence[str] = ()) -> StoredSet:
        write_native(data, file := BytesIO())
        content, now, set_id = file.getvalue(), time.time(), f"own-{secrets.token_hex(6)}"
        about = data.name, len(data), list(words), list(notices)
        stored = StoredSet(self._server, self._owner, set_id, len(content), now, now, *about)
        with _lock:
            self._require_room(stored.size, "set")
            self._write(f"{set_id}.miml", content)
            stored.write_record()
        stored.workspace.cached(key_of("dataset", data.name), lambda: data)
        return stored

    def decisions(self, set_id: str) -> list[Decision]:
        """In the order that they were made."""
        name = f"{self._owner}.{set_id}.corrections"
        with suppress(OSError, ValueError, TypeError, LookupError):
            # Earlier releases kept pairs of a bag's id and its labels.
            found: list[Decision] = [
                one if isinstance(one, dict) else {"label": {str(one[0]): list(one[1])}}
                for one in json.loads(self._storage.read(name))
            ]
            if time.time() - self._storage.size_and_time(name)[1] > _HOUR:  # they are in use
                self._write(f"{set_id}.corrections", self._storage.read(name))
            return found
        return []

    def change_decisions(
        self, set_id: str, change: Callable[[list[Decision]], list[Decision]]
    ) -> None:
        """One change at a time, since a browser may label in several tabs."""
        with _lock:
            changed = change(self.decisions(set_id))
            self._write(f"{set_id}.corrections", json.dumps(changed).encode())

    def kept(self, name: str) -> Any:
        """None if it is missing or damaged."""
        file = f"{self._owner}.{name}.kept"
        with suppress(OSError, ValueError):
            content = self._storage.read(file)
            if time.time() - self._storage.size_and_time(file)[1] > _HOUR:  # it is in use
                self._write(f"{name}.kept", content)
            return json.loads(content)
        return None

    def keep(self, name: str, value: Any) -> None:
        content = json.dumps(value).encode()
        with _lock:
            self._require_room(len(content), "file")
            self._write(f"{name}.kept", content)

    def change_kept(self, name: str, change: Callable[[Any], Any]) -> None:
        with _lock:
            self._write(f"{name}.kept", json.dumps(change(self.kept(name))).encode())

    def forget(self, name: str) -> None:
        self._storage.delete(f"{self._owner}.{name}.kept")

    def _write(self, name: str, content: bytes) -> None:
        self._storage.write(f"{self._owner}.{name}", content, not self._server.uploads_in_memory)

    def _require_room(self, size: int, thing: str) -> None:
        sizes = [(stored.owner, stored.size) for stored in _stored(self._server)] + [
            (name.partition(".")[0], self._storage.size_and_time(name)[0])
            for name in self._storage.names("*.kept")
        ]
        quota_mb = self._server.upload_quota_mb
        own = sum(one for owner, one in sizes if owner == self._owner)
        if own + size > quota_mb * 1e6:
            advice = "Delete one under Your sets, or unpin a view"
            raise MIMLError(
                f"This {thing} takes {size / 1e6:,.1f} MB, and your other sets and pins "
                f"{own / 1e6:,.1f} MB of the {quota_mb:,} MB that a browser may keep. "
                f"{advice if size <= quota_mb * 1e6 else 'Use a part of it'}."
            )
        if sum(one for _, one in sizes) + size > QUOTAS_A_SERVER * quota_mb * 1e6:
            raise MIMLError(
                "The server has no room for more visitors' sets. Delete one of yours, or ask "
                "whoever runs it for more room."
            )
