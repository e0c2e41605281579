"""Small images of bags, as data addresses."""

from base64 import b64encode
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from html import escape
from io import BytesIO
from math import ceil, sqrt
from typing import NamedTuple

from PIL import Image, ImageOps

from miml_core.datasets import FORMATS, encode_picture, open_picture

LARGE, SMALL = 384, 192
_PIXELS_A_BYTE = 7
_SHEET_PIXELS, _LARGEST_TILE = 13_000_000, 112


def _address(encoded: bytes, file_format: str) -> str:
    return f"data:image/{file_format.lower()};base64,{b64encode(encoded).decode()}"


def address(image: Image.Image, file_format: str = "JPEG") -> str:
    return _address(encode_picture(image, file_format, quality=82), file_format)


class Thumbnail(NamedTuple):
    """`ratio` is width over height."""

    address: str
    ratio: float


def image_tag(source: str, shape: str, alt: str) -> str:
    return f'<img class="{shape}" src="{source}" decoding="async" alt="{escape(alt)}">'


def thumbnail(picture: bytes, longest_side: int = LARGE) -> Thumbnail:
    """A small, plain JPEG goes as it is."""
    image: Image.Image = Image.open(BytesIO(picture), formats=FORMATS)
    is_plain = image.format == "JPEG" and image.mode == "RGB" and "exif" not in image.info
    if is_plain and len(picture) <= longest_side**2 / _PIXELS_A_BYTE:
        return Thumbnail(_address(picture, "JPEG"), image.width / image.height)
    image = open_picture(picture, longest_side)
    return Thumbnail(address(image), image.width / image.height)


class Sheet(NamedTuple):
    """Square pictures in one image, row by row."""

    address: str
    columns: int
    rows: int


def sheet(pictures: Sequence[bytes]) -> Sheet:
    # Whole blocks of the JPEG format, so that no picture's colors bleed into the next.
    side = min(_LARGEST_TILE, max(48, int(sqrt(_SHEET_PIXELS / len(pictures))) // 16 * 16))
    columns = ceil(sqrt(len(pictures)))
    rows = ceil(len(pictures) / columns)

    def tile(picture: bytes) -> Image.Image:
        return ImageOps.fit(open_picture(picture, 2 * side), (side, side))

    whole = Image.new("RGB", (columns * side, rows * side))
    with ThreadPoolExecutor(2) as threads:
        for number, image in enumerate(threads.map(tile, pictures)):
            whole.paste(image, (number % columns * side, number // columns * side))
    return Sheet(address(whole), columns, rows)
