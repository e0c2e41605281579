"""What the drawings of pictures and of plots share."""

from collections.abc import Sequence

from miml_core.datasets import Floats
from miml_core.explain import Pair
from miml_core.views.cards.lights import Lights

_HEAVIEST = 3


def tag(place: Floats, text: str, attributes: str = 'class="number"', square: bool = False) -> str:
    (x, y), half = place, max(10, 4.2 * len(text) + 2)
    return (
        f'<g {attributes}><rect x="{x - half:.1f}" y="{y - 10:.1f}" width="{2 * half:.1f}" '
        f'height="20" rx="{3 if square else 10}"/><text x="{x:.1f}" y="{y:.1f}">{text}</text></g>'
    )


def svg(size: Floats, body: str, alt: str, look: str = "") -> str:
    box = 'viewBox="0 0 {:.0f} {:.0f}"'.format(*size.clip(1))
    return f'<svg class="{look}" {box} role="img" aria-label="{alt}">{body}</svg>'


def links(first: Floats, second: Floats, pairs: Sequence[Pair], opening: int) -> str:
    """Join each pair's places by a line, which shows while it is lit or is among the heaviest."""
    lights, html = Lights({n: [n] for n in range(len(pairs))}, opening), ""
    for number, pair in enumerate(pairs):
        look = "link heavy" if number < _HEAVIEST and pair.share else "link"
        path = "M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*first[pair.first], *second[pair.second])
        lines = f'<path class="halo" d="{path}"/><path d="{path}"/>'
        html += f"<g {lights.spot([number], look)}>{lines}</g>"
    return html
