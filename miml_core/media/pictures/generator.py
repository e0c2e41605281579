"""What every bag generator for pictures provides."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from miml_core.datasets.bags import Floats
from miml_core.datasets.medium import Regions

Described = tuple[Floats, Regions]
"""A picture's bag, and its instances' places."""


class PictureGenerator(NamedTuple):
    """Cuts pictures into instances.

    `describe` takes a few pictures at once. `scaling` is the one that suits the features.
    A slow generator has a `key`, which tells its model from others, so that its bags can be kept.
    """

    describe: Callable[[Sequence[Image]], Iterable[Described]]
    feature_names: Sequence[str]
    scaling: str = "standard"
    key: str | None = None


def grid_regions(rows: int, columns: int | None = None) -> Regions:
    """Return the cells of a grid, row by row. By default it is square."""
    columns = columns or rows
    corners = np.array([(x, y, x + 1, y + 1) for y, x in np.ndindex(rows, columns)])
    return Regions(corners / [columns, rows, columns, rows])
