"""What the visitor has decided about the open set's labels. Each change is stored at once."""

import json
from functools import partial

from miml_core import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.workspace import Workspace
from miml_core.datasets import Dataset
from miml_core.labelling import ON_LABELS, Decision, with_decisions
from miml_core.visitors import DecisionLog
from pages.ui import address, display, session, sets

_DAMAGED = (
    "The file of your decisions on this set is damaged. All that could be read of it is in use, "
    "and the rest is left as it is. A decision may be missing."
)


def _set_id() -> str:
    return sets.corrections_id(address.text("dataset"))


def log() -> DecisionLog:
    try:
        found = session.store().decisions(_set_id())
    except MIMLError as error:
        display.notify(str(error), "error")
        return DecisionLog([], [], is_damaged=True)
    told, key = session.current().counts, f"damage to {_set_id()}"
    if found.is_damaged and not told[key]:
        told[key] += 1
        display.notify(_DAMAGED)
    return found


def made() -> list[Decision]:
    return list(log().standing)


def add(decision: Decision, panel: str) -> None:
    """Store a decision. Only the `panel` that it was made on can undo it."""
    session.store().decide(_set_id(), {"on": panel, **decision})


def last_on(panel: str) -> Decision | None:
    """Give the decision that Undo would take back in this panel."""
    return next((one for one in reversed(made()) if one.get("on") == panel), None)


def undo(decision: Decision, **about: str) -> None:
    session.store().decide(_set_id(), {**about, "undo": decision["id"]})


def applied_to(data: Dataset, workspace: Workspace) -> Dataset:
    if not (changes := [one for one in made() if not ON_LABELS.isdisjoint(one)]):
        return data
    key = key_of("decided", _set_id(), data.name, data.digest, data.media.name, json.dumps(changes))
    return workspace.cached(key, partial(with_decisions, data, changes))
