"""Files or subfolders that are one bag each, joined with their labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from statistics import median
from typing import Any

from miml_core._runtime.cache import bytes_held
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts, check_unpacked
from miml_core._runtime.progress import check, report
from miml_core.datasets.bags import Floats
from miml_core.datasets.choices import TILE_GENERATORS
from miml_core.datasets.dataset import Dataset
from miml_core.io.files import InputFile
from miml_core.io.findings import Findings
from miml_core.io.formats.arrays import ARRAYS
from miml_core.io.formats.base import BagFormat, Instances, Read, TableFile
from miml_core.io.formats.documents import DOCUMENTS
from miml_core.io.formats.number_tables import NUMBER_TABLES, share_of_numbers
from miml_core.io.formats.pictures import PHOTOS, STACKS, TILES, is_stack
from miml_core.io.formats.registry import BAG_FORMATS
from miml_core.io.guessing.files import holds_only_labels, lists_bags, says_labels
from miml_core.io.guessing.measurements import has_vectors
from miml_core.io.join import Annotations, Source, join
from miml_core.io.names import folded, keyword, listed
from miml_core.io.options import option_name
from miml_core.io.subfolders import from_subfolders, merge_copies
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.label_table import from_tables, kept_ids

_ABOUT_THE_FOLDER = ("readme", "license", "licence")
_FILES_TRIED = 5
# Fewer tables of numbers, with no labels, are more likely the parts of one set.
_FEWEST_BAGS = 5


@dataclass(frozen=True)
class Album:
    """`files` has each bag's files, by its id in `index`."""

    kind: BagFormat
    index: BagIndex
    files: dict[str, list[InputFile]]

    @classmethod
    def of(cls, files: Sequence[InputFile], kind: BagFormat) -> "Album":
        by_path: dict[str, list[InputFile]] = defaultdict(list)
        for file in files:
            by_path[file.path.rpartition("/")[0] if kind.by_folder else file.path].append(file)
        check_counts(bags=len(by_path))
        if not kind.by_folder and (twice := [p for p, own in by_path.items() if len(own) > 1]):
            raise MIMLError(f"Several {kind.noun}s are called {listed(twice[:1])}. Rename them.")
        suffixes = () if kind.by_folder else kind.suffixes
        paths = [path or "tiles" for path in by_path]
        index = BagIndex(
            paths, kind.noun, suffixes, any_suffix=kind.by_folder or not kind.generators
        )
        return cls(kind, index, dict(zip(index.ids, by_path.values(), strict=True)))

    def holds(self) -> set[InputFile]:
        return {file for own in self.files.values() for file in own}

    def listings(self, tables: Iterable[TableFile]) -> list[TableFile]:
        return [t for t in tables if lists_bags(t.path, _first_rows(t), self.index)]


def _first_rows(file: TableFile) -> Sequence[Sequence[str]]:
    table, rows = file.sample
    return (
        [[*cells, *(a for cell in cells for a in table.aliases(cell))] for cells in rows]
        if table
        else rows
    )


def _is_about_the_folder(file: InputFile) -> bool:
    return keyword(file.stem.partition(".")[0]) in _ABOUT_THE_FOLDER


def album_among(files: Sequence[InputFile], findings: Findings) -> Album | None:
    """The files that a table lists. Failing that, any that lie beside no table of features."""
    if findings.options.data_file:
        return None
    tables = [file for file in files if isinstance(file, TableFile)]
    top = min((file.path.count("/") for file in files), default=0)
    about = [f for f in files if _is_about_the_folder(f) and f.path.count("/") == top]
    by_kind = {
        kind: [f for f in files if f.suffix in kind.suffixes and f not in about]
        for kind in BAG_FORMATS
    }
    numbers, texts = by_kind.pop(NUMBER_TABLES), by_kind.pop(DOCUMENTS)
    albums = [_album_of(own, kind, tables, findings) for kind, own in by_kind.items() if own]
    if not _wanted_generator(findings):
        albums = [one for one in albums if not _is_described(one, files, tables)]
    # A cover picture may lie among sounds, and a jingle among photos.
    albums.sort(key=lambda album: -len(album.holds()) * bool(album.kind.generators))
    if listed_album := next((album for album in albums if album.listings(tables)), None):
        return listed_album
    has_features = not all(t.may_be_readme or holds_only_labels(t.sample[0]) for t in tables)
    # Beside other files, an array may be anything, and so may one folder of photos.
    for album in sorted(albums, key=lambda album: not album.kind.generators):
        folders = {file.folder for file in album.holds()}
        if not has_features or (album.kind.generators and len(folders) > 1):
            return album
    return _album_of_numbers(numbers, tables, findings) or _album_of_texts(texts, tables, findings)


