"""The sidebar: the choice of a set, and the protocol that all pages share."""

import streamlit as st

from miml_core._runtime.keys import key_of
from miml_core._runtime.workspace import Workspace
from miml_core.datasets import Dataset
from miml_core.evaluation import LARGEST_SEED, Experiment, cautions, subsample_note, unlabelled_note
from miml_core.views.base import describe_size
from miml_core.views.names import told_apart
from miml_core.views.requests import ExperimentRequest
from miml_core.views.words import describe_protocol
from pages.ui import address, controls, display, protocol, selection, session, sets
from pages.ui.selection import Selection
from pages.ui.text import plain

_LONGEST_TITLE = 21
_SAMPLE_SIZES = (500, 1000, 2000, 5000)


def draw(shows_set: bool = True) -> None:
    """Draw the choice of a set, and open it. A page that brings its own sets shows none."""
    titles = sets.titles()
    asked = address.text("dataset", sets.default_name())
    name = asked.lower() if asked.lower() in titles else sets.default_name()
    if name != asked.lower():
        missing = f"There is no data set {asked!r} here, so this is {titles[name]}."
        display.notify(f"{missing} An upload opens only in the browser that brought it.")
        address.switch_dataset(name)
    address.publish(name)

    st.sidebar.header("MIML Explorer", anchor=False)
    if not shows_set:
        session.current().selection = Selection(
            name, sets.Availability(), sets.workspace_of(name), None
        )
        return
    with st.sidebar:
        chooser = st.container()
        with st.container():
            availability, workspace = sets.load(name), sets.workspace_of(name)
        titles = sets.titles()  # Again, since a download may just have changed one.
        short = dict(zip(titles, told_apart(list(titles.values()), _LONGEST_TITLE), strict=True))
        with chooser:
            controls.drop_down("Data set", "dataset", short, name, address.switch_dataset)
            if short[name] != titles[name]:
                st.caption(plain(titles[name]))
        if availability.lack:
            sets.offer_supplement(name, availability.lack)
        size, data = st.empty(), availability.data
        if data is not None:
            data = _subsample(data, workspace, key_of(name, availability.lack))
    session.current().selection = Selection(name, availability, workspace, data)
    if data is not None:
        size.caption(describe_size(selection.dataset()))
    title = name if data is None else data.name
    display.set_origin(title, title)


def _subsample(whole: Dataset, workspace: Workspace, key: str) -> Dataset:
    seed = controls.number("seed", whole.presets.seed, 0, LARGEST_SEED)
    size = controls.number("sample", len(whole), 2, len(whole))
    sizes = sorted(n for n in {*_SAMPLE_SIZES, size} if n < len(whole))
    if size < len(whole) or len(whole) > _SAMPLE_SIZES[-1]:
        options = {len(whole): "All"} | {n: f"{n:,}, drawn at random" for n in sizes}
        controls.select("Bags in use", "sample", options, size)
    if size >= len(whole):
        return whole
    key = key_of("subsample", key, whole.name, whole.digest, size, seed)
    return workspace.cached(key, lambda: whole.sample(size, seed))


def draw_protocol(measuring: bool = True, folds: bool = True) -> None:
    """Draw the controls of how bags are measured and split, as far as the page uses those."""
    with st.sidebar:
        protocol.draw(selection.request(ExperimentRequest), selection.dataset(), measuring, folds)


def open_experiment(decided: bool | None = None) -> Experiment:
    """Make the experiment that the address describes, and say what a visitor should know of it.

    A page that asks for the `decided` labels is there to label the other bags, and has no note on
    those.
    """
    experiment, data = selection.experiment(decided), selection.dataset(decided)
    display.set_origin(data.name, f"{data.name}: {describe_protocol(experiment)}.")
    with st.container(key="leak"):
        for warning in [
            subsample_note(selection.current().availability.data or data, data),
            *cautions(experiment),
        ]:
            if warning and not (decided and warning == unlabelled_note(experiment)):
                display.caution(warning)
    return experiment
