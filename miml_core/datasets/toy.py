"""Small seeded sets in two dimensions, where everything can be drawn."""

import numpy as np

from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.dataset import Dataset, Presets

LABELS = ("sun", "sea", "tree")
_HOMES = np.array([[6.0, 5.5], [2.5, 1.0], [9.5, 1.0]])


def _toy(bags: list[Floats], sources: list[Indices]) -> Dataset:
    """`sources` holds each instance's label."""
    instance_labels = [own[:, None] == np.arange(len(LABELS)) for own in sources]
    return Dataset(
        bags,
        np.array([own.any(axis=0) for own in instance_labels]),
        LABELS,
        name="toy",
        feature_names=("x", "y"),
        instance_labels=instance_labels,
        presets=Presets("none"),
    )


def landscape() -> Dataset:
    """Forty compact bags on a plane of three regions. One that spans a border has two labels."""
    random = np.random.default_rng(4)
    places = np.array([(1.7 * x + 0.4 * (y % 2), 1.45 * y) for y in range(5) for x in range(8)])
    bags = []
    for place in places + random.normal(0, 0.3, places.shape):
        size = random.integers(2, 5)
        angles = 2 * np.pi * (random.random() + np.arange(size) / size)
        bags.append(
            place + random.uniform(0.3, 0.65, (size, 1)) * np.c_[np.cos(angles), np.sin(angles)]
        )
    return _toy(
        bags, [np.linalg.norm(bag[:, None] - _HOMES, axis=2).argmin(axis=1) for bag in bags]
    )


def noisy_direction(noise: float, n_bags: int = 120) -> Dataset:
    """Only x says anything about the labels; y is noise with this deviation."""
    random = np.random.default_rng(2)
    sources = [
        np.resize(
            random.choice(len(LABELS), random.integers(1, 3), replace=False), random.integers(2, 4)
        )
        for _ in range(n_bags)
    ]
    bags = [
        np.c_[random.normal(1.5 * (own - 1), 0.35), random.normal(0, noise, len(own))]
        for own in sources
    ]
    return _toy(bags, sources)


def pair_with_outlier(offset: float) -> tuple[Floats, Floats]:
    """Two similar bags; the second's last instance lies `offset` further to the right."""
    first = np.array([[0.0, 0.0], [0.4, 1.5], [1.7, 0.7]])
    return first, np.array([[0.5, -0.4], [0.9, 2.0], [2.3, 0.2], [2.4 + offset, 1.3]])
