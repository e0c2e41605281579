"""Switching a bag's instances off, and asking which ones would change a label."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from miml_core import MIMLError
from miml_core.datasets import Bools, Dataset
from miml_core.explain import Answer, find_change, parse_instances
from miml_core.reporting import change_note
from miml_core.work import key_of
from pages.ui import controls, display, gate, markup, state, work
from pages.ui.media.medium import Medium, grid
from pages.ui.text import plain

UNDONE = dict.fromkeys(("off", "off_page", "flip"))
_PAGE = 12


def switched_off(data: Dataset, bag: int) -> list[int]:
    """The address has them as "8:1,3", so that they never pass to another bag."""
    of_bag, _, typed = state.text("off").rpartition(":")
    try:
        return parse_instances(typed, data.sizes[bag]) if of_bag == data.bag_ids[bag] else []
    except MIMLError as error:
        display.notify(f"Not understood in the address: {error}")
        state.correct({"off": None})
        return []


def _storing(data: Dataset, bag: int, off: Sequence[int]) -> dict[str, str | None]:
    numbers = ",".join(str(one + 1) for one in sorted(off))
    return {"off": f"{data.bag_ids[bag]}:{numbers}" if off else None}


def labels_beside_before(
    medium: Medium, bag: int, title: str, now: Bools, before: Bools | None
) -> str:
    """A row for the grid of answers. `before` is None while every instance is on."""
    truth = medium.data.labels[bag]
    verdict = f"<small>{(now < truth).sum()} missed, {(now > truth).sum()} false</small>"
    if before is not None:
        was = "as before" if (now == before).all() else "was"
        chips = medium.chips(before, truth) * (was == "was")
        verdict = f'<span class="before">{verdict}<small>{was}</small>{chips}</span>'
    return f"<h4>Predicted, {title}</h4><div>{medium.chips(now, truth)}</div>{verdict}"


def show(
    medium: Medium, bag: int, off: list[int], key: str, answers: Callable[[], Mapping[str, Answer]]
) -> None:
    """`answers` gives the models to ask, by title, and is called off the page. `key` names them."""
    data, size = medium.data, int(medium.data.sizes[bag])
    if size == 1:
        st.caption("This bag has one instance, so none can be switched off.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**What if?** Click an instance to switch it off.", width="content")
        st.markdown("Or ask: **what would change this?**", width="content")
        look: dict[str, Any] = {"label_visibility": "collapsed", "width": 190}
        label = controls.label_choice("What would change this?", "flip", data, "A label…", **look)
        visible = controls.pager("off_page", size, _PAGE) if size > _PAGE else slice(size)
        if off:
            back_on = {"off": None}
            st.button("Switch all on", type="tertiary", on_click=state.put, args=(back_on,))
    cards = "".join(_switch(medium, bag, one, off) for one in range(size)[visible])
    state_now = markup.switches("off", f"{data.bag_ids[bag]}:", [one + 1 for one in off], size)
    html = f'<div class="switches" {state_now}>{grid([cards], medium.switch_width)}</div>'
    markup.show(html, "switches")
    with st.container(key="changes", gap="xxsmall"):
        if label is not None:
            _changes(medium, bag, off, label, key, answers)


def _switch(medium: Medium, bag: int, instance: int, off: list[int]) -> str:
    is_on, action = instance not in off, f'data-switch="{instance + 1}"'
    if is_on and len(off) + 1 == medium.data.sizes[bag]:
        action += ' title="A bag needs one instance"'
    caption = f"<b>{instance + 1}</b>{' off' * (not is_on)}"
    return medium.instance_card(
        bag, instance, caption, f'{action} aria-pressed="{str(is_on).lower()}"'
    )


def _changes(
    medium: Medium,
    bag: int,
    off: list[int],
    label: int,
    key: str,
    answers: Callable[[], Mapping[str, Answer]],
) -> None:
    data = medium.data
    request = work.request(
        key_of(key, "changes", bag, label),
        f"Looking for what would change {data.shown_labels[label]}",
        lambda _: {
            title: find_change(one, data.bags[bag], label) for title, one in answers().items()
        },
        medium.workspace,
    )
    for title, change in gate.result("changes", request, can_sample=False).items():
        with st.container(horizontal=True, vertical_alignment="center"):
            note = change_note(change, data.shown_labels[label])
            st.markdown(f"**{plain(title)}:** {plain(note)}", width="content")
            if change.removed is not None:
                st.button(
                    "Try it",
                    f"try-{title}",
                    type="tertiary",
                    icon=":material/play_arrow:",
                    disabled=change.removed == off,
                    on_click=state.put,
                    args=(_storing(data, bag, change.removed),),
                )
