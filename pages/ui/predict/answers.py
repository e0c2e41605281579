"""The predictions, least certain first, and one of them opened up."""

from html import escape
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core.datasets import Bools
from miml_core.io import label_table, spreadsheet_xlsx
from miml_core.labelling import (
    Predictions,
    Promise,
    describe_model,
    model_card,
    needs_check,
    promise,
    release_note,
)
from miml_core.models import describe_rule
from miml_core.reporting import counted, percent
from miml_core.work import drawing
from pages.ui import controls, display, gate, markup, palette, sidebar, state
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import Medium, grid, id_tag, row
from pages.ui.predict import check, model, new_bags, trust
from pages.ui.report import pins
from pages.ui.server import visitor
from pages.ui.text import plain, with_controls

_PAGE, _LIKELIEST, _NEIGHBORS, _MOST_LIT = 8, 4, 4, 3
ABOUT_CERTAINTY = "Certainty is the chance that the most doubtful of a bag's answers is right."
_EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def show(wish: model.Wish, top: DeltaGenerator, first: DeltaGenerator) -> None:
    """`top` is the row of controls, and `first` the place above all results."""
    data, whole = sidebar.dataset(decided=True), sidebar.experiment(for_labelling=True)
    with top:
        model.parameter_editor(wish, whole)
        precision = trust.choose()
        source = new_bags.choose(data)
    experiment, new = new_bags.to_label(source, data, whole)
    stored = visitor.store().sets().get(source)
    # Making other bags takes too long for what is only a demonstration.
    notices, is_trial = stored.notices if stored else (), source == new_bags.TRIAL
    request = model.request(wish, experiment, new, notices, keeps_bags=is_trial)
    found: Predictions = gate.result("predictions", request, _first_answers, can_sample=False)
    if found.caution:
        first.warning(found.caution, icon=":material/warning:")
    made, begun = None, check.latest(source)
    if precision and not found.labeller.fault:
        made = promise(found, precision, begun)
    with st.container():
        about_the_model = st.container()
        trust.state_promise(found, made)
        for note in filter(None, [release_note(data), *found.notes]):
            st.caption(f":orange[:material/warning:] {with_controls(note)}")
    with st.container(key="check"):
        if made and needs_check(found) and not found.caution:
            check.show(found, made, begun, source)
    with about_the_model:
        model.describe(found.labeller)
    below, shown = _list_and_bag(found, made)
    with below:
        ids, rate = [new.bag_ids[bag] for bag in shown], precision if made else None
        command = model.command(
            wish, whole, new_bags.command_words(source), precision=rate, show=ids
        )
        draw = drawing("bags", "of_predictions", found, made, shown)
        pins.buttons("predict", command, draw, source)
        _downloads(found, made, source)
        if source == new_bags.UNLABELLED:
            display.csv_button(
                "All labels",
                lambda: label_table(found.beside_labels(data, made)),
                display.file_name("labels.csv"),
            )
        model.save_button(found.labeller, data)
    if not found.labeller.fault:
        trust.by_label(found, made)


def _first_answers(found: Predictions) -> None:
    with st.container():
        st.caption(plain(f"Until a model is chosen: {describe_model(found.labeller)}"))
    _list_and_bag(found, None)


def medium_for(found: Predictions) -> Medium:
    medium = medium_of(found.new, found.experiment.workspace, thumbnails.SMALL)
    medium.backdrop = found.experiment.data
    return medium


def accepted_of(found: Predictions, made: Promise | None) -> Bools:
    return made.accepted if made else np.zeros_like(found.predicted)


def _list_and_bag(found: Predictions, made: Promise | None) -> tuple[DeltaGenerator, list[int]]:
    """Gives the row under both, and the bags in view, of which the first is open."""
    medium = medium_for(found)
    listing, opened = st.columns([5, 6], gap="large")
    with listing:
        shown = _list(found, made, medium)
    for bag in shown[:1]:
        with opened:
            display.section(f"Bag {plain(found.new.bag_ids[bag])}")
            for key, (html, caption) in reasons(found, medium, bag).items():
                markup.show(html, key)
                if caption:
                    st.caption(caption)
    return st.container(horizontal=True, vertical_alignment="center"), shown


