"""Bag generators: each turns a picture or a text into instances and says where they lie."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.parallel import CORES, in_threads
from miml_core._runtime.progress import Progress, silent, watching
from miml_core.datasets.bags import Floats
from miml_core.datasets.choices import (
    GENERATORS,
    PICTURE_GENERATORS,
    TEXT_GENERATORS,
    TILE_GENERATORS,
)
from miml_core.datasets.dataset import Dataset, Presets, Regions
from miml_core.datasets.generators.base import Generator
from miml_core.datasets.generators.passages import text_bags
from miml_core.datasets.generators.tiles import tile_bags
from miml_core.datasets.pictures import open_picture

_BATCH = 25


def get_generator(name: str) -> Generator:
    require_choice("bag generator", name, PICTURE_GENERATORS)
    # Imported here: scikit-image and PyTorch are slow to load, and most runs need neither.
    if name == "sbn":
        from miml_core.datasets.generators.sbn import SBN

        return SBN
    if name == "slic":
        from miml_core.datasets.generators.slic import SLIC

        return SLIC
    if name == "dinov2":
        from miml_core.datasets.generators.dinov2 import dinov2

        return dinov2()
    from miml_core.datasets.generators.grid import grid

    return grid(int(name.removeprefix("grid-")))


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


def generated(
    sources: Sequence[Any], generator: str, like: Dataset | None = None
) -> dict[str, Any]:
    """The fields of a Dataset whose bags `generator` makes from these pictures, texts or tiles.

    With `like`, they get that set's features.
    """
    if generator in TEXT_GENERATORS:
        made = text_bags(sources, generator, like)
        made |= {"texts": tuple(sources), "regions": None}
    elif generator in TILE_GENERATORS:
        from miml_core.datasets.generators.grid import grid

        made = tile_bags(sources, grid(1) if generator == "tiles" else get_generator("dinov2"))
    else:
        maker = get_generator(generator)
        bags, regions = make_bags(sources, maker)
        made = {
            "bags": bags,
            "feature_names": maker.feature_names,
            "pictures": tuple(sources),
            "regions": regions,
            "passages": None,
            "presets": Presets(maker.scaling),
        }
    if like is not None and len(made["feature_names"]) != like.n_features:
        raise MIMLError(
            f"The bags of {like.name} were made with another model than the one at hand."
        )
    return made | {"generator": generator}


def generators_for(data: Dataset) -> Mapping[str, str]:
    """The titles of the generators that this set's pictures or texts can go through."""
    if data.generator in TILE_GENERATORS:  # its pictures are only sheets of small tiles
        return {}
    return (PICTURE_GENERATORS if data.pictures else {}) | (TEXT_GENERATORS if data.texts else {})


def rebag(data: Dataset, generator: str, progress: Progress = silent) -> Dataset:
    """The same pictures or texts, labels, folds and groups, with bags from another generator.

    Args:
        data: a set with pictures or texts.
        generator: "grid-2", "grid-3", "grid-4", "sbn", "slic" or "dinov2" for pictures; "tfidf"
            or "minilm" for texts.
        progress: called with what is being done and the share finished.

    Example:
        >>> from miml_core import load_dataset
        >>> rebag(load_dataset("outfits").subset([0, 1]), "grid-3").sizes.tolist()
        [9, 9]
    """
    require_choice("bag generator", generator, GENERATORS)
    kind = "texts" if generator in TEXT_GENERATORS else "pictures"
    if data.generator in TILE_GENERATORS or generator in TILE_GENERATORS:
        raise MIMLError("Bags of tiles are made from folders of pictures, as those are read.")
    if getattr(data, kind) is None:
        others = f" Choose from: {', '.join(generators_for(data))}." * bool(generators_for(data))
        raise MIMLError(f"{data.name} has no {kind} to make bags from.{others}")
    with watching(progress):
        made = generated(getattr(data, kind), generator)
    made["presets"] = replace(made["presets"], split=data.presets.split)
    return replace(
        data,
        name=f"{data.name} ({generator})",
        description=f"The {kind} of {data.name}, with bags made by {GENERATORS[generator]}.",
        instance_labels=None,
        **made,
    )
