"""Making bags from pictures with a generator that is chosen by name."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

from miml_core._runtime.errors import require_choice
from miml_core._runtime.parallel import CORES, in_threads
from miml_core.datasets.bags import Floats
from miml_core.datasets.choices import PICTURE_GENERATORS, TILE_GENERATORS
from miml_core.datasets.dataset import Presets, Regions
from miml_core.media.pictures.decoding import open_picture
from miml_core.media.pictures.generator import Generator
from miml_core.media.pictures.tiles import tile_bags

_BATCH = 25


def get_generator(name: str) -> Generator:
    require_choice("bag generator", name, PICTURE_GENERATORS)
    # Imported here: scikit-image and PyTorch are slow to load, and most runs need neither.
    if name == "sbn":
        from miml_core.media.pictures.sbn import SBN

        return SBN
    if name == "slic":
        from miml_core.media.pictures.slic import SLIC

        return SLIC
    if name == "dinov2":
        from miml_core.media.pictures.dinov2 import dinov2

        return dinov2()
    return _grid(int(name.removeprefix("grid-")))


def _grid(side: int) -> Generator:
    from miml_core.media.pictures.grid import grid

    return grid(side)


def _describe(generator: Generator, pictures: Sequence[bytes]) -> list[tuple[Floats, Regions]]:
    return generator.describe([open_picture(picture) for picture in pictures])


def make_bags(
    pictures: Sequence[bytes], generator: Generator
) -> tuple[list[Floats], list[Regions]]:
    starts = range(0, len(pictures), _BATCH)
    works = [partial(_describe, generator, pictures[start : start + _BATCH]) for start in starts]
    task, width = f"Making bags from {len(pictures):,} pictures", 1 if generator.threaded else CORES
    made = list(chain.from_iterable(in_threads(works, task, width=width)))
    return [bag for bag, _ in made], [regions for _, regions in made]


def picture_bags(sources: Sequence[Any], generator: str) -> dict[str, Any]:
    """A Dataset's fields, from a picture per bag or from a list of tiles per bag."""
    if generator in TILE_GENERATORS:
        return tile_bags(sources, _grid(1) if generator == "tiles" else get_generator("dinov2"))
    maker = get_generator(generator)
    bags, regions = make_bags(sources, maker)
    return {
        "bags": bags,
        "feature_names": maker.feature_names,
        "pictures": tuple(sources),
        "regions": regions,
        "presets": Presets(maker.scaling),
    }
