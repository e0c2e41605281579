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
    Switch,
    Whole,
    is_name,
    parameter_of,
    parameters_of,
    title_of,
)
from miml_core.views.options import comma_separated
from miml_core.views.parsing import Assignment
from miml_core.views.requests import ExperimentRequest
from pages.ui import address, controls
from pages.ui.text import plain

MOST_R, MOST_C = 30, 40


def _algorithms_keys(name: str) -> list[str]:
    """Name the keys of each algorithm's own "r" or "c", which a new shared value resets."""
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
    """Give all parameters of an algorithm or a suffix: the address's, or else the set's."""
    return experiment.values(owner, overrides(owner))


def editor(
    experiment: Experiment, owner: str, skipped: Collection[str] = (), resets: Sequence[str] = ()
) -> None:
    """Draw a control for each parameter of an algorithm or a suffix."""
    values = chosen(experiment, owner)
    for name, parameter in parameters_of(owner).items():
        if name in skipped:
            continue
        key, value, title, about = f"{owner}.{name}", values[name], parameter.title, parameter.help
        if isinstance(parameter, Switch):
            st.toggle(**controls.bound(title, key, value, resets, help=about))
        elif isinstance(parameter, OneOf):
            words = parameter.words
            options = words if isinstance(words, Mapping) else {word: word for word in words}
            controls.select(title, key, options, value, help=about)
        elif isinstance(parameter, Whole) and not parameter.words:
            low, high = min(value, parameter.low), max(value, parameter.high)
            controls.whole_number(title, key, value, low, high, resets, help=about)
        else:
            text_box(title, key, str(value), parameter.parse, about)


def text_box(title: str, key: str, shown: str, parse: Callable[[str], object], about: str) -> None:
    """Draw a box whose text is stored unless `parse` refuses it. No text means the default."""

    def store(typed: str) -> None:
        address.put({key: comma_separated(parse(typed)) if typed.strip() else None})

    controls.text_box(title, key, shown, store, help=plain(about))


def with_learners(algorithms: Iterable[str]) -> list[str]:
    return [f"{algorithm}+{learner}" for algorithm in algorithms for learner in LEARNERS]


def algorithm_choice(key: str, default: str, first: Mapping[str, str] = {}, *, width: int) -> str:
    """Draw a choice of any algorithm, after the options `first`. The address may add any suffix."""
    names = [*ALGORITHMS, *with_learners(NEIGHBOR_ALGORITHMS)]
    names += filter(is_name, [default, address.text(key)])
    options = {**first, **{name: title_of(name) for name in names}}
    return controls.select("Algorithm", key, options, default, width=width)


def chosen_classifier() -> str:
    return controls.chosen("algorithm", NEIGHBOR_ALGORITHMS)


def classifier_choice() -> None:
    titles = {name: title_of(name) for name in NEIGHBOR_ALGORITHMS}
    controls.segments("Classifier", "algorithm", titles)


def neighbor_slider(experiment: Experiment, algorithm: str, name: str) -> None:
    """Draw the slider of the shared "r" or "c"."""
    about, value = parameter_of(algorithm, name), chosen(experiment, algorithm)[name]
    assert isinstance(about, Whole)
    high = max(value, min(MOST_R if name == "r" else MOST_C, experiment.fewest_training_bags - 1))
    if about.low < high:
        binding = controls.bound(
            about.title, name, value, [*_algorithms_keys(name), "page"], help=about.help
        )
        st.slider(min_value=about.low, max_value=high, **binding)


def fold_choice(experiment: Experiment) -> int:
    """Draw the choice of the fold to test on, and give its number from 0."""
    folds = {fold + 1: f"Fold {fold + 1}" for fold in range(len(experiment.splits))}
    return controls.select("Test on", "fold", folds, resets=["page"], disabled=len(folds) == 1) - 1


def storing(owner: str, name: str, value: object) -> dict[str, object]:
    """Give the changes to the address that set a parameter for all pages."""
    key = _keys(owner, name)[0]
    return dict.fromkeys(_algorithms_keys(name) if key == name else ()) | {key: value}
