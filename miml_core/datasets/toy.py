"""Small seeded sets in two dimensions, where everything can be drawn."""

from functools import cache

import numpy as np

from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.dataset import Dataset, Presets

LABELS = ("sun", "sea", "tree")
HOMES = np.array([[6.0, 5.5], [2.5, 1.0], [9.5, 1.0]])
"""In the landscape, an instance earns the label whose home is nearest."""
_SLANT = np.radians(-35)


def _toy_set(bags: list[Floats], instance_classes: list[Indices]) -> Dataset:
    """Make a set from its bags and the index of each instance's label."""
    instance_labels = [np.eye(len(LABELS), dtype=bool)[classes] for classes in instance_classes]
    return Dataset(
        bags,
        np.array([truth.any(axis=0) for truth in instance_labels]),
        LABELS,
        name="toy",
        feature_names=("x", "y"),
        instance_labels=instance_labels,
        presets=Presets("none"),
    )


def turning(angle: float) -> Floats:
    """Make the matrix that turns rows of points counterclockwise, by an angle in radians."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def in_landscape(bags: list[Floats]) -> Dataset:
    """Give these bags the labels of the regions that their instances lie in."""
    nearest_homes = [np.linalg.norm(bag[:, None] - HOMES, axis=2).argmin(axis=1) for bag in bags]
    return _toy_set(bags, nearest_homes)


@cache
def landscape() -> Dataset:
    """Make forty compact bags on a plane of three regions. One on a border has two labels."""
    random = np.random.default_rng(4)
    places = np.array([(1.7 * x + 0.4 * (y % 2), 1.45 * y) for y in range(5) for x in range(8)])
    bags = []
    for place in places + random.normal(0, 0.3, places.shape):
        size = random.integers(2, 5)
        angles = 2 * np.pi * (random.random() + np.arange(size) / size)
        bags.append(
            place + random.uniform(0.3, 0.65, (size, 1)) * np.c_[np.cos(angles), np.sin(angles)]
        )
    return in_landscape(bags)


def noisy_direction(noise: float, n_bags: int = 120, seed: int = 2, blur: float = 0.35) -> Dataset:
    """Make a set whose labels lie in three slanted stripes.

    The instances have the deviation `blur` across their stripe, and `noise` along it.
    """
    random = np.random.default_rng(seed)
    instance_classes = [
        np.resize(
            random.choice(len(LABELS), random.integers(1, 3), replace=False), random.integers(2, 4)
        )
        for _ in range(n_bags)
    ]
    bags = [
        np.c_[random.normal(1.5 * (classes - 1), blur), random.normal(0, noise, len(classes))]
        @ turning(_SLANT)
        for classes in instance_classes
    ]
    return _toy_set(bags, instance_classes)


def pair_with_outlier(offset: float) -> tuple[Floats, Floats]:
    """Make two similar bags. The second's last instance lies `offset` further to the right."""
    first = np.array([[0.4, -0.6], [0.2, 2.2], [2.0, 0.9]])
    return first, np.array([[2.1, -1.4], [1.9, 3.1], [3.7, 1.9], [3.9 + offset, 0.0]])
