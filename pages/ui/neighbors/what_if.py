"""The controls for switching a bag's instances off, and asking the server what that changes."""

import streamlit as st

from miml_core._runtime.keys import key_of
from miml_core.views.what_if import WhatIf
from pages.ui import address, blocks, controls, work

_PAGE = 20


def show(what_if: WhatIf) -> None:
    """Draw the switches. The page ends after them until the models have answered."""
    with st.container(horizontal=True, vertical_alignment="center"):
        visible = questions(what_if)
    blocks.draw([what_if.switches(visible)])
    wait_for_answers(what_if)


def questions(what_if: WhatIf) -> slice:
    """Draw the controls that go with the switches into a row, and give the instances in view."""
    data, request = what_if.medium.data, what_if.request
    size = int(data.sizes[what_if.bag])
    if size == 1:
        st.caption("This bag has one instance, so none can be switched off.")
        return slice(size)
    st.markdown("**What if?** Switch an instance off, or ask what would change", width="content")
    controls.label_choice(
        "What would change this?",
        request.key("flip"),
        data,
        "A label…",
        width=170,
        **controls.UNTITLED,
    )
    visible = controls.pager("off_page", size, _PAGE) if size > _PAGE else slice(size)
    if what_if.off:
        controls.button(
            "Switch all on", address.put, {request.key("without"): None}, type="tertiary"
        )
    return visible


def wait_for_answers(what_if: WhatIf) -> None:
    if what_if.off or what_if.request.flip:
        key = key_of(what_if.key, "what if", what_if.bag, what_if.off, what_if.label)
        task = work.task(
            key, "Asking the model again", lambda _: what_if.notes(), what_if.medium.workspace
        )
        work.result("what-if", task, can_sample=False)
