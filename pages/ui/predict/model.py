"""The model that labels: choosing it, and asking the server to fit it."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from miml_core._runtime.wording import counted
from miml_core.datasets import Dataset
from miml_core.evaluation import Experiment
from miml_core.labelling import (
    Predictions,
    as_new_bags,
    calibrated_entry,
    describe_quality,
    first_guess,
    predict_new_bags,
    unlabelled_part,
)
from miml_core.models import AUTO, is_name, owner_title, owners_in
from miml_core.views.predict import labeller_of
from miml_core.views.requests import PredictRequest
from pages.server.jobs import QUICK, Job, Task
from pages.ui import controls, display, parameters, paused, selection, sidebar

# A choice among models is many fits, and there are first answers to read meanwhile.
_PATIENCE_SECONDS = 4 * paused.INTERACTIVE_SECONDS


def _owners(algorithm: str | None) -> list[str]:
    return (
        [] if algorithm == AUTO else list(dict.fromkeys([*owners_in(str(algorithm)), "calibrated"]))
    )


def open_request() -> PredictRequest:
    """Read the request, with the set's algorithm as its default, and draw its protocol."""
    request = selection.request(PredictRequest, decided=True)
    saved = (selection.dataset().presets.algorithm or AUTO).removesuffix("+calibrated")
    if saved != AUTO and not is_name(saved):
        display.notify(
            f"This set was saved for the algorithm {saved!r}, which is not offered here."
        )
        saved = AUTO
    algorithm = request.algorithm or saved
    sidebar.draw_protocol(measuring=algorithm != AUTO, folds=False)
    return replace(
        request, algorithm=algorithm, parameters=parameters.assignments(*_owners(algorithm))
    )


def editor(request: PredictRequest, experiment: Experiment) -> None:
    parameters.algorithm_choice(
        request.key("algorithm"), str(request.algorithm), {AUTO: "Choose for me"}, width=180
    )
    if titles := {owner: owner_title(owner) for owner in _owners(request.algorithm)}:
        with st.popover("Parameters", icon=":material/tune:"):
            parameters.editor(experiment, controls.select("Parameters of", "editing", titles))


def task(
    request: PredictRequest,
    experiment: Experiment,
    new: Dataset | None = None,
    notices: Sequence[str] = (),
) -> Task[Predictions]:
    """Describe the labelling of `new`, by default of the open set's unlabelled bags."""
    data = selection.dataset()

    def label(job: Job) -> Predictions:
        fitted, remarks = as_new_bags(new or unlabelled_part(data), experiment.data)
        if request.algorithm == AUTO:
            job.publish(predict_new_bags(first_guess(experiment), fitted))
        labeller = labeller_of(request, experiment, fitted)
        describe_quality(labeller)  # The long work behind it is not to be left to the page.
        return predict_new_bags(labeller, fitted, [*notices, *remarks])

    given = request.scaling, request.distance, request.trial, experiment.data.label_names
    # A digest of the unlabelled bags would read them all again, after every key on the desk.
    bags = (
        (new.name, new.digest, new.bag_ids)
        if new
        else (selection.dataset(False).digest, data.labelled)
    )
    # Entries' keys follow the files of a user's algorithm, which its name does not.
    entry = request.algorithm != AUTO and calibrated_entry(
        experiment, request.algorithm, request.overrides
    )
    key = selection.result_key(experiment, "predict", entry and entry.key, given, bags)
    title = f"Labelling {counted(len(new) if new else data.n_unlabelled, 'bag')}"
    return Task(key, title, label, QUICK, experiment.workspace.scope, _PATIENCE_SECONDS)
