"""The predictions, least certain first, and one of them opened up."""

from html import escape

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core.datasets import Dataset
from miml_core.evaluation import Entry, Experiment
from miml_core.io import spreadsheet_xlsx
from miml_core.labelling import Predictions, as_new_bags, label_bags
from miml_core.models import describe_rule
from miml_core.reporting import counted, percent
from pages.ui import controls, display, gate, markup, palette, sidebar, state, work
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import Medium, grid, id_tag, row
from pages.ui.predict.new_bags import TRIAL, UNLABELLED
from pages.ui.server import visitor
from pages.ui.text import plain, with_controls

_PAGE, _LIKELIEST, _NEIGHBORS, _MOST_LIT = 8, 4, 4, 3
_EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def show(
    experiment: Experiment, new: Dataset, entry: Entry, source: str, first: DeltaGenerator
) -> None:
    """`first` is the place above all results."""
    found = _predictions(experiment, new, entry, source)
    if found.caution:
        first.warning(found.caution, icon=":material/warning:")
    medium, order = medium_of(found.new, experiment.workspace, thumbnails.SMALL), found.order
    medium.backdrop, unusual = experiment.data, found.unusual.sum()
    for note in found.notes:
        st.caption(f":orange[:material/warning:] {with_controls(note)}")
    listing, opened = st.columns([5, 6], gap="large")
    with listing:
        place = st.container()
        with st.container(horizontal=True, vertical_alignment="center"):
            if unusual and controls.flag("unusual"):
                order = [bag for bag in order if found.unusual[bag]]
            visible = order[controls.pager("page", len(order), _PAGE)]
            what = {TRIAL: "held-back", UNLABELLED: "unlabelled"}.get(source, found.new.name[:60])
            display.csv_button("CSV", found.table, display.file_name(f"predicts {what}.csv"))
            name = display.file_name(f"predicts {what}.xlsx")
            display.download("Excel", lambda: spreadsheet_xlsx(found.table()), name, _EXCEL)
            if unusual:
                controls.toggle("Only the unusual", "unusual")
        bag = found.new.find(state.text("row"))
        bag = visible[0] if bag is None else bag
        with place:
            display.section(
                f"{counted(len(found.new), 'bag')}, least certain first",
                "Certainty is the chance that the most doubtful of a bag's answers is right.",
            )
            rows = "".join(_row(found, medium, one, one == bag) for one in visible)
            markup.show(f'<div class="predictions">{rows}</div>', "predictions")
    with opened:
        _opened(found, medium, bag, entry)


def _predictions(experiment: Experiment, new: Dataset, entry: Entry, source: str) -> Predictions:
    stored = visitor.shelf().sets().get(source)

    def label(_: object) -> Predictions:
        fitted, notices = as_new_bags(new, experiment.data)
        return label_bags(
            experiment, entry, fitted, [*(stored.notices if stored else ()), *notices]
        )

    about = source, new.name, new.digest, new.bag_ids, experiment.settings.distance
    key = sidebar.result_key(experiment, "predict", entry.key, about)
    request = work.request(
        key, f"Labelling {counted(len(new), 'bag')}", label, experiment.workspace
    )
    return gate.result("predictions", request, can_sample=False)


def _row(found: Predictions, medium: Medium, bag: int, is_open: bool) -> str:
    new = found.new
    truth = new.labels[bag] if new.labelled[bag] else None
    chips = medium.chips(found.predicted[bag], truth)
    if truth is not None and (missed := truth > found.predicted[bag]).any():
        chips += (
            f"<small>missed: {escape(', '.join(np.compress(missed, new.shown_labels)[:4]))}</small>"
        )
    flag = '<small class="note">⚠ unusual</small>' * bool(found.unusual[bag])
    return (
        f'<button class="prediction{" selected" * is_open}" '
        f"{markup.picks({'row': new.bag_ids[bag]})}>"
        f'<span class="card">{medium.face(bag)}</span>'
        f'<span class="stack">'
        f"{id_tag(new.bag_ids[bag])}{chips}</span>"
        f'<span class="stack"><b>{percent(found.certainty[bag])}</b>{flag}</span></button>'
    )


def _opened(found: Predictions, medium: Medium, bag: int, entry: Entry) -> None:
    data, own = found.experiment.data, found.probabilities[bag]
    labels = np.argsort(-own, kind="stable")[: max(_LIKELIEST, found.predicted[bag].sum() + 1)]
    display.section(f"Bag {plain(found.new.bag_ids[bag])}")
    bars = "".join(
        f'<tr><th>{escape(data.shown_labels[label])}</th><td class="figure">'
        f"{percent(own[label])}</td>"
        f'<td class="track"><i '
        f'style="left:0;width:{own[label]:.0%};--label:{palette.color(label)}"></i></td>'
        f"<td>{'<b>predicted</b>' if found.predicted[bag, label] else ''}</td></tr>"
        for label in labels.tolist()
    )
    markup.show(f'<table class="answer chances">{bars}</table>', "probabilities")

    scores = found.instance_scores(bag)
    strengths = ((scores - scores.min()) / (np.ptp(scores) or 1.0)) ** 3
    lit = labels[: min(_MOST_LIT, max(1, found.predicted[bag].sum()))]
    panels = (
        f'<div class="stack"><h4>Instances that speak for {escape(data.shown_labels[label])}</h4>'
        f"{medium.scored(bag, scores[:, label], strengths[:, label], palette.color(label))}</div>"
        for label in lit.tolist()
    )
    markup.show(f'<div class="scored small">{grid(panels, medium.card_width + 60)}</div>', "lit")
    st.caption(describe_rule(entry.estimator))

    known = medium_of(data, found.experiment.workspace, thumbnails.SMALL)
    cards = (
        known.card(other, f"{distance:.3g}", found.predicted[bag])
        for other, distance in found.neighbors(bag)[:_NEIGHBORS]
    )
    markup.show(f"<h4>Its nearest training bags</h4>{row(cards, _NEIGHBORS)}", "nearest")
    role = "help to decide its labels" if found.neighbors_vote else "are only for comparison"
    st.caption(f"They {role}. The number is the distance, and a tick marks a predicted label.")
