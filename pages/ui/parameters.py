"""Controls for the parameters that the registry declares. All pages share their values."""

from math import ceil

import streamlit as st

from miml_core._runtime import MIMLError
from miml_core.evaluation import Experiment, Overrides
from miml_core.models import ALGORITHMS, NEIGHBOR_ALGORITHMS, Parameter, parameter_of
from pages.ui import controls, state
from pages.ui.text import plain

MOST_R, MOST_C = 30, 40
_BAGS_FOR_THE_USUAL_COUNTS = 100


def own_keys(name: str) -> list[str]:
    """Each algorithm's own "r" or "c", from the Compare page. A new shared value resets them."""
    return [f"{algorithm}.{name}" for algorithm in NEIGHBOR_ALGORITHMS]


def chosen(experiment: Experiment, owner: str) -> Values:
    values = dict(experiment.values(owner))
    for parameter in configurable(owner).parameters:
        name = parameter.name
        if name in ("r", "c"):
            values[name] = state.get(
                name, _fitting(experiment, values[name], parameter), parameter.parse
            )
        values[name] = state.get(f"{owner}.{name}", values[name], parameter.parse)
    return tuple(values.items())


def _fitting(experiment: Experiment, usual: int, parameter: Parameter) -> int:
    """On a small set the usual r and c would make every bag a neighbor, so they start lower."""
    n = experiment.fewest_training_bags
    shrunk = min(usual, ceil(usual * n / _BAGS_FOR_THE_USUAL_COUNTS))
    return max(int(parameter.low), min(shrunk, n // 2))


def in_words(owner: str, values: Values) -> str:
    settings = ", ".join(
        f"{name.replace('_', ' ')} = {value}" for name, value in values if value is not False
    )
    return f"{configurable(owner).title}: {settings}." if settings else ""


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


def neighbor_slider(experiment: Experiment, algorithm: str, name: str) -> None:
    """The slider of the shared "r" or "c"."""
    parameter, value = parameter_of(algorithm, name), dict(chosen(experiment, algorithm))[name]
    high = max(value, min(MOST_R if name == "r" else MOST_C, experiment.fewest_training_bags - 1))
    if parameter.low < high:
        st.slider(
            parameter.title, parameter.low, high, **controls.bound(name, value, own_keys(name))
        )


def fold_choice(experiment: Experiment) -> int:
    folds = {fold + 1: f"Fold {fold + 1}" for fold in range(len(experiment.splits))}
    return controls.select("Test on", "fold", folds, resets=["page"], disabled=len(folds) == 1) - 1
