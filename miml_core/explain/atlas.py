"""All bags on a grid, one per cell, with neighbors close together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from math import ceil, sqrt

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from miml_core._runtime.keys import key_of
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.bags import Floats, Indices
from miml_core.explain.maps import Plane, neighbor_embedding, turn_towards
from miml_core.explain.side import Side
from miml_core.explain.side_by_side import SideBySide
from miml_core.explain.surroundings import Surroundings
from miml_core.neighbors.search import nearest_others
from miml_core.neighbors.sharing import MOST_BAGS_IN_A_MATRIX

MOST_BAGS = MOST_BAGS_IN_A_MATRIX
_NEIGHBORS = 10
_CLOSE_PER_NEIGHBOR = 5
_CELLS_PER_BAG = 1.35


@dataclass(frozen=True)
class Layout:
    """A layout gives each bag its column and row on the grid, in `cells`.

    `kept` is the share of a bag's `neighbors` true nearest that are among the `close` bags around
    it on the grid, and `by_chance` is that share for a random layout.
    """

    cells: Indices
    neighbors: int
    close: int
    kept: float
    by_chance: float


@dataclass(frozen=True)
class Atlas:
    """An atlas has a layout of its `bags` for each side. They are all, or a seeded sample."""

    bags: Indices
    columns: int
    rows: int
    layouts: dict[str, Layout]


def atlas_of(side_by_side: SideBySide) -> Atlas:
    """Lay out the bags for both sides."""
    experiment = side_by_side.experiment
    return lay_out(side_by_side.sides, experiment.workspace, experiment.settings.seed)


def bags_on_atlas(n_bags: int, seed: int) -> Indices:
    """Pick the bags that an atlas shows."""
    return np.sort(np.random.default_rng(seed).permutation(n_bags)[:MOST_BAGS])


def lay_out(
    sides: Mapping[str, Side | Surroundings], workspace: Workspace, seed: int, shape: float = 2.0
) -> Atlas:
    """Make one layout for each of these ways to measure the same bags."""

    def compute() -> Atlas:
        bags = bags_on_atlas(len(next(iter(sides.values())).space.bags), seed)
        rows = max(1, round(sqrt(_CELLS_PER_BAG * len(bags) / shape)))
        columns, layouts, first = ceil(_CELLS_PER_BAG * len(bags) / rows), {}, None
        for name, side in sides.items():
            with side.space.working_in(workspace):
                key = key_of(side.space.key, side.kind, "embedded", seed)
                nearest, points = workspace.cached(key, partial(_embedded, side, bags, seed))
            first = Plane.through(points).place(points) if first is None else first
            points = points - points.mean(axis=0)
            cells = onto_grid(points @ turn_towards(points, first), columns, rows)
            layouts[name] = _judged(cells, nearest)
        return Atlas(bags, columns, rows, layouts)

    spaces = [(name, side.space.key, side.kind) for name, side in sides.items()]
    return workspace.cached(key_of(spaces, "atlas", seed, shape), compute)


def _embedded(side: Side | Surroundings, bags: Indices, seed: int) -> tuple[Indices, Floats]:
    space, k = side.space, min(_NEIGHBORS, len(bags) - 1)
    if len(bags) == len(space.bags):
        nearest = space.lists(side.kind, k, len(bags))[0].indices[:, :k]
    else:
        nearest = nearest_others(space.select(bags), k, side.kind).indices
    means = np.array([space.bags[bag].mean(axis=0) for bag in bags], float)
    return nearest, neighbor_embedding(Plane.through(means).place(means), nearest, seed)


def onto_grid(points: Floats, columns: int, rows: int) -> Indices:
    """Give each point a cell of its own, in the points' order along both axes.

    The cells farthest from any point get a stand-in, which keeps the gaps between clusters. Then
    points and grid are halved together, again and again (Hilasaca et al., "DGrid", 2023).
    """
    low, high = np.quantile(points, [0.005, 0.995], axis=0)
    scaled = (points - low) / np.where(high > low, high - low, 1) * [columns - 1, rows - 1]
    centers = np.indices((columns, rows)).reshape(2, -1).T
    emptiest = np.argsort(-KDTree(scaled).query(centers)[0], kind="stable")
    filled = np.vstack([scaled, centers[emptiest[: len(centers) - len(points)]]])
    cells = np.zeros((len(filled), 2), np.intp)

    def halve(inside: Indices, size: tuple[int, int]) -> None:
        if len(inside) > 1:
            width, height = size
            axis = int(height > width)
            half, across = size[axis] // 2, size[1 - axis]
            inside = inside[np.argsort(filled[inside, axis], kind="stable")]
            cells[inside[half * across :], axis] += half
            for part in np.split(inside, [half * across]):
                along = len(part) // across
                halve(part, (width, along) if axis else (along, height))

    halve(np.arange(len(filled)), (columns, rows))
    return cells[: len(points)]


def _judged(cells: Indices, nearest: Indices) -> Layout:
    n, k = nearest.shape
    # On a small set, fifty bags would be most of the grid.
    close = max(k, min(_CLOSE_PER_NEIGHBOR * k, n // 10))
    around = KDTree(cells).query(cells, close + 1)[1][:, 1:]
    kept = (nearest[:, :, None] == around[:, None]).any(axis=2).mean()
    return Layout(cells, k, close, float(kept), close / (n - 1))


def atlas_table(source: SideBySide | Surroundings, atlas: Atlas) -> pd.DataFrame:
    """List each side's `bag`, `column` and `row`, from 1. The column `view` names the side."""
    ids = [source.data.bag_ids[bag] for bag in atlas.bags]
    return pd.concat(
        pd.DataFrame({"view": name.lower(), "bag": ids}).assign(
            column=layout.cells[:, 0] + 1, row=layout.cells[:, 1] + 1
        )
        for name, layout in atlas.layouts.items()
    )
