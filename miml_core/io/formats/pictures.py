"""Photos, folders of tiles, and TIFF files whose pages are the tiles."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import DEFAULT_GENERATOR, PICTURE_GENERATORS, TILE_GENERATORS
from miml_core.io.files import InputFile
from miml_core.io.formats.base import BagFormat, Contents
from miml_core.io.names import listed
from miml_core.io.options import option_name
from miml_core.io.report import offer, warn
from miml_core.io.request import ReadRequest
from miml_core.media.pictures.stacks import Page, on_one_scale, pages_of

_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff")


def _first_page(file: InputFile, _: object = None) -> tuple[Page, bool]:
    """Return the first page, and whether the file has more."""
    pages = pages_of(file.read())
    return next(pages), next(pages, None) is not None


def is_stack(file: InputFile) -> bool:
    """Tell whether a file is a TIFF of several pages."""
    with suppress(MIMLError):
        return file.suffix in (".tif", ".tiff") and _first_page(file)[1]
    return False


def _photos(contents: Contents, request: ReadRequest) -> Contents:
    if stacks := [id_ for id_, (_, has_more) in contents.items() if has_more]:
        warn(
            f"Only the first page is read of {listed(stacks, 6)}. To make each page an instance, "
            f"set {option_name('generator')} to tiles."
        )
        offer("generator", [*PICTURE_GENERATORS, *TILE_GENERATORS], str(PHOTOS.generator(request)))
    return dict(zip(contents, on_one_scale([page for page, _ in contents.values()]), strict=True))


def _tiles(contents: Contents, _: object) -> Contents:
    scaled = iter(on_one_scale([*chain(*contents.values())]))
    return {id_: tuple(islice(scaled, len(pages))) for id_, pages in contents.items()}


PHOTOS = BagFormat(_SUFFIXES, "photo", _first_page, PICTURE_GENERATORS, DEFAULT_GENERATOR, _photos)
STACKS = BagFormat(
    _SUFFIXES, "photo", lambda file, _: [*pages_of(file.read())], TILE_GENERATORS, "tiles", _tiles
)
TILES = replace(STACKS, noun="tile folder", by_folder=True)
