"""Verified downloads: fetch a file, check it, and only then put it in place."""

import hashlib
import os
import re
import zipfile
import zlib
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import data_dir, replacing
from miml_core._runtime.limits import check_unpacked
from miml_core._runtime.progress import Progress, silent
from miml_core.io.web import TransferError, fetch_url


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
        if self.members is None:
            return {self.name: raw} if hashlib.sha256(raw).hexdigest() == self.sha256 else None
        try:
            with zipfile.ZipFile(BytesIO(raw)) as archive:
                named = {info.filename.partition("/")[2]: info for info in archive.infolist()}
                used = {n: info for n, info in named.items() if re.fullmatch(self.members, n)}
                check_unpacked(sum(info.file_size for info in used.values()))
                content = {name: archive.read(info) for name, info in used.items()}
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            return None
        return content if members_digest(content) == self.sha256 else None

    def read(self) -> dict[str, bytes]:
        content = self.verified(self.path.read_bytes())
        if content is None:
            raise MIMLError(f"{self.path} is damaged. Download the set again to replace it.")
        return content

    def is_intact(self) -> bool:
        return self.path.is_file() and self.verified(self.path.read_bytes()) is not None

    def ensure(self, progress: Progress = silent) -> None:
        if not self.is_intact():
            self.fetch(progress)

    def fetch(self, progress: Progress = silent) -> None:
        """Save the file. Nothing is written until it has arrived whole and been verified."""
        try:
            raw = self.receive(self.address, progress)
        except TransferError as error:
            raise MIMLError(
                f"Could not get {self.address}. {error} You can also set MIML_MIRROR to a folder "
                f"or URL that holds {self.name}, or save {self.url} by hand as {self.path}"
            ) from error
        try:
            with replacing(self.path) as scratch:
                scratch.write_bytes(raw)
        except OSError as error:
            raise MIMLError(
                f"{self.path} cannot be written ({error.strerror}). Set MIML_DATA_DIR to a folder "
                "that can."
            ) from error

    def receive(self, address: str, progress: Progress = silent) -> bytes:
        """The verified bytes from a URL or a path."""
        task = f"Downloading {self.name}"
        if _is_url(address):
            raw = fetch_url(address, self.size, task, progress)
        else:
            try:
                raw = Path(address).read_bytes()
            except OSError as error:
                raise TransferError(f"It cannot be read ({error.strerror}).") from error
        if self.verified(raw) is None:
            raise TransferError("It arrived cut off or changed. Try again.")
        progress(task, 1.0)
        return raw


def members_digest(content: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(content):
        digest.update(name.encode() + hashlib.sha256(content[name]).digest())
    return digest.hexdigest()


def _is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))
