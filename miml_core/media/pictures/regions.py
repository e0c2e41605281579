"""Instances' places in a picture, as shares of its width and height."""

from io import BytesIO
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from miml_core.datasets.bags import Bools, Floats
from miml_core.datasets.medium import Regions
from miml_core.datasets.picture_files import FORMATS

_DIMMED_OPACITY = 0.25
_TINT_OPACITY = 0.3
_UNLIT_BRIGHTNESS = 0.45
_OUTLINE_CELLS = 56
_BLANK_DEVIATION = 4  # gray levels, which is about what JPEG adds to a plain color
# A page draws hundreds of outlines at each click. They are kept for as long as their set is.
_traced: WeakKeyDictionary[Regions, dict[int, list[Floats]]] = WeakKeyDictionary()


def _segment_map(segments: bytes) -> np.ndarray:
    return np.asarray(Image.open(BytesIO(segments), formats=FORMATS).convert("L"))


def _pixel_boxes(image: Image.Image, regions: Regions) -> np.ndarray:
    return (np.nan_to_num(regions.boxes).clip(0, 1) * np.tile(image.size, 2)).round().astype(int)


def anchors(regions: Regions) -> Floats:
    """Return for each region an x and y that lie near its middle, and inside it."""
    points = (regions.boxes[:, :2] + regions.boxes[:, 2:]) / 2
    if regions.segments is not None:
        segments = _segment_map(regions.segments)
        for index in range(len(points)):
            inside = (np.argwhere(segments == index) + 0.5)[:, ::-1] / segments.shape[::-1]
            if len(inside):
                points[index] = inside[((inside - inside.mean(axis=0)) ** 2).sum(axis=1).argmin()]
    return points


def outlines(regions: Regions, index: int) -> list[Floats]:
    """Trace a region and its holes as closed polygons, each a row of x and y for a corner."""
    if regions.segments is None:
        return [regions.boxes[index][[[0, 1], [2, 1], [2, 3], [0, 3]]]]
    traced = _traced.setdefault(regions, {})
    if index not in traced:
        from skimage.measure import find_contours  # slow to import, and boxes do not need it

        inside = Image.fromarray((_segment_map(regions.segments) == index).astype(np.float32))
        shares = np.asarray(inside.resize((_OUTLINE_CELLS,) * 2, Image.Resampling.BILINEAR))
        contours = find_contours(np.pad(shares, 1), 0.5)
        traced[index] = [(contour[:, ::-1] - 0.5) / _OUTLINE_CELLS for contour in contours]
    return traced[index]


def are_blank(image: Image.Image, regions: Regions) -> Bools:
    """Mark the regions whose box is of one plain color."""
    gray, boxes = image.convert("L"), _pixel_boxes(image, regions)
    crops = (
        gray.crop((x, y, max(right, x + 1), max(bottom, y + 1))) for x, y, right, bottom in boxes
    )
    return np.array([np.std(crop) < _BLANK_DEVIATION for crop in map(np.asarray, crops)])


def tinted(image: Image.Image, regions: Regions, strengths: Floats, color: str) -> Image.Image:
    """Shade a picture, so that a region of strength 1 is tinted and one of 0 is a dark gray."""
    if regions.segments is None:
        levels = np.zeros(image.size[::-1])
        boxes = _pixel_boxes(image, regions)
        for index in np.argsort(strengths):
            left, top, right, bottom = boxes[index]
            levels[top:bottom, left:right] = strengths[index]
    else:
        levels = np.append(strengths, np.zeros(256))[_segment_map(regions.segments)]
    mask = Image.fromarray((255 * levels).astype(np.uint8)).resize(image.size)
    lit = Image.blend(image, Image.new("RGB", image.size, color), _TINT_OPACITY)
    unlit = image.convert("L").point(lambda gray: gray * _UNLIT_BRIGHTNESS).convert("RGB")
    return Image.composite(lit, unlit, mask)


def patch(image: Image.Image, regions: Regions, index: int) -> Image.Image:
    """Cut out one instance's box, and dim whatever in it is not a part of its region."""
    if regions.segments is not None:
        inside = np.where(_segment_map(regions.segments) == index, 255, 255 * _DIMMED_OPACITY)
        mask = Image.fromarray(inside.astype(np.uint8)).resize(image.size)
        image = Image.composite(image, Image.new("RGB", image.size, "gray"), mask)
    left, top, right, bottom = _pixel_boxes(image, regions)[index].tolist()
    return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
