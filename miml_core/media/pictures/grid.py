"""A grid of cells, each described by its color, texture and shape."""

import numpy as np
from PIL import Image
from skimage.feature import hog

from miml_core.datasets.bags import Floats
from miml_core.media.pictures.color import (
    COLOR_NAMES,
    LIGHTNESS,
    color_channels,
    color_statistics,
)
from miml_core.media.pictures.generator import Generator, grid_regions

_CELL = 32
_ORIENTATIONS = 6
_QUARTERS = ("top left", "top right", "bottom left", "bottom right")
_EDGE_NAMES = [
    f"gradient {15 + 30 * step}° {quarter}"
    for quarter in _QUARTERS
    for step in range(_ORIENTATIONS)
]


def _cells(image: Image.Image, side: int) -> Floats:
    channels = color_channels(image.resize((side * _CELL,) * 2, Image.Resampling.BICUBIC))
    cells = channels.reshape(side, _CELL, side, _CELL, -1).swapaxes(1, 2)
    return np.array([_cell(cell) for row in cells for cell in row])


def _cell(cell: Floats) -> Floats:
    edges = hog(cell[..., LIGHTNESS], _ORIENTATIONS, (_CELL // 2, _CELL // 2), (2, 2))
    return np.concatenate([color_statistics(cell.reshape(_CELL * _CELL, -1)), edges])


def grid(side: int) -> Generator:
    regions = grid_regions(side)
    return Generator(
        lambda images: [(_cells(image, side), regions) for image in images],
        COLOR_NAMES + _EDGE_NAMES,
        "standard",
    )
