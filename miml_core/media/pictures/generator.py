"""What every bag generator provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Regions


@dataclass(frozen=True)
class Generator:
    describe: Callable[[Sequence[Image.Image]], list[tuple[Floats, Regions]]]
    feature_names: Sequence[str]
    scaling: str
    threaded: bool = False
    """Whether it already uses every core."""


def grid_regions(side: int) -> Regions:
    """The cells of a side x side grid, row by row."""
    corners = np.array([(x, y, x + 1, y + 1) for y in range(side) for x in range(side)])
    return Regions(corners / side)
