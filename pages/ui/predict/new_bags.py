"""Which bags are to be labelled."""

import streamlit as st

from miml_core.datasets import MEDIUM_OF_GENERATOR, Dataset
from miml_core.evaluation import Experiment
from miml_core.labelling import held_back, unlabelled_part
from miml_core.reporting import counted
from miml_core.visitors import StoredSet
from pages.ui import controls, display, sets, sidebar, state
from pages.ui.data import upload
from pages.ui.server import visitor

UNLABELLED, TRIAL, FILES = "unlabelled", "trial", "files"
_FORMS = {
    "vectors": "a table or feature files with this set's features",
    "texts": "text files, or a table of texts",
    "tiles": "a zip with a folder of tiles per bag",
}


def choose(data: Dataset) -> str:
    own = (
        {UNLABELLED: f"This set's {counted(data.n_unlabelled, 'unlabelled bag')}"}
        if data.n_unlabelled
        else {}
    )
    titles = {key: title.removesuffix(" (yours)") for key, title in sets.own_titles().items()}
    stored = {
        one.id: f"{titles.get(one.id, one.name)}: {counted(one.n_bags, 'bag')}"
        for one in visitor.store().sets().values()
        if one.id != sidebar.dataset_name()
    }
    options = own | {TRIAL: "A trial on bags held back"} | stored | {FILES: "New files…"}
    source = controls.select("Bags to label", "new", options, resets=["page", "row"], width=250)
    st.button(
        "Label new files",
        icon=":material/upload:",
        type="primary" if source == TRIAL else "secondary",
        disabled=source == FILES,
        on_click=state.put,
        args=({"new": FILES},),
    )
    return source


def to_label(source: str, data: Dataset, experiment: Experiment) -> tuple[Experiment, Dataset]:
    """The experiment to learn in, and the bags to label. While files are awaited, the page ends."""
    if source == UNLABELLED:
        return experiment, unlabelled_part(data)
    if source == TRIAL:
        rest, new = held_back(experiment)
        st.caption(
            f"To show how it works, one fold of {counted(len(new), 'bag')} is held back and "
            "labelled by the others. A tick marks a label that the bag truly has."
        )
        return rest, new
    if source != FILES:
        return experiment, visitor.store().sets()[source].load()
    medium = MEDIUM_OF_GENERATOR.get(data.generator or "", "vectors")
    made = _FORMS.get(str(data.generator).partition("-")[0]) or _FORMS.get(medium, medium)
    st.markdown(f"Give {made}. They need no labels.")
    upload.files_for("new-bags", "Label these bags", _label, like=data)
    raise display.EndOfPage


def command_words(source: str) -> list[str]:
    """The command takes one word for the training set, so one that took more must be exported."""
    first, *rest = sidebar.command_words(decided=True)
    if rest and not rest[0].startswith("--"):
        first, rest = sets.FILE_PLACEHOLDER, []
    new = {UNLABELLED: (), TRIAL: ("--trial",)}.get(source)
    return [first, *(sets.command_words(source) if new is None else new), *rest]


def _label(stored: StoredSet) -> None:
    state.put({"new": stored.id, "page": None, "row": None})
    display.announce(
        f"{stored.name} is kept for this browser. Delete it under Data, Bring your own."
    )
