"""Choosing what the left and the right side measure."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from miml_core.datasets import OFFERED_DISTANCES, SCALINGS, Dataset
from miml_core.explain import USUAL_SPECS, DistanceSpec, learner_specs
from miml_core.media import generators_for
from pages.ui import controls, sidebar, state

_KEYS = ("left", "right")
_STALE = dict.fromkeys(("side", "under", "pair", "page", "layout"))


def chosen(data: Dataset) -> tuple[DistanceSpec, ...]:
    found = {key: state.get(key, None, DistanceSpec.parse) for key in _KEYS if state.text(key)}
    possible = (None, *generators_for(data))
    wrong = [key for key, view in found.items() if view is None or view.generator not in possible]
    sidebar.drop_misspelled(wrong)
    return tuple(
        state.get(key, usual, DistanceSpec.parse)
        for key, usual in zip(_KEYS, USUAL_SPECS, strict=True)
    )


def editor(data: Dataset, views: tuple[DistanceSpec, ...]) -> None:
    """A pop-over for the row of controls."""
    with st.popover("Sides", icon=":material/compare:", key="sides"):
        st.caption("The page compares two ways of measuring how far apart bags are.")
        for column, key, view in zip(st.columns(2, width=560), _KEYS, views, strict=True):
            with column:
                _side(data, key, view)
        st.button(
            "Euclidean against learned",
            disabled=views == USUAL_SPECS,
            on_click=state.put,
            args=(_STALE | dict.fromkeys(_KEYS),),
        )


def _side(data: Dataset, key: str, view: DistanceSpec) -> None:
    def field(title: str, name: str, options: Mapping[Any, str], term: str = "") -> None:
        def store(picked: Any) -> None:
            state.put(_STALE | {key: replace(view, **{name: picked})})

        value = getattr(view, name) or next(iter(options))
        look = controls.explained(term or title)
        controls.drop_down(
            f"{key.title()}: {title}", f"{key}-{name}", options, value, store, **look
        )

    field("metric", "learned", {one.learned: one.title for one in learner_specs()})
    field("bag distance", "distance", {"": "As in the sidebar", **OFFERED_DISTANCES})
    usual = "The one that suits these bags" if view.generator else "As in the sidebar"
    field("scaling", "scaling", {"": usual, **SCALINGS})
    if generators := generators_for(data):
        field("bags", "generator", {"": "The set's own", **generators}, "Bag generator")