def _is_described(album: Album, files: Sequence[InputFile], tables: Sequence[TableFile]) -> bool:
    """Tell whether photos or sounds come with vectors of the user's own, which go before ours."""
    if not album.kind.generators:
        return False
    stems = {folded(name) for file in album.holds() for name in (file.stem, file.name)}
    twins = [
        file
        for file in files
        if folded(file.stem) in stems and file.suffix in (*ARRAYS.suffixes, ".csv", ".tsv")
    ]
    if 2 * len(twins) > len(album.files):
        return twins[0].suffix in ARRAYS.suffixes or share_of_numbers(twins[0]) == 1
    return any(has_vectors(table.sample[0]) for table in album.listings(tables))


def _wanted_generator(findings: Findings) -> str | None:
    return findings.options.generator if findings.like is None else findings.like.generator


def _album_of(
    files: Sequence[InputFile], kind: BagFormat, tables: Sequence[TableFile], findings: Findings
) -> Album:
    album, wanted = Album.of(files, kind), _wanted_generator(findings)
    if kind is not PHOTOS:
        return album
    tiles, stacks = Album.of(files, TILES), list(map(is_stack, files[:_FILES_TRIED]))
    if len(tiles.files) > 1 and not album.listings(tables) and tiles.listings(tables):
        return tiles
    if wanted in TILE_GENERATORS or (wanted is None and all(stacks)):
        return Album.of(files, STACKS) if any(map(is_stack, files)) else tiles
    return album


