"""Verified downloads: fetch a file, check it, and only then put it in place."""

import hashlib
import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import data_dir, replacing, storage_fault
from miml_core._runtime.limits import check_unpacked
from miml_core._runtime.outputs import remember_input
from miml_core._runtime.progress import report
from miml_core.catalog.transfer import TransferError, fetch_url

_unsaved: ContextVar[dict["Download", bytes]] = ContextVar("unsaved")
# The files whose digest was right, each as it then stood on disk.
_intact: set[tuple["Download", tuple[int, ...]]] = set()


@contextmanager
def saving_if_possible() -> Iterator[None]:
    """Within the block, a download that cannot be saved is used from memory, with a warning."""
    token = _unsaved.set({})
    try:
        yield
    finally:
        _unsaved.reset(token)


@dataclass(frozen=True)
class Download:
    """A file to download. `name` is its name in the data folder and in a mirror.

    GitHub's zip bytes are not stable. So for an archive, `members` is a pattern for the files
    that we use, below its top folder, and `sha256` is a digest of those alone.
    """

    name: str
    url: str
    size: int
    sha256: str
    members: str | None = None

    @property
    def path(self) -> Path:
        return data_dir() / self.name

    @property
    def address(self) -> str:
        """Where it comes from: MIML_MIRROR, a folder or a base URL, replaces the public address."""
        mirror = os.environ.get("MIML_MIRROR")
        if not mirror:
            return self.url
        if _is_url(mirror):
            return f"{mirror.rstrip('/')}/{quote(self.name)}"
        return str(Path(mirror).expanduser() / self.name)

    def verified(self, raw: bytes) -> dict[str, bytes] | None:
        """The content by member name (for a single file, by its own), or None if it is damaged."""
        if (content := self._unpacked(raw)) is None:
            return None
        digest = members_digest(content) if self.members else hashlib.sha256(raw).hexdigest()
        return content if digest == self.sha256 else None

    def _unpacked(self, raw: bytes) -> dict[str, bytes] | None:
        if self.members is None:
            return {self.name: raw}
        try:
            with zipfile.ZipFile(BytesIO(raw)) as archive:
                named = {info.filename.partition("/")[2]: info for info in archive.infolist()}
                used = {n: info for n, info in named.items() if re.fullmatch(self.members, n)}
                check_unpacked(sum(info.file_size for info in used.values()))
                return {name: archive.read(info) for name, info in used.items()}
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            return None

    def _stamp(self) -> tuple["Download", tuple[int, ...]]:
        """Changes whenever the saved file does."""
        now = self.path.stat()
        return self, (now.st_dev, now.st_ino, now.st_size, now.st_mtime_ns, now.st_ctime_ns)

    def _saved_content(self) -> dict[str, bytes] | None:
        stamp, raw = self._stamp(), self.path.read_bytes()
        content = self._unpacked(raw) if stamp in _intact else self.verified(raw)
        if content is not None:
            _intact.add(stamp)
        return content

    def read(self) -> dict[str, bytes]:
        remember_input(self.path)
        raw = _unsaved.get({}).get(self)
        try:
            content = self._saved_content() if raw is None else self._unpacked(raw)
        except OSError as error:
            raise MIMLError(
                f"{self.path} cannot be read ({error.strerror}). Download the set again, or set "
                "MIML_DATA_DIR to another folder."
            ) from error
        if content is None:
            raise MIMLError(f"{self.path} is damaged. Download the set again to replace it.")
        return content

    def is_intact(self) -> bool:
        if self in _unsaved.get({}):
            return True
        try:
            return self._stamp() in _intact or self._saved_content() is not None
        except OSError:
            return False

    def ensure(self) -> None:
        if not self.is_intact():
            self.fetch()

    def fetch(self) -> None:
        """Save the file. Nothing is written until it has arrived whole and been verified."""
        try:
            raw = self.receive(self.address)
        except TransferError as error:
            raise MIMLError(
                f"Could not get {self.address}. {error} You can also set MIML_MIRROR to a folder "
                f"or URL that holds {self.name}, or save {self.url} by hand as {self.path}"
            ) from error
        try:
            with replacing(self.path) as scratch:
                scratch.write_bytes(raw)
            _intact.add(self._stamp())
        except OSError as error:
            if (unsaved := _unsaved.get(None)) is None:
                raise MIMLError(storage_fault(self.name, error)) from error
            unsaved[self] = raw
            fault = storage_fault(self.name, error)
            warnings.warn(f"{fault} Until then it is downloaded each time.", stacklevel=2)

    def receive(self, address: str) -> bytes:
        """The verified bytes from a URL or a path."""
        task = f"Downloading {self.name}"
        if _is_url(address):
            raw = fetch_url(address, self.size, task)
        else:
            try:
                raw = Path(address).read_bytes()
            except OSError as error:
                raise TransferError(f"It cannot be read ({error.strerror}).") from error
        if self.verified(raw) is None:
            raise TransferError("It arrived cut off or changed. Try again.")
        report(task, 1.0)
        return raw


def members_digest(content: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(content):
        digest.update(name.encode() + hashlib.sha256(content[name]).digest())
    return digest.hexdigest()


def _is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))
