"""The precision that the visitor asks for, and what it lets them accept."""

import streamlit as st

from miml_core.labelling import Predictions, Promise
from miml_core.reporting import counted
from pages.ui import controls, display

_USUAL = (0.8, 0.9, 0.95, 0.99)


def choose() -> float:
    """0 if none is asked for."""
    asked = controls.number("precision", 0.0, 0.0, 0.999)
    options = {one: f"{100 * one:g}%" for one in sorted({0.0, asked, *_USUAL})}
    options[0.0] = "No promise"
    return float(
        controls.select("Precision wanted", "precision", options, asked, ["page"], width=150)
    )


def state_promise(found: Predictions, made: Promise | None) -> None:
    if made is None or found.caution:
        return
    accepted, open_ = found.counts(made)[["accepted", "to review"]].sum()
    counts = f"**{counted(accepted, 'label')} accepted, {open_:,} to review.** "
    (st.warning if made.more else st.success)(counts * (not made.more) + made.sentence)


def by_label(found: Predictions, made: Promise | None) -> None:
    display.section("By label", "Precision and recall are measured on held-out labelled bags.")
    table = found.labeller.label_report()[["label", "precision", "recall"]].round(2)
    if made:
        table = found.counts(made).merge(table)
    display.table(table.rename(columns=str.capitalize), "Each label's answers")
