"""The lesson's bags, drawn in their two dimensions."""

from collections.abc import Iterable, Sequence

import numpy as np
from plotly.graph_objects import Figure

from miml_core.datasets import Bags, Dataset
from miml_core.explain import Matching
from pages.ui import palette
from pages.ui.figures import Spec, figure, plane, points, segments

HEIGHT = 380


def bag_shapes(
    bags: Iterable[np.ndarray], name: str, color: str, size: int = 6, **line: object
) -> Spec:
    """Bags as their instances joined in a loop."""
    loops = [np.vstack([bag, bag[:1], [np.nan, np.nan]]) for bag in bags]
    return points(
        np.vstack(loops) if loops else [np.nan, np.nan],
        mode="lines+markers",
        name=name,
        line={"color": color, "width": 1.5} | line,
        marker={"size": size},
        hoverinfo="name",
    )


def instances_by_label(data: Dataset, bags: Bags) -> list[Spec]:
    instances, own = np.concatenate(bags), np.concatenate(data.instance_labels or [])
    return [
        points(
            instances[own[:, label]],
            name=name,
            marker={"color": palette.color(label), "symbol": palette.symbol(label), "size": 8},
            hoverinfo="name",
        )
        for label, name in enumerate(data.label_names)
    ]


def match_lines(first: np.ndarray, second: np.ndarray, matching: Matching) -> list[Spec]:
    traces = []
    for counts, name in ((False, "Other matches"), (True, "Matches that count")):
        own = [match for match in matching.matches if match.counts == counts]
        line = (
            {"color": palette.ACCENT, "width": 3}
            if counts
            else {"color": palette.EUCLIDEAN, "dash": "dot"}
        )
        ends = first[[m.first for m in own]], second[[m.second for m in own]]
        traces.append(segments(*ends, name=name, line=line, showlegend=True))
    return traces


def picture(traces: Sequence[Spec], x: str = "x", y: str = "y") -> Figure:
    return figure(traces, HEIGHT, **plane(x, y), showlegend=True)
