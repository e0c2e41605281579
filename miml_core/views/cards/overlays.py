"""Pictures with their instances outlined, numbered, scored or joined, as SVG."""

from dataclasses import dataclass

import numpy as np

from miml_core._runtime.wording import fixed
from miml_core.datasets import Floats, Regions
from miml_core.media import anchors, borders
from miml_core.views.cards.pairs import Matched, svg, tag
from miml_core.views.cards.thumbnails import Thumbnail

_SIDE, _GAP = 320, 24
_MOST_TAGS, _MOST_SCORES = 36, 10


@dataclass(frozen=True)
class _Placed:
    picture: Thumbnail
    regions: Regions
    corner: tuple[float, float] = (0, 0)

    @property
    def size(self) -> Floats:
        ratio = self.picture.ratio
        return _SIDE * np.array([min(ratio, 1), min(1 / ratio, 1)])

    @property
    def points(self) -> Floats:
        return anchors(self.regions) * self.size + self.corner

    def path(self, index: int | None = None) -> str:
        lines = borders(self.regions, index) * np.tile(self.size, 2) + np.tile(self.corner, 2)
        return "".join("M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*line) for line in lines)

    def image(self) -> str:
        (x, y), (width, height) = self.corner, self.size
        return (
            f'<image class="{self.picture.look}" href="{self.picture.address}" '
            f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"/>'
        )

    def framed(self, body: str, alt: str) -> str:
        return svg(self.size[0], self.size[1], self.image() + body, alt)


def outlined(picture: Thumbnail, regions: Regions) -> str:
    placed = _Placed(picture, regions)
    path, points = placed.path(), placed.points[:_MOST_TAGS]
    body = f'<path class="halo" d="{path}"/><path class="border" d="{path}"/>'
    body += "".join(tag(point, str(number)) for number, point in enumerate(points, 1))
    return placed.framed(body, "The picture with its instances outlined")


def scored(picture: Thumbnail, regions: Regions, scores: Floats) -> str:
    """`picture` is tinted already. The best instance is outlined."""
    placed, best = _Placed(picture, regions), np.argsort(-scores, kind="stable")[:_MOST_SCORES]
    points, path = placed.points, placed.path(int(best[0]))
    body = f'<path class="halo" d="{path}"/><path class="border" d="{path}"/>'
    body += "".join(tag(points[one], fixed(scores[one], 2, signed=True)) for one in best[::-1])
    return placed.framed(body, "The picture, tinted by its instances' scores")


def matched(
    first: tuple[Thumbnail, Regions], second: tuple[Thumbnail, Regions], match: Matched
) -> str:
    sizes = np.array([_Placed(*one).size for one in (first, second)])
    height = sizes[:, 1].max()
    left = _Placed(*first, (0, (height - sizes[0, 1]) / 2))
    right = _Placed(*second, (sizes[0, 0] + _GAP, (height - sizes[1, 1]) / 2))
    body = left.image() + right.image()
    for end, placed in enumerate((left, right)):
        for instance, numbers in match.numbers_by_instance(end).items():
            body += f'<path {match.part(numbers, "region")} d="{placed.path(instance)}"/>'
    body += match.overlay(left.points, right.points)
    return svg(sizes[:, 0].sum() + _GAP, height, body, "Both pictures, with their matched patches")
