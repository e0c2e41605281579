"""A person labels one bag after another, while a model learns in the background."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import counted
from miml_core.datasets import Dataset
from miml_core.explain import Surroundings
from miml_core.io import label_table
from miml_core.labelling import (
    COVERING,
    UNCERTAIN,
    Decision,
    History,
    Predictions,
    nearest_first,
    new_label_name,
    waiting_bags,
)
from miml_core.views.base import settings_of
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.medium import id_tag, row
from miml_core.views.charts import palette
from pages.ui import address, controls, decisions, display, markup, selection, session
from pages.ui.predict import learning, model

# The browser holds the next bags, so it never waits for the server.
_CARDS_AHEAD = 6
_LABELLED_SHOWN, _UNLABELLED_SHOWN = 4, 8
_DESK, _AGAIN = "desk", ":again"


@dataclass
class _Desk:
    """What this tab's desk remembers between runs.

    Attributes
    ----------
    heard : list of str
        The ids of the browser's actions, which it repeats until it sees them here.
    restarts : int
        Goes up when the browser is to drop the bag that it shows.
    undone : dict
        The bag that the last undo brought back, with the labels that it had been given.
    search : str
        The words in the search box.
    searched_at : int
        The number of decisions when those were typed. Bags decided since are not found again.
    """

    heard: list[str] = field(default_factory=list)
    restarts: int = 0
    undone: dict[str, list[str] | None] = field(default_factory=dict)
    search: str = ""
    searched_at: int = 0


def _history(made: Sequence[Decision]) -> History:
    return History(selection.dataset(decided=False).named_labels, made)


def show(top: DeltaGenerator) -> None:
    data, desk = selection.dataset(), session.panel(_Desk)
    request = model.open_request()
    stored, workspace = selection.dataset(decided=False), selection.current().workspace
    settings = settings_of(request)
    around = workspace.cached(
        key_of("surroundings", stored.digest, settings),
        lambda: Surroundings.of(stored, workspace, **settings),
    )
    around = replace(around, data=data)
    predictions = learning.latest(request, data)
    made = decisions.made()
    history = _history(made)
    earlier = history.labelled_before(data, history.added_at)
    with top:
        order, search = _order(data, predictions, bool(earlier)), address.text("seek")
        controls.typed(
            "Search", "seek", search, placeholder="Search", width=170, **controls.UNTITLED
        )
        _renamer(data)
        display.csv_button("Labels so far", lambda: label_table(data), "labels.csv")
    if desk.search != search or desk.searched_at > len(made):
        desk.search, desk.searched_at = search, len(made)
    again = earlier if order == _AGAIN else []
    if search.strip():
        again = history.labelled_before(data, desk.searched_at)
    undone = [bag for bag in map(data.find, desk.undone) if bag is not None]
    waiting = waiting_bags(around, made, order, predictions, search, again)
    waiting = list(dict.fromkeys([*undone, *waiting[:_CARDS_AHEAD]]))
    drawing = {
        "cards": [_card(around, predictions, history, bag) for bag in waiting],
        "labels": [
            {"name": name, "title": data.shown_labels[label], "color": palette.color(label)}
            for label, name in enumerate(data.named_labels)
        ],
        "renames": sum("rename" in decision for decision in made),
        "count": f"{data.n_labelled:,} of {len(data):,} labelled",
        "end": "No further bag fits the search. Clear it to go on."
        if search.strip()
        else "All bags are labelled.",
        "heard": desk.heard[-100:],
        "saved": _saved_in_words() if made else "",
        "isAtRisk": session.has_unsaved_work(),
        "canUndo": decisions.last_on(_DESK) is not None,
        "start": [selection.current().name, order, search, desk.restarts],
    }
    markup.run_script("predict/desk.js", drawing, "desk", _receive)
    with st.container(horizontal=True, vertical_alignment="center"):
        if earlier:
            display.caption(
                f"You added “{history.names[-1]}” after labelling {counted(len(earlier), 'bag')}. "
                "An earlier bag counts as lacking a label that came later."
            )
            controls.button(
                "Show those again", address.put, {"queue": _AGAIN}, disabled=order == _AGAIN
            )
    learning.refit(request, data)


def _saved_in_words() -> str:
    if session.server().uploads_in_memory:
        return "Kept until the server stops."
    return "Not saved yet." if session.has_unsaved_work() else "Saved."


def _order(data: Dataset, predictions: Predictions | None, has_earlier_bags: bool) -> str:
    options = {COVERING: "Varied bags first"}
    if has_earlier_bags:
        options[_AGAIN] = "Bags from before the newest label"
    elif address.text("queue") == _AGAIN:  # or the next new label would take away the bag on show
        address.correct({"queue": None})
    if predictions:
        titles = zip(data.named_labels, data.shown_labels, strict=False)
        options[UNCERTAIN] = "Least certain first"
        options |= {name: f"Most certain for {title}" for name, title in titles}
    return controls.select("Order", "queue", options, width=260, **controls.UNTITLED)


def _renamer(data: Dataset) -> None:
    def rename(typed: str) -> None:
        history = _history(decisions.made())
        now = history.names[history.places[old]] if old in history.places else old
        decisions.add({"rename": [now, new_label_name(typed, history.names, now)]}, "renamer")

    with st.popover("Rename a label", icon=":material/edit:", disabled=not data.named_labels):
        old = data.label_names[controls.label_choice("Label", "renamed", data) or 0]
        controls.text_box("Its name", "new-name", old, rename)


def _receive(actions: list[dict[str, Any]]) -> None:
    desk = session.panel(_Desk)
    for action in actions:
        # After a lost connection this is a new session, and only the stored ids tell what it had.
        if action["id"] not in desk.heard and action["id"] not in decisions.log().ids:
            try:
                _act(action, desk)
            except MIMLError as error:  # The actions after it must still be heard.
                display.announce(str(error), is_fault=True)
        desk.heard.append(action["id"])


def _act(action: dict[str, Any], desk: _Desk) -> None:
    about, desk.undone = {"id": str(action["id"])}, {}
    match action:
        case {"add": str(typed)}:
            name = new_label_name(typed, _history(decisions.made()).names)
            decisions.add(about | {"add": name}, _DESK)
        case {"skip": str(bag_id)}:
            decisions.add(about | {"skip": bag_id}, _DESK)
        case {"label": list(names), "bags": list(bags), "renames": int(seen)}:
            # Another tab may have renamed labels since this one was drawn.
            renames = [decision["rename"] for decision in decisions.made() if "rename" in decision]
            for old, new in renames[seen:]:
                names = [new if name == old else name for name in names]
            given = {str(bag_id): list(map(str, names)) for bag_id in bags}
            decisions.add({**about, "label": given}, _DESK)
        case {"undo": True} if last := decisions.last_on(_DESK):
            taken = {last["skip"]: None} if "skip" in last else last.get("label", {})
            desk.restarts, desk.undone = desk.restarts + 1, dict(list(taken.items())[:1])
            decisions.undo(last, **about)


def _card(
    around: Surroundings, predictions: Predictions | None, history: History, bag: int
) -> dict[str, object]:
    """Describe a bag for desk.js: its look, its neighbors, and the labels that start out ticked."""
    data, bag_id = around.data, around.data.bag_ids[bag]
    large = medium_of(data, around.workspace)
    small = medium_of(data, around.workspace, thumbnails.SMALL)
    large.backdrop = small.backdrop = selection.dataset(decided=False)
    others = nearest_first(around, bag)
    known = others[data.labelled[others]][:_LABELLED_SHOWN].tolist()
    near = [] if data.labelled[bag] else others[~data.labelled[others]][:_UNLABELLED_SHOWN].tolist()
    ask, ticks, chances = "Its labels", data.labels_of(bag), None
    if data.labelled[bag]:
        ask = "The labels that it has now"
    elif predictions and (place := predictions.new.find(bag_id)) is not None:
        ask, chances = "The model suggests", predictions.probabilities[place].round(2).tolist()
        ticks = np.compress(predictions.predicted[place], data.label_names).tolist()
    earlier = session.panel(_Desk).undone.get(bag_id)
    if earlier is not None:
        ask, ticks = "The labels that you had given it", earlier
    return {
        "id": bag_id,
        "face": f'<div class="card">{large.whole(bag)}{id_tag(bag_id)}</div>',
        "known": bool(known) and row(map(small.card, known), _LABELLED_SHOWN),
        "near": [{"id": data.bag_ids[other], "face": small.face(other)} for other in near],
        "width": small.card_width,
        "ask": ask,
        "chances": chances,
        "ticks": [history.places[name] for name in ticks if name in history.places],
    }
