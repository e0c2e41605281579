"""A bag whose instances live in the address, and what is drawn about its distances."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from miml_core import match_instances
from miml_core._runtime.wording import fixed
from miml_core.datasets import DISTANCES, Floats, landscape
from miml_core.neighbors import MatchedInstances, as_distance
from miml_core.teaching import (
    FIRST_QUERY,
    LANDSCAPE_CORNERS,
    MOST_POINTS,
    parse_points,
    shifted,
    with_outlier,
    written,
)
from miml_core.views.charts import palette
from pages.ui import address, controls
from pages.ui.learn.stage import Stage, readout


@dataclass(frozen=True)
class MovableBag:
    title: str
    key: str
    first: Floats
    corners: Floats
    color: str
    shape: int = 0

    @property
    def points(self) -> Floats:
        return address.get(self.key, self.first, partial(parse_points, corners=self.corners))

    def outlier_button(self) -> None:
        # The points are read at the click, since a move runs only the stage again.
        controls.button(
            "Add an outlier",
            lambda: address.put(self._stored(with_outlier(self.points, self.corners))),
            icon="add",
            disabled=len(self.points) >= MOST_POINTS,
        )

    def _stored(self, points: Floats) -> dict[str, str]:
        return {self.key: written(points)}

    def draw(self, stage: Stage, looks: list[tuple[str, int]] | None = None) -> None:
        """`looks` gives each instance a color and shape of its own."""
        points = self.points
        middle, initial = points.mean(axis=0), self.title.split()[-1][0]
        body = outline(stage, points, "own", self.color)
        stage.handle(
            self.title,
            middle,
            body + stage.pill(middle, initial, self.color, (20, 20)),
            lambda place: self._stored(shifted(points, place - middle, self.corners)),
        )
        for number, point in enumerate(points):
            face = stage.mark(point, 7, *(looks[number] if looks else (self.color, self.shape)))
            move = partial(self._with_instance_at, number)
            stage.handle(f"Instance {number + 1} of {self.title}", point, face, move)

    def _with_instance_at(self, number: int, place: Floats) -> dict[str, str]:
        points = self.points.copy()
        points[number] = place.clip(*self.corners)
        return self._stored(points)


def query_number() -> int:
    return controls.number("toy_bag", FIRST_QUERY, 1, len(landscape())) - 1


def query() -> MovableBag:
    first = landscape().bags[query_number()]
    return MovableBag("Query", "toy_query", first, LANDSCAPE_CORNERS, palette.ACCENT)


def kind() -> str:
    return controls.chosen("toy_kind", DISTANCES)


def distance() -> MatchedInstances:
    found = as_distance(kind())
    assert isinstance(found, MatchedInstances)
    return found


def kind_choice() -> None:
    controls.select("Bag distance", "toy_kind", DISTANCES, width=190)


def outline(stage: Stage, points: Floats, look: str, color: str) -> str:
    """Instances joined in the order in which they lie around their middle."""
    x, y = (points - points.mean(axis=0)).T
    return stage.line(points[np.argsort(np.arctan2(y, x))], f"bag {look}", color, closed=True)


def fixed_bag(stage: Stage, points: Floats, look: str = "", color: str = palette.EUCLIDEAN) -> str:
    marks = "".join(stage.mark(point, 3.5 if look else 2.5, color) for point in points)
    return f'<g class="{look or "other"}">{outline(stage, points, look, color)}{marks}</g>'


def draw_matches(stage: Stage, first: Floats, second: Floats, *, lengths: bool = False) -> None:
    for pair in match_instances(first, second, kind()).pairs():
        ends = np.array([first[pair.first], second[pair.second]])
        stage.add(stage.line(ends, "tie" if pair.share else "tie unused"))
        if lengths:
            twice = " × 2" if pair.arrow == "↔" and distance().pool is np.add else ""
            x, y = (ends[1] - ends[0]) / (pair.distance or 1)
            aside = np.array([y * 38, -x * 15]) / stage.scale
            aside *= np.sign(aside @ (ends.mean(axis=0) - second.mean(axis=0))) or 1
            words = fixed(pair.distance, 2) + twice
            along = np.array([0.5, 0.35, 0.65, 0.2, 0.8])[:, None] * (ends[1] - ends[0]) + ends[0]
            places = [place + way * aside for place in along for way in (1, -1)]
            stage.label(places, words, "length")


def every_distance(title: str, first: Floats, second: Floats) -> str:
    rows = (
        (
            name,
            ("▸ " if other == kind() else "")
            + fixed(match_instances(first, second, other).distance, 2),
        )
        for other, name in DISTANCES.items()
    )
    return readout(title, rows, "distances")
