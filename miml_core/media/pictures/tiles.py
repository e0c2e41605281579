"""Bags that come as many pictures, one for each instance."""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import Any

import numpy as np
from PIL import Image

from miml_core._runtime.progress import report
from miml_core.datasets.dataset import Presets, Regions
from miml_core.media.pictures.decoding import encode_picture, open_picture
from miml_core.media.pictures.generator import Generator

_SHEET_SIDE, _LARGEST_TILE = 768, 192
_BATCH = 25


def tile_bags(bags: Sequence[Sequence[bytes]], maker: Generator) -> dict[str, Any]:
    """An instance is the mean of what `maker` finds in its tile. A bag's picture shows all."""
    made, pictures, regions = [], [], []
    for done, tiles in enumerate(bags):
        report(f"Making {len(bags):,} bags from their tiles", done / len(bags))
        columns = ceil(sqrt(len(tiles)))
        shape = np.array([columns, ceil(len(tiles) / columns)])
        side = max(4, min(_LARGEST_TILE, _SHEET_SIDE // columns))
        cells = np.column_stack(np.divmod(np.arange(len(tiles)), columns)[::-1])
        sheet, instances = Image.new("RGB", tuple(shape * side), "white"), []
        for start in range(0, len(tiles), _BATCH):
            images = list(map(open_picture, tiles[start : start + _BATCH]))
            instances += [parts.mean(axis=0) for parts, _ in maker.describe(images)]
            for image, cell in zip(images, cells[start:], strict=False):
                sheet.paste(image.resize((side, side)), tuple(cell * side))
        made.append(np.array(instances))
        pictures.append(encode_picture(sheet, quality=90))
        regions.append(Regions(np.hstack([cells, cells + 1]) / np.tile(shape, 2)))
    return {
        "bags": made,
        "feature_names": maker.feature_names,
        "pictures": tuple(pictures),
        "regions": regions,
        "presets": Presets(maker.scaling),
    }
