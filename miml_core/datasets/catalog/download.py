"""Verified downloads: fetch to a scratch file, check it, and only then move it into place."""

import hashlib
import os
import re
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import data_dir, replacing
from miml_core._runtime.limits import check_unpacked
from miml_core._runtime.progress import Progress, silent

_TIMEOUT_SECONDS = 30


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

    def verified(self, path: Path) -> dict[str, bytes] | None:
        """The content by member name (for a single file, by its own), or None if it is damaged."""
        if self.members is None:
            content = {self.name: path.read_bytes()}
            return (
                content if hashlib.sha256(content[self.name]).hexdigest() == self.sha256 else None
            )
        try:
            with zipfile.ZipFile(path) as archive:
                named = {info.filename.partition("/")[2]: info for info in archive.infolist()}
                used = {n: info for n, info in named.items() if re.fullmatch(self.members, n)}
                check_unpacked(sum(info.file_size for info in used.values()))
                content = {name: archive.read(info) for name, info in used.items()}
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            return None
        return content if members_digest(content) == self.sha256 else None

    def read(self) -> dict[str, bytes]:
        content = self.verified(self.path)
        if content is None:
            raise MIMLError(f"{self.path} is damaged. Download the set again to replace it.")
        return content

    def is_intact(self) -> bool:
        return self.path.is_file() and self.verified(self.path) is not None

    def fetch(self, progress: Progress = silent) -> None:
        by_hand = (
            f"Try again, set MIML_MIRROR to a folder or URL that holds {self.name}, "
            f"or save {self.url} by hand as {self.path}"
        )
        try:
            with replacing(self.path) as scratch:
                self._copy_to(scratch, progress)
                if self.verified(scratch) is None:
                    raise MIMLError(f"{self.address} arrived cut off or changed. {by_hand}")
        except OSError as error:
            reason = error.strerror or type(error).__name__
            raise MIMLError(f"Could not get {self.address} ({reason}). {by_hand}") from error

    def _copy_to(self, scratch: Path, progress: Progress) -> None:
        if _is_url(self.address):
            import pooch

            bar = _Bar(f"Downloading {self.name}", self.size, progress)
            download = pooch.HTTPDownloader(bar, chunk_size=2**18, timeout=_TIMEOUT_SECONDS)
            download(self.address, str(scratch), None)
        else:
            shutil.copyfile(self.address, scratch)


def members_digest(content: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(content):
        digest.update(name.encode() + hashlib.sha256(content[name]).digest())
    return digest.hexdigest()


def _is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


@dataclass
class _Bar:
    """The part of tqdm's interface that pooch calls."""

    task: str
    size: int
    progress: Progress
    received: int = 0

    def update(self, count: int) -> None:
        self.received += count
        self.progress(self.task, min(1.0, self.received / self.size))

    def reset(self) -> None:
        pass

    def close(self) -> None:
        pass
