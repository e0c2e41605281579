"""From label counts through weights to scores and verdicts, as one HTML table."""

from collections.abc import Sequence
from html import escape

import numpy as np

from miml_core.datasets import Bools, Floats, Indices
from miml_core.explain import Explanation
from pages.ui import palette

MOST_LABELS = 10
_VERDICTS = {
    (True, True): '<b class="right">✓ found</b>',
    (True, False): '<b class="wrong">✗ false</b>',
    (False, True): '<b class="wrong">✗ missed</b>',
    (False, False): "<small>no</small>",
}


def _bar(start: float, end: float, label: int, track: str = "") -> str:
    """`start` and `end` are shares of the track's width."""
    place = f"left:{min(start, end):.1%};width:{abs(end - start):.1%}"
    return f'<td class="track {track}"><i style="{place};--label:{palette.color(label)}"></i></td>'


def _weight_cells(weights: Floats, labels: Indices, label: int) -> str:
    largest = abs(weights[np.ix_(labels, labels)]).max() or 1.0
    cells = []
    for weight in weights[labels, label]:
        color = palette.color(0) if weight > 0 else palette.ACCENT
        shade = palette.translucent(color, round(0.6 * abs(weight) / largest, 2))
        cells.append(f'<td class="weight" style="background:{shade}">{weight:+.3f}</td>')
    return "".join(cells)


def answer_table(found: Explanation, truth: Bools, names: Sequence[str]) -> str:
    """With many labels, the true ones and then those that score highest."""
    wanted = np.lexsort((-found.scores, ~truth))[:MOST_LABELS]
    labels = wanted[np.argsort(-found.scores[wanted], kind="stable")]
    most, reach = max(1.0, found.counts.max()), abs(found.scores[labels]).max() or 1.0
    titles = [escape(names[label]) for label in labels]

    groups = '<th rowspan="2">Label</th><th colspan="2" rowspan="2">Count</th>'
    counted = ""
    if found.weights is not None:
        groups += f'<th colspan="{len(labels)}">Weight of the count of</th>'
        counted = "".join(f'<th class="weight" title="{title}">{title}</th>' for title in titles)
    groups += '<th colspan="2" rowspan="2">Score against 0</th><th rowspan="2">Verdict</th>'

    rows = []
    for label, title in zip(labels.tolist(), titles, strict=True):
        count, score = found.counts[label], found.scores[label]
        rows.append(
            f'<tr><th title="{title}">{title}</th><td class="figure">{count:.0f}</td>'
            + _bar(0, 0.9 * count / most, label)
            + ("" if found.weights is None else _weight_cells(found.weights, labels, label))
            + f'<td class="figure">{score:+.2f}</td>'
            + _bar(0.5, 0.5 + score / reach * 0.45, label, "threshold")
            + f"<td>{_VERDICTS[bool(found.predicted[label]), bool(truth[label])]}</td></tr>"
        )
    return f'<table class="answer"><tr>{groups}</tr><tr>{counted}</tr>{"".join(rows)}</table>'
