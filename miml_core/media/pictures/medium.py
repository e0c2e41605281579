"""Pictures as a set's medium."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import report
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import Regions
from miml_core.datasets.medium import Medium
from miml_core.datasets.packing import cut_rows, packed, unpacked
from miml_core.media.pictures.bagging import picture_bags
from miml_core.media.pictures.decoding import check_picture


class Pictures(Medium):
    """A bag's source is an encoded picture, and its places are `Regions`."""

    name = "pictures"

    def checked(self, bag_ids: Sequence[str], sizes: Indices) -> Self:
        for bag_id, size, regions in zip(
            bag_ids, sizes, () if self.places is None else self.places, strict=False
        ):
            if np.shape(regions.boxes) != (size, 4):
                raise MIMLError(f"Bag {bag_id!r} needs one region an instance.")
        return self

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
