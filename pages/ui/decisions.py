"""What the visitor has decided about the open set's labels. Each change is stored at once."""

import json
from functools import partial

import streamlit as st

from miml_core import MIMLError
from miml_core.datasets import Dataset
from miml_core.labelling import ON_LABELS, Decision, with_decisions
from miml_core.visitors import DecisionLog
from miml_core.work import Workspace, key_of
from pages.ui import display, sets, state
from pages.ui.server import visitor

_DAMAGED = (
    "The file of your decisions on this set is damaged. All that could be read of it is in use, "
    "and the rest is left as it is. A decision may be missing."
)


def _set_id() -> str:
    return sets.corrections_id(state.text("dataset"))


def log() -> DecisionLog:
    try:
        found = visitor.store().decisions(_set_id())
    except MIMLError as error:
        display.notify(str(error), "error")
        return DecisionLog([], [], is_damaged=True)
    told: set[str] = st.session_state.setdefault("_told_of_damage", set())
    if found.is_damaged and _set_id() not in told:
        told.add(_set_id())
        display.notify(_DAMAGED)
    return found


def made() -> list[Decision]:
    return list(log().standing)


def add(decision: Decision, view: str) -> None:
    """Store a decision. Only the `view` that it was made on can undo it."""
    visitor.store().decide(_set_id(), {"on": view, **decision})
    state.outrank_url()


def last_on(view: str) -> Decision | None:
    """Give the decision that Undo would take back in this view."""
    return next((one for one in reversed(made()) if one.get("on") == view), None)


def undo(decision: Decision, **about: str) -> None:
    visitor.store().decide(_set_id(), {**about, "undo": decision["id"]})
    state.outrank_url()


def applied_to(data: Dataset, workspace: Workspace) -> Dataset:
    if not (changes := [one for one in made() if not ON_LABELS.isdisjoint(one)]):
        return data
    key = key_of("decided", _set_id(), data.name, data.digest, data.media.name, json.dumps(changes))
    return workspace.cached(key, partial(with_decisions, data, changes))
