"""Bag generators: each turns a picture into instances and says where they lie."""

from collections.abc import Sequence
from dataclasses import replace

from joblib import Parallel, delayed

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.progress import Progress, silent
from miml_core.datasets.bags import Floats
from miml_core.datasets.choices import GENERATORS
from miml_core.datasets.dataset import Dataset, Presets, Regions
from miml_core.datasets.generators.base import Generator
from miml_core.datasets.pictures import open_picture

_BATCH = 25


def get_generator(name: str) -> Generator:
    require_choice("bag generator", name, GENERATORS)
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
    pictures: Sequence[bytes], generator: Generator, progress: Progress = silent
) -> tuple[list[Floats], list[Regions]]:
    task = f"Making bags from {len(pictures):,} pictures"
    progress(task, 0.0)
    batches = [pictures[start : start + _BATCH] for start in range(0, len(pictures), _BATCH)]
    workers = -1 if len(batches) > 1 and not generator.threaded else 1
    run = Parallel(workers, prefer="threads", return_as="generator")
    made: list[tuple[Floats, Regions]] = []
    for batch in run(delayed(_describe)(generator, batch) for batch in batches):
        made += batch
        progress(task, len(made) / len(pictures))
    return [bag for bag, _ in made], [regions for _, regions in made]


def rebag(data: Dataset, generator: str, progress: Progress = silent) -> Dataset:
    """The same pictures, labels, folds and groups, with bags from another generator.

    Args:
        data: a set with pictures.
        generator: "grid-2", "grid-3", "grid-4", "sbn", "slic" or "dinov2".
        progress: called with what is being done and the share finished.

    Example:
        >>> from miml_core import load_dataset
        >>> rebag(load_dataset("outfits").subset([0, 1]), "grid-3").sizes.tolist()
        [9, 9]
    """
    if data.pictures is None:
        raise MIMLError(f"{data.name} has no pictures to make bags from.")
    maker = get_generator(generator)
    bags, regions = make_bags(data.pictures, maker, progress)
    return replace(
        data,
        name=f"{data.name} ({generator})",
        description=f"The pictures of {data.name}, with bags made by {GENERATORS[generator]}.",
        bags=bags,
        regions=regions,
        feature_names=maker.feature_names,
        generator=generator,
        instance_labels=None,
        presets=Presets(maker.scaling, split=data.presets.split),
    )
