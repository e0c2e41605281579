"""Choosing what to sweep, and over which values."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from miml_core import MIMLError
from miml_core.datasets import C_GRID, OFFERED_DISTANCES, R_GRID, SCALINGS
from miml_core.evaluation import (
    NEIGHBOR_COUNTS,
    SETTINGS,
    Experiment,
    is_setting,
    make_entry,
    own_name,
    owner_of,
    swept_parameter,
    usual_grid,
)
from miml_core.explain import learner_specs
from miml_core.models import (
    ALGORITHMS,
    LEARNERS,
    NEIGHBOR_ALGORITHMS,
    REFERENCE,
    Parameter,
    Whole,
    is_name,
    owner_title,
    owners_in,
    parameters_of,
    short_name,
    summary_of,
    title_of,
)
from miml_core.views.charts.sweep import suits_bands
from miml_core.views.glossary import meaning
from miml_core.views.requests import SweepRequest
from pages.ui import address, controls, display, parameters, selection
from pages.ui.text import plain

_AXIS_KEYS = ("curves", "along", "nested", "bands")
_NOTHING = "none"
_MOST_VALUES = 30
_SLIDERS = {"r": (R_GRID, 1, parameters.MOST_R), "c": (C_GRID, 0, parameters.MOST_C)}
_QUESTIONS = {
    "size": ("Would more data help?", ("algorithm", "training_size")),
    "noise": ("What do wrong labels cost?", ("algorithm", "label_noise")),
    "distance": ("Which distance and scaling?", ("scaling", "distance")),
}


def algorithm_titles() -> dict[str, str]:
    return {name: title_of(name) for name in ALGORITHMS if name != REFERENCE}


def choose(
    experiment: Experiment,
) -> SweepRequest:
    """Draw the controls, and give the request that they make."""
    algorithm = controls.chosen("algorithm", algorithm_titles())
    top = st.container(horizontal=True, vertical_alignment="center")
    with top:
        swept = _axes(experiment, algorithm)
    stepped = [name for name in swept if algorithm in NEIGHBOR_ALGORITHMS and name in _SLIDERS]
    more = top.popover("More", icon=":material/tune:")
    with more:
        steps = {
            name: controls.slider(f"Step of {name}", f"{name}_step", 2, 1, 10) for name in stepped
        }
    learners = [owner for name in swept if (owner := owner_of(name, algorithm)[0]) in LEARNERS]
    has_overlay = not learners and not set(swept) & set(SETTINGS)
    widths = [4 if name == "algorithm" else 3 for name in swept]
    if "algorithm" not in swept:
        widths.insert(0, 2)
    if has_overlay:
        widths.append(2)
    places = iter(st.container(key="swept-values").columns(widths, gap="medium"))
    if "algorithm" not in swept:
        with next(places):
            about = summary_of(algorithm) or meaning("Algorithm")
            controls.select(
                "Algorithm", "algorithm", algorithm_titles(), resets=_AXIS_KEYS, help=about
            )
    grid: dict[str, Sequence[Any]] = {}
    for name in swept:
        with next(places):
            if name == "training_size":
                grid[name] = _sizes(experiment, _listed(algorithm, swept))
            else:
                grid[name] = _values(experiment, algorithm, name, steps.get(name), swept)
    with next(places, top):
        overlay = _overlay_choice() if has_overlay else ""
    with more:
        controls.toggle("Show the spread over folds", SweepRequest.key("bands"), suits_bands(grid))
        editable = {owners_in(one)[0]: None for one in grid.get("algorithm", [algorithm])}
        titles = {one: owner_title(one) for one in editable if parameters_of(one)}
        if len(titles) > 1:
            controls.select("Parameters of", "editing", titles)
        if titles:
            skipped = [name.removesuffix("_") for name in swept if name != "algorithm"]
            parameters.editor(experiment, controls.chosen("editing", titles), skipped)
        display.link("metric", "The metrics' settings")
    names = grid.get("algorithm", [algorithm])
    if learners and "algorithm" in grid:
        names = grid["algorithm"] = [
            "+".join(dict.fromkeys([*owners_in(one), *learners])) for one in names
        ]
    owners = [owner for one in names for owner in owners_in(one)]
    owners += LEARNERS if overlay or learners or "metric" in swept else ()
    name = "+".join(dict.fromkeys([*owners_in(names[0]), *learners]))
    if learners:
        st.caption(plain(f"{title_of(name)}: the algorithm after the learned metric."))
    return _request(name, {"metric": ["euclidean", overlay], **grid} if overlay else grid, owners)


def _request(
    algorithm: str, grid: dict[str, Sequence[object]], owners: Sequence[str]
) -> SweepRequest:
    swept = {owner_of(name, algorithm) for name in grid if name != "algorithm"}
    fixed = tuple(
        each for each in parameters.assignments(*dict.fromkeys(owners)) if each[:2] not in swept
    )
    has_r_and_c = tuple(grid)[-2:] == NEIGHBOR_COUNTS
    counts: dict[str, Any] = {
        name: tuple(grid.pop(name)) for name in NEIGHBOR_COUNTS if has_r_and_c
    }
    axes = tuple((name, tuple(map(str, values))) for name, values in grid.items())
    return selection.request(
        SweepRequest, algorithms=(algorithm,), grid=axes, parameters=fixed, **counts
    )


def _overlay_choice() -> str:
    options = {spec.learner: spec.title for spec in learner_specs()[1:]}
    learner = controls.select("Overlay a learned metric", "learned", {"": "None"} | options)
    return "learned" if learner == "metric" else learner


def _axes(experiment: Experiment, algorithm: str) -> list[str]:
    """Draw the questions, and name what the curves stand for, if anything, and then the axis."""
    estimator = make_entry(experiment, algorithm).estimator
    settings = {name: one.title for name, one in SETTINGS.items()}
    if "distance" not in estimator.get_params():
        del settings["distance"]
    titles = {own_name(name): one.title for name, one in parameters_of(algorithm).items()}
    titles |= {name: title for name, title in settings.items() if name not in titles}
    titles |= {
        f"{short_name(learner)}.{name}": f"{owner_title(learner)}: {one.title}"
        for learner in LEARNERS
        for name, one in parameters_of(learner).items()
    }
    own = tuple(usual_grid(estimator, experiment.fewest_training_bags))
    is_usual = own == NEIGHBOR_COUNTS and not (address.text("along") or address.text("curves"))
    questions = {"parameters": ("r and c" if is_usual else "Parameters", own)} | _QUESTIONS
    options = {key: title for key, (title, _) in questions.items()}
    if address.text("question") in _QUESTIONS and (address.text("along") or address.text("curves")):
        address.correct({"question": None})
    question = controls.segments(
        "Question", "question", options, resets=_AXIS_KEYS, **controls.UNTITLED
    )
    usual = [name for name in questions[question][1] if name in titles]
    with st.popover("What to sweep", icon=":material/swap_horiz:"):
        along = controls.chosen("along", titles, usual[-1] if usual else None)
        others = {_NOTHING: "Nothing else"} | {n: titles[n] for n in titles if n != along}
        curves = controls.chosen("curves", others, next((n for n in usual if n != along), _NOTHING))
        # Either pick stores both, since the question that gave the other is then left.
        now = {"along": along, "curves": curves, "question": None, "nested": None}
        for key, label, choices in (
            ("along", "Along the axis", titles),
            ("curves", "A curve for each", others),
        ):
            store = partial(_store_axis, now, key)
            controls.drop_down(label, key, choices, now[key], store, width=280)
    return [along] if curves == _NOTHING else [curves, along]


def _store_axis(now: Mapping[str, Any], key: str, picked: str) -> None:
    is_taken = key == "along" and picked == now["curves"]
    address.put({**now, key: picked} | ({"curves": now["along"]} if is_taken else {}))


def _values(
    experiment: Experiment, algorithm: str, name: str, step: int | None, swept: Sequence[str]
) -> Sequence[Any]:
    about, n_bags = swept_parameter(name, algorithm), experiment.fewest_training_bags
    if step:
        return _span(experiment, about, step)
    if name != "algorithm" and not is_setting(name, algorithm):
        owner, parameter = owner_of(name, algorithm)
        present = parameters.chosen(experiment, owner)[parameter]
        return _typed_values(
            f"grid.{owner}.{parameter}", about, about.values_to_try(present, n_bags)
        )
    usual = about.values_to_try(None, n_bags)
    if (options := _options(name, swept)) is None:
        return _typed_values(f"grid.{name}", about, usual)
    if name == "algorithm":
        usual = tuple(dict.fromkeys([algorithm, *usual]))
    default = [one for one in usual if one in options]
    title = "Algorithms" if name == "algorithm" else f"{about.title}s"
    if not (picked := controls.several(title, f"grid.{name}", options, default, wrap=True)):
        st.info("Pick at least one.")
        raise display.EndOfPage
    return picked


def _listed(algorithm: str, swept: Sequence[str]) -> list[str]:
    """Give the algorithms that the address has on the curves, before their control is drawn."""
    if "algorithm" not in swept:
        return [algorithm]
    usual = ",".join([algorithm, *SETTINGS["algorithm"].grid])
    return list(filter(is_name, address.text("grid.algorithm", usual).split(",")))


def _sizes(experiment: Experiment, algorithms: Sequence[str]) -> Sequence[int]:
    """Draw the box of sizes, which start where each algorithm has the neighbors that it counts."""
    counts = [
        parameters.chosen(experiment, owner)[name]
        for owner in {owners_in(one)[0] for one in algorithms}
        for name, one in parameters_of(owner).items()
        if isinstance(one, Whole) and one.counts_bags
    ]
    about, fewest = SETTINGS["training_size"], max(counts, default=1) + 1
    usual = about.values_to_try(fewest, experiment.fewest_training_bags)
    return _typed_values("grid.training_size", about, usual)


def _options(name: str, swept: Sequence[str]) -> Mapping[str, str] | None:
    """Give the values of a setting that is chosen from a list."""
    needed = {one.removesuffix("_") for one in swept if one not in SETTINGS and "." not in one}
    able = [one for one in ALGORITHMS if needed <= parameters_of(one).keys()]
    if not (set(swept) & {"metric"} or any("." in one for one in swept)):
        able += parameters.with_learners(one for one in NEIGHBOR_ALGORITHMS if one in able)
    lists: dict[str, Mapping[str, str]] = {
        "algorithm": {one: title_of(one) for one in able},
        "metric": {str(spec): spec.title for spec in learner_specs()},
        "scaling": SCALINGS,
        "distance": {one: short_name(one) for one in OFFERED_DISTANCES},
    }
    return lists.get(name)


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

    if address.text(key) and address.get(key, None, parse) is None:
        address.drop_misspelled([key])
    values: Sequence[Any] = address.get(key, usual, parse)
    parameters.text_box(f"{about.title}: values to try", key, values, parse, about.help)
    return values