def _list(found: Predictions, made: Promise | None, medium: Medium) -> list[int]:
    title, resets, accepted = st.container(), ["page", "row"], accepted_of(found, made)
    is_done = accepted.any(axis=1) & (accepted >= found.predicted).all(axis=1)
    parts: dict[str, tuple[str, Any]] = {"all": ("All bags", np.ones(len(found.new), bool))}
    if made:
        parts |= {"review": ("To review", ~is_done), "accepted": ("Accepted", is_done)}
    if found.unusual.any():
        parts["unusual"] = "Unusual", found.unusual
    look: dict[str, Any] = {"label_visibility": "collapsed", "resets": resets}
    with st.container(horizontal=True, wrap=False):
        part = "unusual" if controls.flag("unusual") and "unusual" in parts else "all"
        if len(parts) > 1:
            titles = {key: own[0] for key, own in parts.items()}
            part = controls.select("Show", "part", titles, part, **look)
        label = controls.label_choice("Label", "having", found.new, "Any label", **look)
        controls.typed("Search", "find", state.text("find"), placeholder="Search", **look)
    order = [bag for bag in found.matching(label, state.text("find")) if parts[part][1][bag]]
    with title:
        display.section(
            f"{counted(len(order), 'bag')}, least certain first",
            ABOUT_CERTAINTY,
        )
    if not order:
        st.info("No bag fits these choices.")
        return []
    place = st.container()
    with controls.row_under("predictions"):
        visible = order[controls.pager("page", len(order), _PAGE)]
    bag = found.new.find(state.text("row"))
    bag = visible[0] if bag is None else bag
    with place:
        rows = "".join(list_row(found, medium, one, accepted[one], one == bag) for one in visible)
        markup.show(f'<div class="predictions">{rows}</div>', "predictions")
    return list(dict.fromkeys([bag, *visible]))


def _downloads(found: Predictions, made: Promise | None, source: str) -> None:
    kinds = {new_bags.TRIAL: "held-back", new_bags.UNLABELLED: "unlabelled"}
    stem = f"predicts {kinds.get(source, found.new.name[:60])}"
    display.csv_button("CSV", lambda: found.table(made), display.file_name(f"{stem}.csv"))
    display.download(
        "Excel",
        lambda: spreadsheet_xlsx(found.table(made), model_card(found.labeller, made)),
        display.file_name(f"{stem}.xlsx"),
        _EXCEL,
    )


def list_row(
    found: Predictions, medium: Medium, bag: int, accepted: Bools, is_open: bool = False
) -> str:
    new = found.new
    truth = new.labels[bag] if new.labelled[bag] else None
    chips = medium.chips(found.predicted[bag], truth)
    lines = {"accepted": accepted, "missed": truth is not None and truth > found.predicted[bag]}
    for title, labels in lines.items():
        if np.any(labels):
            names = escape(", ".join(np.compress(labels, new.shown_labels)[:4]))
            chips += f"<small>{title}: {names}</small>"
    flag = '<small class="note">⚠ unusual</small>' * bool(found.unusual[bag])
    return (
        f'<button class="prediction{" selected" * is_open}" '
        f"{markup.picks({'row': new.bag_ids[bag]})}>"
        f'<span class="card">{medium.face(bag)}</span>'
        f'<span class="stack">'
        f"{id_tag(new.bag_ids[bag])}{chips}</span>"
        f'<span class="stack"><b>{percent(found.certainty[bag])}</b>{flag}</span></button>'
    )


def reasons(found: Predictions, medium: Medium, bag: int) -> dict[str, tuple[str, str]]:
    """By name, the HTML and the caption of each part that explains a bag's answer."""
    data, own = found.experiment.data, found.probabilities[bag]
    labels = np.argsort(-own, kind="stable")[: max(_LIKELIEST, found.predicted[bag].sum() + 1)]
    bars = "".join(
        f'<tr><th>{escape(data.shown_labels[label])}</th><td class="figure">'
        f"{percent(own[label])}</td>"
        f'<td class="track"><i '
        f'style="left:0;width:{own[label]:.0%};--label:{palette.color(label)}"></i></td>'
        f"<td>{'<b>predicted</b>' if found.predicted[bag, label] else ''}</td></tr>"
        for label in labels.tolist()
    )

    scores = found.instance_scores(bag)
    strengths = ((scores - scores.min()) / (np.ptp(scores) or 1.0)) ** 3
    lit = labels[: min(_MOST_LIT, max(1, found.predicted[bag].sum()))]
    panels = (
        f'<div class="stack"><h4>Instances that speak for {escape(data.shown_labels[label])}</h4>'
        f"{medium.scored(bag, scores[:, label], strengths[:, label], palette.color(label))}</div>"
        for label in lit.tolist()
    )

    known = medium_of(data, found.experiment.workspace, thumbnails.SMALL)
    cards = (
        known.card(other, f"{distance:.3g}")
        for other, distance in found.neighbors(bag)[:_NEIGHBORS]
    )
    role = "help to decide its labels" if found.neighbors_vote else "are only for comparison"
    return {
        "probabilities": (f'<table class="answer chances">{bars}</table>', ""),
        "lit": (
            f'<div class="scored small">{grid(panels, medium.card_width + 60)}</div>',
            describe_rule(found.labeller.entry.estimator),
        ),
        "nearest": (
            f"<h4>Its nearest training bags</h4>{row(cards, _NEIGHBORS)}",
            f"They {role}. The number is the distance.",
        ),
    }
