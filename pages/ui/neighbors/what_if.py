"""The controls for switching a bag's instances off, and asking the server what that changes."""

import streamlit as st

from miml_core._runtime.keys import key_of
from miml_core.views.what_if import WhatIf
from pages.ui import address, blocks, controls, work

_PAGE = 12


def show(what_if: WhatIf) -> None:
    """Draw the switches. The page ends after them until the models have answered."""
    data, request = what_if.medium.data, what_if.request
    size = int(data.sizes[what_if.bag])
    if size == 1:
        st.caption("This bag has one instance, so none can be switched off.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**What if?** Click an instance to switch it off.", width="content")
        st.markdown("Or ask: **what would change this?**", width="content")
        controls.label_choice(
            "What would change this?",
            request.key("flip"),
            data,
            "A label…",
            width=190,
            **controls.UNTITLED,
        )
        visible = controls.pager("off_page", size, _PAGE) if size > _PAGE else slice(size)
        if what_if.off:
            controls.button(
                "Switch all on", address.put, {request.key("without"): None}, type="tertiary"
            )
    blocks.draw([what_if.switches(visible)])
    if what_if.off or request.flip:
        key = key_of(what_if.key, "what if", what_if.bag, what_if.off, what_if.label)
        task = work.task(
            key, "Asking the model again", lambda _: what_if.notes(), what_if.medium.workspace
        )
        work.result("what-if", task, can_sample=False)
