"""The learners' settings, and asking the server to fit them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core import MIMLError
from miml_core.evaluation import Experiment, make_entries
from miml_core.explain import MetricAnalysis, analyze_metric
from miml_core.models import LEARNERS, owner_title, parameter_of
from miml_core.views.charts import metric as charts
from miml_core.views.words import describe_parameters
from pages.server.jobs import Job
from pages.ui import controls, display, parameters, selection, session, work
from pages.ui.text import plain

HEADINGS = {"metric": "Learned: the paper's method", "nca": "NCA: from the neighbors' vote"}
_OBJECTIVE_NOTES = {
    "metric": "How far bags lie from their labels' centers, over how far the centers lie apart. "
    "The center step never raises it; the map step can.",
    "nca": "How badly bags predict each other's labels when nearer ones have more say. This is "
    "our adaptation of neighbourhood components analysis to bags.",
}
_COMPONENTS = {"auto": "Automatic", "labels": "Labels − 1", "all": "All features"}


def settings(experiment: Experiment) -> int:
    """A pop-over for the row of controls. Returns the fold."""
    with st.popover("Settings", icon=":material/tune:", key="metric-settings"):
        left, right = st.columns(2, width=560, gap="medium")
        with left:
            st.markdown(f"**{HEADINGS['metric']}**")
            _components(experiment)
            parameters.editor(experiment, "metric", skipped=["n_components"], resets=["iteration"])
        with right:
            st.markdown(f"**{HEADINGS['nca']}**")
            parameters.editor(experiment, "nca")
            fold = parameters.fold_choice(experiment)
            st.caption("These settings hold on every page.")
    return fold


def _components(experiment: Experiment) -> None:
    about = parameter_of("metric", "n_components")
    now = str(parameters.chosen(experiment, "metric")["n_components"])
    counts = [*map(str, range(1, experiment.data.n_features + 1)), now]
    options = _COMPONENTS | {count: _COMPONENTS.get(count, count) for count in counts}
    controls.select(about.title, "metric.n_components", options, now, help=about.help)


def analyses(
    experiment: Experiment, fold: int, algorithm: str
) -> tuple[dict[str, MetricAnalysis], bool]:
    """The learners that were fitted, and whether one is paused. While any runs, the page ends."""
    chosen = parameters.overrides(algorithm, *LEARNERS)
    entries = make_entries(experiment, [f"{algorithm}+{name}" for name in HEADINGS], chosen)
    name, protocol = session.current().origin
    display.set_origin(
        name, f"{protocol} Tested on fold {fold + 1}. {describe_parameters(entries)}"
    )

    def learn(name: str, job: Job) -> MetricAnalysis | str:
        def publish(stage: Any) -> None:
            job.publish([*(job.so_far or ()), stage])

        try:
            return analyze_metric(experiment, fold, name, chosen, publish)
        except MIMLError as error:  # the other learner may still work
            return str(error)

    tasks = [
        work.task(
            selection.result_key(experiment, "metric", fold, entry.estimator[0]),
            f"{owner_title(name)} on {experiment.data.name}",
            partial(learn, name),
            experiment.workspace,
        )
        for name, entry in zip(HEADINGS, entries, strict=True)
    ]
    claimed = {job.task: job for job in work.ask("metric", tasks)}
    jobs = {name: claimed[one] for name, one in zip(HEADINGS, tasks, strict=True) if one in claimed}
    notes = st.container(key="metric-faults")
    if not all(map(work.is_finished, jobs.values())):
        _so_far(experiment, jobs, notes)
        raise display.EndOfPage
    if not jobs:
        raise display.EndOfPage
    found = {name: job.future.result() for name, job in jobs.items()}
    with notes:
        for fault in (one for one in found.values() if isinstance(one, str)):
            display.error(fault)
    fitted = {name: one for name, one in found.items() if isinstance(one, MetricAnalysis)}
    return fitted, len(jobs) < len(tasks)


def objective(name: str, history: Sequence[Any], last: int, marked: int | None) -> None:
    st.markdown(f"**{HEADINGS[name]}**", help=_OBJECTIVE_NOTES[name])
    figure = charts.OBJECTIVES[name](history, last, marked)
    display.chart(figure, f"objective-{name}", f"The objective. {HEADINGS[name]}")


def _so_far(experiment: Experiment, jobs: dict[str, Job], notes: DeltaGenerator) -> None:
    """Laid out as the finished page is, so that the charts keep their places."""
    if not any(job.so_far for job in jobs.values()):
        waiting = f"Learning on {experiment.data.name}. It goes on if you look at other pages."
        notes.info(plain(waiting), icon=":material/hourglass:")
    columns = st.container().columns(2, gap="large")
    for column, (name, job) in zip(columns, jobs.items(), strict=False):
        if job.so_far:
            with column:
                objective(name, job.so_far, parameters.chosen(experiment, name)["max_iter"], None)
