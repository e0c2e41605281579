"""Progress for work that turns out to take a moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core._runtime import Progress


class Pace:
    """Lets something happen now, and then at most once an interval."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._next = seconds, 0.0

    def due(self) -> bool:
        if monotonic() < self._next:
            return False
        self._next = monotonic() + self._seconds
        return True


@contextmanager
def progress_bar(slot: DeltaGenerator | None = None) -> Iterator[Progress]:
    """Each update is also the point at which Streamlit abandons a run whose controls changed."""
    bar = slot or st.empty()
    pace, shown = Pace(0.15), ""

    def report(task: str, share: float) -> None:
        nonlocal shown
        if pace.due() or task != shown:
            shown = task
            bar.progress(min(1.0, share), task)

    try:
        yield report
    finally:
        if shown:
            bar.empty()
