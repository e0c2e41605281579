"""The kinds of format, by what they give: a table, the labels of other files, or one bag."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BytesIO
from itertools import chain
from typing import Any, NamedTuple

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core.datasets.bags import Floats
from miml_core.datasets.choices import COLOR_GENERATOR, DEFAULT_GENERATOR, BagGenerator
from miml_core.io.facts import Annotations
from miml_core.io.files import F, Files, InputFile, with_suffix
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import is_labels_name
from miml_core.io.options import is_own_generator
from miml_core.io.report import PREVIEW_ROWS, recording, show
from miml_core.io.request import ReadRequest
from miml_core.io.tables.cells import SAMPLE_ROWS
from miml_core.io.tables.table import Table

ReadTable = Callable[[InputFile, ReadRequest], Table]
ReadBag = Callable[[InputFile, ReadRequest], Any]
Contents = dict[str, Any]
"""By id, what each bag is made from: its instances, or a picture, a text or a sound."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TableFile(InputFile):
    """A file, or several, that a format has recognized as one table."""

    reader: ReadTable
    request: ReadRequest

    def table(self, *, is_sample: bool = False) -> Table:
        table = self.reader(self, replace(self.request, is_sample=is_sample))
        show([*table], table.first(PREVIEW_ROWS), self.name)
        return table

    @cached_property
    def sample(self) -> Table | None:
        """The start of the table, unless that is faulty."""
        with suppress(MIMLError), recording():
            return self.table(is_sample=True).rows(slice(SAMPLE_ROWS))
        return None

    @cached_property
    def first_rows(self) -> Sequence[Sequence[str]]:
        """Any header and some rows, even of a faulty table, with the cells' other names."""
        if table := self.sample:
            rows = table, *table.first(SAMPLE_ROWS)
            return [[*chain(*map(table.aliases, cells))] for cells in rows]
        with recording() as told, suppress(MIMLError):
            self.table(is_sample=True)
        return [] if told.preview is None else told.preview.to_numpy().tolist()

    @property
    def may_be_readme(self) -> bool:
        """Whether it is a .txt that merely lies in a folder or zip, which is seldom a table."""
        return self.suffix == ".txt" and not (self.loose or is_labels_name(self.stem))


TableFiles = Sequence[TableFile]


def as_table(title: str, read: Callable[[], Table]) -> TableFile:
    """Make a file of a table that no single file holds."""
    return TableFile(title, BytesIO, 0, reader=lambda *_: read(), request=ReadRequest())


def tables_among(files: Files) -> TableFiles:
    """Pick the files that are tables."""
    return [file for file in files if isinstance(file, TableFile)]


def sure_tables(files: Files) -> TableFiles:
    """Pick the files that are tables, and cannot as well be a readme."""
    return [file for file in tables_among(files) if not file.may_be_readme]


@dataclass(frozen=True, eq=False)
class Format:
    """A way in which files are written. It is first known by their suffixes."""

    suffixes: tuple[str, ...]

    def among(self, files: Iterable[F]) -> list[F]:
        """Pick the files that have one of its suffixes."""
        return with_suffix(files, *self.suffixes)


@dataclass(frozen=True, eq=False)
class TableFormat(Format):
    """A format in which one file is a table: of instances or documents, of labels, or of both."""

    read: ReadTable
    recognizes: Callable[[InputFile], object] = lambda _: True


@dataclass(frozen=True, eq=False)
class AnnotationFormat(Format):
    """A format in which many small files have the labels of other files, and make one table.

    `recognize` picks its own among all files. `read` gets those, and all files.
    """

    title: str
    recognize: Callable[[Files], Files]
    read: Callable[[Files, Files], Table]


class Instances(NamedTuple):
    """A bag as its own file has it, with the features' names if it has any."""

    values: Floats
    names: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class BagFormat(Format):
    """A format in which each file is a bag, or with `by_folder` each folder of files.

    Attributes
    ----------
    read
        Gives a file's content.
    generators
        What can make bags of such contents. Files of features need none.
    prepare
        Sees the files by id, their labels and the request, before any is read. It gives the labels,
        the request and the reader to go on with.
    finish
        Turns all contents into what a set keeps.
    cut
        Gets the contents, their labels and the request, and may make several bags of a file.
    identity
        Is equal for the contents of two copies.
    """

    noun: str
    read: ReadBag
    generators: Mapping[str, str] = field(default_factory=dict)
    usual_generator: str = ""
    finish: Callable[[Contents, ReadRequest], Contents] = lambda contents, _: contents
    by_folder: bool = False
    prepare: Callable[..., tuple[Annotations, ReadRequest, ReadBag]] | None = None
    cut: Callable[..., tuple[Contents, Annotations]] | None = None
    identity: Callable[[Any], str] = key_of

    def generator(self, request: ReadRequest) -> BagGenerator | None:
        """Settle which generator makes the bags, if they need one."""
        like = request.like
        if not self.generators:
            return None
        usual = self.usual_generator
        if is_own_generator(request.wanted_generator):
            if usual != DEFAULT_GENERATOR:
                raise MIMLError(f"A generator of your own takes photos, and not {self.noun}s.")
            return request.generator
        if not like:
            if request.is_preview and usual == DEFAULT_GENERATOR:
                usual = COLOR_GENERATOR
            return request.settle("generator", Guess([usual]), [*self.generators])
        if like.generator not in self.generators:
            raise MIMLError(
                f"New bags for {like.name} cannot be made from {self.noun}s, since its own were "
                "not. Give them in the form that it came in, or first make new bags for it."
            )
        return like.generator
