"""Which of the files that were given are one bag each, if any are."""

from statistics import median

from miml_core.datasets.choices import TILE_GENERATORS
from miml_core.io.bag_files import FILES_TRIED, BagFiles, is_about_the_folder
from miml_core.io.files import Files, with_suffix
from miml_core.io.formats.arrays import ARRAYS
from miml_core.io.formats.base import BagFormat, TableFiles, tables_among
from miml_core.io.formats.documents import DOCUMENTS
from miml_core.io.formats.number_tables import NUMBER_TABLES, share_of_numbers
from miml_core.io.formats.pictures import PHOTOS, STACKS, TILES, is_stack
from miml_core.io.formats.registry import BAG_FORMATS
from miml_core.io.guessing.files import holds_only_labels, says_labels
from miml_core.io.guessing.measurements import has_vectors
from miml_core.io.iterables import without
from miml_core.io.names import folded
from miml_core.io.request import ReadRequest

# Fewer tables of numbers, with no labels, are more likely the parts of one set.
_FEWEST_BAGS = 5


def bag_files_among(files: Files, request: ReadRequest) -> BagFiles | None:
    """Pick the files that a table lists. Failing that, any that lie beside no table of features."""
    if request.data_file:
        return None
    tables = tables_among(files)
    top = min((file.path.count("/") for file in files), default=0)
    rest = [file for file in files if file.path.count("/") > top or not is_about_the_folder(file)]
    candidates = [
        _of_format(format.among(rest), format, tables, request)
        for format in without(BAG_FORMATS, [NUMBER_TABLES, DOCUMENTS])
        if format.among(rest)
    ]
    if not request.wanted_generator:
        candidates = [bags for bags in candidates if not _come_with_vectors(bags, files)]
    # A cover picture may lie among sounds, and a jingle among photos.
    candidates.sort(key=lambda bags: -len(bags.files) if bags.format.generators else 0)
    for bags in candidates:
        if bags.listings(tables):
            return bags
    # Beside a table of features, an array may be anything, and so may one folder of photos.
    for bags in candidates:
        if (bags.format.generators and len({file.folder for file in bags.files}) > 1) or all(
            table.may_be_readme or holds_only_labels(table.sample) for table in tables
        ):
            return bags
    return _number_tables(NUMBER_TABLES.among(rest), tables, request) or _documents(
        DOCUMENTS.among(rest), tables, request
    )


def _come_with_vectors(bags: BagFiles, files: Files) -> bool:
    """Tell whether photos or sounds come with vectors of the user's own, which go before ours."""
    if not bags.format.generators:
        return False
    stems = {folded(name) for file in bags.files for name in (file.stem, file.name)}
    arrays = with_suffix(files, *ARRAYS.suffixes, ".csv", ".tsv")
    twins = [file for file in arrays if folded(file.stem) in stems]
    if 2 * len(twins) > len(bags.by_id):
        return twins[0].suffix in ARRAYS.suffixes or share_of_numbers(twins[0]) == 1
    return any(
        has_vectors(table.sample) for table in bags.listings(tables_among(files)) if table.sample
    )


def _of_format(
    files: Files, format: BagFormat, tables: TableFiles, request: ReadRequest
) -> BagFiles:
    """Make a bag of each file, unless they are pictures that are the tiles of larger bags."""
    bags = BagFiles(files, format)
    wanted = request.wanted_generator
    if format is not PHOTOS:
        return bags
    tiles = BagFiles(files, TILES)
    if len(tiles.by_id) > 1 and not bags.listings(tables) and tiles.listings(tables):
        return tiles
    if wanted in TILE_GENERATORS or (not wanted and all(map(is_stack, files[:FILES_TRIED]))):
        return BagFiles(files, STACKS) if any(map(is_stack, files)) else tiles
    return bags


def _number_tables(files: Files, tables: TableFiles, request: ReadRequest) -> BagFiles | None:
    """Take tables of numbers for bags if another table lists them, or if there is nothing else."""
    shares = [share_of_numbers(file) for file in files[:: 1 + len(files) // FILES_TRIED]]
    if len(files) < 2 or request.wanted_generator or median(shares) <= 0.5:
        return None
    candidates = {*files}
    others = [
        table
        for table in tables
        if table not in candidates or says_labels(table.stem) or share_of_numbers(table) <= 0.5
    ]
    listings = BagFiles(files, NUMBER_TABLES).listings(others)
    files = without(files, listings)
    are_filed = 1 < len({file.folder for file in files}) < len(files)
    are_new = request.like and not any(
        table.sample and table.sample.called(request.like.id_column or "bag")
        for table in tables[:1]
    )
    is_plain = (
        not others and min(shares) == 1 and (are_filed or are_new or len(files) >= _FEWEST_BAGS)
    )
    return BagFiles(files, NUMBER_TABLES) if files and (listings or is_plain) else None


def _documents(files: Files, tables: TableFiles, request: ReadRequest) -> BagFiles | None:
    are_wanted = request.like and request.like.generator in DOCUMENTS.generators
    if len(files) < (1 if are_wanted else 2):
        return None
    proper = without(tables, DOCUMENTS.among(tables))
    listings = BagFiles(files, DOCUMENTS).listings(proper or tables)
    if listings or all(table.may_be_readme for table in tables) or (are_wanted and not proper):
        return BagFiles(without(files, listings), DOCUMENTS)
    return None
