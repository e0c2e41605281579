"""The metric's settings, and asking the server to learn it."""

import streamlit as st

from miml_core.evaluation import Experiment
from miml_core.explain import MetricStudy, both_distances, study_metric
from miml_core.models import Iteration, Whole, parameters_of
from miml_core.reporting import describe_parameters
from miml_core.work import key_of
from pages.ui import controls, display, gate, parameters, work
from pages.ui.metric import charts
from pages.ui.server.jobs import Job

_COMPONENTS = {"auto": "Automatic", "labels": "Labels − 1", "all": "All features"}


def settings(experiment: Experiment) -> int:
    """The row of controls. Returns the fold."""
    values, about = parameters.chosen(experiment, "metric"), parameters_of("metric")
    row = st.container(horizontal=True, vertical_alignment="center", key="controls")
    with row:
        counts, now = range(1, experiment.data.n_features + 1), str(values["n_components"])
        options = _COMPONENTS | {str(count): str(count) for count in counts}
        options.setdefault(now, now)
        components = about["n_components"]
        controls.select(
            components.title, "metric.n_components", options, now, help=components.help, width=140
        )
    for name in ("n_centers", "max_iter"):
        whole = about[name]
        assert isinstance(whole, Whole)
        binding = controls.bound(f"metric.{name}", values[name], ["iteration"])
        row.slider(whole.title, whole.low, whole.high, help=whole.help, **binding)
    with row:
        parameters.control("metric.orthonormal", about["orthonormal"], values["orthonormal"])
    with row.container(width=105):
        return parameters.fold_choice(experiment)


def study(experiment: Experiment, fold: int, algorithm: str) -> MetricStudy:
    """Until it is done, the page ends with the objective so far."""
    chosen = parameters.overrides(algorithm, "metric")
    entries = both_distances(experiment, algorithm, chosen).values()
    display.add_to_origin(f"Tested on fold {fold + 1}. {describe_parameters(list(entries))}")

    def learn(job: Job) -> MetricStudy:
        def publish(iteration: Iteration) -> None:
            job.publish([*(job.so_far or ()), iteration])

        return study_metric(experiment, fold, algorithm, chosen, publish)

    request = work.request(
        key_of(experiment.key, "metric", fold, [entry.key for entry in entries]),
        f"Learning and testing a metric on {experiment.data.name}",
        learn,
        experiment.workspace,
    )

    def draw(history: list[Iteration]) -> None:
        with st.columns([2, 3])[0]:
            figure = charts.objective(history, parameters.chosen(experiment, "metric")["max_iter"])
            display.chart(figure, "objective-so-far", "The objective so far")

    return gate.result("metric", request, draw)
