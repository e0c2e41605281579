"""Small images of bags, as data addresses."""

from base64 import b64encode
from html import escape
from io import BytesIO
from typing import NamedTuple

import numpy as np
from PIL import Image

from miml_core.datasets import FORMATS, Floats, encode_picture, open_picture

LARGE, SMALL = 384, 192
_PIXELS_A_BYTE = 7
_LOW, _MIDDLE, _HIGH = (43, 140, 206), (238, 238, 238), (213, 94, 0)
_MOST_ROWS, _MOST_COLUMNS = 26, 48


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


def heat_strip(deviations: Floats) -> str:
    """A row an instance: orange above the set's mean, blue below. Wide bags are binned."""
    rows = deviations[:_MOST_ROWS]
    starts = np.unique(np.linspace(0, rows.shape[1], _MOST_COLUMNS, endpoint=False).astype(int))
    high, low = np.maximum.reduceat(rows, starts, 1), np.minimum.reduceat(rows, starts, 1)
    strongest = np.where(high >= -low, high, low)
    channels = [
        np.interp(strongest, (-3, 0, 3), ends) for ends in zip(_LOW, _MIDDLE, _HIGH, strict=True)
    ]
    return address(Image.fromarray(np.dstack(channels).astype(np.uint8)), "PNG")
