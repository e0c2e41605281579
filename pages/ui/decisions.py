"""What the visitor has decided about the open set's labels. Each change is stored at once."""

import json
from functools import partial

from miml_core.datasets import Dataset
from miml_core.labelling import Decision, with_decisions
from miml_core.work import Workspace, key_of
from pages.ui import sets, state
from pages.ui.server import visitor


def _set_id() -> str:
    return sets.corrections_id(state.text("dataset"))


def made() -> list[Decision]:
    return visitor.shelf().decisions(_set_id())


def add(*new: Decision) -> None:
    visitor.shelf().change_decisions(_set_id(), lambda earlier: [*earlier, *new])
    state.outrank_url()


def undo() -> None:
    visitor.shelf().change_decisions(_set_id(), lambda earlier: earlier[:-1])
    state.outrank_url()


def applied_to(data: Dataset, workspace: Workspace) -> Dataset:
    if not (changes := [one for one in made() if "skip" not in one]):
        return data
    key = key_of("decided", _set_id(), data.name, data.digest, data.media.name, json.dumps(changes))
    return workspace.cached(key, partial(with_decisions, data, changes))
