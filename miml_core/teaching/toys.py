"""Seeded bags in two dimensions, as the lesson's scripts take them."""

from typing import TypedDict

import numpy as np

N_LABELS = 3
_SLANT = np.exp(1j * np.radians(-35))


class ToyBag(TypedDict):
    """`earned` has the label that each point earns, or -1 if it earns none."""

    points: list[list[float]]
    earned: list[int]


def landscape() -> list[list[list[float]]]:
    """Make the points of forty compact bags that cover a plane."""
    random = np.random.default_rng(4)
    places = np.array([(1.7 * x + 0.4 * (y % 2), 1.45 * y) for y in range(5) for x in range(8)])
    bags = []
    for place in places + random.normal(0, 0.3, places.shape):
        size = random.integers(2, 5)
        angles = 2 * np.pi * (random.random() + np.arange(size) / size)
        radii = random.uniform(0.3, 0.65, (size, 1))
        bags.append((place + radii * np.c_[np.cos(angles), np.sin(angles)]).tolist())
    return bags


def stripes(n_bags: int, across: float, along: float, n_strays: int = 0) -> list[ToyBag]:
    """Make bags whose labels lie in three slanted stripes.

    Instances have the deviations `across` and `along` their stripe. Each bag's strays earn no
    label, and scatter along the middle stripe.
    """
    random, bags = np.random.default_rng(2), list[ToyBag]()
    for _ in range(n_bags):
        labels = random.choice(N_LABELS, random.integers(1, 3), replace=False)
        earned = np.resize(labels, random.integers(2, 4))
        own = random.normal(1.5 * (earned - 1), across) + 1j * random.normal(0, along, len(earned))
        strays = random.normal(0, across, n_strays) + 1j * random.normal(0, 2, n_strays)
        # As complex numbers, points are turned by one product.
        points = np.r_[own, strays] * _SLANT
        listed = np.c_[points.real, points.imag].tolist()
        bags.append({"points": listed, "earned": earned.tolist() + [-1] * n_strays})
    return bags
