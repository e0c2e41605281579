"""Choosing what to sweep, and over which values."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core import MIMLError
from miml_core.datasets import C_GRID, R_GRID
from miml_core.evaluation import (
    NEIGHBOR_COUNTS,
    SETTINGS,
    Experiment,
    choices_of,
    is_setting,
    make_entry,
    own_name,
    owner_of,
    swept_parameter,
    usual_grid,
    usual_values,
    value_title,
)
from miml_core.media import download_notice, generators_for
from miml_core.models import (
    ALGORITHMS,
    LEARNERS,
    NEIGHBOR_ALGORITHMS,
    REFERENCE,
    Parameter,
    owner_title,
    owners_in,
    parameter_of,
    parameters_of,
    short_name,
    title_of,
)
from miml_core.views.requests import SweepRequest
from miml_core.views.sweep import suits_bands
from pages.ui import address, controls, display, parameters, paused, selection, work
from pages.ui.text import plain

_AXIS_KEYS = ("curves", "along", "nested", "bands")
_NOTHING = "none"
_MOST_VALUES = 30
_SLIDERS = {"r": (R_GRID, 1, parameters.MOST_R), "c": (C_GRID, 0, parameters.MOST_C)}
_QUESTIONS = {
    "size": ("Would more data help?", ("algorithm", "training_size")),
    "noise": ("What do wrong labels cost?", ("algorithm", "label_noise")),
    "distance": ("Does the bag help, and which distance?", ("distance",)),
}


def choose(experiment: Experiment) -> SweepRequest:
    """Draw the controls, and give the request that they make."""
    offered = {name: title_of(name) for name in ALGORITHMS if name != REFERENCE}
    algorithm = controls.chosen("algorithm", offered)
    with st.container(horizontal=True, vertical_alignment="center"):
        swept = _axes(experiment, algorithm)
        more = st.popover("More", icon=":material/tune:")
    others = [name for name in swept if name != "algorithm"]
    learners = [owner for name in others if (owner := owner_of(name, algorithm)[0]) in LEARNERS]
    has_overlay = not learners and SETTINGS.keys().isdisjoint(swept)
    widths = [4 if "algorithm" in swept else 2, *(6 // len(others) for _ in others)]
    first, *columns = st.container(key="swept-values").columns(
        widths + [2] * has_overlay, gap="medium"
    )

    with first:
        if "algorithm" in swept:
            default = [algorithm, *usual_values(experiment, "algorithm", algorithm)]
            bases = _several("algorithm", _algorithms_with(others), default)
        else:
            bases = [controls.select("Algorithm", "algorithm", offered, resets=_AXIS_KEYS)]
    names = ["+".join(dict.fromkeys([*owners_in(base), *learners])) for base in bases]
    values: dict[str, Sequence[object]] = {"algorithm": names}
    for name, column in zip(others, columns, strict=False):
        with column:
            if algorithm in NEIGHBOR_ALGORITHMS and name in _SLIDERS:
                values[name] = _span(experiment, parameter_of(algorithm, name), more)
            else:
                values[name] = _values(experiment, algorithm, name, names)
    grid = {name: values[name] for name in swept}
    if has_overlay:
        with columns[-1]:
            options = {each: value_title("metric", each) for each in LEARNERS}
            if learner := controls.select(
                "Overlay a learned metric", "learned", {"": "None"} | options
            ):
                grid = {
                    "metric": ["euclidean", "learned" if learner == "metric" else learner]
                } | grid
    if learners:
        display.caption(f"This runs {title_of(names[0])}, which first learns the metric.")

    with more:
        controls.toggle(
            "Show the spread over folds", SweepRequest.key("bands"), suits_bands(list(grid))
        )
        _fixed_parameters(experiment, names, others)
        display.link("metric", "Settings of the learned metrics")
    if "generator" in grid:
        _make_bags(experiment, list(map(str, grid["generator"])))
    owners = [owner for name in names for owner in owners_in(name)]
    if learners or "metric" in grid:
        owners += LEARNERS
    return _request(names[0], grid, owners)


def _make_bags(experiment: Experiment, generators: Sequence[str]) -> None:
    """Have the server make each generator's bags, once any download has been agreed to."""
    for generator in generators:
        if generator == experiment.data.generator:
            continue
        task = work.task(
            selection.result_key(experiment, "bags", generator),
            f"Making the bags of {experiment.data.name} with {generator}",
            lambda _, name=generator: experiment.rebagged(name),  # type: ignore[misc]
            experiment.workspace,
        )
        if (notice := download_notice(generator)) and not paused.is_approved(task):
            st.info(plain(f"The generator {generator} needs a pretrained model. {notice}"))
            controls.button("Download it", paused.approve, [task], type="primary")
            raise display.EndOfPage
        work.result(f"bags-{generator}", task)


def _request(
    algorithm: str, grid: dict[str, Sequence[object]], owners: Sequence[str]
) -> SweepRequest:
    swept = {owner_of(name, algorithm) for name in grid if name != "algorithm"}
    assignments = parameters.assignments(*owners)
    fixed = tuple(assignment for assignment in assignments if assignment[:2] not in swept)
    r = c = None
    if tuple(grid)[-2:] == NEIGHBOR_COUNTS:
        r, c = tuple(grid.pop("r")), tuple(grid.pop("c"))
    axes = tuple((name, tuple(map(str, values))) for name, values in grid.items())
    return selection.request(
        SweepRequest, algorithms=(algorithm,), grid=axes, parameters=fixed, r=r, c=c
    )


