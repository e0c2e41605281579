"""Files or subfolders that are one bag each, joined with their labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from posixpath import basename

from miml_core._runtime.cache import bytes_held
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts, check_unpacked
from miml_core._runtime.progress import check, report
from miml_core.datasets.dataset import Dataset
from miml_core.io.facts import Annotations, Facts
from miml_core.io.files import Files, InputFile
from miml_core.io.formats.base import (
    BagFormat,
    Contents,
    Instances,
    ReadBag,
    TableFiles,
    tables_among,
)
from miml_core.io.formats.documents import DOCUMENTS
from miml_core.io.guessing.files import lists_bags, says_labels
from miml_core.io.iterables import grouped_by, without
from miml_core.io.join import Source, join
from miml_core.io.names import folded, keyword, listed, places_among, quoted
from miml_core.io.options import option_name
from miml_core.io.report import about, warn
from miml_core.io.request import ReadRequest
from miml_core.io.subfolders import from_subfolders, merge_copies
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.label_table import from_tables, kept_ids

FILES_TRIED = 5


class BagFiles:
    """Files of one format. `by_id` has each bag's files, under its id in `index`."""

    def __init__(self, files: Files, format: BagFormat) -> None:
        by_folder = format.by_folder
        by_path = grouped_by(lambda file: file.folder if by_folder else file.path, files)
        check_counts(bags=len(by_path))
        for path, namesakes in by_path.items():
            if len(namesakes) > 1 and not by_folder:
                raise MIMLError(f"Several {format.noun}s are called {quoted(path)}. Rename them.")
        self.files = files
        self.format = format
        self.index = BagIndex(
            [path or "tiles" for path in by_path],
            format.noun,
            () if by_folder else format.suffixes,
            any_suffix=by_folder or not format.generators,
        )
        self.by_id = dict(zip(self.index.ids, by_path.values(), strict=True))

    def listings(self, tables: TableFiles) -> TableFiles:
        """Pick the tables whose rows name these bags."""
        return [table for table in tables if lists_bags(table.path, table.first_rows, self.index)]

    def load(self, ids: Sequence[str], read: ReadBag, request: ReadRequest) -> Contents:
        """Return the contents of those bags that can be read. A notice names the other files."""
        contents = {}
        size = 0
        by_folder = self.format.by_folder
        noun = self.index.noun
        unreadable = defaultdict(list)
        for done, id_ in enumerate(ids):
            report(f"Reading {len(ids):,} {noun}s", done / len(ids))
            loaded = []
            for file in self.by_id[id_]:
                check()
                try:
                    loaded.append(read(file, request))
                except MIMLError as error:
                    unreadable[str(error)].append(f"{id_}/{file.name}" if by_folder else id_)
            size += bytes_held(loaded)
            check_unpacked(size)
            if loaded:
                contents[id_] = [*chain(*loaded)] if by_folder else loaded[0]
        if not contents:
            raise MIMLError(f"No {noun} can be read. {' '.join(unreadable)}")
        for reason, names in unreadable.items():
            warn(f"Left out files that cannot be read: {listed(names, 6)}. {reason}")
        return self.format.finish(contents, request)


def is_about_the_folder(file: InputFile) -> bool:
    """Tell whether a file is called like a readme or a license."""
    return keyword(file.stem.partition(".")[0]) in ("readme", "license", "licence")


def read_bag_files(
    bags: BagFiles, files: Files, name: str, request: ReadRequest
) -> tuple[Dataset, Annotations]:
    """Read the bags, with their labels from a table among `files` or from their subfolders."""
    format = bags.format
    generator = format.generator(request)
    read = format.read
    annotations, are_filed = _labels(bags, tables_among(without(files, bags.files)), request)
    ids = kept_ids(bags.index, annotations, request)
    if format.prepare:
        kept = {id_: bags.by_id[id_][0] for id_ in ids}
        annotations, request, read = format.prepare(kept, annotations, request)
    contents = bags.load(ids, read, request)
    if are_filed:
        identities = {id_: format.identity(contents[id_]) for id_ in contents}
        annotations = merge_copies(annotations, identities, format.noun)
        contents = {id_: contents[id_] for id_ in annotations.bags}
    if format.cut:
        contents, annotations = format.cut(contents, annotations, request)
    names: Sequence[str] = ()
    if not generator:
        contents, names = _with_one_set_of_features(contents)
        stems = {id_.rpartition(".")[0]: id_ for id_ in contents}
        if len(stems) == len(contents):
            annotations = replace(annotations, bags={to: annotations[stems[to]] for to in stems})
            contents = {to: contents[stems[to]] for to in stems}
    source = Source(name or f"{format.noun}s", contents, names, generator)
    return join(source, annotations, request), annotations


def _labels(bags: BagFiles, others: TableFiles, request: ReadRequest) -> tuple[Annotations, bool]:
    """Return the bags' labels, and whether those are their subfolders."""
    index = bags.index
    wanted = folded(request.label_file or "")
    for file in others:
        if bags.format is not DOCUMENTS and file.may_be_readme and _looks_like_labels(file, index):
            with about(file.name):
                file.text()  # raises, so that it is not passed over for its encoding
    tables = [
        file
        for file in others
        if not file.may_be_readme or wanted in (folded(file.name), folded(file.path))
    ] or bags.listings(others)
    if annotations := from_tables(tables, index, request):
        return annotations, False
    if annotations := from_subfolders(index, request):
        if tables:
            warn(f"No table names a {index.noun}, so the subfolders are the labels.")
        return annotations, True
    # Beside a table, this is more likely a slip than a set without labels.
    if tables and not request.like:
        raise MIMLError(
            f"No column of {listed(table.name for table in tables)} names a {index.noun}. Add "
            f"one of file names (such as {listed(index.ids[:2])}), or leave the table out."
        )
    if others and not request.like:
        warn(
            f"If {listed([file.name for file in others], 4)} holds the labels, set "
            f"{option_name('label_file')}."
        )
    return Annotations(dict.fromkeys(index.ids, Facts())), False


def _looks_like_labels(file: InputFile, index: BagIndex) -> bool:
    """Tell by a file's name, or by the names in its bytes, whichever way its text is encoded."""
    if says_labels(file.stem) or index.named(file.stem.partition(".")[0]):
        return True
    content = file.read().replace(b"\0", b"")
    names = ["Begin Time", *map(basename, index.ids[:FILES_TRIED])]
    return not is_about_the_folder(file) and any(name.encode() in content for name in names)


def _with_one_set_of_features(bags: Mapping[str, Instances]) -> tuple[Contents, Sequence[str]]:
    """Bring columns that have names into one order, whatever their letter case."""
    alike = grouped_by(
        lambda id_: (bags[id_].values.shape[-1], *sorted(map(folded, bags[id_].names))), bags
    )
    usual = max(alike.values(), key=len)
    values, names = bags[usual[0]]
    if odd := without(bags, usual):
        raise MIMLError(
            f"Most files have the same {values.shape[-1]:,} columns, but not {listed(odd, 6)}. "
            "Save each with one row per instance, and the same features as its columns."
        )
    return {
        id_: bag if own == names else bag[:, places_among(own, names)]
        for id_, (bag, own) in bags.items()
    }, names
