"""The learners' settings, asking the server to fit them, and playing their iterations."""

from dataclasses import dataclass
from functools import partial
from time import sleep

import streamlit as st
from sklearn.base import BaseEstimator

from miml_core import MIMLError
from miml_core.evaluation import Experiment
from miml_core.evaluation.entries import build_step
from miml_core.explain import MetricAnalysis, analyze_metric
from miml_core.models import owner_title
from pages.server.jobs import Job
from pages.ui import address, controls, display, parameters, selection, session, work

HEADINGS = {"metric": "Learned: the paper's method", "nca": "NCA: from the neighbors' vote"}
_SECONDS_AN_ITERATION = 0.8


@dataclass
class _Player:
    """Not in the address, or Back would start it again."""

    is_playing: bool = False


def iteration(last: int) -> int:
    """Draw Play and the slider that it moves, and give the iteration in view."""
    player = session.panel(_Player)

    def toggle() -> None:
        player.is_playing = not player.is_playing
        if number == last:
            address.put({"iteration": 0})

    title, icon = ("Pause", "pause") if player.is_playing else ("Play", "play_arrow")
    controls.button(title, toggle, icon=icon, key="play", type="primary")
    number = controls.slider("Iteration", "iteration", 0, 0, last)
    return number


def play_on(number: int, last: int) -> None:
    """While it plays, draw the page again a moment later, at the next iteration."""
    player = session.panel(_Player)
    if player.is_playing:
        sleep(_SECONDS_AN_ITERATION)
        address.put({"iteration": min(last, number + 1)})
        player.is_playing &= number + 1 < last
        address.rerun()


def settings(experiment: Experiment) -> int:
    """Draw a pop-over with both learners' parameters, and give the fold that is chosen in it."""
    with st.popover("Settings", icon=":material/tune:", key="metric-settings"):
        for column, name in zip(st.columns(2, width=560, gap="medium"), HEADINGS, strict=True):
            with column:
                st.markdown(f"**{HEADINGS[name]}**")
                parameters.editor(experiment, name, resets=["iteration"])
        with column:
            st.caption("These settings hold on every page.")
            return parameters.fold_choice(experiment)


def analyses(experiment: Experiment, fold: int) -> dict[str, MetricAnalysis]:
    """Give the fitted learners. While one runs, the page ends here."""
    fitted = {}

    def learn(learner: BaseEstimator, _: Job) -> MetricAnalysis | str:
        try:
            return analyze_metric(experiment, fold, learner)
        except MIMLError as error:  # The other learner may still work.
            return str(error)

    for name in HEADINGS:
        learner = build_step(experiment, name, parameters.overrides(name))
        key = selection.result_key(experiment, "metric", fold, learner)
        title = f"{owner_title(name)} on {experiment.data.name}"
        task = work.task(key, title, partial(learn, learner), experiment.workspace)
        result = work.result(name, task)
        if isinstance(result, str):
            display.error(result)
        else:
            fitted[name] = result
    paper = fitted["metric"].learner if "metric" in fitted else None
    if paper and paper.orthonormal and paper.n_components_ == paper.n_features_in_:
        st.info(
            "With Orthonormalize on and every dimension kept, the paper's map only turns the "
            "space, which changes no distance. Keep fewer Components to let it learn."
        )
    return fitted
