"""Bags from a user's own model, which is a function from a picture to its vectors."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import steps
from miml_core._runtime.user_code import describe_fault, loader
from miml_core.datasets.bags import Floats
from miml_core.datasets.choices import BagGenerator
from miml_core.datasets.dataset import usual_presets
from miml_core.datasets.picture_files import open_picture
from miml_core.media.pictures.generator import grid_regions


def own_bags(pictures: Sequence[bytes], generator: BagGenerator) -> dict:
    """Make a Dataset's fields. The function is called in this thread, one picture at a time."""
    embed = generator if callable(generator) else _from_file(generator)
    bags: list[Floats] = []
    regions, n_instances = [], 0
    for picture in steps(pictures, f"Making bags from {len(pictures):,} pictures"):
        try:
            # A copy, since a model may write each result into the same array.
            vectors = np.asarray(embed(open_picture(picture)))
            vectors = vectors.astype(np.float32 if vectors.dtype in ("f2", "f4") else float)
        except Exception as error:
            fault = describe_fault(error, {embed.__module__.partition(".")[0]})
            raise MIMLError(f"Your generator failed on picture {len(bags) + 1}. {fault}") from error
        if not (1 <= vectors.ndim <= 3 and vectors.size):
            raise MIMLError(
                f"Your generator gave an array of shape {vectors.shape}. It must give (rows, "
                "columns, features) or (instances, features)."
            )
        bags.append(vectors.reshape(-1, vectors.shape[-1]))
        n_instances += len(bags[-1])
        check_counts(instances=n_instances, features=vectors.shape[-1])
        if vectors.ndim == 3:
            regions.append(grid_regions(*vectors.shape[:2]))
    return {
        "bags": bags,
        "feature_names": [f"f{number + 1}" for number in range(bags[0].shape[1])],
        "pictures": tuple(pictures),
        "regions": regions if len(regions) == len(bags) else None,
        "presets": usual_presets(bags),
    }


def _function(loaded: object, place: str) -> Callable:
    if not callable(loaded):
        raise MIMLError("There is no function of that name.")
    return loaded


def _refuse(place: str, fault: str) -> NoReturn:
    raise MIMLError(f"The generator {place} cannot be loaded. {fault}")


_from_file = loader(_function, _refuse)
