"""Pictures as a set's medium."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import report
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import Regions
from miml_core.datasets.medium import Medium
from miml_core.datasets.packing import cut_rows, packed, unpacked
from miml_core.media.pictures.bagging import picture_bags
from miml_core.media.pictures.decoding import check_picture, stored_picture


def _encoded(picture: Any) -> bytes:
    if isinstance(picture, bytes):
        return picture
    try:
        return stored_picture(Path(picture).expanduser().read_bytes())
    except TypeError as error:
        raise MIMLError("A picture must be a file's path, or its bytes.") from error
    except (OSError, MIMLError) as error:
        raise MIMLError(f"{picture}: {getattr(error, 'strerror', error)}") from error


def _regions(given: Any, bag_id: str, size: int) -> Regions:
    regions = given if isinstance(given, Regions) else Regions(np.asarray(given, np.float64))
    if np.shape(regions.boxes) != (size, 4):
        raise MIMLError(f"Bag {bag_id!r} needs one region an instance.")
    if regions is not given and not (abs(regions.boxes - 0.5) < 0.51).all():
        raise MIMLError(
            f"The boxes of bag {bag_id!r} must lie between 0 and 1. Divide pixels by the "
            "picture's width and height."
        )
    return regions


class Pictures(Medium):
    """A bag's source is an encoded picture, and its places are `Regions`."""

    name = "pictures"

    def checked(self, bag_ids: Sequence[str], sizes: Indices) -> Self:
        """Pictures that are given as paths are read, and plain boxes become `Regions`."""
        pictures = None if self.sources is None else tuple(map(_encoded, self.sources))
        if self.places is None:
            return type(self)(pictures)
        return type(self)(pictures, tuple(map(_regions, self.places, bag_ids, sizes)))

    def check_sources(self) -> None:
        segments = [regions.segments for regions in self.places or () if regions.segments]
        pictures = (*(self.sources or ()), *segments)
        for done, picture in enumerate(pictures):
            report("Checking the pictures", done / len(pictures))
            check_picture(picture)

    def to_arrays(self) -> dict[str, Any]:
        arrays = {} if self.sources is None else packed("pictures", self.sources)
        if self.places is not None:
            arrays["boxes"] = np.concatenate([regions.boxes for regions in self.places])
            arrays |= packed("segments", [regions.segments or b"" for regions in self.places])
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], sizes: Indices) -> Self:
        pictures = unpacked("pictures", arrays) if "pictures" in arrays else None
        if "boxes" not in arrays:
            return cls(pictures)
        boxes = cut_rows(arrays["boxes"].astype(np.float64), sizes)
        pairs = zip(boxes, unpacked("segments", arrays), strict=True)
        return cls(pictures, tuple(Regions(box, segments or None) for box, segments in pairs))

    @classmethod
    def generate(
        cls, sources: Sequence[Any], generator: str, like: Any, options: Mapping[str, Any]
    ) -> dict[str, Any]:
        return picture_bags(sources, generator)
