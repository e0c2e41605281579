"""The bags that students move, and their spelling in an address: "1.5,2_3,0.25"."""

import numpy as np

from miml_core.datasets.bags import Floats

MOST_POINTS = 7
FIRST_QUERY, USUAL_COUNT = 30, 4
"""The landscape's bag that is moved at first, counted from 1, and the first r and c."""
LANDSCAPE_CORNERS = np.array([[-1.2, -1.3], [13.8, 7.2]])
PAIR_CORNERS = np.array([[-1.0, -2.1], [10.2, 3.9]])


def written(points: Floats) -> str:
    """Spell a bag's points for an address."""
    return "_".join(f"{x:zg},{y:zg}" for x, y in points.round(2))


def parse_points(text: str, corners: Floats) -> Floats:
    """Read a few points, held within `corners`. Raise ValueError for any other text."""
    points = np.array([[float(part) for part in pair.split(",")] for pair in text.split("_")])
    if points.shape[1] != 2 or len(points) > MOST_POINTS or not np.isfinite(points).all():
        raise ValueError(text)
    return points.clip(*corners)


def shifted(points: Floats, step: Floats, corners: Floats) -> Floats:
    """Move a whole bag by `step`, but only as far as it keeps its shape within `corners`."""
    return points + step.clip(corners[0] - points.min(axis=0), corners[1] - points.max(axis=0))


def with_outlier(points: Floats, corners: Floats) -> Floats:
    """Add an instance at the side of the plane that is farthest from most of the others."""
    is_left = np.median(points[:, 0]) > corners[:, 0].mean()
    shares = np.c_[np.full(3, 0.12 if is_left else 0.88), [0.8, 0.2, 0.5]]
    places = corners[0] + shares * (corners[1] - corners[0])
    gaps = np.linalg.norm(places[:, None] - points, axis=2).min(axis=1)
    return np.vstack([points, places[gaps.argmax()]])
