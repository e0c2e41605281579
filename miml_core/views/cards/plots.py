"""Instances as dots on a plane, for bags that have nothing else to show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from miml_core._runtime.wording import fixed
from miml_core.datasets import Bags, Dataset, Floats, Scaler
from miml_core.explain import Pair, Plane
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.svg import links, svg, tag

_CARD, _LARGE, _MARGIN = np.array([200, 130]), np.array([300, 195]), 14
_STAGE = np.array([640, 330])
_TYPICAL_BAGS, _BACKGROUND_DOTS, _MOST_DOTS, _FEW = 300, 150, 400, 30


def _dots(places: Floats, look: str = "") -> str:
    some = places[:: 1 + len(places) // _MOST_DOTS]
    path = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in some)
    return f'<path class="dots {look}" d="{path}"/>'


@dataclass(frozen=True)
class SetPlot:
    """One plane for all of a set's bags. Far outliers are drawn at its edge."""

    spread: Floats
    plane: Plane
    corners: Floats
    typical: Floats

    @classmethod
    def of(cls, data: Dataset) -> "SetPlot":
        bags = data.bags[:: 1 + len(data) // _TYPICAL_BAGS]
        some = np.concatenate([bag[:: 1 + len(bag) // 20] for bag in bags])
        spread = np.asarray(Scaler.fit([some], "standard").spread)
        plane = Plane.through(some / spread)
        corners = np.quantile(plane.place(some / spread), [0.005, 0.995], axis=0)
        return cls(spread, plane, corners, some[:: 1 + len(some) // _BACKGROUND_DOTS])

    def _places(self, instances: Floats, size: Floats = _CARD) -> Floats:
        low, high = self.corners
        places = self.plane.place(instances / self.spread) - (low + high) / 2
        shares = 0.5 + places / np.where(high > low, high - low, np.inf)
        return _MARGIN + shares.clip(0, 1) * (size - 2 * _MARGIN)

    def _framed(self, body: str, size: Floats = _CARD) -> str:
        background = _dots(self._places(self.typical, size), "faint")
        return svg(size, background + body, "Instances among the set's", "plot")

    def bag(self, instances: Floats, marked: int | None = None) -> str:
        places = self._places(instances)
        body = _dots(places, "few" * (len(places) <= _FEW))
        return self._framed(body + ("" if marked is None else tag(places[marked], str(marked + 1))))

    def lit(self, instances: Floats, lights: Lights) -> str:
        size, look = (_LARGE, "number handle") if lights.handle else (_CARD, "number spot")
        places = self._places(instances, size)
        tags = (tag(places[n], str(n + 1), lights.spot([n], look)) for n in lights.lit_by)
        return self._framed(_dots(places) + "".join(tags), size)

    def scored(self, instances: Floats, scores: Floats, strengths: Floats, color: str) -> str:
        places, best = self._places(instances, _LARGE), int(scores.argmax())
        circles = (
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{3 + 9 * strength:.1f}" fill="{color}b0"/>'
            for (x, y), strength in zip(places, strengths, strict=True)
        )
        about = f"Best: no. {best + 1}, {fixed(scores[best], 2, signed=True)}"
        return (
            self._framed("".join(circles) + tag(places[best], str(best + 1)), _LARGE)
            + f"<small>{about}</small>"
        )


def matched(instances: Bags, lights: Sequence[Lights], pairs: Sequence[Pair]) -> str:
    """Draw two bags on the plane that suits them best, with one scale for both axes."""
    together = np.concatenate(instances)
    places = Plane.through(together).place(together)
    low, high = places.min(axis=0), places.max(axis=0)
    places = (places - (low + high) / 2) / (((high - low) / (_STAGE - 40)).max() or 1) + _STAGE / 2
    first, second = np.split(places, [len(instances[0])])
    body = _dots(first) + _dots(second, "square") + links(first, second, pairs, lights[0].opening)
    for own, its, is_square in zip(lights, (first, second), (False, True), strict=True):
        for n in own.lit_by:
            body += tag(its[n], str(n + 1), own.spot([n], "number"), is_square)
    return svg(
        _STAGE, body, "Both bags' instances", "plot crowded" if len(places) > _FEW else "plot"
    )
