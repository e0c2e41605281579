"""Choosing which parameters to sweep, and over which values."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core import MIMLError
from miml_core.datasets import C_GRID, R_GRID
from miml_core.evaluation import Experiment, make_entry, owner_of, usual_grid
from miml_core.explain import learner_views
from miml_core.models import (
    ALGORITHMS,
    LEARNERS,
    NEIGHBOR_ALGORITHMS,
    REFERENCE,
    Parameter,
    owner_title,
    parameter_of,
    parameters_of,
    short_name,
    title_of,
)
from pages.ui import controls, display, parameters, sidebar, state

AXIS_KEYS = ("curves", "along", "nested")
_NOTHING = "none"
_MOST_VALUES = 30
_SLIDERS = {"r": (R_GRID, 1, parameters.MOST_R), "c": (C_GRID, 0, parameters.MOST_C)}


def algorithm_titles() -> dict[str, str]:
    return {name: title_of(name) for name in ALGORITHMS if name != REFERENCE}


def overlay_choice() -> str:
    """The learner whose sweep is drawn over the plain one, if any."""
    if controls.flag("learned"):  # a released address
        state.correct({"learned": "metric"})
    options = {view.learner: f"Overlay: {view.title}" for view in learner_views()[1:]}
    look: dict[str, Any] = {"label_visibility": "collapsed", "width": 190}
    return controls.select(
        "Overlay a learned metric", "learned", {"": "No overlay"} | options, **look
    )


def choose(
    experiment: Experiment, algorithm: str, places: Sequence[DeltaGenerator]
) -> dict[str, Sequence[Any]]:
    """Draws the pop-overs here, and each parameter's values in one of `places`."""
    with st.popover("What to sweep", icon=":material/swap_horiz:"):
        swept = _axes(experiment, algorithm)
    stepped = [name for name in swept if algorithm in NEIGHBOR_ALGORITHMS and name in _SLIDERS]
    with st.popover("Steps" if stepped else "Other parameters", icon=":material/tune:"):
        steps = {
            name: controls.slider(f"Step of {name}", f"{name}_step", 2, 1, 10) for name in stepped
        }
        parameters.editor(experiment, algorithm, skipped=swept)
        display.link("metric", "The metrics' settings")
    grid: dict[str, Sequence[Any]] = {}
    for name, place in zip(swept, places, strict=False):
        owner, own_name = owner_of(name, algorithm)
        about = parameter_of(owner, own_name)
        with place:
            if name in steps:
                grid[name] = _span(experiment, about, steps[name])
            else:
                present = parameters.chosen(experiment, owner)[own_name]
                usual = about.values_to_try(present, experiment.fewest_training_bags)
                grid[name] = _typed_values(f"grid.{owner}.{own_name}", about, usual)
    return grid


def _axes(experiment: Experiment, algorithm: str) -> list[str]:
    """The parameter of the curves, if there is one, and then that of the axis."""
    titles = {name: one.title for name, one in parameters_of(algorithm).items()}
    titles |= {
        f"{short_name(learner)}.{name}": f"{owner_title(learner)}: {one.title}"
        for learner in LEARNERS
        for name, one in parameters_of(learner).items()
    }
    estimator = make_entry(experiment, algorithm).estimator
    usual = [
        name for name in usual_grid(estimator, experiment.fewest_training_bags) if name in titles
    ]
    along = controls.select(
        "Along the axis", "along", titles, usual[-1] if usual else None, width=280
    )
    others = {_NOTHING: "Nothing else"} | {name: titles[name] for name in titles if name != along}
    default = next((name for name in usual if name != along), _NOTHING)
    curves = controls.select("A curve for each", "curves", others, default, width=280)
    return [along] if curves == _NOTHING else [curves, along]


def _span(experiment: Experiment, about: Parameter, step: int) -> range:
    usual, low, high = _SLIDERS[about.name]
    high = min(high, experiment.fewest_training_bags - 1)
    first, last = controls.span(
        about.title, f"{about.name}_range", (usual[0], usual[-1]), low, high, help=about.help
    )
    return range(first, last + 1, step)


def _typed_values(key: str, about: Parameter, usual: Sequence[Any]) -> Sequence[Any]:
    def parse(typed: str) -> list[Any]:
        words = typed.replace(",", " ").replace(";", " ").split()
        if not 0 < len(words) <= _MOST_VALUES:
            raise MIMLError(
                f"Give 1 to {_MOST_VALUES} values of {about.name}, separated by commas."
            )
        return [about.parse(word) for word in words]

    if state.text(key) and state.get(key, None, parse) is None:
        sidebar.drop_misspelled([key])
    values: Sequence[Any] = state.get(key, usual, parse)
    parameters.text_box(f"{about.title}: values to try", key, values, parse, about.help)
    return values
