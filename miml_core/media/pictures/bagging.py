"""Making bags from pictures: from one for each bag, or from one for each instance."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice
from math import ceil, sqrt

import numpy as np
from PIL import Image

from miml_core._runtime.keys import code_key, key_of
from miml_core._runtime.parallel import in_threads
from miml_core._runtime.progress import check
from miml_core._runtime.threads import single_blas_thread
from miml_core._runtime.workspace import Workspace, active_workspace, process_workspace
from miml_core.datasets.choices import TILE_GENERATORS, BagGenerator
from miml_core.datasets.dataset import Presets
from miml_core.datasets.medium import Regions
from miml_core.datasets.picture_files import encode_picture, open_picture
from miml_core.media.pictures.dinov2 import dinov2_generator, regions_generator
from miml_core.media.pictures.generator import Described, PictureGenerator, grid_regions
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
_BATCH = 4
_SHEET_SIDE = 768
_LARGEST_TILE = 192


def picture_bags(sources: Sequence, name: BagGenerator) -> dict:
    """Make a Dataset's fields from a picture per bag, or from a list of tiles per bag."""
    if callable(name) or name not in _GENERATORS:
        return own_bags(sources, name)
    generator = _GENERATORS[name]()
    workspace = active_workspace() or process_workspace(on_disk=False)
    are_tiles = name in TILE_GENERATORS
    pictures = [*chain(*sources)] if are_tiles else sources

    def describe(start: int) -> list[Described]:
        described = _described(name, generator, workspace, pictures[start : start + _BATCH])
        # A tile is one instance: the mean of its parts.
        return [(bag.mean(axis=0) if are_tiles else bag, places) for bag, places in described]

    works = [partial(describe, start) for start in range(0, len(pictures), _BATCH)]
    with single_blas_thread():
        batches = in_threads(works, f"Making bags from {len(pictures):,} pictures")
    bags, regions = zip(*chain(*batches), strict=True)
    if are_tiles:
        instances = iter(bags)
        bags = tuple(np.array([*islice(instances, len(tiles))]) for tiles in sources)
        sheets = in_threads([partial(_sheet, tiles) for tiles in sources], "Laying out the tiles")
        pictures, regions = zip(*sheets, strict=True)
    return {
        "bags": bags,
        "feature_names": generator.feature_names,
        "pictures": tuple(pictures),
        "regions": regions,
        "presets": Presets(generator.scaling),
    }


def _described(
    name: str, generator: PictureGenerator, workspace: Workspace, pictures: Sequence[bytes]
) -> Iterable[Described]:
    """Describe some pictures. A slow generator's bags are kept, so that stopped work can resume."""
    if generator.key is None:
        return generator.describe([*map(open_picture, pictures)])
    code = code_key(("media",), ("pillow",))
    keys = [key_of(name, generator.key, code, picture) for picture in pictures]
    kept = {key: workspace.result(key, dict) for key in keys if workspace.has_result(key)}
    missing = {
        key: picture for key, picture in zip(keys, pictures, strict=True) if not kept.get(key)
    }
    if missing:
        described = generator.describe([*map(open_picture, missing.values())])
        for key, (bag, regions) in zip(missing, described, strict=True):
            segments = np.frombuffer(regions.segments or b"", np.uint8)
            kept[key] = {"bag": bag, "boxes": regions.boxes, "segments": segments}
            workspace.result(key, kept[key].copy)
    return [
        (arrays["bag"], Regions(arrays["boxes"], arrays["segments"].tobytes() or None))
        for arrays in map(kept.__getitem__, keys)
    ]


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
