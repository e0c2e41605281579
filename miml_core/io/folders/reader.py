"""Files or subfolders that are one bag each, joined with their labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts, check_unpacked
from miml_core._runtime.progress import check, report
from miml_core.datasets.choices import TILE_GENERATORS
from miml_core.datasets.dataset import Dataset
from miml_core.io.findings import Findings, keyword, listed, option_name
from miml_core.io.folders.kinds import ARRAYS, DOCUMENTS, PHOTOS, TILES, Kind
from miml_core.io.folders.subfolders import from_subfolders, merge_copies
from miml_core.io.input_files import InputFile
from miml_core.io.join import Annotations, Source, join
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.label_table import (
    from_tables,
    holds_only_labels,
    kept_ids,
    label_tables,
    lists_bags,
)
from miml_core.io.tables.rows import may_be_readme

_ABOUT_THE_FOLDER = ("readme", "license", "licence")


@dataclass(frozen=True)
class Album:
    """`files` has each bag's files, by its id in `index`."""

    kind: Kind
    index: BagIndex
    files: dict[str, list[InputFile]]

    @classmethod
    def of(cls, files: Sequence[InputFile], kind: Kind) -> "Album":
        by_path: dict[str, list[InputFile]] = defaultdict(list)
        for file in files:
            by_path[file.path.rpartition("/")[0] if kind is TILES else file.path].append(file)
        check_counts(bags=len(by_path))
        if kind is not TILES and (twice := [p for p, own in by_path.items() if len(own) > 1]):
            raise MIMLError(f"Several {kind.noun}s are called {listed(twice[:1])}. Rename them.")
        suffixes = () if kind is TILES else kind.suffixes
        paths = [path or "tiles" for path in by_path]
        index = BagIndex(paths, kind.noun, suffixes, any_suffix=kind in (TILES, ARRAYS))
        return cls(kind, index, dict(zip(index.ids, by_path.values(), strict=True)))

    def holds(self) -> set[InputFile]:
        return {file for own in self.files.values() for file in own}


def album_among(
    files: Sequence[InputFile], tables: Sequence[InputFile], findings: Findings
) -> Album | None:
    """The feature files, or else the photos, or else the text files if they are documents."""

    def of_kind(kind: Kind) -> list[InputFile]:
        return [file for file in files if file.suffix in kind.suffixes]

    def is_listed(album: Album) -> bool:
        return any(lists_bags(table, album.index) for table in tables)

    def are_labels() -> Iterator[bool]:
        return (holds_only_labels(table) for table in tables)

    like, options = findings.like, findings.options
    if options.data_file:
        return None
    has_tables = not all(map(may_be_readme, tables))
    if arrays := of_kind(ARRAYS):
        album = Album.of(arrays, ARRAYS)
        # Beside a table of features or photos, an array may be anything.
        are_alone = not of_kind(PHOTOS) and (not has_tables or all(are_labels()))
        if are_alone or is_listed(album):
            return album
    if pictures := of_kind(PHOTOS):
        photos, tiles = Album.of(pictures, PHOTOS), Album.of(pictures, TILES)
        are_beside_features = has_tables and not any(are_labels())
        if are_beside_features and len(tiles.files) == 1 and not is_listed(photos):
            return None
        if (options.generator if like is None else like.generator) in TILE_GENERATORS:
            return tiles
        return (
            tiles if len(tiles.files) > 1 and not is_listed(photos) and is_listed(tiles) else photos
        )
    top = min(file.path.count("/") for file in files) if files else 0
    about = [f for f in files if keyword(f.stem) in _ABOUT_THE_FOLDER and f.path.count("/") == top]
    texts = [file for file in of_kind(DOCUMENTS) if file not in about]
    wants_texts = like is not None and like.generator in DOCUMENTS.generators
    if len(texts) < (1 if wants_texts else 2):
        return None
    album = Album.of(texts, DOCUMENTS)
    proper = [file for file in tables if file.suffix not in DOCUMENTS.suffixes]
    listing = [table for table in proper or tables if lists_bags(table, album.index)]
    if not listing and has_tables and not (wants_texts and not proper):
        return None
    return Album.of([file for file in texts if file not in listing], DOCUMENTS)


