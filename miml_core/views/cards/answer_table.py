"""From label counts to scores and verdicts, as one HTML table in which every row adds up."""

from collections.abc import Sequence
from html import escape

import numpy as np

from miml_core._runtime.wording import digits_to_show_sign, fixed, rounded_to_add_up
from miml_core.datasets import Bools, Indices
from miml_core.explain import Explanation
from miml_core.views.charts import palette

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


def _term_cells(
    found: Explanation, names: Sequence[str], labels: Indices, digits: int
) -> tuple[list[str], list[str]]:
    """The headings of the columns that add up to a score, and those cells for each of `labels`."""
    if found.weights is None:
        return [], [""] * len(labels)
    names = [*names, "no label"]
    counted = np.argsort(-found.counts, kind="stable")[: min(MOST_LABELS, (found.counts > 0).sum())]
    terms = (found.counts[counted, None] * found.weights[np.ix_(counted, labels)]).T
    headings = [
        f'<th class="weight" title="{escape(names[one])}">{escape(names[one])}'
        f"<small>count {found.counts[one]:.0f}</small></th>"
        for one in counted
    ]
    # The rarer labels' share, or the fixed score of a label that had one class in training.
    rest = found.scores[labels] - terms.sum(axis=1)
    if not np.allclose(rest, 0):
        terms = np.column_stack([terms, rest])
        headings.append('<th class="weight">all else</th>')
    largest, rows = abs(terms).max(initial=0) or 1.0, []
    for label, own in zip(labels, terms, strict=True):
        weights = (f"Weight {found.weights[one, label]:+.4f}" for one in counted)
        shown = rounded_to_add_up(own, found.scores[label], digits)
        rows.append("".join(_term(term, largest, digits, next(weights, "")) for term in shown))
    return headings, rows


def _term(term: float, largest: float, digits: int, hint: str) -> str:
    color = palette.color(0) if term > 0 else palette.ACCENT
    shade = palette.translucent(color, round(0.6 * abs(term) / largest, 2))
    text = fixed(term, digits, signed=True)
    return f'<td class="weight" style="background:{shade}" title="{hint}">{text}</td>'


def answer_table(
    found: Explanation, truth: Bools, names: Sequence[str], before: Explanation | None = None
) -> str:
    """With many labels: those that differ from `before`, the true ones, and the highest."""
    is_same = found.predicted == (before or found).predicted
    wanted = np.lexsort((-found.scores, ~truth, is_same))[:MOST_LABELS]
    labels = wanted[np.argsort(-found.scores[wanted], kind="stable")]
    most, reach = max(1.0, found.counts.max()), abs(found.scores[labels]).max() or 1.0
    # A score that passed for 0 would make its verdict a riddle. Below 1e-6, it is a tie.
    digits = digits_to_show_sign(found.scores[labels].round(6))
    headings, terms = _term_cells(found, names, labels, digits)

    groups = '<th rowspan="2" data-term>Label</th><th colspan="2" rowspan="2" data-term>Count</th>'
    if headings:
        groups += f'<th colspan="{len(headings)}">What each count adds: count × weight</th>'
    groups += '<th colspan="2" rowspan="2" data-term="Score">Score against 0</th>'
    groups += '<th rowspan="2" data-term>Verdict</th>'

    rows = []
    for label, cells in zip(labels.tolist(), terms, strict=True):
        title, count, score = escape(names[label]), found.counts[label], found.scores[label]
        counted, scored = f"{count:.0f}", fixed(score, digits, signed=True)
        if before:
            counted += f" <small>was {before.counts[label]:.0f}</small>"
            scored += f" <small>was {fixed(before.scores[label], digits, signed=True)}</small>"
        rows.append(
            f'<tr><th title="{title}">{title}</th><td class="figure">{counted}</td>'
            + _bar(0, 0.9 * count / most, label)
            + cells
            + f'<td class="figure">{scored}</td>'
            + _bar(0.5, 0.5 + score / reach * 0.45, label, "threshold")
            + f"<td>{_VERDICTS[bool(found.predicted[label]), bool(truth[label])]}</td></tr>"
        )
    head = f"<tr>{groups}</tr><tr>{''.join(headings)}</tr>"
    return f'<div class="scrolls"><table class="answer">{head}{"".join(rows)}</table></div>'
