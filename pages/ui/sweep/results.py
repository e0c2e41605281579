"""A sweep's curves as its folds finish, and its heat map."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core.evaluation import MEASURES, Sweep, best_cell, summarize_sweep
from miml_core.reporting import unranked_note
from pages.ui import controls, display, parameters, state
from pages.ui.progress import Pace, progress_bar
from pages.ui.sweep import charts

_SECONDS_BETWEEN_DRAWINGS = 0.5


def draw_as_they_come(
    sweeps: Sequence[Sweep], bands: bool, status: DeltaGenerator
) -> list[pd.DataFrame]:
    """The second sweep, if there is one, is the overlay. Returns each one's rows."""
    experiment = sweeps[0].experiment
    folds: list[list[pd.DataFrame]] = [[] for _ in sweeps]
    stage, pace = st.container(key="figure").empty(), Pace(_SECONDS_BETWEEN_DRAWINGS)

    def draw(key: str) -> None:
        summaries = [summarize_sweep(pd.concat(own)) for own in folds if own]
        with stage:
            display.chart(charts.six_panels(summaries, bands), key, "Quality and time against c")

    with progress_bar(status) as progress:
        for number, sweep in enumerate(sweeps):
            for fold in range(len(experiment.splits)):
                is_new = sweep.key(fold) not in experiment.cache
                folds[number].append(sweep.fold(fold, progress))
                if is_new and fold + 1 < len(experiment.splits) and pace.due():
                    draw(f"curves-{number}-{fold}")
    draw("curves")
    count = len(experiment.splits)
    status.caption(f"The mean of {count} folds." if count > 1 else "One split.")
    return [pd.concat(own, ignore_index=True) for own in folds]


def explain_time(rows: pd.DataFrame) -> None:
    unranked = rows.drop_duplicates("fold")["unranked_bags"].sum()
    st.caption(
        "Time is measured at each r and c, as the median over folds: counting the neighbors' "
        "labels, fitting and scoring. It leaves out what all settings share: the distances and "
        f"neighbor lists ({rows['shared_seconds'].median():.2f} s for a fold on its own), and "
        "learning a metric. " + (unranked_note(unranked) if unranked else "")
    )


def heat_map(sweeps: Sequence[Sweep], results: Sequence[pd.DataFrame]) -> None:
    display.section("Pick a setting")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {name: metric.axis_title for name, metric in MEASURES.items()}
        metric = controls.select("Metric", "measure", titles, "average_precision", width=320)
        sides = dict(enumerate(("Euclidean", "Learned")))
        side = controls.segments("Distance", "heat", sides) if len(sweeps) > 1 else 0
    summary = summarize_sweep(results[side])
    values = dict(parameters.chosen(sweeps[0].experiment, sweeps[0].algorithm))

    def choose(cell: list[float]) -> None:
        stale = dict.fromkeys(parameters.own_keys("r") + parameters.own_keys("c"))
        state.put({"r": int(cell[0]), "c": int(cell[1])} | stale)

    figure = charts.heat_map(summary, metric, (values["r"], values["c"]))
    display.chart(figure, "heat-map", "The metric at each r and c", choose)
    if (best := best_cell(summary, metric)) is not None:
        st.caption(
            f"Best: {best[metric]:.3f} at r = {best['r']:.0f}, c = {best['c']:.0f}. That figure is "
            "optimistic, because the setting was picked on these same folds."
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = f"**r = {values['r']}, c = {values['c']}**"
        st.markdown(
            f"Click a cell to choose it. The other pages now use {chosen}:", width="content"
        )
        display.link("neighbors", "Neighbors")
        display.link("compare", "Compare")
