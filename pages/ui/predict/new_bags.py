"""Which bags are to be labelled."""

from dataclasses import replace

import streamlit as st

from miml_core._runtime.wording import counted
from miml_core.datasets import MEDIUM_OF_GENERATOR, Dataset
from miml_core.evaluation import Experiment
from miml_core.labelling import held_back
from miml_core.views.requests import PredictRequest
from miml_core.visitors import StoredSet
from pages.ui import address, controls, display, selection, session, sets
from pages.ui.data import upload

UNLABELLED, TRIAL, FILES = "unlabelled", "trial", "files"
_FORMS = {
    "vectors": "a table or feature files with this set's features",
    "texts": "text files, or a table of texts",
    "tiles": "a zip with a folder of tiles per bag",
}


def choose(data: Dataset) -> str:
    """Draw the choice of the bags to label, and give its key or the id of a visitor's set."""
    options = {}
    if data.n_unlabelled:
        options[UNLABELLED] = f"This set's {counted(data.n_unlabelled, 'unlabelled bag')}"
    options[TRIAL] = "A trial on labelled bags"
    options |= sets.own_titles()
    options.pop(selection.current().name, None)
    options[FILES] = "Upload new files…"
    return controls.select("Bags to label", "new", options, resets=["page", "row"], width=250)


def to_label(
    source: str, data: Dataset, experiment: Experiment
) -> tuple[Experiment, Dataset | None]:
    """Give the experiment to learn in, and any bags from outside it, or else ask for files."""
    if source == UNLABELLED:
        return experiment, None
    if source == TRIAL:
        rest, new = held_back(experiment)
        st.caption(
            f"This is a trial: the labels of {counted(len(new), 'bag')} are hidden from the model, "
            "which learns from the others. A tick marks a label that the bag truly has. "
            "For your own bags, choose “Upload new files” under “Bags to label”."
        )
        return rest, new
    if source != FILES:
        return experiment, session.store().sets()[source].load()
    medium = MEDIUM_OF_GENERATOR.get(data.generator or "", "vectors")
    made = _FORMS.get(str(data.generator).partition("-")[0]) or _FORMS.get(medium, medium)
    st.markdown(f"Give {made}. They need no labels.")
    upload.files_for("new-bags", "Label these bags", _label, like=data)
    raise display.EndOfPage


def request_for(request: PredictRequest, source: str) -> PredictRequest:
    """Name the new bags. The command takes one word for the training set, or else its export."""
    first, *rest = request.data
    if rest and not rest[0].startswith("--"):
        first, rest = sets.FILE_PLACEHOLDER, []
    new = () if source in (UNLABELLED, TRIAL) else sets.command_words(source)
    return replace(request, data=(first, *new, *rest), trial=source == TRIAL)


def _label(stored: StoredSet) -> None:
    address.put({"new": stored.id, "page": None, "row": None})
    display.announce(
        f"{stored.name} is kept for this browser. Delete it under Data, Bring your own."
    )
