"""A visitor's own data set: the file OWNER.ID.miml, and its record OWNER.ID.json."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from operator import attrgetter

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.datasets.dataset import Dataset
from miml_core.io.formats.native import read_native
from miml_core.visitors.storage import Storage

_HOUR = 3600
_RECORD = {
    "name": str,
    "n_bags": int,
    "words": list,
    "used": float,
    "added": float,
    "notices": list,
}


@dataclass(frozen=True)
class StoredSet:
    """A set that a visitor has brought, and what its record says about it.

    `words` name the set on the command line, and `notices` are what its reader remarked.
    `size` is in bytes. `added` and `used` are timestamps.
    """

    storage: Storage = field(repr=False, compare=False)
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
    def workspace(self) -> Workspace:
        """The workspace of all that is computed from this set, the loaded set included."""
        return process_workspace(self.id, not self.storage.in_memory)

    def load(self) -> Dataset:
        """Return the set under its present name, from memory if it is there."""
        if time.time() - self.used > _HOUR:
            self.storage.touch(self.file("json"))
        return self.workspace.cached(
            key_of("dataset", self.name), lambda: replace(self.read(), name=self.name)
        )

    def read(self) -> Dataset:
        """Read the set from its file."""
        try:
            content = self.storage.read(self.file("miml"))
            return read_native(BytesIO(content), check_sources=False)
        except (OSError, MIMLError) as error:
            raise MIMLError(
                f"The stored copy of {self.name} is damaged. Upload it again. `miml stored` "
                "exports the labels that you gave it."
            ) from error

    def rename(self, name: str) -> None:
        """Give the set another name."""
        replace(self, name=name).write_record()

    def write_record(self) -> None:
        """Store what is known of the set without reading it."""
        record = json.dumps({key: getattr(self, key) for key in _RECORD}).encode()
        self.storage.write(self.file("json"), record)

    def delete(self) -> None:
        """Delete the set with its decisions, its results, and the pinned views that show it."""
        self.workspace.erase()
        self.storage.delete(self.file("*"))
        self.storage.delete(f"{self.owner}.pin-*.{self.id}.*")

    def file(self, suffix: str) -> str:
        """Name this set's file with this suffix."""
        return f"{self.owner}.{self.id}.{suffix}"


def stored_sets(storage: Storage, owner: str = "*") -> list[StoredSet]:
    """List one browser's sets, or those of all, by name and then by age."""
    files = (name.split(".") for name in storage.names(f"{owner}.own-*"))
    stems = {(parts[0], parts[1]) for parts in files if parts[-1] in ("miml", "json")}
    return sorted((_opened(storage, *stem) for stem in stems), key=attrgetter("name", "added"))


def _opened(storage: Storage, owner: str, set_id: str) -> StoredSet:
    """Read a set's record. If that is missing or damaged, the set gives its name and size."""
    size, written = storage.size_and_time(f"{owner}.{set_id}.miml")
    used = storage.size_and_time(f"{owner}.{set_id}.json")[1] or written
    stored = StoredSet(storage, owner, set_id, size, written, used)
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        # Records of release 0.2 have no time of adding and no notices.
        record: dict = {"added": written, "notices": []}
        record |= json.loads(storage.read(f"{owner}.{set_id}.json")) | {"used": used}
        if all(isinstance(record[key], kind) for key, kind in _RECORD.items()):
            return replace(stored, **{key: record[key] for key in _RECORD})
    with suppress(MIMLError):
        data = stored.workspace.cached(key_of("dataset without a record"), stored.read)
        stored = replace(stored, name=data.name, n_bags=len(data))
    return stored
