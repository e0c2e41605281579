"""The heat maps, on which a click makes a cell the setting that the other pages use."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from miml_core.evaluation import Sweep, SweepResult, learner_of, owner_of
from miml_core.models import (
    DEFAULT_COMPARISON,
    MEASURES,
    NEIGHBOR_ALGORITHMS,
    REFERENCE,
    owners_in,
    parameters_of,
    title_of,
)
from miml_core.views.sweep import SweepView
from miml_core.views.words import describe_setting
from pages.ui import address, blocks, controls, display, parameters
from pages.ui.comparing import cross_validate
from pages.ui.text import plain

Cell = Mapping[str, Any]


def show(view: SweepView, result: SweepResult) -> None:
    sweep, request = view.sweep, view.request
    cells = result.summary[list(sweep.grid)].to_dict("records")
    algorithms = [_algorithm_at(sweep, cell) for cell in cells]
    in_use = {name: _in_use(sweep, name) for name in dict.fromkeys(algorithms)}
    chosen = [
        number
        for number, (cell, name) in enumerate(zip(cells, algorithms, strict=True))
        if in_use[name] and in_use[name].items() <= cell.items()
    ]

    def choose(clicked: list[int]) -> None:
        cell = cells[clicked[0]]
        for name, owner in _owners(sweep, algorithms[clicked[0]]).items():
            address.put(parameters.storing(*owner, cell[name]) if owner else {name: cell[name]})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Pick a setting", anchor=False, width="content")
        titles = {name: measure.axis_title for name, measure in MEASURES.items()}
        controls.select(
            "Measure",
            request.key("measure"),
            titles,
            request.measure,
            width=320,
            **controls.UNTITLED,
        )
    blocks.draw(view.heat_maps(result, chosen), choose if any(in_use.values()) else None)
    if view.can_nest:
        controls.toggle("Give the nested estimate, which is fair", request.key("nested"))
    cross_validate("nested", view.nested.values(), "The nested estimate")
    blocks.draw(view.nested_estimates())
    if any(in_use.values()):
        _where_in_use(in_use)


def _algorithm_at(sweep: Sweep, cell: Cell) -> str:
    name = cell["algorithm"] if "algorithm" in sweep.settings else sweep.entry.name
    if "metric" in sweep.settings and learner_of(cell["metric"]):
        return f"{name}+{learner_of(cell['metric'])}"
    return str(name)


def _owners(sweep: Sweep, algorithm: str) -> dict[str, tuple[str, str] | None]:
    """Say for each swept name whose parameter it is. None stands for a setting of the sidebar."""
    owners: dict[str, tuple[str, str] | None] = {}
    has_own_distance = "distance" in parameters_of(owners_in(algorithm)[0])
    for name in sweep.grid:
        if name not in sweep.settings or (name == "distance" and has_own_distance):
            owners[name] = owner_of(name, algorithm)
        elif name in ("scaling", "distance"):
            owners[name] = None
    return owners


def _in_use(sweep: Sweep, algorithm: str) -> dict[str, object]:
    """Give the swept values that the other pages now use for this algorithm."""
    experiment = sweep.experiment
    return {
        name: parameters.chosen(experiment, owner[0])[owner[1]]
        if owner
        else str(getattr(experiment.settings, name))
        for name, owner in _owners(sweep, algorithm).items()
    }


def _where_in_use(in_use: Mapping[str, Cell]) -> None:
    settings = {title_of(name): describe_setting(setting) for name, setting in in_use.items()}
    words = "; ".join(f"{setting} for {title}" for title, setting in settings.items())
    if len(set(settings.values())) == 1:
        words = next(iter(settings.values()))
    # So that Compare shows the algorithms whose settings were chosen.
    compared = address.text("algorithms", ",".join(DEFAULT_COMPARISON)).split(",")
    compared += [name for name in in_use if name not in (*compared, REFERENCE)]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"Click a cell to choose it. The other pages now use **{plain(words)}**:",
            width="content",
        )
        if owners_in(next(iter(in_use)))[0] in NEIGHBOR_ALGORITHMS:
            display.link("neighbors", "Neighbors")
        display.link("compare", "Compare", address.with_changes({"algorithms": ",".join(compared)}))
