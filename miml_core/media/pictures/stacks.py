"""Scientific pictures: those with several pages, or with more than 8 bits."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np
from PIL import Image, ImageSequence

from miml_core._runtime.limits import check_unpacked
from miml_core._runtime.progress import check
from miml_core.datasets.picture_files import (
    STORED_SIDE,
    decoding,
    deep_values,
    encode_picture,
    in_eight_bits,
    stored_picture,
    to_rgb,
    upright,
)

Page = bytes | np.ndarray
"""A picture as a set keeps it, or a deep one's values, which wait for the whole set's scale."""


def pages_of(encoded: bytes) -> Iterator[Page]:
    """Yield a picture's pages. Those of another size are previews, and are passed over."""
    with decoding(encoded) as image:
        size, is_tiff = image.size, image.format == "TIFF"
        for number, page in enumerate(ImageSequence.Iterator(image) if is_tiff else [image]):
            check()
            check_unpacked((number + 1) * prod(size))
            if page.size != size:
                continue
            values = deep_values(page)
            if values is not None and not is_tiff:
                values = deep_values(upright(page))
            if values is not None:
                yield _shrunk(values)
            elif number:
                yield stored_picture(encode_picture(to_rgb(page), "PNG", compress_level=1))
            else:
                yield stored_picture(encoded)


def _shrunk(values: np.ndarray) -> np.ndarray:
    factor = STORED_SIDE / max(values.shape[:2])
    if factor >= 1:
        return values
    size = max(1, round(values.shape[1] * factor)), max(1, round(values.shape[0] * factor))
    planes = np.atleast_3d(values).astype(np.float32).transpose(2, 0, 1)
    small = [
        np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BOX)) for plane in planes
    ]
    return np.dstack(small).reshape(size[::-1] + values.shape[2:]).astype(values.dtype)


def on_one_scale(pages: Sequence[Page]) -> list[bytes]:
    """Encode pages. Deep ones get full contrast together, so that a dark one stays darker."""
    deep = [page for page in pages if not isinstance(page, bytes)]
    low = min((float(page.min()) for page in deep), default=0.0)
    high = max((float(page.max()) for page in deep), default=0.0)
    if low >= 0 and all(page.dtype.kind != "f" for page in deep):
        # As many bits as the camera has, which new pictures from it will most likely show too.
        low, high = 0.0, 2.0 ** int(high).bit_length()
    elif low >= 0:
        low, high = 0.0, 1.0 if 0.25 < high <= 1 else high
    return [
        page
        if isinstance(page, bytes)
        else encode_picture(in_eight_bits(page, low, high if high > low else low + 1), "PNG")
        for page in pages
    ]
