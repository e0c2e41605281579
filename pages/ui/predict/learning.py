"""The model that follows a person's labelling, and whether more labels would help it."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from miml_core import MIMLError
from miml_core.datasets import Dataset
from miml_core.labelling import Predictions, describe_curve, unlabelled_part
from pages.ui import display, gate, palette, sidebar, work
from pages.ui.figures import axis, figure, points
from pages.ui.predict import model
from pages.ui.server.jobs import Request
from pages.ui.text import plain


@dataclass
class _Fits:
    """A fit is left to finish, or someone who labels faster than it would never see one."""

    under_way: Request | None = None
    last: Predictions | None = None


def latest(wish: model.Wish, data: Dataset) -> Predictions | None:
    """The newest finished model's answers. It may know fewer labels and bags than `data`."""
    if sidebar.missing_labels(data) or not data.n_unlabelled:
        return None
    about = sidebar.dataset_name(), len(data), wish, sidebar.settings()
    if st.session_state.get("_fits", [None])[0] != about:
        st.session_state["_fits"] = about, _Fits()
    fits: _Fits = st.session_state["_fits"][1]
    experiment = sidebar.experiment(for_labelling=True)
    wanted = model.request(wish, experiment, unlabelled_part(data), with_curve=True)
    for turn, request in enumerate(dict.fromkeys([fits.under_way or wanted, wanted])):
        fits.under_way = None
        try:
            jobs = gate.run(f"learning-{turn}", [request], can_sample=False, waits=False)
        except MIMLError as error:  # labelling must go on, since more labels may be the cure
            st.caption(plain(f"No model yet. {error}"))
            break
        if not jobs or not work.is_finished(jobs[0]):
            fits.under_way = request if jobs else None
            fits.last = fits.last or next((job.so_far for job in jobs), None)
            break
        fits.last = jobs[0].future.result()
    is_usable = fits.last and fits.last.new.n_labels <= data.n_labels
    return fits.last if is_usable else None


def show(found: Predictions | None, data: Dataset) -> None:
    if missing := sidebar.missing_labels(data):
        st.caption(missing)
    if found is None or not found.labeller.is_tested:
        return
    words, drawing = st.columns(2, gap="large")
    with words:
        curve = found.labeller.learning_curve
        display.section("Should I label more?")
        st.markdown(describe_curve(curve))
        model.describe(found.labeller)
        if found.caution:
            st.warning(found.caution, icon=":material/warning:")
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