def _fixed_parameters(experiment: Experiment, names: Sequence[str], swept: Sequence[str]) -> None:
    """Draw the controls of the algorithms' parameters that are not swept."""
    bases = (owners_in(name)[0] for name in names)
    titles = {base: owner_title(base) for base in bases if parameters_of(base)}
    if len(titles) > 1:
        controls.select("Parameters of", "editing", titles)
    if titles:
        skipped = [name.removesuffix("_") for name in swept]
        parameters.editor(experiment, controls.chosen("editing", titles), skipped)


def _axes(experiment: Experiment, algorithm: str) -> list[str]:
    """Draw the questions, and name what the curves stand for, if anything, and then the axis."""
    estimator = make_entry(experiment, algorithm).estimator
    titles = {own_name(name): about.title for name, about in parameters_of(algorithm).items()}
    for name, setting in SETTINGS.items():
        if name != "generator" or generators_for(experiment.data):
            titles.setdefault(name, setting.title)
    for learner in LEARNERS:
        for name, about in parameters_of(learner).items():
            titles[f"{short_name(learner)}.{name}"] = f"{owner_title(learner)}: {about.title}"
    declared = tuple(usual_grid(estimator, experiment.fewest_training_bags))
    is_custom = address.text("along") or address.text("curves")
    if is_custom:
        address.correct({"question": None})
    first = (
        "How many neighbors?"
        if declared == NEIGHBOR_COUNTS and not is_custom
        else "Which parameters?"
    )
    questions = {"parameters": (first, declared)} | _QUESTIONS
    options = {key: title for key, (title, _) in questions.items()}
    question = controls.segments(
        "Question", "question", options, resets=_AXIS_KEYS, **controls.UNTITLED
    )
    usual = [name for name in questions[question][1] if name in titles]
    along = controls.chosen("along", titles, usual[-1] if usual else None)
    others = {_NOTHING: "Nothing else"} | titles
    del others[along]
    curves = controls.chosen("curves", others, next(filter(others.get, usual), _NOTHING))

    # Either pick stores both, since the question that gave the other is then left.
    def store(new_along: str, new_curves: str) -> None:
        if new_curves == new_along:
            new_curves = along
        address.put({"along": new_along, "curves": new_curves, "nested": None})

    with st.popover("What to sweep", icon=":material/swap_horiz:"):
        controls.drop_down(
            "Along the axis", "along", titles, along, partial(store, new_curves=curves), width=280
        )
        controls.drop_down(
            "A curve for each", "curves", others, curves, partial(store, along), width=280
        )
    return [along] if curves == _NOTHING else [curves, along]


def _values(
    experiment: Experiment, algorithm: str, name: str, drawn: Sequence[str]
) -> Sequence[object]:
    """Draw the control of the values that one axis takes. `drawn` are the algorithms in view."""
    key, present = name, None
    if not is_setting(name, algorithm):
        owner, parameter = owner_of(name, algorithm)
        key, present = f"{owner}.{parameter}", parameters.chosen(experiment, owner)[parameter]
    elif name == "training_size":
        # The size from which each algorithm has the neighbors that it counts.
        present = 1 + max(
            parameters.chosen(experiment, owners_in(each)[0]).get(count, 1)
            for each in drawn
            for count in "rck"
        )
    usual = usual_values(experiment, name, algorithm, present)
    choices = choices_of(name, experiment.data)
    if usual[0] in choices:
        return _several(name, choices, usual)
    about, key = swept_parameter(name, algorithm), f"grid.{key}"

    def parse(typed: str) -> tuple[object, ...]:
        words = typed.replace(",", " ").replace(";", " ").split()
        if not 0 < len(words) <= _MOST_VALUES:
            raise MIMLError(f"Give 1 to {_MOST_VALUES} values of {name}, separated by commas.")
        return tuple(map(about.parse, words))

    values = address.get(key, None, parse)
    if address.text(key) and not values:
        address.drop_misspelled([key])
    shown = ", ".join(map(str, values or usual))
    parameters.text_box(f"{about.title}: values to try", key, shown, parse, about.help)
    return values or usual


def _algorithms_with(swept: Sequence[str]) -> list[str]:
    """List the algorithms that have all the parameters that are swept."""
    of_learners = [name for name in swept if name == "metric" or "." in name]
    needed = {name.removesuffix("_") for name in swept} - {*SETTINGS, *of_learners}
    able = [name for name in ALGORITHMS if needed <= parameters_of(name).keys()]
    if not of_learners:
        able += parameters.with_learners([name for name in NEIGHBOR_ALGORITHMS if name in able])
    return able


def _several(setting: str, choices: Sequence[str], usual: Sequence[object]) -> list[str]:
    options = {choice: value_title(setting, choice) for choice in choices}
    default = [value for value in map(str, usual) if value in options]
    title = f"{SETTINGS[setting].title}s"
    picked = controls.several(title, f"grid.{setting}", options, default, wrap=True)
    if not picked:
        st.info("Pick at least one.")
        raise display.EndOfPage
    return picked


def _span(experiment: Experiment, about: Parameter, more: DeltaGenerator) -> range:
    """Draw the slider of the values of r or c, and under `more` that of their step."""
    usual, low, high = _SLIDERS[about.name]
    high = min(high, experiment.fewest_training_bags - 1)
    first, last = controls.span(
        about.title, f"{about.name}_range", (usual[0], usual[-1]), low, high, help=about.help
    )
    with more:
        step = controls.slider(
            f"Step between values of {about.name}", f"{about.name}_step", 2, 1, 10
        )
    return range(first, last + 1, step)
