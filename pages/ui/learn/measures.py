"""Step six: how a ranking of labels is scored."""

from functools import partial

import numpy as np
import streamlit as st

from miml_core._runtime.wording import fixed
from miml_core.datasets import Floats
from miml_core.models import MEASURES
from miml_core.teaching import FIRST_ORDER, TRUE_LABELS, parse_order, reordered, worked_measures
from miml_core.views.charts import palette
from pages.ui import address, controls
from pages.ui.learn import stage
from pages.ui.learn.stage import Stage, readout

# A label's place, from 0, is its depth below the top.
_CORNERS = np.array([[0.0, -len(FIRST_ORDER) + 0.1], [12.0, 0.9]])
_LABELS_AT, _LINE_AT = 3.9, 9.3


def show() -> None:
    st.markdown(
        "A model **ranks** a bag's labels by their scores, and **predicts** those above a line. "
        "Five **measures** say how well it did. This bag truly has the three labels with a tick."
    )
    with stage.controls_row():
        stage.start_over("toy_order", "toy_line")
    stage.show(_ranking, "Drag a label or the line up or down.")
    st.caption("The other pages show each measure's mean over all test bags.")


def _order() -> tuple[str, ...]:
    return address.get("toy_order", FIRST_ORDER, parse_order)


def _moved(label: str, place: Floats) -> dict[str, str]:
    return {"toy_order": ",".join(reordered(_order(), label, round(-place[1])))}


def _ranking() -> tuple[Stage, str]:
    order, predicted = _order(), controls.number("toy_line", 3, 0, len(FIRST_ORDER))
    plane, height = Stage(_CORNERS, "One bag's labels, ranked"), 0.5 - predicted
    plane.add(plane.line([[0.4, height], [11.6, height]], "tie unused"))
    for place, label in enumerate(order):
        at, is_true = (_LABELS_AT, -place), label in TRUE_LABELS
        color = palette.LEARNED if is_true else palette.EUCLIDEAN
        face = plane.pill(at, f"✓ {label}" if is_true else label, color, (190, 34))
        plane.add(plane.text((1.2, -place), f"{place + 1}.", "name"))
        plane.handle(label, at, face, partial(_moved, label), free="y", step=1)
    plane.handle(
        "The line",
        (_LINE_AT, height),
        plane.pill((_LINE_AT, height), "↑ predicted", palette.ACCENT, (170, 28)),
        lambda place: {"toy_line": int(np.clip(round(0.5 - place[1]), 0, len(order)))},
        free="y",
        step=1,
    )
    rows = (
        (MEASURES[name].title, f"{fixed(value, 2)} {MEASURES[name].arrow}", how)
        for name, (value, how) in worked_measures(order, predicted).items()
    )
    return plane, readout("↓ lower is better, ↑ higher is better", rows, "measures")
