"""Pictures as people have them, turned into upright 8-bit RGB."""

from io import BytesIO
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import MAX_PICTURE_PIXELS

_WEB_FORMATS = ("JPEG", "PNG", "WEBP")
FORMATS = (*_WEB_FORMATS, "BMP", "TIFF")
STORED_SIDE = 384
# What turns a picture upright, by the value of EXIF's orientation tag.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def open_picture(encoded: bytes, longest_side: int | None = None) -> Image.Image:
    """Decode to RGB: EXIF rotation applied, 16 bits scaled to 8, transparency laid on white."""
    try:
        image: Image.Image = Image.open(BytesIO(encoded), formats=FORMATS)
        if image.width * image.height > MAX_PICTURE_PIXELS:
            raise Image.DecompressionBombError
        if longest_side:
            image.draft(None, (longest_side, longest_side))
        image = _to_rgb(_upright(image))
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
    if longest_side:
        image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    return image


def _upright(image: Image.Image) -> Image.Image:
    """Reads the one tag. Pillow's `exif_transpose` rewrites all, and fails on any malformed one."""
    image.load()
    try:
        turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # The pixels are whole, and viewers too show such a picture unturned.
        return image
    return image if turn is None else image.transpose(turn)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F":
        values = np.nan_to_num(np.asarray(image)).clip(0)
        image = Image.fromarray((values * (255 / max(1.0, values.max()))).astype(np.uint8))
    if image.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit gray at 255.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def check_picture(encoded: bytes) -> None:
    open_picture(encoded, longest_side=8)


def encode_picture(image: Image.Image, file_format: str = "JPEG", **options: Any) -> bytes:
    buffer = BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def stored_picture(encoded: bytes) -> bytes:
    """A photo as a Dataset keeps it: small ones untouched, large ones shrunk and made upright."""
    image = open_picture(encoded, STORED_SIDE)
    original = Image.open(BytesIO(encoded), formats=FORMATS)
    if max(original.size) <= STORED_SIDE:
        return encoded if original.format in _WEB_FORMATS else encode_picture(image, "PNG")
    return encode_picture(image, quality=92)
