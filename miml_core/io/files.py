"""The files on offer, wherever they lie: on disk, in a zip or in an upload. None is unpacked."""

import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO, TextIOWrapper
from itertools import filterfalse
from pathlib import Path, PurePosixPath
from posixpath import basename, dirname
from typing import IO, Any, TypeVar

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import MAX_UNPACKED_BYTES, check_unpacked
from miml_core._runtime.outputs import remember_input
from miml_core._runtime.progress import report
from miml_core.io.iterables import T
from miml_core.io.options import option_name

F = TypeVar("F", bound="InputFile")

_BLOCK_LENGTH = 2**16
_CLUTTER = re.compile(r"(?i)\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini|@eadir")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


@dataclass(frozen=True, eq=False)
class InputFile:
    """A file to read. Its `path` is relative to its folder or zip; a `loose` file has neither."""

    path: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    size: int
    loose: bool = False
    sheet: str | None = None
    encoding: str = "utf-8"
    parsed: dict[object, Any] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return basename(self.path)

    @property
    def stem(self) -> str:
        return PurePosixPath(self.path).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix.lower()

    @property
    def folder(self) -> str:
        return dirname(self.path)

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read(self.size)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Open it for a library that jumps around in it, which is slow only within a zip."""
        with self.open() as stream:
            yield BytesIO(self.read()) if isinstance(stream, zipfile.ZipExtFile) else stream

    def text(self) -> str:
        return "".join(self.text_blocks())

    def text_blocks(self, task: str = "") -> Iterator[str]:
        """Yield the text in blocks of whole lines. Often the first is enough."""
        with self.open() as stream:
            text = TextIOWrapper(stream, self.encoding)
            done = 0
            try:
                while block := text.read(_BLOCK_LENGTH) + text.readline():
                    if task:
                        report(task, done / max(self.size, 1))
                    if "\0" in block:
                        raise UnicodeError
                    yield block if done else block.removeprefix("\ufeff")
                    done += len(block)
            except UnicodeError as error:
                raise MIMLError(
                    f"This is not {self.encoding.upper()} text, or holds a null character. Set "
                    f"{option_name('encoding')}: Excel and Windows mostly write cp1252 or utf-16."
                ) from error


Files = Sequence[InputFile]


def once_per_file(parse: Callable[[InputFile], T]) -> Callable[..., T]:
    """Keep a parser's result with its file. Further arguments, such as a request, are ignored."""

    def parse_once(file: InputFile, *_: object) -> T:
        if parse not in file.parsed:
            file.parsed[parse] = parse(file)
        return file.parsed[parse]

    return parse_once


@contextmanager
def if_damaged(message: str, errors: tuple[type[Exception], ...] = (Exception,)) -> Iterator[None]:
    """Give this message for a library's errors. Damage surfaces in them as almost any type."""
    try:
        yield
    except MIMLError:
        raise
    except errors as error:
        raise MIMLError(message) from error


@contextmanager
def at_place(place: str) -> Iterator[None]:
    """Start the message of an error in the block with its place, such as a line."""
    try:
        yield
    except MIMLError as error:
        raise MIMLError(f"{place}: {error}") from error


def uploaded(name: str, content: bytes) -> InputFile:
    """Make a file of a name and its content."""
    path = "/".join(_parts(name)) or "upload"
    return InputFile(path, partial(BytesIO, content), len(content), loose=True)


def full_path(path: str | os.PathLike[str]) -> Path:
    """Make a path absolute. Unlike Path's methods, this keeps a link and accepts ~$a.xlsx."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def on_disk(path: Path) -> list[InputFile]:
    """List a file, or all that a folder holds."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on an impossible name)
        raise MIMLError("There is no such file or folder. Check the path.")
    if not path.is_dir():
        return [_on_disk(path, path.name, loose=True)]
    files = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = filterfalse(_CLUTTER.fullmatch, subfolders)
        for name in filterfalse(_CLUTTER.fullmatch, names):
            file = Path(folder, name)
            files.append(_on_disk(file, file.relative_to(path).as_posix(), loose=False))
    return files


def _on_disk(file: Path, path: str, *, loose: bool) -> InputFile:
    remember_input(file)
    size = file.stat().st_size if os.path.exists(file) else 0  # noqa: PTH110 (a link may be dead)

    @contextmanager
    def opened() -> Iterator[IO[bytes]]:
        check_unpacked(size)
        try:
            with file.open("rb") as stream:
                yield stream
        except OSError as error:
            raise MIMLError(f"This cannot be read ({error.strerror}). Check the file.") from error

    return InputFile(path, opened, size, loose)


def open_zip(source: Path | IO[bytes], kind: str = "zip") -> zipfile.ZipFile:
    """Open an archive whose members are known to unpack within the limit."""
    with (
        if_damaged(f"This is not a whole {kind} file. Save or copy it again."),
        if_damaged(
            "The file names inside are not UTF-8. Zip them with UTF-8 names, or without accents.",
            (UnicodeDecodeError,),
        ),
    ):
        archive = zipfile.ZipFile(source, metadata_encoding="utf-8")
    check_unpacked(sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        if member.flag_bits & 1:
            raise MIMLError("This is protected by a password. Save it without one.")
        # With bzip2 or LZMA, Python may unpack more than a member declares, and so pass the limit.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise MIMLError("This uses an unusual compression. Zip it with the usual one, Deflate.")
    return archive


def in_zip(file: InputFile) -> list[InputFile]:
    """List the files in a zip."""
    archive = open_zip(BytesIO(file.read()))
    return [
        InputFile("/".join(parts), partial(_open_member, archive, member), member.file_size)
        for member in archive.infolist()
        if (parts := _parts(member.filename))
        and not member.filename.endswith(("/", "\\"))
        and not any(map(_CLUTTER.fullmatch, parts))
    ]


@contextmanager
def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with (
        if_damaged("This is damaged inside its zip. Make or copy the zip again.", _ZIP_ERRORS),
        archive.open(member) as stream,
    ):
        yield stream


def in_gzip(file: InputFile) -> InputFile:
    """Return the file within. It is measured first, since its declared size cannot be trusted."""
    content = file.read()

    def opened() -> Any:
        return gzip.open(BytesIO(content))

    with if_damaged("This is not a whole gzip file. Save or copy it again."):
        size = opened().seek(MAX_UNPACKED_BYTES + 1)  # which stops at the end
    check_unpacked(size)
    return InputFile(file.path[: -len(".gz")], opened, size, file.loose)


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]


def natural_order(file: InputFile) -> tuple[list[str], str]:
    """Return a key that sorts 2.jpg before 10.jpg."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.path.casefold())
    return padded.split("/"), file.path


def with_suffix(files: Iterable[F], *suffixes: str) -> list[F]:
    """List the files that have one of these suffixes."""
    return [file for file in files if file.suffix in suffixes]


def by_name(files: Sequence[F]) -> dict[str, F]:
    """Key files by their names, or by their paths where those are needed to tell them apart."""
    for key in ("name", "path"):
        named = {getattr(file, key): file for file in files}
        if len(named) == len(files):
            return named
    return {f"{file.path} ({number})": file for number, file in enumerate(files, 1)}
