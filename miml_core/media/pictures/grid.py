"""A grid of cells, each described by its color, texture and shape."""

from functools import partial

import numpy as np
from PIL.Image import Image
from skimage.feature import hog

from miml_core.datasets.bags import Floats
from miml_core.datasets.medium import Regions
from miml_core.media.pictures.color import (
    COLOR_NAMES,
    LIGHTNESS,
    color_channels,
    color_statistics,
)
from miml_core.media.pictures.generator import PictureGenerator, grid_regions

_CELL = 32
_ORIENTATIONS = 6
_QUARTERS = ("top left", "top right", "bottom left", "bottom right")
_EDGE_NAMES = [
    f"gradient {15 + 30 * step}° {quarter}"
    for quarter in _QUARTERS
    for step in range(_ORIENTATIONS)
]


def grid_generator(side: int) -> PictureGenerator:
    """Make the generator for a grid with so many cells a side."""
    regions = grid_regions(side)

    def describe(image: Image) -> tuple[Floats, Regions]:
        channels = color_channels(image.resize((side * _CELL, side * _CELL)))
        cells = channels.reshape(side, _CELL, side, _CELL, -1).swapaxes(1, 2)
        return np.array([_cell_features(cell) for row in cells for cell in row]), regions

    return PictureGenerator(partial(map, describe), COLOR_NAMES + _EDGE_NAMES)


def _cell_features(cell: Floats) -> Floats:
    edges = hog(cell[..., LIGHTNESS], _ORIENTATIONS, (_CELL // 2, _CELL // 2), (2, 2))
    return np.concatenate([color_statistics(cell.reshape(_CELL * _CELL, -1)), edges])
