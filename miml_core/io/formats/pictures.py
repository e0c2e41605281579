"""Photos, folders of tiles, and TIFF files whose pages are the tiles."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import DEFAULT_GENERATOR, PICTURE_GENERATORS, TILE_GENERATORS
from miml_core.io.files import InputFile
from miml_core.io.findings import Findings
from miml_core.io.formats.base import BagFormat
from miml_core.io.names import listed
from miml_core.io.options import ReadOptions, option_name
from miml_core.media.pictures.stacks import Page, on_one_scale, pages_of

_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff")


def _pages(file: InputFile, _: Findings) -> list[Page]:
    return list(pages_of(file.read()))


def _first_page(file: InputFile, _: Findings) -> tuple[Page, bool]:
    """With whether the file has more."""
    pages = pages_of(file.read())
    return next(pages), next(pages, None) is not None


def is_stack(file: InputFile) -> bool:
    with suppress(MIMLError):
        return file.suffix in (".tif", ".tiff") and _first_page(file, Findings(ReadOptions()))[1]
    return False


def _photos(contents: dict[str, Any], findings: Findings) -> dict[str, Any]:
    if stacks := [id_ for id_, (_, has_more) in contents.items() if has_more]:
        findings.notice(
            f"Only the first page is read of {listed(stacks, 6)}. To make each page an instance, "
            f"set {option_name('generator')} to tiles."
        )
        findings.offer(
            "generator", [*PICTURE_GENERATORS, *TILE_GENERATORS], PHOTOS.generator(findings)
        )
    return dict(zip(contents, on_one_scale([page for page, _ in contents.values()]), strict=True))


def _tiles(contents: dict[str, Any], _: Findings) -> dict[str, Any]:
    scaled = iter(on_one_scale([page for pages in contents.values() for page in pages]))
    return {id_: tuple(islice(scaled, len(pages))) for id_, pages in contents.items()}


PHOTOS = BagFormat("photo", _SUFFIXES, _first_page, PICTURE_GENERATORS, DEFAULT_GENERATOR, _photos)
STACKS = BagFormat("photo", _SUFFIXES, _pages, TILE_GENERATORS, "tiles", _tiles)
TILES = replace(STACKS, noun="tile folder", by_folder=True)
