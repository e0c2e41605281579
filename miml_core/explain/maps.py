"""Points on a plane: by their widest directions, or so that neighbors stay near."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes

from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Floats, Indices

_EPOCHS = 250
_REPELLED_BY = 12
_LONGEST_PUSH = 4.0
_MOST_FOR_A_PLANE = 1000


def two_columns(points: Floats) -> Floats:
    """Keep the first two columns, and add one of zeros if there are fewer."""
    return np.pad(points[:, :2], ((0, 0), (0, max(0, 2 - points.shape[1]))))


def turn_towards(points: Floats, target: Floats) -> Floats:
    """Give the rotation or reflection that brings `points` closest to `target`."""
    return orthogonal_procrustes(points, target)[0]


@dataclass(frozen=True)
class Plane:
    """A plane spans the two widest directions of some points."""

    center: Floats
    directions: Floats

    @classmethod
    def through(cls, points: Floats) -> "Plane":
        some = points[:: 1 + len(points) // _MOST_FOR_A_PLANE]
        center = some.mean(axis=0)
        return cls(center, np.linalg.svd(some - center, full_matrices=False)[2][:2].T)

    def place(self, points: Floats) -> Floats:
        return two_columns((points - self.center) @ self.directions)


def neighbor_embedding(start: Floats, neighbors: Indices, seed: int) -> Floats:
    """Draw each point to its `neighbors` and push it from random others, in shrinking steps.

    These are the forces of LargeVis (Tang et al., 2016). Points are complex numbers here.
    """
    random, (n, k) = np.random.default_rng(seed), neighbors.shape
    jitter = random.normal(0, 0.01, start.shape)
    z = ((3 * start / (start.std() or 1.0) + jitter) @ [1, 1j]).astype(np.complex64)
    weights = 1 / np.sqrt(np.arange(1, k + 1, dtype=np.float32))
    mass = weights.sum() + np.bincount(neighbors.ravel(), np.tile(weights, n), n)
    for step in steps(np.linspace(1, 0, _EPOCHS, endpoint=False), "Placing the bags"):
        gaps = z[neighbors] - z[:, None]
        pulls = gaps * (2 * weights / (1 + gaps.real**2 + gaps.imag**2))
        back = (
            np.bincount(neighbors.ravel(), part.ravel(), n) for part in (pulls.real, pulls.imag)
        )
        pull = (pulls.sum(axis=1) - next(back) - 1j * next(back)) / mass
        gaps = z[:, None] - z[random.integers(n, size=(n, _REPELLED_BY))]
        squared = gaps.real**2 + gaps.imag**2
        strength = np.minimum(2 / ((0.01 + squared) * (1 + squared)), _LONGEST_PUSH)
        z += (step * (pull + (gaps * strength).sum(axis=1))).astype(np.complex64)
    return np.column_stack([z.real, z.imag]).astype(np.float64)
