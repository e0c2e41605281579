"""Controls for the parameters that estimators declare. All pages share their values."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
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
from pages.ui import controls, display, sidebar, state
from pages.ui.text import plain

MOST_R, MOST_C = 30, 40


def own_keys(name: str) -> list[str]:
    """Each algorithm's own "r" or "c", from the Compare page. A new shared value resets them."""
    return [f"{algorithm}.{name}" for algorithm in NEIGHBOR_ALGORITHMS]


def _keys(owner: str, name: str) -> list[str]:
    """Where in the address a parameter may be set; the last one wins."""
    is_shared = owner in NEIGHBOR_ALGORITHMS and name in NEIGHBOR_COUNTS
    return [name] * is_shared + [f"{owner}.{name}"]


def _typed(owner: str) -> Iterator[tuple[str, str, Any]]:
    """The key, name and value of what the address sets. The value is None if it makes no sense."""
    for name, parameter in parameters_of(owner).items():
        for key in filter(state.text, _keys(owner, name)):
            yield key, name, state.get(key, None, parameter.parse)


def overrides(*owners: str) -> Overrides:
    return {
        owner: {name: value for _, name, value in _typed(owner) if value is not None}
        for owner in owners
    }


def check_address(*owners: str) -> None:
    """Call before drawing controls, to say what in the address is being ignored."""
    keys = [key for owner in owners for key, _, value in _typed(owner) if value is None]
    if state.text("algorithm", NEIGHBOR_ALGORITHMS[0]) not in ALGORITHMS:
        keys.append("algorithm")
    sidebar.drop_misspelled(list(dict.fromkeys(keys)))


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
        st.toggle(title, help=about, **controls.bound(key, value, resets))
    elif isinstance(parameter, OneOf):
        words = parameter.words
        options = dict(words) if isinstance(words, Mapping) else {word: word for word in words}
        controls.select(title, key, options, value, help=about)
    elif isinstance(parameter, Whole) and not parameter.words:
        low, high = min(value, parameter.low), max(value, parameter.high)
        st.number_input(title, low, high, help=about, **controls.bound(key, value, resets))
    else:
        text_box(title, key, [value], lambda typed: [parameter.parse(typed)], about)


def text_box(
    title: str, key: str, values: Sequence[Any], parse: Callable[[str], Sequence[Any]], about: str
) -> None:
    """What `parse` refuses is said and not stored. An empty box goes back to the default."""

    def store(typed: str) -> None:
        try:
            state.put({key: ",".join(map(str, parse(typed))) if typed.strip() else None})
        except MIMLError as error:
            display.announce(f"{error} It is unchanged.", is_fault=True)

    text = ", ".join(map(str, values))
    st.text_input(title, text, help=plain(about), **controls.showing(key, text, store))


def with_learners(algorithms: Iterable[str]) -> list[str]:
    return [f"{algorithm}+{learner}" for algorithm in algorithms for learner in LEARNERS]


def algorithm_choice(key: str, default: str, first: Mapping[str, str] = {}, **look: Any) -> str:
    """Any algorithm, after the options `first`. The address may add any suffix."""
    names = [*ALGORITHMS, *with_learners(NEIGHBOR_ALGORITHMS)]
    names += filter(is_name, [default, state.text(key)])
    options = {**first, **{name: title_of(name) for name in names}}
    return controls.select("Algorithm", key, options, default, **look)


def chosen_classifier() -> str:
    return controls.chosen("algorithm", NEIGHBOR_ALGORITHMS)


def classifier_choice() -> str:
    return controls.segments(
        "Classifier", "algorithm", {n: title_of(n) for n in NEIGHBOR_ALGORITHMS}
    )


def neighbor_slider(experiment: Experiment, algorithm: str, name: str) -> None:
    """The slider of the shared "r" or "c"."""
    about, value = parameter_of(algorithm, name), chosen(experiment, algorithm)[name]
    assert isinstance(about, Whole)
    high = max(value, min(MOST_R if name == "r" else MOST_C, experiment.fewest_training_bags - 1))
    if about.low < high:
        binding = controls.bound(name, value, [*own_keys(name), "page"])
        st.slider(about.title, about.low, high, help=about.help, **binding)


def fold_choice(experiment: Experiment) -> int:
    folds = {fold + 1: f"Fold {fold + 1}" for fold in range(len(experiment.splits))}
    return controls.select("Test on", "fold", folds, resets=["page"], disabled=len(folds) == 1) - 1


def storing(owner: str, name: str, value: Any) -> dict[str, Any]:
    """The changes to the address that set a parameter for all pages."""
    key = _keys(owner, name)[0]
    return dict.fromkeys(own_keys(name) if key == name else ()) | {key: value}
