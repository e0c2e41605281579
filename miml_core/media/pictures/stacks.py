"""Scientific pictures: those with several pages, or with more than 8 bits."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageSequence

from miml_core._runtime.limits import check_unpacked
from miml_core._runtime.progress import check
from miml_core.media.pictures.decoding import (
    STORED_SIDE,
    decoding,
    deep_values,
    encode_picture,
    in_eight_bits,
    stored_picture,
    to_rgb,
    upright,
)

Page = Any
"""A picture as a set keeps it, or a deep one's values, which wait for the whole set's scale."""


def pages_of(encoded: bytes) -> Iterator[Page]:
    """A TIFF's pages of another size are previews of the first, and are passed over."""
    with decoding(encoded) as image:
        size, n_bytes = image.size, 0
        for number, page in enumerate(
            ImageSequence.Iterator(image) if image.format == "TIFF" else [image]
        ):
            check()
            check_unpacked(n_bytes := n_bytes + size[0] * size[1])
            if page.size != size:
                continue
            if (values := deep_values(page)) is not None:
                yield _shrunk(values if image.format == "TIFF" else deep_values(upright(page)))
            elif number:
                yield stored_picture(encode_picture(to_rgb(page), "PNG", compress_level=1))
            else:
                yield stored_picture(encoded)


def _shrunk(values: Any) -> Any:
    if (factor := STORED_SIDE / max(values.shape[:2])) >= 1:
        return values
    size = max(1, round(values.shape[1] * factor)), max(1, round(values.shape[0] * factor))
    planes = np.atleast_3d(values).astype(np.float32).transpose(2, 0, 1)
    small = [np.asarray(Image.fromarray(one).resize(size, Image.Resampling.BOX)) for one in planes]
    return np.dstack(small).reshape(size[::-1] + values.shape[2:]).astype(values.dtype)


def on_one_scale(pages: Sequence[Page]) -> list[bytes]:
    """Deep pictures get full contrast together, so that a dark one stays darker than the rest."""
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
