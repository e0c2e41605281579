"""What the drawings of pictures and of plots share."""

from miml_core.datasets import Floats


def tag(place: Floats, text: str, attributes: str = 'class="number"') -> str:
    (x, y), half = place, max(10, 4.2 * len(text) + 2)
    return (
        f'<g {attributes}><rect x="{x - half:.1f}" y="{y - 10:.1f}" width="{2 * half:.1f}" '
        f'height="20" rx="10"/><text x="{x:.1f}" y="{y:.1f}">{text}</text></g>'
    )


def svg(size: Floats, body: str, alt: str, look: str = "") -> str:
    box = 'viewBox="0 0 {:.0f} {:.0f}"'.format(*size.clip(1))
    return f'<svg class="{look}" {box} role="img" aria-label="{alt}">{body}</svg>'
