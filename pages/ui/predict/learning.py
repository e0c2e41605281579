"""The model that follows a person's labelling, and whether more labels would help it."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from miml_core import MIMLError
from miml_core.datasets import Dataset
from miml_core.labelling import Predictions, describe_curve, unlabelled_part
from miml_core.views.charts import palette
from miml_core.views.charts.figures import axis, figure, points
from miml_core.views.predict import model_in_words
from miml_core.views.requests import PredictRequest
from pages.server.jobs import Task
from pages.ui import blocks, display, selection, session, sidebar, work
from pages.ui.predict import model


@dataclass
class _Fits:
    """The fit under way and the last one. Each is left to finish, or a fast labeller gets none."""

    about: object = None
    under_way: Task[Predictions] | None = None
    last: Predictions | None = None


def latest(request: PredictRequest, data: Dataset) -> Predictions | None:
    """Give the newest finished model's answers. It may know fewer labels and bags than `data`."""
    if selection.missing_labels(data) or not data.n_unlabelled:
        return None
    experiment, fits = sidebar.open_experiment(decided=True), session.panel(_Fits)
    about = (
        selection.current().name,
        len(data),
        request.algorithm,
        request.parameters,
        experiment.settings,
    )
    if fits.about != about:
        fits.about, fits.under_way, fits.last = about, None, None
    wanted = model.task(request, experiment, unlabelled_part(data), with_curve=True)
    for turn, task in enumerate(dict.fromkeys([fits.under_way or wanted, wanted])):
        fits.under_way = None
        try:
            jobs = work.ask(f"learning-{turn}", [task], can_sample=False, waits=False)
        except MIMLError as error:  # Labelling must go on, since more labels may be the cure.
            display.caption(f"No model yet. {error}")
            break
        if not jobs or not work.is_finished(jobs[0]):
            fits.under_way = task if jobs else None
            fits.last = fits.last or next((job.so_far for job in jobs), None)
            break
        fits.last = jobs[0].future.result()
    is_usable = fits.last and fits.last.new.n_labels <= data.n_labels
    return fits.last if is_usable else None


def show(predictions: Predictions | None, data: Dataset) -> None:
    display.caption(selection.missing_labels(data))
    if predictions is None or not predictions.labeller.is_tested:
        return
    words, drawing = st.columns(2, gap="large")
    with words:
        curve = predictions.labeller.learning_curve
        display.section("Should I label more?")
        st.markdown(describe_curve(curve))
        blocks.draw([model_in_words(predictions.labeller)])
        if predictions.caution:
            st.warning(predictions.caution, icon=":material/warning:")
    with drawing:
        display.chart(_curve(curve), "learning", "Held-out quality by the number of labelled bags")


def _curve(curve: pd.DataFrame) -> Figure:
    trace = points(
        curve[["bags", "average_precision"]],
        mode="lines+markers",
        marker={"color": palette.color(0)},
        error_y={"array": curve["error"], "thickness": 1},
        hovertemplate="%{x} bags: %{y:.2f}<extra></extra>",
    )
    return figure(
        [trace], 220, xaxis=axis("Labelled bags learned from"), yaxis=axis("Average precision")
    )
