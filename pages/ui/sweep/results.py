"""A sweep's curves as its folds finish, and its heat map."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from miml_core.evaluation import (
    MEASURES,
    Comparison,
    Experiment,
    Sweep,
    best_cell,
    owner_of,
    summarize_sweep,
    time_trends,
)
from miml_core.explain import View
from miml_core.models import DEFAULT_COMPARISON, NEIGHBOR_ALGORITHMS, owners_in, title_of
from miml_core.reporting import describe_setting, fixed, nested_note, time_note, unranked_note
from pages.ui import controls, display, gate, parameters, state, work
from pages.ui.comparing import comparison_request, show_failures
from pages.ui.server.jobs import Job, Request
from pages.ui.sweep import charts
from pages.ui.text import plain

Rows = dict[str, pd.DataFrame]
"""The finished folds of the plain sweep and of the overlay, by algorithm."""


def request(sweep: Sweep) -> Request:
    def run(job: Job) -> None:
        for _ in sweep.folds():
            job.publish()

    experiment = sweep.experiment
    title = f"The sweep of {title_of(sweep.entry.name)} on {experiment.data.name}"
    return work.request(sweep.key, title, run, experiment.workspace)


def finished_rows(sweeps: Sequence[Sweep]) -> Rows:
    folds = {sweep.entry.name: sweep.finished() for sweep in sweeps}
    return {name: pd.concat(own, ignore_index=True) for name, own in folds.items() if own}


def _side(name: str) -> str:
    return View.parse(",".join(owners_in(name)[1:])).title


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


def curves(rows: Rows, titles: Mapping[str, str], bands: bool) -> None:
    summaries = {_side(name): summarize_sweep(own) for name, own in rows.items()}
    display.chart(
        charts.six_panels(summaries, titles, bands), "curves", "Quality and time over the grid"
    )
    first = next(iter(rows.values()))
    st.caption(
        f"**{plain(time_note(first, time_trends(first)) or 'One setting.')}** Time is that of "
        "fitting and scoring, as the lower quartile of the folds. It leaves out what settings "
        f"share, such as the distances ({first['shared_seconds'].median():.2f} s for a fold on its "
        f"own). " + unranked_note(first)
    )


def heat_map(sweeps: Sequence[Sweep], rows: Rows, titles: Mapping[str, str]) -> None:
    display.section("Pick a setting")
    drawn = [sweep for sweep in sweeps if sweep.entry.name in rows]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measures = {name: measure.axis_title for name, measure in MEASURES.items()}
        measure = controls.select("Measure", "measure", measures, "average_precision", width=320)
        sides = {number: _side(sweep.entry.name) for number, sweep in enumerate(drawn)}
        sweep = drawn[controls.segments("Distance", "heat", sides) if len(drawn) > 1 else 0]
    experiment, shown = sweep.experiment, rows[sweep.entry.name]
    owners = {name: owner_of(name, sweep.entry.name) for name in sweep.grid}
    chosen = {swept: parameters.chosen(experiment, o)[name] for swept, (o, name) in owners.items()}

    def choose(cell: list[Any]) -> None:
        for swept, value in sweep.cells[cell[0]].items():
            state.put(parameters.storing(*owners[swept], value))

    summary = summarize_sweep(shown)
    figure = charts.heat_map(summary, titles, measure, chosen)
    display.chart(figure, "heat-map", "The measure at each setting", choose)
    if best := best_cell(summary, measure):
        so_far = " so far" * (shown["fold"].nunique() < len(experiment.splits))
        st.markdown(
            plain(f"Best{so_far}: {fixed(best[measure])} at {describe_setting(best, sweep.grid)}.")
            + " That setting was picked on the test folds, so its figure flatters."
        )
        _nested(sweep, measure)
    with st.container(horizontal=True, vertical_alignment="center"):
        in_use = f"**{plain(describe_setting(chosen))}**"
        st.markdown(
            f"Click a cell to choose it. The other pages now use {in_use}:", width="content"
        )
        if sweeps[0].entry.name.partition("+")[0] in NEIGHBOR_ALGORITHMS:
            display.link("neighbors", "Neighbors")
        display.link("compare", "Compare", state.with_changes(_compared_with(sweep.entry.name)))


def _compared_with(name: str) -> dict[str, str]:
    """So that Compare shows the algorithm whose setting was chosen."""
    names = state.text("algorithms", ",".join(DEFAULT_COMPARISON)).split(",")
    return {} if name in names else {"algorithms": ",".join([*names, name])}


def _nested(sweep: Sweep, measure: str) -> None:
    wanted = controls.toggle("Give the nested estimate, which is fair", "nested")
    comparison, entry = Comparison(sweep.experiment), sweep.nested(measure)
    pending = wanted and comparison.missing_folds(entry)
    title = f"The nested estimate on {sweep.experiment.data.name}"
    jobs = gate.run("nested", [comparison_request(comparison, entry, title)] if pending else [])
    show_failures(jobs, "nested-failures")
    if wanted and not comparison.missing_folds(entry):
        st.markdown(f"**{plain(nested_note(comparison.finished(entry), measure))}**")
