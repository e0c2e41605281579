"""Small images of bags, as data addresses."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from html import escape
from io import BytesIO
from math import ceil, sqrt
from typing import NamedTuple

from PIL import Image, ImageOps

from miml_core._runtime.keys import key_of
from miml_core.datasets import FORMATS, encode_picture, open_picture
from miml_core.views.cards.attachments import Attachment

LARGE, SMALL = 384, 192
_PIXELS_A_BYTE, _TINY_SIDE = 7, 72
_SHEET_PIXELS, _LARGEST_TILE = 13_000_000, 112


def data_address(encoded: bytes, file_format: str) -> str:
    return f"data:image/{file_format.lower()};base64,{b64encode(encoded).decode()}"


def _encoded(image: Image.Image) -> tuple[bytes, str]:
    """With its format. JPEG's blocks would show when a tiny picture is enlarged."""
    file_format = "PNG" if is_tiny(image) else "JPEG"
    return encode_picture(image, file_format, quality=82), file_format


def address(image: Image.Image) -> str:
    return data_address(*_encoded(image))


def is_tiny(image: Image.Image) -> bool:
    """Such a picture is drawn with sharp pixels, since smoothing would only blur it."""
    return max(image.size) <= _TINY_SIDE


class Thumbnail(NamedTuple):
    """`ratio` is width over height, and `look` a CSS class."""

    address: str
    ratio: float
    look: str

    @classmethod
    def of(cls, image: Image.Image, source: str = "") -> "Thumbnail":
        return cls(source or address(image), image.width / image.height, "tiny" * is_tiny(image))

    def tag(self, shape: str, alt: str) -> str:
        return (
            f'<img class="{shape} {self.look}" src="{self.address}" decoding="async" '
            f'alt="{escape(alt)}">'
        )


def thumbnail(picture: bytes, longest_side: int = LARGE) -> Thumbnail:
    """A small, plain JPEG goes as it is."""
    image: Image.Image = Image.open(BytesIO(picture), formats=FORMATS)
    is_plain = image.format == "JPEG" and image.mode == "RGB" and "exif" not in image.info
    if is_plain and len(picture) <= longest_side**2 / _PIXELS_A_BYTE:
        return Thumbnail.of(image, data_address(picture, "JPEG"))
    return Thumbnail.of(open_picture(picture, longest_side))


class Sheet(NamedTuple):
    """Square pictures in one image, row by row."""

    picture: Attachment
    columns: int
    rows: int


def sheet(bags: Sequence[int], picture_of: Callable[[int], bytes]) -> Sheet:
    # Whole blocks of the JPEG format, so that no picture's colors bleed into the next.
    side = min(_LARGEST_TILE, max(48, int(sqrt(_SHEET_PIXELS / len(bags))) // 16 * 16))
    columns = ceil(sqrt(len(bags)))
    rows = ceil(len(bags) / columns)

    def tile(bag: int) -> Image.Image:
        image = open_picture(picture_of(bag), side, slack=4)
        is_enlarged = is_tiny(image) and side > max(image.size)
        way = Image.Resampling.NEAREST if is_enlarged else Image.Resampling.BILINEAR
        return ImageOps.fit(image, (side, side), way)

    whole = Image.new("RGB", (columns * side, rows * side))
    with ThreadPoolExecutor(2) as threads:
        for number, image in enumerate(threads.map(tile, bags)):
            whole.paste(image, (number % columns * side, number // columns * side))
    content, file_format = _encoded(whole)
    picture = Attachment(key_of(content), f"image/{file_format.lower()}", partial(bytes, content))
    return Sheet(picture, columns, rows)
