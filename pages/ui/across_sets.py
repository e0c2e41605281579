"""The chosen algorithms on several sets, ranked."""

import streamlit as st

from miml_core.catalog import CATALOG
from miml_core.evaluation import Comparison, cautions
from miml_core.views.base import Source
from miml_core.views.rank import RankView
from miml_core.views.requests import CompareRequest, RankRequest
from pages.ui import blocks, controls, display, saving, sets
from pages.ui.comparing import cross_validate, measure_choice

# One takes minutes to make, and the other would count Scene twice.
_NOT_BY_DEFAULT = ("corel", "scene-repaired")


def show(asked: CompareRequest) -> None:
    titles = {name: title.removesuffix(" (download)") for name, title in sets.titles().items()}
    usual = [
        name for name, entry in CATALOG.items() if entry.is_present and name not in _NOT_BY_DEFAULT
    ]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = controls.several("Sets", "sets", titles, usual, wrap=True)
        measure_choice(asked.measure)
    if not chosen:
        st.info("Pick at least one set.")
        return
    # `miml rank` takes one word for a set, so one that took more has to be exported first.
    words = tuple(
        each[0] if len(each) == 1 else sets.FILE_PLACEHOLDER
        for each in map(sets.command_words, chosen)
    )
    shared = {
        name: getattr(asked, name)
        for name in ("algorithms", "parameters", "measure", "against", "seed")
    }
    ready = sets.load_or_offer(chosen)
    view = RankView.of(
        RankRequest(data=words, **shared),
        [Source(data, sets.workspace_of(name)) for name, data in ready.items()],
    )
    runs = [
        (Comparison(contest.experiment), entry)
        for contest in view.contests.values()
        for entry in contest.entries
    ]
    cross_validate("rank", runs, can_sample=False)
    is_ready = len(ready) == len(chosen) and not any(
        run.missing_folds(entry) for run, entry in runs
    )
    display.set_origin("across sets", view.origin)
    with st.container():
        blocks.draw(view.blocks())
        display.caption(
            " ".join([view.origin, *(note for each in view.experiments for note in cautions(each))])
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        saving.buttons(
            "compare", view, {"Every fold as CSV": saving.rows_with_origin(view)}, is_ready
        )
