"""Instances' places in a picture, as shares of its width and height."""

from io import BytesIO

import numpy as np
from PIL import Image

from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Regions
from miml_core.media.pictures.decoding import FORMATS

_DIMMED, _TINT, _UNLIT = 0.25, 0.3, 0.45


def _segment_map(segments: bytes) -> np.ndarray:
    return np.asarray(Image.open(BytesIO(segments), formats=FORMATS).convert("L"))


def anchors(regions: Regions) -> Floats:
    """(instances, 2): an x and y near the middle of each region, and inside it."""
    points = (regions.boxes[:, :2] + regions.boxes[:, 2:]) / 2
    if regions.segments is not None:
        segments = _segment_map(regions.segments)
        for index in range(len(points)):
            inside = (np.argwhere(segments == index) + 0.5)[:, ::-1] / segments.shape[::-1]
            if len(inside):
                points[index] = inside[((inside - inside.mean(axis=0)) ** 2).sum(axis=1).argmin()]
    return points


def borders(regions: Regions, index: int | None = None) -> Floats:
    """(lines, 4): the x and y of both ends of the lines that outline one region, or all."""
    if regions.segments is None:
        sides = [[0, 1, 2, 1], [2, 1, 2, 3], [2, 3, 0, 3], [0, 3, 0, 1]]
        return regions.boxes[slice(None) if index is None else [index]][:, sides].reshape(-1, 4)
    segments = _segment_map(regions.segments)
    height, width = segments.shape
    padded = np.pad(segments, 1, "edge") if index is None else np.pad(segments == index, 1)
    y, x = np.nonzero(padded[1:-1, 1:] != padded[1:-1, :-1])
    upright = np.column_stack([x, y, x, y + 1])
    y, x = np.nonzero(padded[1:, 1:-1] != padded[:-1, 1:-1])
    level = np.column_stack([x, y, x + 1, y])
    return np.vstack([upright, level]) / [width, height, width, height]


def tinted(image: Image.Image, regions: Regions, strengths: Floats, color: str) -> Image.Image:
    """A region of strength 1 is bright and tinted, and one of 0 is a dark gray."""
    if regions.segments is None:
        levels = np.zeros(image.size[::-1])
        boxes = np.nan_to_num(regions.boxes).clip(0, 1) * np.tile(image.size, 2)
        for index in np.argsort(strengths):
            left, top, right, bottom = boxes[index].round().astype(int)
            levels[top:bottom, left:right] = strengths[index]
    else:
        levels = np.append(strengths, np.zeros(256))[_segment_map(regions.segments)]
    mask = Image.fromarray((255 * levels).astype(np.uint8)).resize(image.size)
    lit = Image.blend(image, Image.new("RGB", image.size, color), _TINT)
    unlit = image.convert("L").point(lambda gray: gray * _UNLIT).convert("RGB")
    return Image.composite(lit, unlit, mask)


def patch(image: Image.Image, regions: Regions, index: int) -> Image.Image:
    """One instance's part of the picture; what is in its box but not in it is dimmed."""
    if regions.segments is not None:
        inside = np.where(_segment_map(regions.segments) == index, 255, 255 * _DIMMED)
        mask = Image.fromarray(inside.astype(np.uint8)).resize(image.size)
        image = Image.composite(image, Image.new("RGB", image.size, "gray"), mask)
    box = np.nan_to_num(regions.boxes[index]).clip(0, 1) * np.tile(image.size, 2)
    left, top, right, bottom = box.round().astype(int).tolist()
    return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
