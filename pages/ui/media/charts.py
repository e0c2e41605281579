"""Two bags without pictures, matched."""

from plotly.graph_objects import Figure

from miml_core.datasets import Floats
from miml_core.explain import Matching
from pages.ui import palette
from pages.ui.figures import axis, figure, heat, rows_height


def instance_matrix(distances: Floats, matching: Matching) -> Figure:
    """`distances` may be only the top left corner of a huge pair's matrix."""
    height, width = distances.shape
    outlines = [
        {
            "type": "rect",
            **{"x0": match.second + 0.54, "x1": match.second + 1.46},
            **{"y0": match.first + 0.54, "y1": match.first + 1.46},
            "line": {
                "color": palette.ACCENT,
                "width": 3 if match.counts else 1.5,
                "dash": "solid" if match.counts else "dot",
            },
        }
        for match in matching.matches
        if match.first < height and match.second < width
    ]
    step = {"dtick": 1 + max(height, width) // 20, "showgrid": False}
    return figure(
        [heat(distances, ".3~g", x0=1, y0=1, reversescale=True)],
        min(480, rows_height(height, 32)),
        xaxis=axis("The second bag's instances", **step),
        yaxis=axis("The first bag's instances", autorange="reversed", **step),
        shapes=outlines,
    )
