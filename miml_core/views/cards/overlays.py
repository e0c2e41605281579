"""Pictures with their instances outlined, numbered, scored or joined, as SVG."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from miml_core._runtime.wording import fixed
from miml_core.datasets import Floats, Regions, encode_picture
from miml_core.media import anchors, outlines
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.pairs import Matched, svg, tag
from miml_core.views.cards.thumbnails import Thumbnail, data_address

_SIDE, _GAP = 320, 24
_FRAME = "M-9 -9H999V999H-9Z"  # around any picture
_MOST_TAGS, _MOST_SCORES = 36, 10
# A map's red, green, blue and opacity, from the farthest patches to the nearest.
_GLOW = np.array([(10, 10, 35, 185), (70, 20, 90, 130), (255, 130, 30, 90), (255, 235, 110, 110)])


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

    def path(self, index: int) -> str:
        polygons = (corners * self.size + self.corner for corners in outlines(self.regions, index))
        return "".join(
            f"M{' '.join(map(str, corners.round().astype(int).ravel().tolist()))}Z"
            for corners in polygons
        )

    def largest_first(self, instances: Iterable[int]) -> list[int]:
        """Order instances so that a small one is drawn on top, where it can be pointed at."""
        areas = (self.regions.boxes[:, 2:] - self.regions.boxes[:, :2]).prod(axis=1)
        return sorted(instances, key=lambda instance: -areas[instance])

    @property
    def place(self) -> str:
        (x, y), (width, height) = self.corner, self.size
        return f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'

    def image(self) -> str:
        return f'<image class="{self.picture.look}" href="{self.picture.address}" {self.place}/>'

    def framed(self, body: str, alt: str, look: str = "") -> str:
        return svg(self.size[0], self.size[1], self.image() + body, alt, look)


def lit(picture: Thumbnail, regions: Regions, lights: Lights, look: str) -> str:
    """Draw a picture with a veil for each instance, which dims all else while that is lit."""
    placed, veils, handles = _Placed(picture, regions), "", ""
    veil_lights = replace(lights, handle=None)
    for instance in placed.largest_first(lights.lit_by):
        path = placed.path(instance)
        veils += f'<path {veil_lights.spot([instance], "spot veil")} d="{_FRAME}{path}"/>'
        if lights.handle:
            handles += f'<path {lights.spot([instance], "handle")} d="{path}"/>'
    # The inner svg cuts the veils off at the picture's edge.
    return placed.framed(f"<svg {placed.place}>{veils}{handles}</svg>", "The bag's picture", look)


def cut_out(picture: Thumbnail, part: Thumbnail, regions: Regions, index: int) -> str:
    """Draw `part`, the box of a picture's region, with all around the region faded out."""
    placed = _Placed(picture, regions)
    start, end = regions.boxes[index].reshape(2, 2) * placed.size
    width, height = end - start
    path = replace(placed, corner=tuple(-start)).path(index)
    body = f'<image href="{part.address}" width="{width:.1f}" height="{height:.1f}"/>'
    body += f'<path class="faded" d="{_FRAME}{path}"/>'
    return svg(max(width, 1), max(height, 1), body, f"Instance {index + 1}", "photo square")


def outlined(picture: Thumbnail, regions: Regions) -> str:
    placed = _Placed(picture, regions)
    path, points = "".join(map(placed.path, range(len(regions.boxes)))), placed.points[:_MOST_TAGS]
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
    if match.maps is not None:
        for instance, numbers in match.numbers_by_instance(0).items():
            glow = _glow(match.maps[instance], np.median(match.maps))
            body += (
                f'<image {match.part(numbers, "spot map")} href="{glow}" {right.place} '
                'preserveAspectRatio="none"/>'
            )
    for end, placed in enumerate((left, right)):
        by_instance = match.numbers_by_instance(end)
        for instance in placed.largest_first(by_instance):
            attributes = match.part(by_instance[instance], "region", lights=True)
            body += f'<path {attributes} d="{placed.path(instance)}"/>'
        body += "".join(f'<path class="off" d="{placed.path(off)}"/>' for off in match.off[end])
    body += match.overlay(left.points, right.points)
    return svg(sizes[:, 0].sum() + _GAP, height, body, "Both pictures, with their matched patches")


def _glow(squares: Floats, usual: float) -> str:
    """Make a small picture that is bright where patches are near, and dark from the usual on."""
    far, near = max(usual, np.median(squares)), min(usual, np.quantile(squares, 0.03))
    strengths = Image.fromarray(((far - squares) / (far - near or 1)).astype(np.float32))
    smooth = np.asarray(strengths.resize((3 * strengths.width, 3 * strengths.height)))
    stops = np.linspace(0, 1, len(_GLOW))
    pixels = np.dstack([np.interp(smooth, stops, channel) for channel in _GLOW.T])
    return data_address(encode_picture(Image.fromarray(pixels.astype(np.uint8)), "PNG"), "PNG")
