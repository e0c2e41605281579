"""The choices that all pages share, and the experiment that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from miml_core.datasets import Dataset, ListedFolds
from miml_core.evaluation import (
    Experiment,
    Settings,
    cautions,
    copies_note,
    group_warning,
    subsample_note,
)
from miml_core.labelling import lacks_labels
from miml_core.reporting import counted, describe_experiment
from miml_core.work import Workspace, key_of
from pages.ui import controls, decisions, display, protocol, sets, state
from pages.ui.text import plain, told_apart

_LONGEST_TITLE = 21
_SAMPLE_SIZES = (500, 1000, 2000, 5000)


@dataclass(frozen=True)
class _Selection:
    """`data` is the part of the set that is in use, as it is stored."""

    name: str
    found: sets.Availability
    workspace: Workspace
    data: Dataset | None = None
    settings: Settings | None = None


def draw() -> None:
    sets.open_if_fetched()
    titles = sets.titles()
    asked = state.text("dataset", sets.default_name())
    name = asked.lower() if asked.lower() in titles else sets.default_name()
    if name != asked.lower():
        missing = f"There is no data set {asked!r} here, so this is {titles[name]}."
        display.notify(f"{missing} An upload opens only in the browser that brought it.")
        state.switch_dataset(name)
    state.publish(name)

    with st.sidebar:
        st.header("MIML Explorer", anchor=False)
        chooser = st.container()
        selection = _Selection(name, sets.availability(name), sets.workspace_of(name))
        titles = sets.titles()  # again, since a download may just have changed one
        short = dict(zip(titles, told_apart(list(titles.values()), _LONGEST_TITLE), strict=True))
        with chooser:
            look = controls.explained("Data set")
            controls.drop_down("Data set", "dataset", short, name, sets.pick, **look)
            if short[name] != titles[name]:
                st.caption(plain(titles[name]))
        if selection.found.lack:
            sets.offer_supplement(name, selection.found.lack)
        facts = st.empty()
        if selection.found.data is not None:
            selection = replace(selection, data=_subsample(selection, selection.found.data))
    st.session_state["_selection"] = selection
    if (data := dataset_if_ready()) is not None:
        sizes = {"bag": len(data), "feature": data.n_features, "label": len(data.named_labels)}
        facts.caption(", ".join(counted(size, thing) for thing, size in sizes.items()))
    title = name if data is None else data.name
    display.set_origin(title, title)


def drop_misspelled(keys: Sequence[str]) -> None:
    """Keys of the address that would otherwise change results without a sign."""
    if keys:
        words = ", ".join(f"{key} {state.text(key)!r}" for key in keys)
        display.notify(f"Not understood in the address, and left at the default: {words}.")
        state.correct(dict.fromkeys(keys))


def _subsample(selection: _Selection, whole: Dataset) -> Dataset:
    seed, size = protocol.seed(whole), controls.number("sample", len(whole), 2, len(whole))
    sizes = sorted(n for n in {*_SAMPLE_SIZES, size} if n < len(whole))
    if size < len(whole) or len(whole) > _SAMPLE_SIZES[-1]:
        options = {len(whole): "All"} | {n: f"A subsample of {n:,}" for n in sizes}
        controls.select("Bags in use", "sample", options, size)
    if size >= len(whole):
        return whole
    key = key_of(
        "subsample", selection.name, whole.name, selection.found.lack, whole.digest, size, seed
    )
    return selection.workspace.cached(key, lambda: whole.sample(size, seed))


def _selection() -> _Selection:
    return st.session_state["_selection"]


def dataset_name() -> str:
    return _selection().name


def settings(measuring: bool = True, folds: bool = True) -> Settings:
    """The first call of a run draws the controls that its page asks for; the others stay unseen."""
    if (known := _selection().settings) is not None:
        return known
    with st.sidebar:
        chosen = protocol.settings(dataset(), measuring, folds)
    st.session_state["_selection"] = replace(_selection(), settings=chosen)
    used = ((key, one) for key, one in vars(chosen).items() if not isinstance(one, ListedFolds))
    drop_misspelled([key for key, value in used if state.text(key, str(value)) != str(value)])
    return chosen


def result_key(experiment: Experiment, *parts: object) -> str:
    """For a result that holds the set's names and pictures, which the experiment's key omits."""
    data = experiment.data
    return key_of(dataset_name(), data.name, data.media.name, experiment.key, *parts)


def workspace() -> Workspace:
    return _selection().workspace


def dataset_if_ready() -> Dataset | None:
    return None if _selection().data is None else dataset()


def dataset(decided: bool | None = None) -> Dataset:
    """The chosen set. If it is not here yet, the page ends with the offer to get it.

    The visitor's labels are in it if `decided`, and by default if it came with unlabelled bags.
    Other sets keep their labels, so that their results stay comparable with published ones.
    """
    selection = _selection()
    if selection.data is None:
        sets.offer(selection.name, selection.found)
        raise display.EndOfPage
    if selection.data.n_unlabelled if decided is None else decided:
        return decisions.applied_to(selection.data, selection.workspace)
    return selection.data


def missing_labels(data: Dataset) -> str:
    """Why nothing can be learned from this set yet; empty if something can."""
    return bool(lacks_labels(data)) * (
        f"{data.n_unlabelled:,} of the {len(data):,} bags have no labels yet. Learning starts once "
        f"{lacks_labels(data):,} more are labelled."
    )


def experiment(for_labelling: bool = False) -> Experiment:
    """Without labels to learn from, the page ends here with the way to get them."""
    data = dataset(for_labelling or None)
    if missing := missing_labels(data):
        st.info(f"This needs labels. {missing}", icon=":material/label:")
        display.link(
            "predict", "Label them on Predict", state.with_changes({"predict_view": "label"})
        )
        raise display.EndOfPage
    made = Experiment(data, **vars(settings()), workspace=workspace())
    display.set_origin(data.name, describe_experiment(made))
    warnings = [group_warning(made), copies_note(made)] if for_labelling else cautions(made)
    with st.container(key="leak"):
        for warning in filter(
            None, [subsample_note(_selection().found.data or data, data), *warnings]
        ):
            st.caption(f":orange[:material/warning:] {plain(warning)}")
    return made


def command_words(decided: bool | None = None) -> tuple[str, ...]:
    """How the command line names the chosen bags."""
    # No file has the visitor's labels until they export it.
    if dataset(decided) is not _selection().data:
        return (sets.FILE_PLACEHOLDER,)
    is_whole = dataset() is _selection().found.data
    return (
        *sets.command_words(dataset_name()),
        *(() if is_whole else ("--sample", str(len(dataset())))),
    )
