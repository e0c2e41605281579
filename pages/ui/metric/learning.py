"""The learners' settings, and asking the server to fit them."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core import MIMLError
from miml_core.evaluation import Experiment, make_entries
from miml_core.explain import MetricAnalysis, analyze_metric
from miml_core.models import LEARNERS, Stage, owner_title
from miml_core.views.charts import metric as charts
from miml_core.views.words import describe_parameters
from pages.server.jobs import Job, Task
from pages.ui import display, parameters, selection, session, work
from pages.ui.text import plain

HEADINGS = {"metric": "Learned: the paper's method", "nca": "NCA: from the neighbors' vote"}
_OBJECTIVE_NOTES = {
    "metric": "How far bags lie from their labels' centers, over how far the centers lie apart. "
    "The center step never raises it; the map step can.",
    "nca": "How badly bags predict each other's labels when nearer ones have more say. This is "
    "our adaptation of neighbourhood components analysis to bags.",
}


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


def analyses(
    experiment: Experiment, fold: int, algorithm: str
) -> tuple[dict[str, MetricAnalysis], bool]:
    """Give the fitted learners, and whether one is paused. While any runs, the page ends here."""
    chosen = parameters.overrides(algorithm, *LEARNERS)
    entries = make_entries(experiment, [f"{algorithm}+{name}" for name in HEADINGS], chosen)
    name, protocol = session.current().origin
    display.set_origin(
        name, f"{protocol} Tested on fold {fold + 1}. {describe_parameters(entries)}"
    )

    def learn(name: str, job: Job) -> MetricAnalysis | str:
        def publish(stage: Stage) -> None:
            job.publish([*(job.so_far or ()), stage])

        try:
            return analyze_metric(experiment, fold, name, chosen, publish)
        except MIMLError as error:  # The other learner may still work.
            return str(error)

    names: dict[Task[object], str] = {
        work.task(
            selection.result_key(experiment, "metric", fold, entry.estimator[0]),
            f"{owner_title(name)} on {experiment.data.name}",
            partial(learn, name),
            experiment.workspace,
        ): name
        for name, entry in zip(HEADINGS, entries, strict=True)
    }
    jobs = {names[job.task]: job for job in work.ask("metric", list(names))}
    notes = st.container(key="metric-faults")
    if not (jobs and all(map(work.is_finished, jobs.values()))):
        _so_far(experiment, jobs, notes)
        raise display.EndOfPage
    fitted = {}
    for name, job in jobs.items():
        result = job.future.result()
        if isinstance(result, str):
            with notes:
                display.error(result)
        else:
            fitted[name] = result
    return fitted, len(jobs) < len(names)


def objective(name: str, history: Sequence[Stage], last: int, marked: int | None) -> None:
    st.markdown(f"**{HEADINGS[name]}**", help=_OBJECTIVE_NOTES[name])
    figure = charts.OBJECTIVES[name](history, last, marked)
    display.chart(figure, f"objective-{name}", f"The objective. {HEADINGS[name]}")


def _so_far(experiment: Experiment, jobs: dict[str, Job], notes: DeltaGenerator) -> None:
    """Draw the objectives so far where the finished page has them, so that they stay in place."""
    if jobs and not any(job.so_far for job in jobs.values()):
        waiting = f"Learning on {experiment.data.name}. It goes on if you look at other pages."
        notes.info(plain(waiting), icon=":material/hourglass:")
    columns = st.container().columns(2, gap="large")
    for column, (name, job) in zip(columns, jobs.items(), strict=False):
        if job.so_far:
            with column:
                objective(name, job.so_far, parameters.chosen(experiment, name)["max_iter"], None)
