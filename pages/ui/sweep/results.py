"""A sweep's curves as its folds finish, and its heat map."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from miml_core.evaluation import (
    MEASURES,
    Comparison,
    Sweep,
    SweepResult,
    best_cell,
    learner_of,
)
from miml_core.explain import DistanceSpec
from miml_core.models import DEFAULT_COMPARISON, NEIGHBOR_ALGORITHMS, REFERENCE, owners_in
from miml_core.reporting import (
    describe_fixed,
    describe_setting,
    describe_sweep,
    fixed,
    handicap_note,
    nested_note,
    sweep_with_origin,
    unranked_note,
)
from miml_core.work import drawing, key_of
from pages.ui import controls, display, gate, sidebar, state, work
from pages.ui.comparing import comparison_request, show_failures
from pages.ui.figures import is_narrow
from pages.ui.report import pins
from pages.ui.server.jobs import Job, Request
from pages.ui.sweep import charts
from pages.ui.sweep.charts import Axes
from pages.ui.sweep.grid import Asked
from pages.ui.sweep.picking import Picking, in_words
from pages.ui.text import plain

T = TypeVar("T")
_USUAL_MEASURE = "average_precision"
_ABOUT_TIME = "A time is the folds' lower quartile, with the distances, as if run alone."


def request(sweep: Sweep) -> Request:
    def run(job: Job) -> None:
        for _ in sweep.folds(on_part=job.publish):
            pass

    title = f"The sweep of {describe_sweep(sweep)}"
    return work.request(sweep.key, title, run, sweep.experiment.workspace)


def about_curves(sweep: Sweep, rows: pd.DataFrame, bands: bool) -> str:
    total, done = len(sweep.experiment.splits), rows.index.value_counts()
    least, most = done.min() * (len(done) == len(sweep.cells)), done.max()
    folds = f"The mean of {total} folds." if total > 1 else "One split."
    if least < total:
        count = str(most) if least == most else f"{least} to {most}"
        folds = f"So far, the mean of {count} of {total} folds. Unfinished points are faded."
    spread = "A band is one deviation over the folds." * (bands and total > 1)
    notes = [folds, spread, _ABOUT_TIME, handicap_note(sweep), unranked_note(rows)]
    return " ".join(filter(None, notes))


def best_in_words(summary: pd.DataFrame, axes: Axes, measure: str, so_far: bool = False) -> str:
    if (best := best_cell(summary, measure)) is None:
        return ""
    return (
        f"Best{' so far' * so_far}: {fixed(best[measure])} at "
        f"{describe_setting(best, axes.values)}. That setting was picked on the test folds, so its "
        "figure flatters."
    )


def _shared(sweep: Sweep, found: SweepResult, draw: Callable[..., T], *arguments: Any) -> T:
    """Draw the summary once for all visitors, since Plotly takes long to check a figure."""
    key = key_of(found.key, sweep.entry.name, draw.__name__, repr(arguments), is_narrow())
    key = sidebar.result_key(sweep.experiment, key)
    return sweep.experiment.workspace.cached(key, partial(draw, found.summary, *arguments))


def show(sweep: Sweep, asked: Asked, command: Sequence[str], jobs: Sequence[Job]) -> None:
    if not (found := sweep.so_far()):
        return
    rows, axes = found.rows, Axes.of(sweep)
    figure = _shared(sweep, found, charts.curves, axes, asked.bands)
    display.chart(figure, "curves", "Quality over the grid")
    st.caption(plain(about_curves(sweep, rows, asked.bands)))
    if fixed_parameters := describe_fixed(sweep):
        st.caption(plain(f"Held fixed, and set under More: {fixed_parameters}"))
    # Most sweeps end in a moment, and sooner if the browser draws their heat map only once.
    if any(not work.is_finished(job) and work.is_young(job) for job in jobs):
        return
    below = st.container(horizontal=True, vertical_alignment="center")
    measure, nested = _pick(sweep, asked) if sweep.has_a_best else (_USUAL_MEASURE, "")
    # One command makes one sweep, and the nested estimate is of only one side of an overlay.
    notes = [nested] * bool(nested and not asked.overlay)
    flags = ["--measure", measure] * (measure != _USUAL_MEASURE) + ["--nested"] * bool(notes)
    with below:
        draw = drawing(
            "results",
            "of_sweep",
            sweep,
            rows.sort_index(kind="stable"),
            measure,
            notes,
            asked.bands,
        )
        pins.buttons("sweep", [*command, *flags], None if sweep.missing_folds() else draw)
        display.csv_button(
            "Every fold as CSV",
            lambda: sweep_with_origin(rows.reset_index(drop=True), sweep),
            display.file_name("sweep.csv"),
        )
        with st.popover("Command", icon=":material/terminal:"):
            display.commands([[*command, *flags]])


def _pick(sweep: Sweep, asked: Asked) -> tuple[str, str]:
    """Draws the heat map. Gives its measure, and the nested estimate if there is one."""
    display.section("Pick a setting")
    experiment, name = sweep.experiment, asked.algorithm
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measures = {key: measure.axis_title for key, measure in MEASURES.items()}
        measure = controls.select("Measure", "measure", measures, _USUAL_MEASURE, width=320)
        if asked.overlay:
            sides = dict(enumerate(DistanceSpec.parse(one).title for one in ("", asked.overlay)))
            name += f"+{learner_of(asked.overlay)}" * controls.segments("Distance", "heat", sides)
            sweep = Sweep.plan(experiment, name, asked.grid, asked.parameters)
    if not (found := sweep.so_far()):
        return measure, ""
    axes, picking = Axes.all_of(sweep), Picking(sweep)
    cells = found.summary[list(sweep.grid)].to_dict("records")
    algorithms = [picking.algorithm_at(cell) for cell in cells]
    in_use = {one: picking.in_use(one) for one in dict.fromkeys(algorithms)}
    can_choose = any(in_use.values())
    chosen = [
        number
        for number, (cell, algorithm) in enumerate(zip(cells, algorithms, strict=True))
        if can_choose and in_use[algorithm].items() <= cell.items()
    ]

    def choose(clicked: list[Any]) -> None:
        state.put(picking.storing(cells[clicked[0]]))

    figure = _shared(sweep, found, charts.heat_map, axes, measure, chosen)
    display.chart(figure, "heat-map", "The measure at each setting", choose if can_choose else None)
    nested = ""
    if best := _shared(sweep, found, best_in_words, axes, measure, bool(sweep.missing_folds())):
        st.markdown(plain(best))
        nested = _nested(sweep, measure) if sweep.can_nest else ""
    if can_choose:
        with st.container(horizontal=True, vertical_alignment="center"):
            setting = f"**{plain(in_words(in_use))}**"
            st.markdown(
                f"Click a cell to choose it. The other pages now use {setting}:", width="content"
            )
            if owners_in(name)[0] in NEIGHBOR_ALGORITHMS:
                display.link("neighbors", "Neighbors")
            display.link("compare", "Compare", state.with_changes(_compared_with(in_use)))
    return measure, nested


def _compared_with(swept: Iterable[str]) -> dict[str, str]:
    """So that Compare shows the algorithms whose settings were chosen."""
    names = state.text("algorithms", ",".join(DEFAULT_COMPARISON)).split(",")
    missing = [name for name in swept if name not in (*names, REFERENCE)]
    return {"algorithms": ",".join([*names, *missing])} if missing else {}


def _nested(sweep: Sweep, measure: str) -> str:
    wanted = controls.toggle("Give the nested estimate, which is fair", "nested")
    comparison, entry = Comparison(sweep.experiment), sweep.nested(measure)
    pending = wanted and comparison.missing_folds(entry)
    title = f"The nested estimate on {sweep.experiment.data.name}"
    jobs = gate.run("nested", [comparison_request(comparison, entry, title)] if pending else [])
    show_failures(jobs, "nested-failures")
    if not wanted or comparison.missing_folds(entry):
        return ""
    note = nested_note(comparison.finished(entry), measure)
    st.markdown(f"**{plain(note)}**")
    return note
