"""Making bags from pictures: from one for each bag, or from one for each instance."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from math import ceil, sqrt

import numpy as np
from PIL import Image

from miml_core._runtime.parallel import CORES, in_threads
from miml_core._runtime.progress import check
from miml_core.datasets.bags import Floats
from miml_core.datasets.choices import TILE_GENERATORS
from miml_core.datasets.dataset import Presets
from miml_core.datasets.medium import Regions
from miml_core.datasets.picture_files import encode_picture, open_picture
from miml_core.media.pictures.dinov2 import dinov2_generator
from miml_core.media.pictures.generator import PictureGenerator, grid_regions
from miml_core.media.pictures.grid import grid_generator
from miml_core.media.pictures.sbn import sbn_generator
from miml_core.media.pictures.slic import slic_generator

_GENERATORS: dict[str, Callable[[], PictureGenerator]] = {
    "grid-2": partial(grid_generator, 2),
    "grid-3": partial(grid_generator, 3),
    "grid-4": partial(grid_generator, 4),
    "sbn": sbn_generator,
    "slic": slic_generator,
    "dinov2": dinov2_generator,
    "tiles": partial(grid_generator, 1),
    "tiles-dinov2": dinov2_generator,
}
_PictureBags = list[tuple[bytes, Floats, Regions]]
"""For each bag, its picture, its instances and their regions."""
_BATCH = 25
_SHEET_SIDE = 768
_LARGEST_TILE = 192


def picture_bags(sources: Sequence, name: str) -> dict:
    """Make a Dataset's fields from a picture per bag, or from a list of tiles per bag."""
    generator = _GENERATORS[name]()
    if name in TILE_GENERATORS:
        task = f"Making {len(sources):,} bags from their tiles"
        works = [partial(_tile_bag, generator, tiles) for tiles in sources]
    else:
        task = f"Making bags from {len(sources):,} pictures"
        works = [partial(_bags_of_pictures, generator, batch) for batch in _batches(sources)]
    results = in_threads(works, task, width=1 if generator.uses_all_cores else CORES)
    pictures, bags, regions = zip(*chain(*results), strict=True)
    return {
        "bags": bags,
        "feature_names": generator.feature_names,
        "pictures": pictures,
        "regions": regions,
        "presets": Presets(generator.scaling),
    }


def _batches(pictures: Sequence[bytes]) -> list[Sequence[bytes]]:
    return [pictures[start : start + _BATCH] for start in range(0, len(pictures), _BATCH)]


def _bags_of_pictures(generator: PictureGenerator, pictures: Sequence[bytes]) -> _PictureBags:
    described = generator.describe(list(map(open_picture, pictures)))
    return [(picture, *bag) for picture, bag in zip(pictures, described, strict=True)]


def _tile_bag(generator: PictureGenerator, tiles: Sequence[bytes]) -> _PictureBags:
    """Make one bag, with the mean of each tile's parts as an instance, and a sheet of all tiles."""
    columns = ceil(sqrt(len(tiles)))
    rows = ceil(len(tiles) / columns)
    side = max(4, min(_LARGEST_TILE, _SHEET_SIDE // columns))
    sheet = Image.new("RGB", (columns * side, rows * side), "white")
    instances: list[Floats] = []
    for batch in _batches(tiles):
        check()
        images = list(map(open_picture, batch))
        for image, (parts, _) in zip(images, generator.describe(images), strict=True):
            row, column = divmod(len(instances), columns)
            sheet.paste(image.resize((side, side)), (column * side, row * side))
            instances.append(parts.mean(axis=0))
    regions = Regions(grid_regions(rows, columns).boxes[: len(tiles)])
    return [(encode_picture(sheet, quality=90), np.array(instances), regions)]
