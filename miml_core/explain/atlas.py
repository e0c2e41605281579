"""All bags on a grid, one per cell, with neighbors close together; and the hubs among them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from math import ceil, sqrt

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import percent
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
class Atlas:
    """An atlas gives its `bags`, which are all or a seeded sample, their `cells` on each side.

    A cell is a column and a row. `notes` say how faithful each side's layout is.
    """

    bags: Indices
    columns: int
    rows: int
    cells: dict[str, Indices]
    notes: list[str]


def bags_on_atlas(n_bags: int, seed: int) -> Indices:
    """Pick the bags that an atlas shows."""
    return np.sort(np.random.default_rng(seed).permutation(n_bags)[:MOST_BAGS])


def lay_out(
    sides: Mapping[str, Side | Surroundings], workspace: Workspace, seed: int, shape: float = 2.0
) -> Atlas:
    """Make one layout for each of these ways to measure the same bags."""
    bags = bags_on_atlas(len(next(iter(sides.values())).space.bags), seed)
    rows = max(1, round(sqrt(_CELLS_PER_BAG * len(bags) / shape)))
    columns, cells, notes, first = ceil(_CELLS_PER_BAG * len(bags) / rows), {}, [], None
    for name, side in sides.items():
        with side.space.working_in(workspace):
            key = key_of(side.space.key, side.kind, "embedded", seed)
            nearest, points = workspace.cached(key, partial(_embedded, side, bags, seed))
        points = Plane.through(points).place(points)
        first = points if first is None else first
        cells[name] = onto_grid(points @ turn_towards(points, first), columns, rows)
        notes.append(f"{name}: {_faithfulness(cells[name], nearest)}")
    return Atlas(bags, columns, rows, cells, notes)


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


def _faithfulness(cells: Indices, nearest: Indices) -> str:
    n, k = nearest.shape
    # On a small set, fifty bags would be most of the grid.
    close = max(k, min(_CLOSE_PER_NEIGHBOR * k, n // 10))
    around = KDTree(cells).query(cells, close + 1)[1][:, 1:]
    kept = (nearest[:, :, None] == around[:, None]).any(axis=2).mean()
    return (
        f"{percent(kept)} of a bag's true nearest {k} are among the {close} around it in the "
        f"atlas; by chance, {percent(close / (n - 1))}."
    )


def hubs(side_by_side: SideBySide, side: str) -> tuple[pd.DataFrame, int]:
    """Rank the training bags by their `citers`, of which the `agreeing` share a label with them.

    Also gives how many bags each one cites: c, or r if that is 0.
    """
    model, train = side_by_side.sides[side].model, side_by_side.train
    graph, n = model.search_.training_graph(), len(train)
    cited, citers = graph.cited, graph.citers
    if not model.c:
        lists = graph.references.indices
        cited, citers = lists.ravel(), np.arange(n).repeat(lists.shape[1])
    packed = np.packbits(side_by_side.data.labels[train], axis=1)
    table = pd.DataFrame(
        {
            "bag": train,
            "citers": np.bincount(cited, minlength=n),
            "agreeing": np.bincount(cited[(packed[cited] & packed[citers]).any(axis=1)], None, n),
        }
    )
    ordered = table.sort_values("citers", ascending=False, kind="stable", ignore_index=True)
    return ordered, len(cited) // n


def mistakes_of(side_by_side: SideBySide, side: str) -> Indices:
    """Count each bag's missed and false labels. A training bag is left out of its own neighbors."""
    fitted, labels = side_by_side.sides[side], side_by_side.data.labels
    model, predicted = fitted.model, labels.copy()
    predicted[fitted.train] = model.decide(model.score_graph(model.search_.training_graph()))
    predicted[fitted.test] = fitted.predicted
    return (predicted != labels).sum(axis=1)
