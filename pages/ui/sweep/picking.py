"""Picking a setting: a click on a cell or a dot makes it the one that the other pages use."""

from functools import partial

import streamlit as st

from miml_core.evaluation import Sweep, owner_of
from miml_core.models import DEFAULT_COMPARISON, REFERENCE, owners_in, parameters_of
from miml_core.models.grids import Cell
from miml_core.views.sweep import SweepView
from pages.ui import address, blocks, controls, display, parameters
from pages.ui.comparing import cross_validate, measure_choice
from pages.ui.text import plain


def show(view: SweepView) -> None:
    sweep, cells = view.sweep, view.summary.to_dict("index")
    chosen = {
        number: sweep.title_at(cell) for number, cell in cells.items() if _is_in_use(sweep, cell)
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        display.section("Pick a setting")
        st.space("stretch")
        measure_choice(view.request.measure)
    if sweep.has_curves:
        blocks.draw([view.heat_map(chosen)], partial(choose, view))
    if any(_owners(sweep, cell) for cell in cells.values()):
        # So that Compare shows the algorithms whose settings were chosen.
        compared = address.text("algorithms", ",".join(DEFAULT_COMPARISON)).split(",")
        compared += [entry.name for _, entry in sweep.parts if entry.name != REFERENCE]
        in_use = f" They now use **{plain('; '.join(chosen.values()))}**." if chosen else ""
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"Click a {'cell' if sweep.has_curves else 'dot'} to use its setting on the other "
                f"pages.{in_use}",
                width="content",
            )
            display.link("neighbors", "Neighbors")
            choices = {"algorithms": ",".join(dict.fromkeys(compared))}
            display.link("compare", "Compare", address.with_changes(choices))
    if view.can_nest:
        controls.toggle("Give the nested estimate, which is fair", view.request.key("nested"))
    cross_validate("nested", view.nested.values(), "The nested estimate")
    blocks.draw(view.nested_estimates())


def _owners(sweep: Sweep, cell: Cell) -> dict[str, tuple[str, str] | None]:
    """Say for each swept name whose parameter it is. None stands for a setting of the sidebar."""
    algorithm = cell.get("algorithm", sweep.entry.name)
    owners: dict[str, tuple[str, str] | None] = {}
    for name in sweep.grid:
        if name not in sweep.settings or name in parameters_of(owners_in(algorithm)[0]):
            owners[name] = owner_of(name, algorithm)
        elif name in ("scaling", "distance"):
            owners[name] = None
    return owners


def _is_in_use(sweep: Sweep, cell: Cell) -> bool:
    experiment, owners = sweep.experiment, _owners(sweep, cell)
    return bool(owners) and all(
        parameters.chosen(experiment, owner[0])[owner[1]] == cell[name]
        if owner
        else str(getattr(experiment.settings, name)) == cell[name]
        for name, owner in owners.items()
    )


def choose(view: SweepView, clicked: list[int]) -> None:
    cell = view.summary.to_dict("index")[clicked[0]]
    for name, owner in _owners(view.sweep, cell).items():
        address.put(parameters.storing(*owner, cell[name]) if owner else {name: cell[name]})
