"""Small seeded sets in two dimensions, where everything can be drawn."""

import numpy as np

from miml_core.bags import Floats
from miml_core.datasets.dataset import Dataset, Presets

LABELS = ("sun", "sea", "tree")
_TRIANGLE = np.array([[0.0, 2.2], [-2.2, -1.2], [2.2, -1.2]])


def _bags_around(centers: Floats, spread: Floats, n_bags: int, seed: int) -> Dataset:
    """Each bag has one or two labels, and two or three instances drawn around their centers."""
    random = np.random.default_rng(seed)
    bags, instance_labels = [], []
    for _ in range(n_bags):
        own = random.choice(len(centers), random.integers(1, 3), replace=False)
        sources = np.resize(own, random.integers(2, 4))
        bags.append(centers[sources] + spread * random.standard_normal((len(sources), 2)))
        instance_labels.append(sources[:, None] == np.arange(len(centers)))
    return Dataset(
        bags,
        np.array([own.any(axis=0) for own in instance_labels]),
        LABELS[: len(centers)],
        name="toy",
        feature_names=("x", "y"),
        instance_labels=instance_labels,
        presets=Presets("none"),
    )


def three_clusters(n_bags: int = 30) -> Dataset:
    return _bags_around(_TRIANGLE, np.array([0.8, 0.8]), n_bags, seed=1)


def noisy_direction(noise: float, n_bags: int = 120) -> Dataset:
    """Only x says anything about the labels; y is noise with this deviation."""
    centers = np.array([[-1.5, 0.0], [0.0, 0.0], [1.5, 0.0]])
    return _bags_around(centers, np.array([0.25, noise]), n_bags, seed=2)


def pair_with_outlier(offset: float) -> tuple[Floats, Floats]:
    """Two similar bags; the second's last instance lies `offset` further to the right."""
    first = np.array([[0.0, 0.0], [0.4, 1.5], [1.7, 0.7]])
    return first, np.array([[0.5, -0.4], [0.9, 2.0], [2.3, 0.2], [2.4 + offset, 1.3]])
