"""The files on offer, wherever they lie: on disk, in a zip or in an upload. None is unpacked."""

import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO, TextIOWrapper
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_unpacked
from miml_core._runtime.outputs import remember_input
from miml_core._runtime.progress import report
from miml_core.io.options import option_name

T = TypeVar("T")
F = TypeVar("F", bound="InputFile")
Opened = tuple[IO[bytes], int]
"""A stream, and its size."""

_FIRST_BLOCK, _LARGEST_BLOCK = 2**16, 2**20
_CLUTTER = re.compile(r"\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini|@eadir", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


@dataclass(frozen=True, eq=False)
class InputFile:
    """`path` is relative to the folder or zip that holds the file; `loose` files have neither."""

    path: str
    open: Callable[[], AbstractContextManager[Opened]]
    loose: bool = False
    sheet: str | None = None
    encoding: str = "utf-8"
    _parsed: dict[Any, Any] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def stem(self) -> str:
        return PurePosixPath(self.path).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix.lower()

    def read(self) -> bytes:
        with self.open() as (stream, size):
            return stream.read(size)

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    def parsed_once(self, parse: Callable[["InputFile"], T]) -> T:
        """For a format that is parsed as a whole, however little of it is asked for."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self)
        return self._parsed[parse]

    def text(self) -> str:
        return "".join(self.text_blocks())

    def text_blocks(self, task: str = "") -> Iterator[str]:
        """The text in blocks of whole lines. They start small, since often one is enough."""
        with self.open() as (stream, size):
            text, length, done = TextIOWrapper(stream, self.encoding), _FIRST_BLOCK, 0
            try:
                while block := text.read(length) + text.readline():
                    if task:
                        report(task, done / max(size, 1))
                    if "\0" in block:
                        raise UnicodeError
                    yield block if done else block.removeprefix("\ufeff")
                    length, done = min(2 * length, _LARGEST_BLOCK), done + len(block)
            except UnicodeError as error:
                raise MIMLError(
                    f"This is not {self.encoding.upper()} text, or holds a null character. Set "
                    f"{option_name('encoding')}: Excel and Windows mostly write cp1252 or utf-16."
                ) from error


class ReportingBytes(BytesIO):
    """Reports for a library that has no callback, by how much of the file it has read."""

    def __init__(self, content: bytes, task: str) -> None:
        super().__init__(content)
        self._task, self._size, self._done = task, max(len(content), 1), 0

    def read(self, size: int | None = -1, /) -> bytes:
        report(self._task, self._done / self._size)
        piece = super().read(size)
        self._done += len(piece)
        return piece


def uploaded(name: str, content: bytes) -> InputFile:
    path = "/".join(_parts(name)) or "upload"
    return InputFile(path, lambda: nullcontext((BytesIO(content), len(content))), loose=True)


def full_path(path: str | os.PathLike[str]) -> Path:
    """Unlike Path's own methods, this keeps a link's name and accepts a name such as ~$a.xlsx."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def on_disk(path: Path) -> list[InputFile]:
    """A file, or all that a folder holds."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on an impossible name)
        if not os.path.exists(path):  # noqa: PTH110
            raise MIMLError("There is no such file or folder. Check the path.")
        remember_input(path)
        return [InputFile(path.name, partial(_open_file, path), loose=True)]
    files = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not _CLUTTER.fullmatch(name)]
        for found in (Path(folder, name) for name in names if not _CLUTTER.fullmatch(name)):
            remember_input(found)
            files.append(InputFile(found.relative_to(path).as_posix(), partial(_open_file, found)))
    return files


@contextmanager
def _open_file(path: Path) -> Iterator[Opened]:
    try:
        check_unpacked(size := path.stat().st_size)
        with path.open("rb") as stream:
            yield stream, size
    except OSError as error:
        raise MIMLError(f"This cannot be read ({error.strerror}). Check the file.") from error


def open_zip(content: bytes, kind: str = "zip") -> zipfile.ZipFile:
    """An archive whose members are known to unpack within the limit."""
    try:
        archive = zipfile.ZipFile(BytesIO(content), metadata_encoding="utf-8")
    except UnicodeDecodeError as error:
        raise MIMLError(
            "The file names inside are not UTF-8. Zip them with UTF-8 names, or without accents."
        ) from error
    except _DAMAGE as error:
        raise MIMLError(f"This is not a whole {kind} file. Save or copy it again.") from error
    members = archive.infolist()
    check_unpacked(sum(member.file_size for member in members))
    if any(member.flag_bits & 1 for member in members):
        raise MIMLError("This is protected by a password. Save it without one.")
    # With bzip2 or LZMA, Python may unpack more than a member declares, and so pass the limit.
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise MIMLError("This uses an unusual compression. Zip it with the usual one, Deflate.")
    return archive


def in_zip(file: InputFile) -> list[InputFile]:
    archive = open_zip(file.read())
    return [
        InputFile("/".join(parts), partial(_open_member, archive, member))
        for member in archive.infolist()
        if (parts := _parts(member.filename))
        and not member.filename.endswith(("/", "\\"))
        and not any(map(_CLUTTER.fullmatch, parts))
    ]


@contextmanager
def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[Opened]:
    try:
        with archive.open(member) as stream:
            yield stream, member.file_size
    except MIMLError:
        raise
    except _DAMAGE as error:
        raise MIMLError("This is damaged inside its zip. Make or copy the zip again.") from error


def in_gzip(file: InputFile) -> InputFile:
    """Give the file within. It is measured first, since its declared size cannot be trusted."""
    content, size = file.read(), 0
    try:
        with gzip.open(BytesIO(content)) as stream:
            while block := stream.read(16 * _LARGEST_BLOCK):
                check_unpacked(size := size + len(block))
    except MIMLError:
        raise
    except _DAMAGE as error:
        raise MIMLError("This is not a whole gzip file. Save or copy it again.") from error

    def opened() -> AbstractContextManager[Any]:
        return nullcontext((gzip.open(BytesIO(content)), size))

    return InputFile(file.path[: -len(".gz")], opened, file.loose)


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]


def natural_order(file: InputFile) -> tuple[list[str], str]:
    """Sorts 2.jpg before 10.jpg."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.path.casefold())
    return padded.split("/"), file.path


def by_name(files: Sequence[F]) -> dict[str, F]:
    """Files by their base names, or by their paths where those are needed to tell them apart."""
    for key in ("name", "path"):
        named = {getattr(file, key): file for file in files}
        if len(named) == len(files):
            return named
    return {f"{file.path} ({number})": file for number, file in enumerate(files, 1)}
