"""The controls around a model's answers, and the ways to take those away."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core.datasets import Dataset
from miml_core.io import export_bytes, label_table, spreadsheet_xlsx
from miml_core.labelling import (
    Predictions,
    describe_model,
    model_card,
    needs_check,
    promise,
    with_choices_saved,
)
from miml_core.views.predict import PAGE, PredictView
from pages.ui import blocks, controls, display, saving, selection, session, sidebar, work
from pages.ui.predict import check, model, new_bags

_USUAL_PRECISIONS = (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)


def show(row: DeltaGenerator) -> None:
    request, data = model.open_request(), selection.dataset(decided=True)
    whole = sidebar.open_experiment(decided=True)
    with row:
        model.editor(request, whole)
        shares = sorted({*_USUAL_PRECISIONS, request.precision or _USUAL_PRECISIONS[0]})
        options = {"": "Not required"} | {
            str(share): f"At least {100 * share:g}%" for share in shares
        }
        chosen = str(request.precision or "")
        controls.select(
            "Precision wanted", request.key("precision"), options, chosen, ["page"], width=150
        )
        source = new_bags.choose(data)
    request = new_bags.request_for(request, source)
    experiment, new = new_bags.to_label(source, data, whole)
    stored = session.store().sets().get(source)

    begun = check.latest(source)

    def first_answers(predictions: Predictions) -> None:
        # What a check has accepted stands, whichever model answers.
        made = None
        if request.precision and needs_check(predictions):
            made = promise(predictions, request.precision, begun)
        view = PredictView(replace(request, part=None), predictions, made)
        with st.container():
            about = describe_model(predictions.labeller)
            display.caption(f"These are first answers, while the best model is chosen. {about}")
            blocks.draw(view.promise_in_words())
        _list_and_bag(view)

    task = model.task(request, experiment, new, stored.notices if stored else ())
    predictions = work.result("predictions", task, first_answers, can_sample=False)
    made = None
    if request.precision and not predictions.labeller.fault:
        made = promise(predictions, request.precision, begun)
    view = PredictView(request, predictions, made)
    display.set_origin(data.name, view.origin)
    with st.container(key="quality"):
        blocks.draw(view.findings())
    with st.container(key="check"):
        if made and needs_check(predictions) and not predictions.caution:
            check.show(predictions, made, begun, source)
    _list_and_bag(view)
    with st.container(horizontal=True, vertical_alignment="center"):
        _downloads(view, data, source)
    blocks.draw(view.quality())


def _list_and_bag(view: PredictView) -> None:
    request, resets = view.request, ["page", view.request.key("bag")]
    listing, opened = st.columns([5, 6], gap="large")
    with listing:
        blocks.draw([view.list_heading()])
        with st.container(horizontal=True, wrap=False):
            titles = {key: title for key, (title, _) in view.parts().items()}
            if len(titles) > 1:
                controls.select(
                    "Show", request.key("part"), titles, resets=resets, **controls.UNTITLED
                )
            new = view.predictions.new
            controls.label_choice(
                "Label", request.key("label"), new, "Any label", resets=resets, **controls.UNTITLED
            )
            controls.typed(
                "Search",
                request.key("search"),
                request.search or "",
                resets,
                placeholder="Search",
                **controls.UNTITLED,
            )
        blocks.draw(view.listing())
        with controls.row_under("predictions"):
            controls.pager(request.key("page"), len(view.matching), PAGE)
    for bag in view.shown[:1]:
        with opened:
            blocks.draw(view.reasons(bag))


def _downloads(view: PredictView, data: Dataset, source: str) -> None:
    predictions, labeller = view.predictions, view.predictions.labeller
    tables = {"Answers as CSV": view.rows}
    if source == new_bags.UNLABELLED:
        tables["All labels"] = lambda: label_table(predictions.beside_labels(data, view.promise))
    saving.buttons("predict", view, tables, other_set=source)
    display.download(
        "Excel",
        lambda: spreadsheet_xlsx(view.rows(), model_card(labeller, view.promise)),
        "answers.xlsx",
    )
    display.download(
        "Save the model",
        lambda: export_bytes(with_choices_saved(data, labeller.experiment, labeller.entry), "miml"),
        "model.miml",
        icon="save",
        # A set holds no code, so it cannot keep a distance of the user's.
        disabled=not isinstance(labeller.experiment.settings.distance, str),
    )
