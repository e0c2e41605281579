"""The choices that all pages share, and the experiment that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from miml_core.datasets import OFFERED_DISTANCES, SCALINGS, SPLITS, Dataset
from miml_core.evaluation import (
    LARGEST_SEED,
    Experiment,
    Settings,
    cautions,
    default_folds,
    default_split,
    group_warning,
    subsample_note,
)
from miml_core.reporting import counted, describe_experiment, describe_folds
from miml_core.work import Workspace, key_of
from pages.ui import controls, display, sets, state
from pages.ui.server import visitor
from pages.ui.text import plain, told_apart

_FOLD_COUNTS = (2, 3, 5, 10)
_MOST_REPEATS = 20
_SUMMARY_SIZES, _LARGE_BAG, _MOST_KEPT = (4, 8, 16, 32, 64, 128), 50, 100_000
_LONGEST_TITLE = 21
_SAMPLE_SIZES = (500, 1000, 2000, 5000)


@dataclass(frozen=True)
class _Selection:
    """`data` is the part of the set that is in use, and `settings` come with it."""

    name: str
    found: sets.Availability
    workspace: Workspace
    data: Dataset | None = None
    settings: Settings | None = None


def draw() -> None:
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
            controls.drop_down("Data set", "dataset", short, name, state.switch_dataset, **look)
            if short[name] != titles[name]:
                st.caption(plain(titles[name]))
        if selection.found.lack:
            sets.offer_supplement(name, selection.found.lack)
        if selection.found.data is not None:
            selection = _with_protocol(selection, selection.found.data)
    st.session_state["_selection"] = selection
    title = name if selection.data is None else selection.data.name
    display.set_origin(title, title)
    if selection.settings:
        used = vars(selection.settings).items()
        drop_misspelled([key for key, value in used if state.text(key, str(value)) != str(value)])


def drop_misspelled(keys: Sequence[str]) -> None:
    """Keys of the address that would otherwise change results without a sign."""
    if keys:
        words = ", ".join(f"{key} {state.text(key)!r}" for key in keys)
        display.notify(f"Not understood in the address, and left at the default: {words}.")
        state.correct(dict.fromkeys(keys))


def _with_protocol(selection: _Selection, whole: Dataset) -> _Selection:
    facts = st.empty()
    scaling = controls.select("Scaling", "scaling", SCALINGS, whole.presets.scaling)
    distance = controls.select(
        "Bag distance",
        "distance",
        OFFERED_DISTANCES,
        visitor.server().distance or whole.presets.distance,
        **controls.explained("Bag distance of the kNN algorithms"),
    )
    folds_slot = st.container()
    seed = controls.number("seed", whole.presets.seed, 0, LARGEST_SEED)
    st.number_input(
        "Seed", 0, LARGEST_SEED, **controls.bound("seed", seed), **controls.explained("Seed")
    )
    data = _subsample(selection, whole, seed)
    sizes = {"bag": len(data), "feature": data.n_features, "label": data.n_labels}
    facts.caption(", ".join(counted(size, thing) for thing, size in sizes.items()))

    with folds_slot:
        folds, split, repeats = _folds(data)
    return replace(
        selection,
        data=data,
        settings=Settings(scaling, distance, folds, seed, split, repeats, *_summary(data)),
    )


def _folds(data: Dataset) -> tuple[int | str, str | None, int]:
    """Published folds leave nothing to choose, so only the others get a split and repeats."""
    splits = {name: title for name, title in SPLITS.items() if data.groups or name != "grouped"}
    split = controls.chosen("split", splits, default_split(data))
    usual = int(default_folds(data, fit_to_size=True, split=split))
    counts = sorted({*_FOLD_COUNTS, usual, controls.number("folds", usual, 2, 100)})
    ways: list[int | str] = [*(["published"] if data.folds is not None else []), *counts, "holdout"]
    options = {
        way: describe_folds(data, way, split).removeprefix("the ").capitalize() for way in ways
    }
    is_plain = not (state.text("split") or state.text("repeats"))
    default = "published" if data.folds is not None and is_plain else usual
    folds = controls.select("Folds", "folds", options, default, ["fold", "page"])
    if folds == "published":
        state.correct({"split": None, "repeats": None})
        return folds, None, 1
    controls.select("Split", "split", splits, split, ["fold", "page"])
    repeats = controls.number("repeats", 1, 1, _MOST_REPEATS)
    binding = controls.bound("repeats", repeats, ["fold", "page"])
    st.number_input("Repeats", 1, _MOST_REPEATS, **binding, **controls.explained("Repeats"))
    return folds, split, repeats


def _summary(data: Dataset) -> tuple[int, int]:
    """Instances per bag and dimensions. Each is offered only where there is much to save."""

    def limit(title: str, key: str, present: int, offered_from: int) -> int:
        value = controls.number(key, getattr(data.presets, key), 0, _MOST_KEPT)
        if value or present > offered_from:
            sizes = sorted({size for size in _SUMMARY_SIZES if size < present} | {value} - {0})
            controls.select(title, key, {0: "All"} | {n: f"At most {n:,}" for n in sizes}, value)
        return int(value)

    most = limit("Instances per bag", "summarize", data.sizes.max(), _LARGE_BAG)
    is_worth_it = most or data.sizes.max() > _LARGE_BAG
    return most, limit(
        "Dimensions", "dimensions", data.n_features, _LARGE_BAG if is_worth_it else _MOST_KEPT
    )


def _subsample(selection: _Selection, whole: Dataset, seed: int) -> Dataset:
    size = controls.number("sample", len(whole), 2, len(whole))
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


def settings() -> Settings:
    found = _selection().settings
    assert found is not None
    return found


def result_key(experiment: Experiment, *parts: object) -> str:
    """For a result that holds the set's names and pictures, which the experiment's key omits."""
    data = experiment.data
    return key_of(dataset_name(), data.name, data.media.name, experiment.key, *parts)


def workspace() -> Workspace:
    return _selection().workspace


def dataset_if_ready() -> Dataset | None:
    return _selection().data


def dataset() -> Dataset:
    """The chosen set. If it is not here yet, the page ends with the offer to get it."""
    selection = _selection()
    if selection.data is None:
        sets.offer(selection.name, selection.found)
        raise display.EndOfPage
    return selection.data


def experiment(leaves_out: bool = True) -> Experiment:
    """Without `leaves_out`, the page puts the unlabelled bags to another use."""
    data, settings = dataset(), vars(_selection().settings)
    made = Experiment(data, **settings, workspace=workspace(), fit_to_size=True)
    display.set_origin(data.name, describe_experiment(made))
    warnings = cautions(made) if leaves_out else [group_warning(made)]
    with st.container(key="leak"):
        for warning in filter(
            None, [subsample_note(_selection().found.data or data, data), *warnings]
        ):
            st.caption(f":orange[:material/warning:] {plain(warning)}")
    return made


def command_words() -> tuple[str, ...]:
    """How the command line names the chosen bags."""
    is_whole = dataset() is _selection().found.data
    return (
        *sets.command_words(dataset_name()),
        *(() if is_whole else ("--sample", str(len(dataset())))),
    )
