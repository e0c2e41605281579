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
from miml_core.views.parsing import list_of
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
        learning = parameters.with_learners(name for name in ALGORITHMS if name != REFERENCE)
        titles = {name: title_of(name) for name in (*ALGORITHMS, *learning, *bases)}
        store = partial(_store, suffixes=suffixes)
        controls.check_list("Algorithms", "algorithms", titles, bases, store, wrap=True)
    with row.popover("Guide", icon=":material/menu_book:"):
        _guide()
    if not names:
        st.info("Pick at least one algorithm, or a preset under Guide.")
        raise display.EndOfPage
    with row.popover("Parameters", icon=":material/tune:"):
        titles = {owner: owner_title(owner) for owner in owners}
        owner = controls.select("Parameters of", "editing", titles)
        st.caption(plain(summary_of(owner)), width=300)
        parameters.editor(experiment, owner)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        for suffix in WRAPPERS:
            _switch(suffix, names, bases, suffixes)
        if set(owners) <= {*NEIGHBOR_ALGORITHMS, *SUFFIXES}:
            more = [*bases, *_STRONG_AND_QUICK]
            controls.button(
                "Add two stronger algorithms", _store, more, suffixes, type="tertiary", icon="add"
            )
        st.space("stretch")
        controls.tabs("scope", {"set": "This set", "sets": "Across sets"})
    return {"algorithms": tuple(names), "parameters": parameters.assignments(*owners)}


def _switch(
    suffix: str, names: Sequence[str], bases: Sequence[str], suffixes: Sequence[str]
) -> None:
    """Draw the switch that gives every algorithm this suffix, or takes it from them."""
    having = {_unwrapped(name) for name in names if suffix in owners_in(name)}
    label = f"+ {suffix} (some)" if 0 < len(having) < len(bases) else f"+ {suffix}"
    flipped = [other for other in WRAPPERS if other in set(suffixes) ^ {suffix}]
    binding = controls.showing(
        label, f"with-{suffix}", bool(having), lambda _: _store(bases, flipped), term=f"+ {suffix}"
    )
    st.toggle(value=bool(having), **binding)


def _unwrapped(name: str) -> str:
    return "+".join(owner for owner in owners_in(name) if owner not in WRAPPERS)


def _names() -> list[str]:
    """Read the algorithms from the address, and say if some are unknown."""
    usual = ",".join([*session.server().algorithms, *DEFAULT_COMPARISON])
    typed = list_of(str)(address.text("algorithms", usual))
    # In an address typed by hand, a plus sign arrives as a space.
    names = [name if is_name(name) else spelled(name.replace(" ", "+")) for name in typed]
    with st.container(key="unknown-algorithms"):
        if unknown := [name for name in names if not is_name(name)]:
            st.warning(plain(f"Not among the choices: {', '.join(unknown)}."))
    return list(dict.fromkeys("+".join(owners_in(name)) for name in names if is_name(name)))


def _store(bases: Sequence[str], suffixes: Sequence[str]) -> None:
    steps = range(len(suffixes) + 1)
    names = ("+".join([base, *suffixes[:count]]) for base in bases for count in steps)
    address.put({"algorithms": ",".join(names)})


def _guide() -> None:
    with st.container(width=560):
        st.caption("Start from a preset:")
        with st.container(horizontal=True):
            for title, bases in LINEUPS.items():
                about = plain(f"Compares {in_a_row(list(map(title_of, bases)))}.")
                controls.button(title, _store, bases, (), help=about)
        lines = (f"**{plain(title_of(name))}.** {plain(summary_of(name))}" for name in ALGORITHMS)
        st.markdown("  \n".join(lines))
