"""A sweep's curves as its folds finish, and its heat map."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from miml_core._runtime import Job, Request
from miml_core.evaluation import (
    MEASURES,
    Experiment,
    Sweep,
    best_cell,
    summarize_sweep,
    sweep_seconds,
)
from miml_core.explain import EUCLIDEAN, LEARNED
from miml_core.models import owners_in, title_of
from miml_core.reporting import fixed, unranked_note
from pages.ui import controls, display, parameters, state, work
from pages.ui.sweep import charts

Rows = dict[str, pd.DataFrame]
"""The finished folds of the plain sweep and of the overlay, by algorithm."""


def request(sweep: Sweep) -> Request:
    def run(job: Job) -> None:
        for _ in sweep.folds(job.report):
            job.publish()

    experiment = sweep.experiment
    title = f"The sweep of {title_of(sweep.entry.name)} on {experiment.data.name}"
    return work.request(sweep.key, title, run, sweep_seconds(sweep), experiment.workspace)


def finished_rows(sweeps: Sequence[Sweep]) -> Rows:
    folds = {sweep.entry.name: sweep.finished() for sweep in sweeps}
    return {name: pd.concat(own, ignore_index=True) for name, own in folds.items() if own}


def stacked(rows: Rows) -> pd.DataFrame:
    return pd.concat(rows, names=["algorithm"]).reset_index(level=0).reset_index(drop=True)


def _side(name: str) -> str:
    return LEARNED if "metric" in owners_in(name) else EUCLIDEAN


def folds_in_words(experiment: Experiment, rows: Rows) -> str:
    total = len(experiment.splits)
    counts = {name: own["fold"].nunique() for name, own in rows.items()}
    if set(counts.values()) == {total}:
        return f"The mean of {total} folds." if total > 1 else "One split."
    parts = (
        f"{count} of {total} folds" + f" ({_side(name)})" * (len(rows) > 1)
        for name, count in counts.items()
    )
    return f"So far, the mean of {' and '.join(parts)}."


def curves(rows: Rows, bands: bool) -> None:
    summaries = {_side(name) == LEARNED: summarize_sweep(own) for name, own in rows.items()}
    display.chart(charts.six_panels(summaries, bands), "curves", "Quality and time against c")
    first = next(iter(rows.values()))
    unranked = first.drop_duplicates("fold")["unranked_bags"].sum()
    st.caption(
        "Time is measured at each r and c, as the median over folds: counting the neighbors' "
        "labels, fitting and scoring. It leaves out what all settings share, such as the "
        f"distances ({first['shared_seconds'].median():.2f} s for a fold on its own). "
        + (unranked_note(unranked) if unranked else "")
    )


def heat_map(experiment: Experiment, algorithm: str, rows: Rows) -> None:
    display.section("Pick a setting")
    names = list(rows)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {name: measure.axis_title for name, measure in MEASURES.items()}
        measure = controls.select("Measure", "measure", titles, "average_precision", width=320)
        sides = dict(enumerate(map(_side, names)))
        shown = rows[names[controls.segments("Distance", "heat", sides) if len(rows) > 1 else 0]]
    summary, values = summarize_sweep(shown), parameters.chosen(experiment, algorithm)

    def choose(cell: list[Any]) -> None:
        stale = dict.fromkeys(parameters.own_keys("r") + parameters.own_keys("c"))
        state.put({"r": int(cell[0]), "c": int(cell[1])} | stale)

    figure = charts.heat_map(summary, measure, (values["r"], values["c"]))
    display.chart(figure, "heat-map", "The measure at each r and c", choose)
    if (best := best_cell(summary, measure)) is not None:
        is_whole = shown["fold"].nunique() == len(experiment.splits)
        st.caption(
            f"Best{'' if is_whole else ' so far'}: {fixed(best[measure])} at r = {best['r']:.0f}, "
            f"c = {best['c']:.0f}. That figure is optimistic, because the setting was picked on "
            "these same folds."
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = f"**r = {values['r']}, c = {values['c']}**"
        st.markdown(
            f"Click a cell to choose it. The other pages now use {chosen}:", width="content"
        )
        display.link("neighbors", "Neighbors")
        display.link("compare", "Compare")
