"""Controls for the parameters that estimators declare. All pages share their values."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import streamlit as st

from miml_core import MIMLError
from miml_core.evaluation import NEIGHBOR_COUNTS, Experiment, Overrides
from miml_core.models import (
    ALGORITHMS,
    LEARNERS,
    NEIGHBOR_ALGORITHMS,
    OneOf,
    Parameter,
    Switch,
    Whole,
    is_name,
    parameter_of,
    parameters_of,
    title_of,
)
from miml_core.views.parsing import Assignment
from miml_core.views.requests import ExperimentRequest
from pages.ui import address, controls, display
from pages.ui.text import plain

MOST_R, MOST_C = 30, 40


def own_keys(name: str) -> list[str]:
    """Name each algorithm's own "r" or "c", which a new shared value resets."""
    return [f"{algorithm}.{name}" for algorithm in NEIGHBOR_ALGORITHMS]


def _keys(owner: str, name: str) -> list[str]:
    """Name the keys of the address that set a parameter, of which the last one wins."""
    is_shared = owner in NEIGHBOR_ALGORITHMS and name in NEIGHBOR_COUNTS
    return [name, f"{owner}.{name}"] if is_shared else [f"{owner}.{name}"]


def assignments(*owners: str) -> tuple[Assignment, ...]:
    """Give the parameters that the address sets for these owners, and drop misspelled ones."""
    values, misspelled = {}, []
    for owner in owners:
        for name, parameter in parameters_of(owner).items():
            for key in filter(address.text, _keys(owner, name)):
                try:
                    values[owner, name] = parameter.parse(address.text(key))
                except MIMLError:
                    misspelled.append(key)
    if address.text("algorithm", NEIGHBOR_ALGORITHMS[0]) not in ALGORITHMS:
        misspelled.append("algorithm")
    address.drop_misspelled(list(dict.fromkeys(misspelled)))
    return tuple((owner, name, value) for (owner, name), value in values.items())


def overrides(*owners: str) -> Overrides:
    return ExperimentRequest(parameters=assignments(*owners)).overrides


def chosen(experiment: Experiment, owner: str) -> dict[str, Any]:
    return experiment.values(owner, overrides(owner))


def editor(
    experiment: Experiment, owner: str, skipped: Collection[str] = (), resets: Sequence[str] = ()
) -> None:
    values = chosen(experiment, owner)
    for name, parameter in parameters_of(owner).items():
        if name not in skipped:
            control(f"{owner}.{name}", parameter, values[name], resets)


def control(key: str, parameter: Parameter, value: Any, resets: Sequence[str] = ()) -> None:
    title, about = parameter.title, parameter.help
    if isinstance(parameter, Switch):
        st.toggle(**controls.bound(title, key, value, resets, help=about))
    elif isinstance(parameter, OneOf):
        words = parameter.words
        options = dict(words) if isinstance(words, Mapping) else {word: word for word in words}
        controls.select(title, key, options, value, help=about)
    elif isinstance(parameter, Whole) and not parameter.words:
        low, high = min(value, parameter.low), max(value, parameter.high)
        controls.whole_number(title, key, value, low, high, resets, help=about)
    else:
        text_box(title, key, [value], lambda typed: [parameter.parse(typed)], about)


def text_box(
    title: str, key: str, values: Sequence[Any], parse: Callable[[str], Sequence[Any]], about: str
) -> None:
    """Draw a box of values. What `parse` refuses is not stored, and no text means the default."""

    def store(typed: str) -> None:
        try:
            address.put({key: ",".join(map(str, parse(typed))) if typed.strip() else None})
        except MIMLError as error:
            display.announce(f"{error} It is unchanged.", is_fault=True)

    controls.text_box(title, key, ", ".join(map(str, values)), store, help=plain(about))


def with_learners(algorithms: Iterable[str]) -> list[str]:
    return [f"{algorithm}+{learner}" for algorithm in algorithms for learner in LEARNERS]


def algorithm_choice(key: str, default: str, first: Mapping[str, str] = {}, **look: Any) -> str:
    """Draw a choice of any algorithm, after the options `first`. The address may add any suffix."""
    names = [*ALGORITHMS, *with_learners(NEIGHBOR_ALGORITHMS)]
    names += filter(is_name, [default, address.text(key)])
    options = {**first, **{name: title_of(name) for name in names}}
    return controls.select("Algorithm", key, options, default, **look)


def chosen_classifier() -> str:
    return controls.chosen("algorithm", NEIGHBOR_ALGORITHMS)


def classifier_choice() -> str:
    return controls.segments(
        "Classifier", "algorithm", {n: title_of(n) for n in NEIGHBOR_ALGORITHMS}
    )


def neighbor_slider(experiment: Experiment, algorithm: str, name: str) -> None:
    """Draw the slider of the shared "r" or "c"."""
    about, value = parameter_of(algorithm, name), chosen(experiment, algorithm)[name]
    assert isinstance(about, Whole)
    high = max(value, min(MOST_R if name == "r" else MOST_C, experiment.fewest_training_bags - 1))
    if about.low < high:
        binding = controls.bound(
            about.title, name, value, [*own_keys(name), "page"], help=about.help
        )
        st.slider(min_value=about.low, max_value=high, **binding)


def fold_choice(experiment: Experiment) -> int:
    folds = {fold + 1: f"Fold {fold + 1}" for fold in range(len(experiment.splits))}
    return controls.select("Test on", "fold", folds, resets=["page"], disabled=len(folds) == 1) - 1


def storing(owner: str, name: str, value: Any) -> dict[str, Any]:
    """Give the changes to the address that set a parameter for all pages."""
    key = _keys(owner, name)[0]
    return dict.fromkeys(own_keys(name) if key == name else ()) | {key: value}
