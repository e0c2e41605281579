"""Choosing the algorithms: a preset or a list, with tuning and calibration as switches.

The address lists every row by its full name. Any change here writes that list anew: each choice
alone, and then with one more of the switches that are on, so that a row differs from the one above
it by one thing.
"""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from miml_core.evaluation import Experiment, Overrides
from miml_core.models import (
    ALGORITHMS,
    DEFAULT_COMPARISON,
    LINEUPS,
    NEIGHBOR_ALGORITHMS,
    REFERENCE,
    SUFFIXES,
    WRAPPERS,
    is_name,
    owner_title,
    owners_in,
    spelled,
    summary_of,
    title_of,
)
from miml_core.reporting import in_a_row
from pages.ui import controls, display, parameters, state
from pages.ui.server import visitor
from pages.ui.text import plain

_STRONG_AND_QUICK = "set-kernel", "pooled-forest"


def choose(experiment: Experiment) -> tuple[list[str], Overrides, bool]:
    """The rows' names, their parameters, and whether they are to be compared across sets."""
    names = _names()
    owners = list(dict.fromkeys(owner for name in names for owner in owners_in(name)))
    bases = list(dict.fromkeys(map(_unwrapped, names)))
    suffixes = [suffix for suffix in WRAPPERS if suffix in owners]
    parameters.check_address(*owners)

    row = st.container(horizontal=True, vertical_alignment="bottom", key="chooser")
    with row:
        offered = [
            *ALGORITHMS,
            *parameters.with_learners(one for one in ALGORITHMS if one != REFERENCE),
            *bases,
        ]
        titles, store = (
            {name: title_of(name) for name in offered},
            partial(_store, suffixes=suffixes),
        )
        look = controls.explained("Algorithms", {"wrap": True})
        controls.check_list("Algorithms", "algorithms", titles, bases, store, **look)
    with row.popover("Guide", icon=":material/menu_book:"):
        _guide()
    if not names:
        st.info("Pick at least one algorithm, or a preset under Guide.")
        raise display.EndOfPage
    with row.popover("Parameters", icon=":material/tune:"):
        owner = controls.select(
            "Parameters of", "editing", {one: owner_title(one) for one in owners}
        )
        st.caption(plain(summary_of(owner)), width=300)
        parameters.editor(experiment, owner)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        for suffix in WRAPPERS:
            flipped = [one for one in WRAPPERS if (one in suffixes) != (one == suffix)]
            flip = partial(_flip, bases, flipped)
            binding = controls.showing(f"with-{suffix}", suffix in suffixes, flip)
            having = {_unwrapped(name) for name in names if suffix in owners_in(name)}
            some = " (some)" * (0 < len(having) < len(bases))
            st.toggle(
                f"+ {suffix}{some}",
                suffix in suffixes,
                **binding,
                **controls.explained(f"+ {suffix}"),
            )
        if set(owners) <= {*NEIGHBOR_ALGORITHMS, *SUFFIXES}:
            st.button(
                f"Others of the {len(ALGORITHMS)} often do far better: add two",
                on_click=_store,
                args=([*bases, *_STRONG_AND_QUICK], suffixes),
                type="tertiary",
                icon=":material/add:",
            )
        st.space("stretch")
        scope = controls.tabs("scope", {"set": "This set", "sets": "Across sets"})
    return names, parameters.overrides(*owners), scope == "sets"


def _unwrapped(name: str) -> str:
    return "+".join(owner for owner in owners_in(name) if owner not in WRAPPERS)


def _names() -> list[str]:
    usual = ",".join([*visitor.server().algorithms, *DEFAULT_COMPARISON])
    typed = [one.strip() for one in state.text("algorithms", usual).split(",") if one.strip()]
    # In an address typed by hand, a plus sign arrives as a space.
    names = [one if is_name(one) else spelled(one.replace(" ", "+")) for one in typed]
    with st.container(key="unknown-algorithms"):
        if unknown := [name for name in names if not is_name(name)]:
            st.warning(plain(f"Not among the choices: {', '.join(unknown)}."))
    return list(dict.fromkeys("+".join(owners_in(name)) for name in names if is_name(name)))


def _store(bases: Sequence[str], suffixes: Sequence[str]) -> None:
    steps = range(len(suffixes) + 1)
    names = ("+".join([base, *suffixes[:count]]) for base in bases for count in steps)
    state.put({"algorithms": ",".join(names)})


def _flip(bases: Sequence[str], suffixes: Sequence[str], _: bool) -> None:
    _store(bases, suffixes)


def _guide() -> None:
    with st.container(width=560):
        st.caption("Start from a preset:")
        with st.container(horizontal=True):
            for title, bases in LINEUPS.items():
                about = plain(f"Compares {in_a_row(list(map(title_of, bases)))}.")
                st.button(title, help=about, on_click=_store, args=(bases, ()))
        lines = (f"**{plain(title_of(name))}.** {plain(summary_of(name))}" for name in ALGORITHMS)
        st.markdown("  \n".join(lines))
