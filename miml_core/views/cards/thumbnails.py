"""Small images of bags, as data addresses."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from math import ceil, sqrt
from typing import NamedTuple

from PIL import Image, ImageOps

from miml_core._runtime.keys import key_of
from miml_core.datasets import encode_picture, open_picture
from miml_core.views.cards.attachments import Attachment

LARGE, SMALL = 384, 192
_TINY_SIDE = 72
_SHEET_PIXELS, _LARGEST_TILE = 13_000_000, 112


def data_address(encoded: bytes, file_format: str) -> str:
    return f"data:image/{file_format.lower()};base64,{b64encode(encoded).decode()}"


def _encoded(image: Image.Image) -> tuple[bytes, str]:
    """With its format. JPEG's blocks would show when a tiny picture is enlarged."""
    file_format = "PNG" if is_tiny(image) else "JPEG"
    return encode_picture(image, file_format, quality=82), file_format


def is_tiny(image: Image.Image) -> bool:
    """Such a picture is drawn with sharp pixels, since smoothing would only blur it."""
    return max(image.size) <= _TINY_SIDE


class Thumbnail(NamedTuple):
    """`ratio` is width over height, and `look` a CSS class."""

    address: str
    ratio: float
    look: str

    @classmethod
    def of(cls, image: Image.Image) -> "Thumbnail":
        return cls(
            data_address(*_encoded(image)), image.width / image.height, "tiny" * is_tiny(image)
        )

    def tag(self, shape: str, alt: str) -> str:
        return (
            f'<img class="{shape} {self.look}" src="{self.address}" decoding="async" '
            f'alt="{escape(alt)}">'
        )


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

    whole = Image.new("RGB", (columns * side, rows * side))
    for number, bag in enumerate(bags):
        image = open_picture(picture_of(bag), side, slack=4)
        is_enlarged = is_tiny(image) and side > max(image.size)
        way = Image.Resampling.NEAREST if is_enlarged else Image.Resampling.BILINEAR
        corner = number % columns * side, number // columns * side
        whole.paste(ImageOps.fit(image, (side, side), way), corner)
    content, file_format = _encoded(whole)
    picture = Attachment(key_of(content), f"image/{file_format.lower()}", partial(bytes, content))
    return Sheet(picture, columns, rows)
