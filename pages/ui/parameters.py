"""Controls for the parameters that the registry declares. All pages share their values."""

import streamlit as st

from miml_core.errors import MIMLError
from miml_core.evaluation.experiment import Experiment, Overrides, Values
from miml_core.models.registry import ALGORITHMS, NEIGHBOR_ALGORITHMS, Parameter, configurable
from pages.ui import controls, state
from pages.ui.text import plain

MOST_R, MOST_C = 30, 40
OWN_R_AND_C = tuple(f"{algorithm}.{name}" for algorithm in NEIGHBOR_ALGORITHMS for name in "rc")
"""An algorithm's own r and c, from the Compare page. They give way when the shared ones change."""


def chosen(experiment: Experiment, owner: str) -> Values:
    values = dict(experiment.values(owner))
    for parameter in configurable(owner).parameters:
        name = parameter.name
        if name in ("r", "c"):
            usual = min(values[name], max(int(parameter.low), experiment.fewest_training_bags - 1))
            values[name] = state.get(name, usual, parameter.parse)
        values[name] = state.get(f"{owner}.{name}", values[name], parameter.parse)
    return tuple(values.items())


def overrides(experiment: Experiment) -> Overrides:
    return {owner: dict(chosen(experiment, owner)) for owner in (*ALGORITHMS, "metric")}


def editor(experiment: Experiment, owner: str) -> None:
    values = dict(chosen(experiment, owner))
    for parameter in configurable(owner).parameters:
        _control(f"{owner}.{parameter.name}", parameter, values[parameter.name])


def _control(key: str, parameter: Parameter, value: object) -> None:
    if isinstance(value, bool):
        st.toggle(parameter.title, **controls.bound(key, value))
    elif isinstance(parameter.low, int) and not parameter.words:
        st.number_input(
            parameter.title, parameter.low, parameter.high, **controls.bound(key, value)
        )
    else:
        typed = state.text(key, str(value))
        hint = f"A number, or: {', '.join(parameter.words)}" if parameter.words else None
        st.text_input(parameter.title, help=hint, **controls.bound(key, typed))
        try:
            parameter.parse(typed)
        except MIMLError as error:
            st.error(plain(f"{error} Using {value}."))


def chosen_classifier() -> str:
    name = state.text("algorithm")
    return name if name in NEIGHBOR_ALGORITHMS else NEIGHBOR_ALGORITHMS[0]


def classifier_choice() -> str:
    titles = {name: ALGORITHMS[name].title for name in NEIGHBOR_ALGORITHMS}
    return controls.segments("Classifier", "algorithm", titles)


def neighbor_count(experiment: Experiment, algorithm: str, name: str) -> int:
    """The slider of the shared "r" or "c"."""
    title, low, high = ("References r", 1, MOST_R) if name == "r" else ("Citers c", 0, MOST_C)
    high = min(high, experiment.fewest_training_bags - 1)
    usual = dict(experiment.values(algorithm))[name]
    return controls.slider(title, name, usual, low, high, OWN_R_AND_C)


def fold_choice(experiment: Experiment) -> int:
    folds = {fold + 1: f"Fold {fold + 1}" for fold in range(len(experiment.splits))}
    return controls.select("Test on", "fold", folds, resets=["page"], disabled=len(folds) == 1) - 1
