"""Pictures as people have them, turned into upright 8-bit RGB."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from PIL import ExifTags, Image
from PIL.Image import Transpose
from PIL.TiffImagePlugin import BITSPERSAMPLE, SAMPLEFORMAT

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import MAX_PICTURE_PIXELS

_WEB_FORMATS = ("JPEG", "PNG", "WEBP")
FORMATS = (*_WEB_FORMATS, "BMP", "TIFF")
STORED_SIDE = 384
# What turns a picture upright, by the value of EXIF's orientation tag.
_UPRIGHT = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}


@contextmanager
def decoding(encoded: bytes) -> Iterator[Image.Image]:
    """Open a picture. Any fault within the block is put down to its file."""
    try:
        image: Image.Image = Image.open(BytesIO(encoded), formats=FORMATS)
        if image.width * image.height > MAX_PICTURE_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except MIMLError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise MIMLError(
            f"A picture is past the limit of {MAX_PICTURE_PIXELS // 10**6} megapixels. Scale it "
            f"down; {STORED_SIDE} pixels on its longer side are enough."
        ) from error
    except Exception as error:  # Damage surfaces in Pillow as almost any type.
        raise MIMLError(
            "A picture is not a whole JPEG, PNG, WebP, BMP or TIFF file. Save it again or remove "
            "it."
        ) from error


def open_picture(encoded: bytes, longest_side: int | None = None, slack: int = 1) -> Image.Image:
    """Decode a picture to upright 8-bit RGB, and shrink it to `longest_side` if that is given.

    It may stay `slack` times too large, which saves a step for whoever will scale it again.
    """
    with decoding(encoded) as image:
        if longest_side:
            image.draft(None, (longest_side, longest_side))
        image = to_rgb(upright(image))
    if longest_side:
        image.thumbnail((slack * longest_side,) * 2, Image.Resampling.LANCZOS)
    return image


def upright(image: Image.Image) -> Image.Image:
    """Turn a picture as its EXIF orientation says.

    Pillow's `exif_transpose` rewrites all tags, and fails on any malformed one.
    """
    image.load()
    try:
        turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # The pixels are whole, and viewers too show such a picture unturned.
        return image
    return image if turn is None else image.transpose(turn)


def deep_values(image: Image.Image) -> np.ndarray | None:
    """Return the values of a picture that 8 bits cannot hold as they are, and otherwise None."""
    tags = getattr(image, "tag_v2", {})
    is_signed = tags.get(SAMPLEFORMAT, (1,))[0] == 2
    if (
        image.mode == "RGB" and tags.get(BITSPERSAMPLE, (8,))[0] == 16
    ):  # Pillow keeps the upper 8 bits
        return np.asarray(image).astype(np.uint16) << 8
    if not (image.mode.startswith(("I", "F")) or (is_signed and image.mode == "L")):
        return None
    values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
    # Pillow has no unsigned 32 bits and no signed 8, and reads each as the other kind.
    if image.mode == "I" and tags and not is_signed:
        return values.view(np.uint32)
    return values.view(np.int8) if image.mode == "L" else values


def in_eight_bits(values: np.ndarray, low: float, high: float) -> Image.Image:
    """Make a picture in which `low` is black and `high` is white."""
    shares = (values.astype(float) - low) / (high - low)
    return Image.fromarray((256 * shares).clip(0, 255).astype(np.uint8))


def to_rgb(image: Image.Image) -> Image.Image:
    """Convert to 8-bit RGB, with whatever is transparent laid on white."""
    values = deep_values(image)
    if values is not None:
        high = 2**16 if values.dtype.name == "uint16" else max(1.0, float(values.max()))
        image = in_eight_bits(values, min(0.0, float(values.min())), high)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def encode_picture(image: Image.Image, file_format: str = "JPEG", **options: object) -> bytes:
    """Return the bytes of a picture's file. `options` are those of Pillow's `Image.save`."""
    buffer = BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def stored_picture(encoded: bytes) -> bytes:
    """Bring a photo into the form that a set keeps: a large one is shrunk and made upright."""
    image = open_picture(encoded, STORED_SIDE)
    original = Image.open(BytesIO(encoded), formats=FORMATS)
    if max(original.size) <= STORED_SIDE:
        return encoded if original.format in _WEB_FORMATS else encode_picture(image, "PNG")
    return encode_picture(image, quality=92)