def read_album(album: Album, tables: Sequence[InputFile], name: str, findings: Findings) -> Dataset:
    index, generator, own = album.index, album.kind.generator(findings), album.holds()
    candidates = [file for file in tables if file not in own]
    tables = label_tables(candidates, index, findings)
    labelling = from_tables(tables, index, findings)
    by_folder = labelling is None and (labelling := from_subfolders(index, findings)) is not None
    if labelling is None and findings.like is None:
        raise _no_labels(index, tables, [file for file in candidates if file not in tables])
    if by_folder and tables:
        findings.notice(f"No table names a {index.noun}, so the subfolders are the labels.")
    labelling = labelling or Annotations.unknown(index.ids)
    # Photos without labels were always left out, and programs may count on that.
    usual = "drop" if album.kind is PHOTOS else "keep"
    contents = _load(album, kept_ids(index, labelling, findings, usual), findings)
    if by_folder:
        labelling = merge_copies(labelling, contents, index.noun, findings)
        contents = {id_: contents[id_] for id_ in labelling.ids}
    if generator is None:
        _require_one_width(contents)
    if album.kind is ARRAYS and len(stems := [i.rpartition(".")[0] for i in contents]) == len(
        {*stems}
    ):
        labelling = replace(labelling.for_ids(list(contents)), ids=stems)
        contents = dict(zip(stems, contents.values(), strict=True))
    return join(
        Source(name, list(contents), list(contents.values()), generator=generator),
        labelling,
        findings,
    )


def _no_labels(
    index: BagIndex, tables: Sequence[InputFile], passed_over: Sequence[InputFile]
) -> MIMLError:
    problem = f"The {index.noun}s have no labels"
    if tables:
        problem = f"No column of {listed([table.name for table in tables])} names a {index.noun}"
    others = listed([file.name for file in passed_over], 4)
    hint = f" If {others} is that table, set {option_name('label_file')}." * bool(others)
    return MIMLError(
        f"{problem}. Add a table with a column of file names (such as {listed(index.ids[:2])}) and "
        f"the labels, or one subfolder a label.{hint}"
    )


def _load(album: Album, ids: Sequence[str], findings: Findings) -> dict[str, Any]:
    """The contents of those bags that can be read. A notice names the other files."""
    contents, kind, size = {}, album.kind, 0
    unreadable: dict[str, list[str]] = defaultdict(list)
    for done, id_ in enumerate(ids):
        report(f"Reading {len(ids):,} {kind.noun}s", done / len(ids))
        loaded = []
        for file in album.files[id_]:
            check()
            try:
                loaded.append(kind.load(file, findings))
            except MIMLError as error:
                unreadable[str(error)].append(f"{id_}/{file.name}" if kind is TILES else id_)
        check_unpacked(size := size + sum(getattr(one, "nbytes", len(one)) for one in loaded))
        if loaded:
            contents[id_] = tuple(loaded) if kind is TILES else loaded[0]
    if not contents:
        raise MIMLError(" ".join([f"None of the {kind.noun}s can be read.", *unreadable]))
    for reason, names in unreadable.items():
        what = "tiles" if kind is TILES else f"{kind.noun}s"
        findings.notice(f"Left out {what} that cannot be read: {listed(names, 6)}. {reason}")
    return contents


def _require_one_width(bags: dict[str, Any]) -> None:
    usual = Counter(bag.shape[1] for bag in bags.values()).most_common(1)[0][0]
    if odd := [id_ for id_, bag in bags.items() if bag.shape[1] != usual]:
        raise MIMLError(
            f"Most files have {usual:,} columns, but not {listed(odd, 6)}. Save each with one row "
            "per instance, and the same features as its columns."
        )
