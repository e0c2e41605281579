"""Work too long to start unasked: an estimate first, then the ways forward."""

from collections.abc import Hashable, Sequence

import streamlit as st

from miml_core.reporting import duration
from pages.ui import sidebar, state

INTERACTIVE_SECONDS = 12.0
_FEWEST_SAMPLED = 100


def _decisions() -> dict[Hashable, bool]:
    """Whether the visitor started or stopped each piece of work."""
    return st.session_state.setdefault("_decisions", {})


def is_decided(work: Hashable) -> bool:
    """Work that was started or stopped stays that way, however little of it is left."""
    return work in _decisions()


class Gate:
    """A place on the page for the estimate and, while the work runs, the Stop button."""

    def __init__(self, *, can_sample: bool = True) -> None:
        self._slot, self._can_sample, self._running = st.empty(), can_sample, False

    def allows(self, seconds: float, work: Hashable, what: str, command: str = "") -> bool:
        """Quick work may start at once; for the rest, `ask`."""
        if seconds == 0 or (seconds <= INTERACTIVE_SECONDS and not is_decided(work)):
            return True
        return self.ask(seconds, [work], what, command)

    def ask(self, seconds: float, work: Sequence[Hashable], what: str, command: str) -> bool:
        """Whether the visitor has started all of `work`."""
        decide = _decisions().update
        self._running = all(_decisions().get(piece) for piece in work)
        if self._running:
            stop = (dict.fromkeys(work, False),)
            self._slot.button(
                "Stop", f"stop-{what}", icon=":material/stop:", on_click=decide, args=stop
            )
            return True
        with self._slot.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"{what} will take about **{duration(seconds)}**.", width="content")
                st.button("Run", type="primary", on_click=decide, args=(dict.fromkeys(work, True),))
                if self._can_sample:
                    _offer_subsample(seconds)
            if command:
                st.code(command, "bash", wrap_lines=True)
        return False

    def finish(self) -> None:
        if self._running:
            self._slot.empty()


def _offer_subsample(seconds: float) -> None:
    # Most of the work grows with the square of the bags; the margin covers the rest.
    n_bags = len(sidebar.dataset())
    size = int(round(n_bags * (0.3 * INTERACTIVE_SECONDS / max(seconds, 1)) ** 0.5, -2))
    if _FEWEST_SAMPLED <= size < n_bags:
        label = f"Use a seeded subsample of {size:,} bags"
        st.button(label, on_click=state.put, args=({"sample": size},))
