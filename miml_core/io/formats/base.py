"""The kinds of format: by what they give, which is a set, a table, labels, or one bag."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Dataset
from miml_core.io.files import InputFile
from miml_core.io.findings import PREVIEW_ROWS, Findings
from miml_core.io.guessing import Guess
from miml_core.io.guessing.columns import LABELS_NAME
from miml_core.io.join import Annotations, Source
from miml_core.io.names import keyword
from miml_core.io.options import ReadOptions
from miml_core.io.tables.table import SAMPLE_ROWS, Table
from miml_core.io.tables.vector_cells import with_vectors_spread

Parts = tuple[Source, Annotations | None]
Read = Callable[[InputFile, Findings], Any]
Files = Mapping[str, Sequence[InputFile]]
"""Each bag's files, by its id."""
Dialect = Callable[[Table], Table | None]
"""Reads a table by one tool's rules, if it has that tool's signature."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SetFile(InputFile):
    """`read_set` also gets the other files, among which may be its list of labels."""

    read_set: Callable[[InputFile, Sequence[InputFile], Findings], Parts | Dataset]


@dataclass(frozen=True, eq=False, kw_only=True)
class TableFile(InputFile):
    """`reader` reads the whole table, or with `is_sample` at least its first rows."""

    reader: Callable[[InputFile, Findings, bool], Table]
    dialects: Sequence[Dialect] = ()

    def table(self, findings: Findings, is_sample: bool = False) -> Table:
        findings.previewed = self.name
        table = in_its_dialect(self.reader(self, findings, is_sample), self.dialects)
        findings.notice(*table.notices)
        findings.preview = table.without(table.vector[4:]).preview(PREVIEW_ROWS)
        return table

    @cached_property
    def sample(self) -> tuple[Table | None, Sequence[Sequence[str]]]:
        """The start of the table unless that is faulty, and some rows with any header."""
        findings = Findings(ReadOptions())
        with suppress(MIMLError):
            table = self.table(findings, is_sample=True).rows(slice(SAMPLE_ROWS))
            header, rows = table.without(table.vector).preview(SAMPLE_ROWS)
            return table, [header, *rows]
        return None, findings.preview[1] if findings.preview else []

    @property
    def may_be_readme(self) -> bool:
        """A .txt that merely lies in a folder or zip is a readme more often than a table."""
        return self.suffix == ".txt" and not (
            self.loose or LABELS_NAME.fullmatch(keyword(self.stem))
        )


def in_its_dialect(table: Table, dialects: Sequence[Dialect]) -> Table:
    table = with_vectors_spread(table)
    return next(filter(None, (dialect(table) for dialect in dialects)), table)


@dataclass(frozen=True)
class SetFormat:
    """One file has the bags, and usually their labels."""

    suffixes: tuple[str, ...]
    read: Callable[[InputFile, Sequence[InputFile], Findings], Parts | Dataset]

    def claim(self, files: Sequence[InputFile], _: Sequence[Dialect]) -> dict[InputFile, InputFile]:
        own = (file for file in files if file.suffix in self.suffixes)
        return {file: SetFile(**vars(file), read_set=self.read) for file in own}


@dataclass(frozen=True)
class TableFormat:
    """One file is a table: of instances or documents, of labels, or of both."""

    suffixes: tuple[str, ...]
    read: Callable[..., Table]
    recognizes: Callable[[InputFile], bool] = lambda _: True

    def reader(self, file: InputFile, findings: Findings, is_sample: bool) -> Table:
        return file.parsed_once(self.read)

    def claim(
        self, files: Sequence[InputFile], dialects: Sequence[Dialect]
    ) -> dict[InputFile, InputFile]:
        own = (file for file in files if file.suffix in self.suffixes and self.recognizes(file))
        return {
            file: TableFile(**vars(file), reader=self.reader, dialects=dialects) for file in own
        }


class RowFormat(TableFormat):
    """Its table has to be found among its rows, so `read` gets all that `reader` does."""

    def reader(self, file: InputFile, findings: Findings, is_sample: bool) -> Table:
        return self.read(file, findings, is_sample)


@dataclass(frozen=True)
class AnnotationFormat:
    """Many small files have the labels of other files, and together make one table.

    `recognize` picks its own among all files. `read` gets those, and all files.
    """

    title: str
    suffixes: tuple[str, ...]
    recognize: Callable[[Sequence[InputFile]], Sequence[InputFile]]
    read: Callable[[Sequence[InputFile], Sequence[InputFile]], Table]

    def claim(self, files: Sequence[InputFile], _: Sequence[Dialect]) -> dict[InputFile, InputFile]:
        if not (own := self.recognize(files)):
            return {}
        read = cache(partial(self.read, own, files))
        table = TableFile(self.title, own[0].open, reader=lambda *_: read())
        return dict.fromkeys(own, table)


class Instances(NamedTuple):
    """A bag as its own file has it, with the features' names and its rows and columns, if any."""

    values: Floats
    names: Sequence[str] = ()
    grid: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class BagFormat:
    """Each file is a bag, or with `by_folder` each folder of files. Features need no `generators`.

    `read` gives a file's content, and `finish` turns all contents into what a set keeps.
    `prepare` sees the files and their labels before any is read. It may amend the labels, and give
    a reader in place of `read`. `cut` may make several bags of a file, and
    `identity` is equal for the contents of two copies.
    """

    noun: str
    suffixes: tuple[str, ...]
    read: Read
    generators: Mapping[str, str] = field(default_factory=dict)
    usual_generator: str = ""
    finish: Callable[[dict[str, Any], Findings], dict[str, Any]] = lambda contents, _: contents
    by_folder: bool = False
    prepare: Callable[[Files, Annotations, Findings], tuple[Annotations, Read]] | None = None
    cut: Callable[[dict[str, Any], Annotations, Findings], tuple[dict[str, Any], Annotations]] = (
        lambda contents, labelling, _: (contents, labelling)
    )
    identity: Callable[[Any], str] = key_of

    def generator(self, findings: Findings) -> str | None:
        if not self.generators:
            return None
        if (like := findings.like) is None:
            return findings.settle(
                "generator", list(self.generators), Guess([self.usual_generator])
            )
        if like.generator not in self.generators:
            made = f"by {like.generator}" if like.generator else "elsewhere"
            raise MIMLError(
                f"The bags of {like.name} were made {made}, so new ones cannot be made from "
                f"{self.noun}s. Give them in the form that it came in, or re-bag it first."
            )
        return like.generator
