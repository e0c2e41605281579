"""Up to ten SLIC regions a picture, each with its size, position, shape, color and texture."""

from functools import partial

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.segmentation import slic

from miml_core.datasets.bags import Floats
from miml_core.datasets.medium import Regions
from miml_core.media.pictures.color import (
    COLOR_NAMES,
    LIGHTNESS,
    color_channels,
    color_statistics,
)
from miml_core.media.pictures.generator import PictureGenerator
from miml_core.media.pictures.segments import keeping, regions_of

_MOST_REGIONS = 10
_LONGEST_SIDE = 96
_SHORTEST_SIDE = 8
_SCALES = (1, 2, 4)
_ANGLES = (0, 45, 90, 135)
_FEATURE_NAMES = [
    *("size", "x", "y", "x spread", "y spread"),
    *COLOR_NAMES,
    *(
        f"{texture} at scale {scale}"
        for scale in _SCALES
        for texture in (*(f"gradient {angle}°" for angle in _ANGLES), "spots")
    ),
]


def slic_generator() -> PictureGenerator:
    """Make the generator of regions of similar color."""
    return PictureGenerator(partial(map, _describe), _FEATURE_NAMES)


def _textures(lightness: Floats) -> Floats:
    """Return each pixel's response to edges and spots of several sizes."""
    responses = []
    for scale in _SCALES:
        smooth = ndimage.gaussian_filter(lightness, scale / 2)
        down, across = np.gradient(smooth)
        for angle in np.radians(_ANGLES):
            responses.append(scale * (np.cos(angle) * across + np.sin(angle) * down))
        responses.append(scale * ndimage.laplace(smooth))
    return np.abs(np.dstack(responses))


def _segments(lab: Floats) -> np.ndarray:
    """Return each pixel's region, as a number from 0."""
    segments = slic(lab, _MOST_REGIONS, 0.15, sigma=1, convert2lab=False, start_label=0)
    largest = np.argsort(-np.bincount(segments.ravel()), kind="stable")[:_MOST_REGIONS]
    # Pixels of any region past the tenth join the nearest region that stays.
    return keeping(segments, np.isin(segments, largest))


def _describe(image: Image.Image) -> tuple[Floats, Regions]:
    width, height = (
        max(_SHORTEST_SIDE, round(side * _LONGEST_SIDE / max(image.size))) for side in image.size
    )
    channels = color_channels(image.resize((width, height)))
    segments = _segments(channels[..., LIGHTNESS:])
    textures = _textures(channels[..., LIGHTNESS])
    instances = []
    for index in range(segments.max() + 1):
        inside = segments == index
        rows, columns = np.nonzero(inside)
        x, y = columns / width, rows / height
        place = [inside.mean(), x.mean(), y.mean(), x.std(), y.std()]
        instances.append(
            np.concatenate([place, color_statistics(channels[inside]), textures[inside].mean(0)])
        )
    return np.array(instances), regions_of(segments)
