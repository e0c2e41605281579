"""The Metric page."""

import streamlit as st

from miml_core.models import Iteration, parameter_of, title_of
from pages.ui import controls, display, parameters, sidebar
from pages.ui.gate import Gate
from pages.ui.metric import details as metric_details
from pages.ui.metric.charts import objective
from pages.ui.progress import Pace

display.heading(
    "Metric",
    "A distance being learned: bags are drawn to their labels' centers, and the centers pushed "
    "apart. These settings hold on every page.",
)
experiment = sidebar.experiment()
data, values = experiment.data, dict(parameters.chosen(experiment, "metric"))

columns = st.columns([2, 1.6, 1.6, 1.7, 1.3], gap="medium", vertical_alignment="center")
with columns[0]:
    words = {"auto": "Automatic", "labels": "Labels − 1", "all": "All features"}
    options = words | {str(count): str(count) for count in range(1, data.n_features + 1)}
    usual = str(values["n_components"])
    controls.select(
        "Components", "metric.n_components", options | {usual: options.get(usual, usual)}, usual
    )
for column, name in zip(columns[1:3], ("n_centers", "max_iter"), strict=True):
    with column:
        about = parameter_of("metric", name)
        controls.slider(
            about.title, f"metric.{name}", values[name], about.low, about.high, ["iteration"]
        )
with columns[3]:
    st.toggle("Orthonormalize", **controls.bound("metric.orthonormal", values["orthonormal"]))
with columns[4]:
    fold = parameters.fold_choice(experiment)

metric = tuple(values.items())
gate = Gate()
work = experiment.key, "neighbors", fold, metric
if not gate.allows(fold_seconds(experiment, fold, metric), work, "Learning and testing"):
    st.stop()
titles = {"path": "Learning", "features": "Features", "patches": "Responsible instances"}
shown = controls.tabs("shows", titles)

stage, pace = st.empty(), Pace(0.15)
history: list[Iteration] = []


def draw_so_far(iteration: Iteration) -> None:
    history.append(iteration)
    if iteration.number and pace.due():
        with stage.container().columns([2, 3])[0]:
            figure = objective(history, values["max_iter"])
            display.chart(figure, f"objective-{iteration.number}", "The objective so far")


learner = experiment.learned_metric(fold, metric, draw_so_far)[0]
with stage.container():
    if shown == "path":
        metric_details.path(experiment, fold, metric, learner)
    elif shown == "features":
        metric_details.features(experiment, fold, learner)
    else:
        metric_details.patches(experiment, fold, learner)

algorithm = parameters.chosen_classifier()
display.section(
    "Does it help?",
    "{} with r = {r} and c = {c}, on the fold's test bags ({:,}), which the learner never saw. "
    "The map keeps {} of {} dimensions.".format(
        title_of(algorithm),
        len(experiment.splits[fold].test),
        learner.n_components_,
        data.n_features,
        **dict(parameters.chosen(experiment, algorithm)),
    ),
)
with st.spinner("Testing"):
    quality = metric_details.held_out(experiment, fold, metric)
gate.finish()
display.table(quality, "Held-out quality under each distance")
