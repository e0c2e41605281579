"""The choices that all pages share, and the experiment that they make."""

from dataclasses import dataclass

import streamlit as st

from miml_core._runtime import MIMLError
from miml_core.datasets import CATALOG, DISTANCES, SCALINGS, Dataset
from miml_core.evaluation import DEFAULT_FOLDS, LARGEST_SEED, Experiment, Settings
from miml_core.models import parameter_of
from miml_core.reporting import describe_folds
from pages.ui import controls, parameters, shelf, state
from pages.ui.progress import progress_bar
from pages.ui.text import plain

_FOLD_COUNTS = (2, 3, 5, 10)
_FEWEST_TEST_BAGS = 4
_SAMPLE_SIZES = (500, 1000, 2000, 5000)


@dataclass(frozen=True)
class _Selection:
    name: str
    data: Dataset | None = None
    settings: Settings | None = None
    sampled: bool = False
    fault: str = ""


def draw() -> None:
    titles = shelf.titles()
    asked = state.text("dataset", shelf.default_name())
    name = next((n for n in titles if n == asked.lower()), shelf.default_name())
    notice = st.container()
    if name != asked.lower():
        missing = f"There is no data set {asked!r} here, so this is {titles[name]}."
        notice.warning(plain(f"{missing} An upload lasts only as long as its browser tab."))
        state.switch_dataset(name)
    state.publish(name)

    st.session_state["dataset"] = name
    st.sidebar.header("MIML Explorer", anchor=False)
    st.sidebar.selectbox(
        "Data set",
        list(titles),
        format_func=titles.__getitem__,
        key="dataset",
        on_change=lambda: state.switch_dataset(st.session_state["dataset"]),
    )
    selection = _Selection(name)
    if name not in CATALOG or CATALOG[name].is_present:
        try:
            with progress_bar(notice.empty()) as progress:
                whole = shelf.open_set(name, progress)
            with st.sidebar:
                selection = _protocol(name, whole)
        except MIMLError as error:
            selection = _Selection(name, fault=str(error))
    st.session_state["_selection"] = selection
    if selection.settings and (ignored := _not_understood(selection.settings)):
        words = ", ".join(f"{key} {state.text(key)!r}" for key in ignored)
        notice.warning(plain(f"Not understood in the address, and left at the default: {words}."))
        state.forget(ignored)


def _not_understood(settings: Settings) -> list[str]:
    """The keys whose misspelling would change results without a sign."""
    used = {key: str(value) for key, value in vars(settings).items()}
    used["algorithm"] = parameters.chosen_classifier()
    for name in "rc":
        used[name] = str(state.get(name, None, parameter_of(used["algorithm"], name).parse))
    return [key for key, value in used.items() if state.text(key, value) != value]


def _protocol(name: str, whole: Dataset) -> _Selection:
    facts = st.empty()
    scaling = controls.select("Scaling", "scaling", SCALINGS, whole.presets.scaling)
    distance = controls.select("Bag distance", "distance", DISTANCES, whole.presets.distance)
    folds_slot = st.container()
    seed = controls.number("seed", 0, 0, LARGEST_SEED)
    st.number_input("Seed", 0, LARGEST_SEED, **controls.bound("seed", seed))
    data = _subsample(name, whole, seed)
    facts.caption(f"{len(data):,} bags, {data.n_features:,} features, {data.n_labels:,} labels")

    usual = max(2, min(DEFAULT_FOLDS, len(data) // _FEWEST_TEST_BAGS))
    counts = sorted({*_FOLD_COUNTS, usual, controls.number("folds", usual, 2, 100)})
    ways: list[int | str] = [*(["published"] if data.folds is not None else []), *counts, "holdout"]
    options = {way: describe_folds(data, way).removeprefix("the ").capitalize() for way in ways}
    with folds_slot:
        default = usual if data.folds is None else "published"
        folds = controls.select("Folds", "folds", options, default, ["fold", "page"])
    return _Selection(name, data, Settings(scaling, distance, folds, seed), data is not whole)


def _subsample(name: str, whole: Dataset, seed: int) -> Dataset:
    size = controls.number("sample", len(whole), 2, len(whole))
    sizes = sorted(n for n in {*_SAMPLE_SIZES, size} if n < len(whole))
    if size < len(whole) or len(whole) > _SAMPLE_SIZES[-1]:
        options = {len(whole): "All"} | {n: f"A subsample of {n:,}" for n in sizes}
        controls.select("Bags", "sample", options, size)
    if size >= len(whole):
        return whole
    if st.session_state.get("_sample", (None,))[0] != (name, size, seed):
        st.session_state["_sample"] = (name, size, seed), whole.sample(size, seed)
    return st.session_state["_sample"][1]


def _selection() -> _Selection:
    return st.session_state["_selection"]


def dataset_name() -> str:
    return _selection().name


def dataset_if_ready() -> Dataset | None:
    return _selection().data


def dataset() -> Dataset:
    """The chosen set. If it is not here yet, the page ends with the offer to download it."""
    selection = _selection()
    if selection.data is None:
        if selection.fault:
            st.error(plain(selection.fault), icon=":material/error:")
        shelf.offer_download(selection.name)
        st.stop()
    return selection.data


def experiment() -> Experiment:
    return Experiment(dataset(), **vars(_selection().settings), cache=process_cache())


def command_words() -> tuple[str, ...]:
    """How the command line names the chosen bags."""
    sample = ("--sample", str(len(dataset()))) if _selection().sampled else ()
    return (*shelf.command_words(dataset_name()), *sample)
