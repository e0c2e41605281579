"""One color an algorithm and a label, on every page: Okabe and Ito's, then Tol's."""

from miml_core.models import ALGORITHMS, REFERENCE, owners_in

COLORS = (
    *("#2b8cce", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#a6761d", "#8f8f8f", "#8b6fd1"),
    *("#999933", "#cc6677", "#44aa99", "#aa4499", "#6b9e2f", "#56b4e9"),
)
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "triangle-down", "star")
_SUFFIX_SYMBOLS = {
    "metric": "diamond",
    "nca": "star",
    "tuned": "square",
    "calibrated": "triangle-up",
}
EUCLIDEAN, LEARNED, NCA = "#8f8f8f", "#009e73", "#8b6fd1"
RAMP = ["#7b4fc4", "#2b8cce", "#009e73", "#e6b800"]
"""For values in order. It brightens throughout, and shows on both backgrounds."""
ACCENT = "#d55e00"
FAINT = "rgba(140,140,140,0.35)"


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def symbol(index: int) -> str:
    return SYMBOLS[index % len(SYMBOLS)]


def algorithm_marker(name: str) -> dict[str, str]:
    """A suffix keeps its algorithm's color and changes the shape, as does running out of colors."""
    base, *suffixes = owners_in(name)
    place = list(ALGORITHMS).index(base)
    shape = _SUFFIX_SYMBOLS.get(suffixes[-1], "cross") if suffixes else "circle"
    return {
        "color": EUCLIDEAN if base == REFERENCE else color(place),
        "symbol": shape if place < len(COLORS) else f"{shape}-open",
    }


def translucent(hex_color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_color.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"
