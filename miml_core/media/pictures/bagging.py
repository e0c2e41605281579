"""Making bags from pictures: from one for each bag, or from one for each instance."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from math import ceil, sqrt

import numpy as np
from PIL import Image

from miml_core._runtime.keys import code_key, key_of
from miml_core._runtime.parallel import in_threads
from miml_core._runtime.progress import check
from miml_core._runtime.results import Arrays
from miml_core._runtime.threads import single_blas_thread
from miml_core._runtime.workspace import Workspace, active_workspace, process_workspace
from miml_core.datasets.bags import Floats
from miml_core.datasets.choices import TILE_GENERATORS, BagGenerator
from miml_core.datasets.dataset import Presets
from miml_core.datasets.medium import Regions
from miml_core.datasets.picture_files import encode_picture, open_picture
from miml_core.media.pictures.dinov2 import dinov2_generator, regions_generator
from miml_core.media.pictures.generator import PictureGenerator, grid_regions
from miml_core.media.pictures.grid import grid_generator
from miml_core.media.pictures.own_model import own_bags
from miml_core.media.pictures.sbn import sbn_generator
from miml_core.media.pictures.slic import slic_generator

_GENERATORS: dict[str, Callable[[], PictureGenerator]] = {
    "grid-2": partial(grid_generator, 2),
    "grid-3": partial(grid_generator, 3),
    "grid-4": partial(grid_generator, 4),
    "sbn": sbn_generator,
    "slic": slic_generator,
    "dinov2": dinov2_generator,
    "dinov2-regions": regions_generator,
    "tiles": partial(grid_generator, 1),
    "tiles-dinov2": dinov2_generator,
}
_SHEET_SIDE = 768
_LARGEST_TILE = 192


def picture_bags(sources: Sequence, name: BagGenerator) -> dict:
    """Make a Dataset's fields from a picture per bag, or from a list of tiles per bag."""
    if callable(name) or name not in _GENERATORS:
        return own_bags(sources, name)
    generator = _GENERATORS[name]()
    workspace = active_workspace() or process_workspace(on_disk=False)
    describe = partial(_described, name, generator, workspace)
    with single_blas_thread():
        if name in TILE_GENERATORS:
            pictures, bags, regions = _tile_bags(sources, describe)
        else:
            works = [partial(describe, picture) for picture in sources]
            described = in_threads(works, f"Making bags from {len(sources):,} pictures")
            pictures, (bags, regions) = sources, zip(*described, strict=True)
    return {
        "bags": tuple(bags),
        "feature_names": generator.feature_names,
        "pictures": tuple(pictures),
        "regions": tuple(regions),
        "presets": Presets(generator.scaling),
    }


def _described(
    name: str, generator: PictureGenerator, workspace: Workspace, picture: bytes
) -> tuple[Floats, Regions]:
    """Describe a picture. A slow generator's bag is kept, so that stopped work can resume."""
    if generator.key is None:
        return generator.describe(open_picture(picture))

    def compute() -> Arrays:
        bag, regions = generator.describe(open_picture(picture))
        segments = np.frombuffer(regions.segments or b"", np.uint8)
        return {"bag": bag, "boxes": regions.boxes, "segments": segments}

    code = code_key(("media",), ("pillow",))
    kept = workspace.result(key_of(name, generator.key, code, picture), compute)
    return kept["bag"], Regions(kept["boxes"], kept["segments"].tobytes() or None)


def _tile_bags(
    sources: Sequence[Sequence[bytes]], describe: Callable[[bytes], tuple[Floats, Regions]]
) -> tuple[Sequence[bytes], Sequence[Floats], Sequence[Regions]]:
    """Make bags with the mean of each tile's parts as an instance, and a sheet of tiles each."""

    def instance(tile: bytes) -> Floats:
        return describe(tile)[0].mean(axis=0)

    works = [partial(instance, tile) for tiles in sources for tile in tiles]
    instances = iter(in_threads(works, f"Making {len(sources):,} bags from their tiles"))
    drawn = in_threads([partial(_sheet, tiles) for tiles in sources], "Laying out the tiles")
    sheets, regions = zip(*drawn, strict=True)
    return sheets, [np.array([*islice(instances, len(tiles))]) for tiles in sources], regions


def _sheet(tiles: Sequence[bytes]) -> tuple[bytes, Regions]:
    columns = ceil(sqrt(len(tiles)))
    rows = ceil(len(tiles) / columns)
    side = max(4, min(_LARGEST_TILE, _SHEET_SIDE // columns))
    sheet = Image.new("RGB", (columns * side, rows * side), "white")
    for number, tile in enumerate(tiles):
        check()
        row, column = divmod(number, columns)
        sheet.paste(open_picture(tile).resize((side, side)), (column * side, row * side))
    regions = Regions(grid_regions(rows, columns).boxes[: len(tiles)])
    return encode_picture(sheet, quality=90), regions
