"""Pictures with their instances outlined, and matched instances joined, as SVG."""

from dataclasses import dataclass

import numpy as np

from miml_core.datasets import Floats, Regions, anchors, borders
from miml_core.explain import Match, Matching
from pages.ui import palette
from pages.ui.media.thumbnails import Thumbnail

_SIDE = 320
_GAP = 190
_TAG_WIDTH = 104


@dataclass(frozen=True)
class _Placed:
    svg: str
    points: Floats
    width: float
    height: float

    def numbers(self) -> str:
        return "".join(
            f'<g class="number"><circle cx="{x:.1f}" cy="{y:.1f}" r="9"/>'
            f'<text x="{x:.1f}" y="{y:.1f}">{number}</text></g>'
            for number, (x, y) in enumerate(self.points, 1)
        )


def _size(picture: Thumbnail) -> Floats:
    ratio = picture.ratio
    return _SIDE * np.array([min(ratio, 1), min(1 / ratio, 1)])


def _place(picture: Thumbnail, regions: Regions, left: float, middle: float) -> _Placed:
    width, height = size = _size(picture)
    corner = np.array([left, middle - height / 2])
    lines = borders(regions) * np.tile(size, 2) + np.tile(corner, 2)
    path = "".join("M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*line) for line in lines)
    svg = (
        f'<image href="{picture.address}" x="{left:.1f}" y="{corner[1]:.1f}" '
        f'width="{width:.1f}" height="{height:.1f}"/>'
        f'<path class="halo" d="{path}"/><path class="border" d="{path}"/>'
    )
    return _Placed(svg, anchors(regions) * size + corner, width, height)


def _svg(width: float, height: float, body: str, alt: str) -> str:
    return f'<svg viewBox="0 0 {width:.0f} {height:.0f}" role="img" aria-label="{alt}">{body}</svg>'


def outlined(picture: Thumbnail, regions: Regions) -> str:
    placed = _place(picture, regions, 0, _size(picture)[1] / 2)
    body = placed.svg + placed.numbers()
    return _svg(placed.width, placed.height, body, "The picture with its instances outlined")


def matched(
    first: tuple[Thumbnail, Regions], second: tuple[Thumbnail, Regions], matching: Matching
) -> str:
    """Each pair's line runs through a tag of its own between the pictures, so none overlap."""
    pairs: dict[tuple[int, int], list[Match]] = {}
    for match in matching.matches:
        pairs.setdefault((match.first, match.second), []).append(match)
    height = max(_size(first[0])[1], _size(second[0])[1], 19 * len(pairs))
    left = _place(*first, 0, height / 2)
    right = _place(*second, left.width + _GAP, height / 2)
    middle = left.width + _GAP / 2
    start, end = middle - _TAG_WIDTH / 2, middle + _TAG_WIDTH / 2

    links = []
    by_height = sorted(pairs, key=lambda pair: left.points[pair[0], 1] + right.points[pair[1], 1])
    for slot, (i, j) in enumerate(by_height):
        both = pairs[i, j]
        y = height * (slot + 0.5) / len(pairs)
        (x1, y1), (x2, y2) = left.points[i], right.points[j]
        arrow = "↔" if len(both) == 2 else "→" if both[0].forward else "←"
        unused = "" if any(match.counts for match in both) else " unused"
        links.append(
            f'<g class="link{unused}" style="--link:{palette.color(i)}">'
            f'<path d="M{x1:.0f} {y1:.0f}Q{start - 40:.0f} {y:.0f} {start:.0f} {y:.0f}'
            f'M{end:.0f} {y:.0f}Q{end + 40:.0f} {y:.0f} {x2:.0f} {y2:.0f}"/>'
            f'<rect x="{start:.0f}" y="{y - 8.5:.1f}" width="{_TAG_WIDTH}" height="17" rx="8"/>'
            f'<text x="{middle:.0f}" y="{y:.1f}">{i + 1} {arrow} {j + 1}: {both[0].distance:.3g}'
            "</text></g>"
        )
    body = left.svg + right.svg + "".join(links) + left.numbers() + right.numbers()
    width = left.width + _GAP + right.width
    return _svg(width, height, body, "Both pictures, with matched instances joined")
