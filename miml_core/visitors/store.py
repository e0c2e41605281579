"""All that one browser keeps. Each file's name starts with OWNER, a digest of its secret.

Decisions on any set, a catalog set too, are in OWNER.ID.decisions. Those of release 0.3 stay in
OWNER.ID.corrections, which is only read. The study, its views and files of folds are each in
OWNER.NAME.kept.
"""

import json
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import Any, TypedDict

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core.datasets.dataset import Dataset
from miml_core.io.formats.native import write_native
from miml_core.labelling.decisions import Decision
from miml_core.visitors.decision_log import DecisionLog, as_line, read_log
from miml_core.visitors.salvage import whole_values
from miml_core.visitors.storage import Storage
from miml_core.visitors.stored_sets import StoredSet, stored_sets

UNTITLED = "My study"
QUOTAS_A_SERVER = 10
_DAY = 86_400
_OWNER_DIGITS = 32
_DECISION_SUFFIXES = ("corrections", "decisions")


class Pin(TypedDict):
    """A pinned view. `file` holds it as it was saved, and `page` and `choices` open it again."""

    file: str
    title: str
    note: str
    command: list[str]
    page: str
    choices: dict[str, str]


class PinnedStudy(TypedDict):
    """The views that a browser has pinned, under a title."""

    title: str
    pins: list[Pin]


@dataclass(frozen=True)
class VisitorStore:
    """The sets, decisions and pins of the browser whose digest is `owner`."""

    storage: Storage
    owner: str

    @classmethod
    def of(cls, secret: str, storage: Storage) -> "VisitorStore":
        """Open what is kept for whoever holds `secret`. Only a digest of that is stored."""
        return cls(storage, key_of(secret)[:_OWNER_DIGITS])

    @property
    def is_saved(self) -> bool:
        """Whether all that this browser keeps is on disk."""
        return self.storage.is_written(f"{self.owner}.*")

    def sets(self) -> dict[str, StoredSet]:
        """List this browser's own sets by id."""
        return {stored.id: stored for stored in stored_sets(self.storage, self.owner)}

    def add(self, data: Dataset, words: Sequence[str], notices: Sequence[str] = ()) -> StoredSet:
        """Store a set, with the words that name it in a command and its reader's notices."""
        file = BytesIO()
        write_native(data, file)
        content, now = file.getvalue(), time.time()
        stored = StoredSet(
            self.storage,
            self.owner,
            f"own-{secrets.token_hex(6)}",
            len(content),
            now,
            now,
            data.name,
            len(data),
            list(words),
            list(notices),
        )
        with self.storage.locked():
            self._require_room(stored.size, "set")
            self.storage.write(stored.file("miml"), content)
            stored.write_record()
        stored.workspace.cached(key_of("dataset", data.name), lambda: data)
        return stored

    def decided_sets(self) -> list[str]:
        """List the ids of the sets that have decisions."""
        files = (name.split(".") for name in self.storage.names(f"{self.owner}.*"))
        return sorted({parts[1] for parts in files if parts[-1] in _DECISION_SUFFIXES})

    def decisions(self, set_id: str) -> DecisionLog:
        """Read this browser's decisions on one set."""
        parts = [self._read(f"{set_id}.{suffix}") for suffix in _DECISION_SUFFIXES]
        return read_log(b"\n".join(parts))

    def decide(self, set_id: str, decision: Decision) -> None:
        """Store a decision. If one with its id is there already, it counts only once."""
        line = as_line({"id": secrets.token_hex(6), **decision})
        self.storage.append(f"{self.owner}.{set_id}.decisions", line)

    def kept(self, name: str) -> Any:
        """Return the value that was kept under this name, or None if it is missing or damaged."""
        with suppress(ValueError):
            return json.loads(self._read(f"{name}.kept"))
        return None

    def keep(self, name: str, value: object) -> None:
        """Store a value as JSON, within the quota."""
        content = json.dumps(value).encode()
        with self.storage.locked():
            self._require_room(len(content), "file")
            self.storage.write(f"{self.owner}.{name}.kept", content)

    def forget(self, name: str) -> None:
        """Delete the value that was kept under this name."""
        self.storage.delete(f"{self.owner}.{name}.kept")

    def study(self) -> PinnedStudy:
        """Return the pinned views, or of a damaged list those that can be read."""
        if study := self.kept("study"):
            return study
        pins = []
        part: Any
        for value in whole_values(self._read("study.kept")):
            for part in value if isinstance(value, list) else [value]:
                keys = part.keys() if isinstance(part, dict) else None
                if keys == PinnedStudy.__required_keys__:
                    return part
                if keys == Pin.__required_keys__:
                    pins.append(part)
        return PinnedStudy(title=UNTITLED, pins=pins)

    def change_study(self, edit: Callable[[PinnedStudy], object]) -> None:
        """Let `edit` change the study in place, and store it. A damaged one is copied aside."""
        file = f"{self.owner}.study.kept"
        with self.storage.locked():
            study = self.study()
            edit(study)
            if self.kept("study") is None and (damaged := self._read("study.kept")):
                self.storage.write(f"{file}.damaged-{key_of(damaged)[:8]}", damaged)
            self.storage.write(file, json.dumps(study).encode())

    def _read(self, name: str) -> bytes:
        self.storage.touch(f"{self.owner}.{name}")
        try:
            return self.storage.read(f"{self.owner}.{name}")
        except OSError as error:
            raise MIMLError(
                f"A file of yours on the server, {name}, cannot be read ({error.strerror}). It is "
                "left as it is. Ask whoever runs the server to look at it."
            ) from error

    def _require_room(self, size: int, thing: str) -> None:
        names = self.storage.names("*.miml") + self.storage.names("*.kept")
        sizes = {name: self.storage.size_and_time(name)[0] / 1e6 for name in names}
        needed, quota = size / 1e6, self.storage.quota_mb
        taken = sum(sizes[name] for name in names if name.startswith(f"{self.owner}."))
        if taken + needed > quota:
            advice = "Delete one under Your sets, or unpin a view"
            raise MIMLError(
                f"This {thing} takes {needed:,.1f} MB, and your other sets and pins "
                f"{taken:,.1f} MB of the {quota:,} MB that a browser may keep. "
                f"{advice if needed <= quota else 'Use a part of it'}."
            )
        if sum(sizes.values()) + needed > QUOTAS_A_SERVER * quota:
            raise MIMLError(
                "The server has no room for more visitors' sets. Delete one of yours, or ask "
                "whoever runs it for more room."
            )


def all_stores(storage: Storage) -> list[VisitorStore]:
    """Open the store of every browser that keeps anything."""
    owners = {name.partition(".")[0] for name in storage.names("[!.]*")}
    return [VisitorStore(storage, owner) for owner in sorted(owners)]


def delete_expired(storage: Storage) -> None:
    """Delete what has gone unused for the storage's days, if it has any.

    A set lasts while any of its files is in use, and so does a study with its views.
    """
    if storage.days is None:
        return
    together = defaultdict(list)
    for name in storage.names("[!.]*"):
        owner, set_id, *_ = name.split(".")
        together[owner, "study" if ".kept" in name else set_id].append(name)
    sets = {(stored.owner, stored.id): stored for stored in stored_sets(storage)}
    for key, names in together.items():
        if storage.last_used(names) + storage.days * _DAY < time.time():
            for name in names:
                storage.delete(name)
            if key in sets:
                sets[key].delete()