def _album_of_numbers(
    files: Sequence[InputFile], tables: Sequence[TableFile], findings: Findings
) -> Album | None:
    """Tables of numbers, if another table lists them, or if there is nothing else."""
    shares = [share_of_numbers(file) for file in files[:: 1 + len(files) // _FILES_TRIED]]
    if len(files) < 2 or _wanted_generator(findings) or median(shares) <= 0.5:
        return None
    candidates = {*files}
    others = [
        t
        for t in tables
        if t not in candidates or says_labels(t.stem) or share_of_numbers(t) <= 0.5
    ]
    listings = Album.of(files, NUMBER_TABLES).listings(others)
    own = [file for file in files if file not in listings]
    folders = [file.folder for file in own]
    are_filed = len({*folders}) < len(own) and len({*folders}) > 1
    are_new = findings.like is not None and not any(
        t.sample[0] and t.sample[0].called(findings.like.id_column or "bag") for t in tables[:1]
    )
    is_plain = (
        not others and min(shares) == 1 and (are_filed or are_new or len(own) >= _FEWEST_BAGS)
    )
    return Album.of(own, NUMBER_TABLES) if own and (listings or is_plain) else None


def _album_of_texts(
    files: Sequence[InputFile], tables: Sequence[TableFile], findings: Findings
) -> Album | None:
    wants_texts = findings.like is not None and findings.like.generator in DOCUMENTS.generators
    if len(files) < (1 if wants_texts else 2):
        return None
    proper = [file for file in tables if file.suffix not in DOCUMENTS.suffixes]
    listings = Album.of(files, DOCUMENTS).listings(proper or tables)
    if (
        not listings
        and not all(t.may_be_readme for t in tables)
        and not (wants_texts and not proper)
    ):
        return None
    return Album.of([file for file in files if file not in listings], DOCUMENTS)


def read_album(album: Album, files: Sequence[InputFile], name: str, findings: Findings) -> Dataset:
    index, generator, own = album.index, album.kind.generator(findings), album.holds()
    candidates = [file for file in files if isinstance(file, TableFile) and file not in own]
    wanted = folded(findings.options.label_file or "")
    sure = [
        f for f in candidates if not f.may_be_readme or wanted in (folded(f.name), folded(f.path))
    ]
    for file in candidates if album.kind is not DOCUMENTS else ():
        if file.may_be_readme and _looks_like_labels(file, index):
            with findings.about(file.name):
                file.text()  # raises, so that it is not passed over for its encoding
    tables = sure or album.listings(candidates)
    labelling = from_tables(tables, index, findings)
    by_folder = labelling is None and (labelling := from_subfolders(index, findings)) is not None
    if labelling is None and findings.like is None:
        _question_tables(index, tables, [f for f in candidates if f not in tables], findings)
    if by_folder and tables:
        findings.notice(f"No table names a {index.noun}, so the subfolders are the labels.")
    labelling = labelling or Annotations.unknown(index.ids)
    kept, read = (
        {id_: album.files[id_] for id_ in kept_ids(index, labelling, findings)},
        album.kind.read,
    )
    if album.kind.prepare:
        labelling, read = album.kind.prepare(kept, labelling, findings)
    contents = load(album, list(kept), read, findings)
    if by_folder:
        identities = {id_: album.kind.identity(own) for id_, own in contents.items()}
        labelling = merge_copies(labelling, identities, index.noun, findings)
        contents = {id_: contents[id_] for id_ in labelling.ids}
    contents, labelling = album.kind.cut(contents, labelling, findings)
    if generator is not None:
        source = Source(name, list(contents), list(contents.values()), generator=generator)
        return join(source, labelling, findings)
    if len(stems := [id_.rpartition(".")[0] for id_ in contents]) == len({*stems}):
        labelling = replace(labelling.for_ids(list(contents)), ids=stems)
        contents = dict(zip(stems, contents.values(), strict=True))
    bags, features = _with_one_set_of_features(contents)
    grids = {id_: one.grid for id_, one in contents.items()}
    return join(
        Source(name, list(bags), list(bags.values()), features, grids=grids), labelling, findings
    )


def _looks_like_labels(file: InputFile, index: BagIndex) -> bool:
    """Tell by a file's name, or by the names in its bytes, whichever way its text is encoded."""
    if says_labels(file.stem) or index.named(file.stem.partition(".")[0]):
        return True
    content = file.read().replace(b"\0", b"")
    names = (id_.rpartition("/")[2].encode() for id_ in index.ids[:_FILES_TRIED])
    return not _is_about_the_folder(file) and any(
        name in content for name in (b"Begin Time", *names)
    )


def _question_tables(
    index: BagIndex, tables: Sequence[InputFile], others: Sequence[InputFile], findings: Findings
) -> None:
    """No labels were found. Beside a table, that is more likely a slip than a set without any."""
    if tables:
        raise MIMLError(
            f"No column of {listed([table.name for table in tables])} names a {index.noun}. Add "
            f"one of file names (such as {listed(index.ids[:2])}), or leave the table out."
        )
    if others:
        names = listed([file.name for file in others], 4)
        findings.notice(f"If {names} holds the labels, set {option_name('label_file')}.")


def load(album: Album, ids: Sequence[str], read: Read, findings: Findings) -> dict[str, Any]:
    """The contents of those bags that can be read. A notice names the other files."""
    contents, kind, size = {}, album.kind, 0
    unreadable: dict[str, list[str]] = defaultdict(list)
    for done, id_ in enumerate(ids):
        report(f"Reading {len(ids):,} {kind.noun}s", done / len(ids))
        loaded = []
        for file in album.files[id_]:
            check()
            try:
                loaded.append(read(file, findings))
            except MIMLError as error:
                unreadable[str(error)].append(f"{id_}/{file.name}" if kind.by_folder else id_)
        check_unpacked(size := size + bytes_held(loaded))
        if loaded:
            contents[id_] = [*chain(*loaded)] if kind.by_folder else loaded[0]
    if not contents:
        none = f"None of the {kind.noun}s can be read." * (len(ids) > 1)
        raise MIMLError(" ".join([none, *unreadable]))
    for reason, names in unreadable.items():
        what = "tiles" if kind.by_folder else f"{kind.noun}s"
        findings.notice(f"Left out {what} that cannot be read: {listed(names, 6)}. {reason}")
    return kind.finish(contents, findings)


def _with_one_set_of_features(
    bags: dict[str, Instances],
) -> tuple[dict[str, Floats], Sequence[str]]:
    """Columns that have names may come in any order and letter case."""
    columns = {id_: list(map(folded, one.names)) for id_, one in bags.items()}
    shapes = {id_: (one.values.shape[1], frozenset(columns[id_])) for id_, one in bags.items()}
    usual = Counter(shapes.values()).most_common(1)[0][0]
    if odd := [id_ for id_, shape in shapes.items() if shape != usual]:
        raise MIMLError(
            f"Most files have the same {usual[0]:,} columns, but not {listed(odd, 6)}. Save each "
            "with one row per instance, and the same features as its columns."
        )
    order = columns[first := next(iter(bags))]
    return {
        id_: one.values[:, list(map(own.index, order))]
        if (own := columns[id_]) != order
        else one.values
        for id_, one in bags.items()
    }, bags[first].names
