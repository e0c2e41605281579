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


def grid_regions(rows: int, columns: int | None = None) -> Regions:
    """Give the cells of a grid, row by row. By default it is square."""
    columns = columns or rows
    corners = np.array([(x, y, x + 1, y + 1) for y in range(rows) for x in range(columns)])
    return Regions(corners / [columns, rows, columns, rows])
