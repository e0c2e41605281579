"""Pictures with their instances lit, cut out or scored, as SVG."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from miml_core._runtime.wording import fixed
from miml_core.datasets import Floats, Regions, encode_picture
from miml_core.explain import Pair
from miml_core.media import anchors, outlines
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.svg import links, svg, tag
from miml_core.views.cards.thumbnails import Thumbnail, data_address

_SIDE, _GAP, _MOST_SCORES = 320, 10, 10
_FRAME = "M-9 -9H999V999H-9Z"  # around any picture
# A map's red, green, blue and opacity, from the farthest patches to the nearest.
_GLOW = np.array([(10, 10, 35, 185), (70, 20, 90, 130), (255, 130, 30, 90), (255, 235, 110, 110)])


def _size(picture: Thumbnail) -> Floats:
    return _SIDE * np.array([picture.ratio, 1]) / max(picture.ratio, 1)


def _path(picture: Thumbnail, regions: Regions, index: int, start: Floats | float = 0) -> str:
    polygons = (corners * _size(picture) - start for corners in outlines(regions, index))
    return "".join(
        f"M{' '.join(map(str, corners.round().astype(int).ravel().tolist()))}Z"
        for corners in polygons
    )


def _over(picture: Thumbnail, size: Floats, body: str) -> str:
    """Draw `body` over a picture, in an inner svg that cuts it off at the picture's edge."""
    image = f'<image class="{picture.look}" href="{picture.address}" width="100%" height="100%"/>'
    return '<svg width="{:.1f}" height="{:.1f}">'.format(*size) + f"{image}{body}</svg>"


def lit(picture: Thumbnail, regions: Regions, lights: Lights, look: str) -> str:
    """Draw a picture with a veil for each instance, which dims all else while that is lit."""
    return svg(_size(picture), _veiled(picture, regions, lights), "The bag's picture", look)


def matched(
    pictures: Sequence[Thumbnail],
    regions: Sequence[Regions],
    lights: Sequence[Lights],
    pairs: Sequence[Pair],
) -> str:
    """Draw two lit pictures. On paper, where nobody can point, lines join their parts."""
    sizes = np.array(list(map(_size, pictures)))
    corners, html, points = [(0, 0), (sizes[0, 0] + _GAP, 0)], "", []
    for picture, own, its, corner in zip(pictures, regions, lights, corners, strict=True):
        html += f'<g transform="translate({corner[0]:.1f})">{_veiled(picture, own, its)}</g>'
        points.append(anchors(own) * _size(picture) + corner)
    html += f'<g class="printed">{links(points[0], points[1], pairs, lights[0].opening)}</g>'
    whole = np.array([sizes[:, 0].sum() + _GAP, sizes[:, 1].max()])
    return svg(whole, html, "Both pictures, with their matched parts")


def _veiled(picture: Thumbnail, regions: Regions, lights: Lights) -> str:
    veils, handles, veil_lights = lights.under, "", replace(lights, handle=None)
    areas = (regions.boxes[:, 2:] - regions.boxes[:, :2]).prod(axis=1)
    # A small instance is drawn on top, where it can be pointed at.
    for instance in sorted(lights.lit_by, key=lambda instance: -areas[instance]):
        path = _path(picture, regions, instance)
        veils += f'<path {veil_lights.spot([instance], "spot veil")} d="{_FRAME}{path}"/>'
        if lights.handle:
            handles += f'<path {lights.spot([instance], "handle")} d="{path}"/>'
    return _over(picture, _size(picture), veils + handles)


def cut_out(picture: Thumbnail, part: Thumbnail, regions: Regions, index: int) -> str:
    """Draw `part`, the box of a picture's region, with all around the region faded out."""
    start, end = regions.boxes[index].reshape(2, 2) * _size(picture)
    body = f'<path class="faded" d="{_FRAME}{_path(picture, regions, index, start)}"/>'
    return svg(end - start, _over(part, end - start, body), f"Instance {index + 1}", "photo square")


def scored(picture: Thumbnail, regions: Regions, scores: Floats) -> str:
    """`picture` is tinted already. The best instance is outlined."""
    best, points = (
        np.argsort(-scores, kind="stable")[:_MOST_SCORES],
        anchors(regions) * _size(picture),
    )
    body = f'<path class="border" d="{_path(picture, regions, int(best[0]))}"/>'
    body += "".join(tag(points[one], fixed(scores[one], 2, signed=True)) for one in best[::-1])
    size = _size(picture)
    return svg(size, _over(picture, size, body), "The picture, tinted by its instances' scores")


def glow(squares: Floats, usual: float, attributes: str) -> str:
    """Draw a map that is bright where patches are near, and dark from the `usual` on."""
    far, near = max(usual, np.median(squares)), min(usual, np.quantile(squares, 0.03))
    strengths = Image.fromarray(((far - squares) / (far - near or 1)).astype(np.float32))
    smooth = np.asarray(strengths.resize((3 * strengths.width, 3 * strengths.height)))
    stops = np.linspace(0, 1, len(_GLOW))
    pixels = np.dstack([np.interp(smooth, stops, channel) for channel in _GLOW.T])
    address = data_address(encode_picture(Image.fromarray(pixels.astype(np.uint8)), "PNG"), "PNG")
    return (
        f'<image {attributes} href="{address}" width="100%" height="100%" '
        'preserveAspectRatio="none"/>'
    )
