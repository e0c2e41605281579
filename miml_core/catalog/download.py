"""Verified downloads. Pooch fetches a file, tries again, checks it, and puts it in place."""

import os
import re
import warnings
import zipfile
import zlib
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from http import HTTPStatus
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from miml_core._runtime.context import setting
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import data_dir, storage_fault
from miml_core._runtime.limits import check_unpacked
from miml_core._runtime.outputs import remember_input
from miml_core._runtime.progress import report

_TIMEOUT_SECONDS = 20
_RETRIES = 2
_CHUNK_BYTES = 2**14
_unsaved: ContextVar[dict["Download", bytes]] = ContextVar("unsaved")


def saving_if_possible() -> AbstractContextManager:
    """Use a download from memory if it cannot be saved, within this `with` block."""
    return setting(_unsaved, {})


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
        """The place of the saved file."""
        return data_dir() / self.name

    @property
    def address(self) -> str:
        """The place to fetch from. MIML_MIRROR, a folder or a base URL, replaces the public one."""
        mirror = os.environ.get("MIML_MIRROR")
        if not mirror:
            return self.url
        if _is_url(mirror):
            return f"{mirror.rstrip('/')}/{quote(self.name)}"
        return str(Path(mirror).expanduser() / self.name)

    def verified(self, raw: bytes) -> dict[str, bytes] | None:
        """Return the content by member name, or by its own, unless it is damaged."""
        if self.members is None:
            return {self.name: raw} if sha256(raw).hexdigest() == self.sha256 else None
        try:
            with zipfile.ZipFile(BytesIO(raw)) as archive:
                entries = {entry.filename.partition("/")[2]: entry for entry in archive.infolist()}
                names = list(filter(re.compile(self.members).fullmatch, entries))
                check_unpacked(sum(entries[name].file_size for name in names))
                content = {name: archive.read(entries[name]) for name in names}
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            return None
        return content if members_digest(content) == self.sha256 else None

    def read(self) -> dict[str, bytes]:
        """Return the saved content by member name. A file that is no archive has its own name."""
        remember_input(self.path)
        try:
            if self in _unsaved.get({}):
                content = self.verified(_unsaved.get()[self])
            else:
                status = self.path.stat()
                content = _saved_content(
                    self, self.path, status.st_ino, status.st_size, status.st_mtime_ns
                )
        except OSError as error:
            raise MIMLError(
                f"{self.path} cannot be read ({error.strerror}). Download the set again, or set "
                "MIML_DATA_DIR to another folder."
            ) from error
        if content is None:
            raise MIMLError(f"{self.path} is damaged. Download the set again to replace it.")
        return dict(content)

    def is_intact(self) -> bool:
        """Tell whether the file is saved and undamaged."""
        with suppress(MIMLError):
            return bool(self.read())
        return False

    def ensure(self) -> None:
        """Fetch the file into the data folder, unless it is there and intact."""
        if self.is_intact():
            return
        try:
            self.path.unlink(missing_ok=True)
            self.fetch(self.address, data_dir())
        except OSError as error:
            fault = storage_fault(self.name, error)
            if _unsaved.get(None) is None:
                raise MIMLError(fault) from error
            with TemporaryDirectory() as folder:
                _unsaved.get()[self] = self.fetch(self.address, Path(folder)).read_bytes()
            warnings.warn(f"{fault} Until then it is downloaded each time.", stacklevel=2)

    def fetch(self, address: str, folder: Path) -> Path:
        """Bring the file from a URL or a path into `folder`, whole and verified or not at all.

        A fault of the source raises MIMLError, and one of the folder raises OSError.
        """
        import pooch
        from requests import RequestException

        task = f"Downloading {self.name}"

        def transfer(source: str, scratch: str, _: object) -> None:
            report(task, 0.0)
            Path(scratch).unlink()  # Pooch made it so that only we could read it.
            if _is_url(source):
                bar = _ProgressBar(task, self.size)
                pooch.HTTPDownloader(bar, _CHUNK_BYTES, timeout=_TIMEOUT_SECONDS)(
                    source, scratch, _
                )
            else:
                Path(scratch).write_bytes(Path(source).read_bytes())
            if self.members and not self.verified(Path(scratch).read_bytes()):
                raise ValueError("the members have another hash")

        pooch.get_logger().setLevel("WARNING")
        store = pooch.Pooch(
            folder,
            base_url="",
            registry={self.name: None if self.members else self.sha256},
            urls={self.name: address},
            retry_if_failed=_RETRIES if _is_url(address) else 0,
        )
        try:
            path = Path(store.fetch(self.name, downloader=transfer))
        except RequestException as error:
            reason = _explain_failed_request(error)
        except ValueError:
            reason = "It arrived cut off or changed. Try again."
        except OSError as error:
            if error.filename != address:
                raise
            reason = f"It cannot be read ({error.strerror})."
        else:
            report(task, 1.0)
            return path
        raise MIMLError(
            f"Could not get {address}. {reason} You can also set MIML_MIRROR to a folder or URL "
            f"that holds {self.name}, or save {self.url} by hand as {self.path}"
        )


@lru_cache(maxsize=3)
def _saved_content(download: Download, path: Path, *version: int) -> dict[str, bytes] | None:
    """Verify a file once for each `version` of it, although loading a set asks several times."""
    return download.verified(path.read_bytes())


@dataclass
class _ProgressBar:
    """Reports a download's progress. Pooch sets `total` to the stated length, or to 0."""

    task: str
    listed_size: int
    total: int = 0
    received: int = 0

    def update(self, size: int) -> None:
        self.received += size
        check_unpacked(self.received)
        report(self.task, min(self.received / max(self.total, self.listed_size), 0.99))

    def reset(self) -> None:
        pass

    close = reset


def _explain_failed_request(error: OSError) -> str:
    from requests import exceptions

    match error:
        case exceptions.HTTPError(response=response) if response is not None:
            status = response.status_code
            answer = f"The server answered {status} {response.reason}".strip()
        case exceptions.SSLError():
            return (
                "No secure connection could be made. Check this computer's clock and certificates."
            )
        case exceptions.ChunkedEncodingError():
            return "The transfer broke off. Try again."
        case exceptions.ConnectionError() | exceptions.Timeout():
            return "The server cannot be reached, or stopped answering. Check your connection."
        case _:
            return f"The request failed ({error})."
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        return f"{answer}: the file is not at this address, so use another copy."
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return f"{answer}: it limits the downloads from your network. Try again in a few minutes."
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return f"{answer}: it is busy or down. Try again in a few minutes."
    return f"{answer}. Check whether a proxy or firewall blocks the address."


def members_digest(content: dict[str, bytes]) -> str:
    """Hash the names and contents of an archive's members, whatever their order."""
    digest = sha256()
    for name in sorted(content):
        digest.update(name.encode() + sha256(content[name]).digest())
    return digest.hexdigest()


def _is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))
