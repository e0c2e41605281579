"""What the visitor has decided about the open set's labels. Each change is stored at once."""

from dataclasses import dataclass, field

from miml_core import MIMLError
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
    """Read the decisions on the open set, and say once if their file is damaged."""
    try:
        stored = session.store().decisions(_set_id())
    except MIMLError as error:
        display.notify(str(error), "error")
        return DecisionLog([], [], is_damaged=True)
    times_told, key = session.current().counts, f"damage to {_set_id()}"
    if stored.is_damaged and not times_told[key]:
        times_told[key] += 1
        display.notify(_DAMAGED)
    return stored


def made() -> list[Decision]:
    """List the decisions that have not been undone, oldest first."""
    return list(log().standing)


def add(decision: Decision, panel: str) -> None:
    """Store a decision. Only the `panel` that it was made on can undo it."""
    session.store().decide(_set_id(), {"on": panel, **decision})


def last_on(panel: str) -> Decision | None:
    """Give the decision that Undo would take back in this panel."""
    return next((decision for decision in reversed(made()) if decision.get("on") == panel), None)


def undo(decision: Decision, **about: str) -> None:
    session.store().decide(_set_id(), {**about, "undo": decision["id"]})


@dataclass
class _Applied:
    """The set with the latest changes, whose many versions would fill the shared cache."""

    source: object = None
    data: Dataset = field(init=False)


def applied_to(data: Dataset) -> Dataset:
    """Give the set with the visitor's labels in it."""
    changes = [decision for decision in made() if not ON_LABELS.isdisjoint(decision)]
    applied = session.panel(_Applied)
    if applied.source != (data, changes):
        applied.data = with_decisions(data, changes) if changes else data
        applied.source = data, changes
    return applied.data
