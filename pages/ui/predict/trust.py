"""The precision that the visitor asks for, and what it lets them accept."""

import pandas as pd
import streamlit as st

from miml_core.labelling import Predictions, Promise
from miml_core.reporting import counted
from pages.ui import controls, display
from pages.ui.text import plain

_USUAL = (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)
ABOUT_LABELS = (
    "Precision and recall are those of all answers, accepted or not, on held-out labelled bags."
)


def choose() -> float:
    """0 if none is asked for."""
    asked = controls.number("precision", 0.0, 0.0, 0.999)
    options = {one: f"{100 * one:g}%" for one in sorted({0.0, asked, *_USUAL})}
    options[0.0] = "No promise"
    return float(
        controls.select("Precision wanted", "precision", options, asked, ["page"], width=150)
    )


def promise_in_words(found: Predictions, made: Promise | None) -> tuple[str, str]:
    """What was accepted, and what is promised of it."""
    if made is None or found.caution:
        return "", ""
    accepted, open_ = found.counts(made)[["accepted", "to review"]].sum()
    counts = f"{counted(accepted, 'label')} accepted, {open_:,} to review."
    return counts if made.is_made else "", made.sentence


def state_promise(found: Predictions, made: Promise | None) -> None:
    counts, sentence = promise_in_words(found, made)
    if counts:
        st.success(f"**{counts}** {plain(sentence)}")
    elif sentence:
        st.info(plain(sentence))


def label_table(found: Predictions, made: Promise | None) -> pd.DataFrame:
    table = found.labeller.label_report()[["label", "precision", "recall"]].round(2)
    return (found.counts(made).merge(table) if made else table).rename(columns=str.capitalize)


def by_label(found: Predictions, made: Promise | None) -> None:
    display.section("By label", ABOUT_LABELS)
    display.table(label_table(found, made), "Each label's answers")
