"""Choosing the algorithms: a preset or a list, with tuning and calibration as switches.

The address lists every row by its full name. Any change here writes that list anew: each choice
alone, and then with one more of the switches that are on, so that a row differs from the one above
it by one thing.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from miml_core._runtime.wording import in_a_row
from miml_core.evaluation import Experiment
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
from pages.ui import address, controls, display, parameters, session
from pages.ui.text import plain

_STRONG_AND_QUICK = "set-kernel", "pooled-forest"


def choose(experiment: Experiment) -> dict[str, Any]:
    """Draw the controls, and give the `algorithms` and the `parameters` of the request."""
    names = _names()
    owners = list(dict.fromkeys(owner for name in names for owner in owners_in(name)))
    bases = list(dict.fromkeys(map(_unwrapped, names)))
    suffixes = [suffix for suffix in WRAPPERS if suffix in owners]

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
        controls.check_list("Algorithms", "algorithms", titles, bases, store, wrap=True)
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
            having = {_unwrapped(name) for name in names if suffix in owners_in(name)}
            label = f"+ {suffix} (some)" if 0 < len(having) < len(bases) else f"+ {suffix}"
            binding = controls.showing(
                label, f"with-{suffix}", suffix in suffixes, flip, term=f"+ {suffix}"
            )
            st.toggle(value=suffix in suffixes, **binding)
        if set(owners) <= {*NEIGHBOR_ALGORITHMS, *SUFFIXES}:
            more = [*bases, *_STRONG_AND_QUICK]
            controls.button(
                "Add two stronger algorithms", _store, more, suffixes, type="tertiary", icon="add"
            )
        st.space("stretch")
        controls.tabs("scope", {"set": "This set", "sets": "Across sets"})
    return {"algorithms": tuple(names), "parameters": parameters.assignments(*owners)}


def _unwrapped(name: str) -> str:
    return "+".join(owner for owner in owners_in(name) if owner not in WRAPPERS)


def _names() -> list[str]:
    usual = ",".join([*session.server().algorithms, *DEFAULT_COMPARISON])
    typed = [one.strip() for one in address.text("algorithms", usual).split(",") if one.strip()]
    # In an address typed by hand, a plus sign arrives as a space.
    names = [one if is_name(one) else spelled(one.replace(" ", "+")) for one in typed]
    with st.container(key="unknown-algorithms"):
        if unknown := [name for name in names if not is_name(name)]:
            st.warning(plain(f"Not among the choices: {', '.join(unknown)}."))
    return list(dict.fromkeys("+".join(owners_in(name)) for name in names if is_name(name)))


def _store(bases: Sequence[str], suffixes: Sequence[str]) -> None:
    steps = range(len(suffixes) + 1)
    names = ("+".join([base, *suffixes[:count]]) for base in bases for count in steps)
    address.put({"algorithms": ",".join(names)})


def _flip(bases: Sequence[str], suffixes: Sequence[str], _: bool) -> None:
    _store(bases, suffixes)


def _guide() -> None:
    with st.container(width=560):
        st.caption("Start from a preset:")
        with st.container(horizontal=True):
            for title, bases in LINEUPS.items():
                about = plain(f"Compares {in_a_row(list(map(title_of, bases)))}.")
                controls.button(title, _store, bases, (), help=about)
        lines = (f"**{plain(title_of(name))}.** {plain(summary_of(name))}" for name in ALGORITHMS)
        st.markdown("  \n".join(lines))
