"""A person labels one bag after another, while a model learns in the background."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core import MIMLError
from miml_core.datasets import Dataset
from miml_core.explain import Surroundings
from miml_core.labelling import (
    COVERING,
    UNCERTAIN,
    Predictions,
    label_table,
    new_label_name,
    waiting_bags,
)
from pages.ui import controls, decisions, display, markup, palette, sidebar, state
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import id_tag, row
from pages.ui.predict import learning, model

# The browser holds the next bags, so it never waits for the server.
_CARDS_AHEAD = 6
_LABELLED_SHOWN, _UNLABELLED_SHOWN = 4, 8
_UNTITLED: dict[str, Any] = {"label_visibility": "collapsed"}


@dataclass
class _Desk:
    """`heard` are the browser's numbered actions, which it repeats until it sees them here.

    `undone` has the labels of the bag that the last undo brought back.
    """

    heard: list[str] = field(default_factory=list)
    undos: int = 0
    undone: dict[str, list[str] | None] = field(default_factory=dict)


def _desk() -> _Desk:
    return st.session_state.setdefault("_desk", _Desk())


def show(top: DeltaGenerator) -> None:
    data = sidebar.dataset()
    wish = model.wish_for(data)
    around = Surroundings.of(data, sidebar.workspace(), **vars(sidebar.settings()))
    place, below = st.container(), st.container()
    with below:
        found = learning.latest(wish, data)
    with top:
        order, search = _order(data, found), state.text("seek")
        controls.typed("Search", "seek", search, placeholder="Search", width=170, **_UNTITLED)
        _renamer(data)
        display.csv_button("All labels", lambda: label_table(data), display.file_name("labels.csv"))
    waiting = waiting_bags(around, made := decisions.made(), order, found, search)
    waiting.sort(key=lambda bag: data.bag_ids[bag] not in _desk().undone)
    told = {
        "cards": [_card(around, found, bag) for bag in waiting[:_CARDS_AHEAD]],
        "labels": [
            {"name": name, "title": data.shown_labels[label], "color": palette.color(label)}
            for label, name in enumerate(data.named_labels)
        ],
        "count": f"{data.n_labelled:,} of {len(data):,} labelled",
        "end": "No unlabelled bag fits the search."
        if data.n_unlabelled
        else "All bags are labelled.",
        "heard": _desk().heard[-100:],
        "canUndo": bool(made),
        "start": [sidebar.dataset_name(), order, search, _desk().undos],
    }
    with place:
        markup.run_script("predict/desk.js", told, "desk", _receive)
    with below:
        learning.show(found, data)


def _order(data: Dataset, found: Predictions | None) -> str:
    options = {COVERING: "Cover the set first"}
    if found:
        titles = zip(data.named_labels, data.shown_labels, strict=False)
        options[UNCERTAIN] = "Least certain first"
        options |= {name: f"Most certain for {title}" for name, title in titles}
    return controls.select("Order", "queue", options, width=230, disabled=not found, **_UNTITLED)


def _renamer(data: Dataset) -> None:
    def rename(typed: str) -> None:
        _name_label(typed, old)

    with st.popover("Rename a label", icon=":material/edit:", disabled=not data.named_labels):
        old = data.label_names[controls.label_choice("Label", "renamed", data) or 0]
        binding = controls.showing("new-name", old, rename)
        st.text_input("Its name", old, **binding, **controls.explained("Its name"))


def _name_label(typed: str, old: str = "") -> None:
    try:
        name = new_label_name(typed, sidebar.dataset(), old)
    except MIMLError as error:
        display.announce(str(error), is_fault=True)
    else:
        decisions.add({"rename": [old, name]} if old else {"add": name})


def _receive(actions: list[dict[str, Any]]) -> None:
    desk = _desk()
    for action in (one for one in actions if one["id"] not in desk.heard):
        desk.heard.append(action["id"])
        desk.undone = {}
        if "add" in action:
            _name_label(str(action["add"]))
        elif "skip" in action:
            decisions.add({"skip": str(action["skip"])})
        elif "label" in action:
            names = list(map(str, action["label"]))
            decisions.add({"label": dict.fromkeys(map(str, action["bags"]), names)})
        elif made := decisions.made():
            last = {made[-1]["skip"]: None} if "skip" in made[-1] else made[-1].get("label", {})
            desk.undos, desk.undone = desk.undos + 1, dict(list(last.items())[:1])
            decisions.undo()
    state.outrank_url()


def _card(around: Surroundings, found: Predictions | None, bag: int) -> dict[str, Any]:
    data, id_ = around.data, around.data.bag_ids[bag]
    large = medium_of(data, around.workspace)
    small = medium_of(data, around.workspace, thumbnails.SMALL)
    known = around.nearest(bag, _LABELLED_SHOWN, data.labelled)
    card: dict[str, Any] = {
        "id": id_,
        "face": f'<div class="card">{large.whole(bag)}{id_tag(id_)}</div>',
        "known": bool(known) and row((small.card(one) for one, _ in known), _LABELLED_SHOWN),
        "near": [
            {"id": data.bag_ids[one], "face": small.face(one)}
            for one, _ in around.nearest(bag, _UNLABELLED_SHOWN, ~data.labelled)
        ],
        "width": small.card_width,
        "ticks": [],
    }
    if found and (place := found.new.find(id_)) is not None:
        card["chances"] = found.probabilities[place].round(2).tolist()
        card["ticks"] = np.flatnonzero(found.predicted[place]).tolist()
    if (earlier := _desk().undone.get(id_)) is not None:
        card["ticks"] = np.flatnonzero(np.isin(data.label_names, earlier)).tolist()
    return card
