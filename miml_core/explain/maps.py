"""Flat maps of bags and instances, turned so that successive ones can be compared."""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from miml_core._runtime.keys import key_of
from miml_core.datasets.bags import Floats, Indices
from miml_core.explain.side_by_side import SideBySide
from miml_core.neighbors.sharing import BagSpace, distances_between

_LANDMARKS = 300
MOST_POINTS = 3000


def two_columns(points: Floats) -> Floats:
    return np.pad(points[:, :2], ((0, 0), (0, max(0, 2 - points.shape[1]))))


def turn_towards(points: Floats, target: Floats) -> Floats:
    """The rotation or reflection that brings `points` closest to `target`."""
    return orthogonal_procrustes(points, target)[0]


def _landmark_scaling(space: BagSpace, bags: Indices, landmarks: Indices, kind: str) -> Floats:
    """Classical multidimensional scaling of the landmarks; other bags are placed by them."""
    marks = space.select(landmarks)
    among = distances_between(marks, marks, kind) ** 2
    among = (among + among.T) / 2
    means = among.mean(axis=0)
    values, vectors = np.linalg.eigh(-(among - means - means[:, None] + means.mean()) / 2)
    values, vectors = values[::-1][:2], vectors[:, ::-1][:, :2]
    useful = values > 1e-12 * among.max()
    squared = distances_between(space.select(bags), marks, kind) ** 2
    return two_columns((means - squared) / 2 @ (vectors[:, useful] / np.sqrt(values[useful])))


def bag_maps(view: SideBySide) -> tuple[Indices, dict[str, Floats]]:
    """The bags shown (all, or a seeded sample), and their 2-D places under each distance."""

    def compute() -> tuple[Indices, dict[str, Floats]]:
        shuffled = np.random.default_rng(view.experiment.settings.seed).permutation(len(view.data))
        bags, landmarks = np.sort(shuffled[:MOST_POINTS]), np.sort(shuffled[:_LANDMARKS])
        maps = {
            name: _landmark_scaling(side.space, bags, landmarks, view.kind)
            for name, side in view.sides.items()
        }
        first = next(iter(maps.values()))
        return bags, {name: points @ turn_towards(points, first) for name, points in maps.items()}

    spaces = [side.space.key for side in view.sides.values()]
    key = key_of(spaces, "maps", view.kind, view.experiment.settings.seed)
    return view.experiment.workspace.cached(key, compute)
