"""The model that labels: choosing it, fitting it, and saving the choice."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from miml_core.datasets import Dataset
from miml_core.evaluation import Experiment, Overrides
from miml_core.io import export_bytes
from miml_core.labelling import (
    Labeller,
    Predictions,
    answers_of,
    as_new_bags,
    calibrated_entry,
    describe_model,
    describe_quality,
    first_guess,
    fixed_by,
    labeller_for,
    with_choices_saved,
)
from miml_core.models import AUTO, is_name, owner_title, owners_in
from miml_core.reporting import counted, meaning, predict_command
from pages.ui import controls, display, parameters, sidebar, state, work
from pages.ui.server.jobs import QUICK, Job, Request
from pages.ui.text import plain

# A choice among models is many fits, and there are first answers to read meanwhile.
_PATIENCE_SECONDS = 4 * work.INTERACTIVE_SECONDS


@dataclass(frozen=True)
class Wish:
    algorithm: str
    parameters: Overrides


def wish_for(data: Dataset) -> Wish:
    """What the address asks for, or else the set."""
    saved = (data.presets.algorithm or "").removesuffix("+calibrated")
    if saved and saved != AUTO and not is_name(saved):
        display.notify(
            f"This set was saved for the algorithm {saved!r}, which is not offered here."
        )
    name = next(n for n in (state.text("labeller"), saved, AUTO) if n == AUTO or is_name(n))
    owners = [] if name == AUTO else list(dict.fromkeys([*owners_in(name), "calibrated"]))
    parameters.check_address(*owners)
    sidebar.settings(measuring=name != AUTO, folds=False)
    return Wish(name, parameters.overrides(*owners))


def choose(data: Dataset) -> Wish:
    wish = wish_for(data)
    parameters.algorithm_choice("labeller", wish.algorithm, {AUTO: "Choose for me"}, width=180)
    return wish


def parameter_editor(wish: Wish, experiment: Experiment) -> None:
    if wish.parameters:
        with st.popover("Parameters", icon=":material/tune:"):
            titles = {owner: owner_title(owner) for owner in wish.parameters}
            parameters.editor(experiment, controls.select("Parameters of", "editing", titles))


def request(
    wish: Wish,
    experiment: Experiment,
    new: Dataset,
    notices: Sequence[str] = (),
    *,
    with_curve: bool = False,
    keeps_bags: bool = False,
) -> Request:
    """For the Predictions of `new`, with all that a page shows of their model at hand."""
    given = {key: state.text(key) or None for key in ("scaling", "distance")}
    given["generator"] = new.generator if keeps_bags else None

    def label(job: Job) -> Predictions:
        fitted, remarks = as_new_bags(new, experiment.data)
        if wish.algorithm == AUTO:
            job.publish(answers_of(first_guess(experiment), fitted))
        labeller = labeller_for(
            experiment, wish.algorithm, wish.parameters, fixed_by(fitted, given)
        )
        found = answers_of(labeller, fitted, [*notices, *remarks])
        labeller.test(with_curve)
        return found

    names = experiment.data.label_names
    about = new.name, new.digest, new.bag_ids, names, experiment.settings, given, with_curve
    # Entries' keys follow the files of a user's algorithm, which its name does not.
    entry = wish.algorithm != AUTO and calibrated_entry(experiment, wish.algorithm, wish.parameters)
    key = sidebar.result_key(experiment, "predict", entry and entry.key, about)
    title = f"Labelling {counted(len(new), 'bag')}"
    return Request(key, title, label, QUICK, experiment.workspace.scope, _PATIENCE_SECONDS)


def command(wish: Wish, experiment: Experiment, words: Sequence[str], **flags: object) -> list[str]:
    """`words` name the training set and the new bags."""
    is_open = [
        key for key in ("scaling", "distance") if wish.algorithm == AUTO and not state.text(key)
    ]
    return predict_command(
        words, experiment, wish.parameters, is_open, algorithm=wish.algorithm, **flags
    )


def describe(labeller: Labeller) -> None:
    terms = "Micro F1", "Average precision"
    with st.container(key="quality"):
        st.markdown(
            plain(f"{describe_model(labeller)} {describe_quality(labeller)}"),
            help="\n\n".join(f"{term}: {meaning(term)}" for term in terms),
        )


def save_button(labeller: Labeller, data: Dataset) -> None:
    display.download(
        "Save",
        lambda: export_bytes(with_choices_saved(data, labeller.experiment, labeller.entry), "miml"),
        display.file_name("model.miml"),
        "application/octet-stream",
        icon=":material/save:",
        # A set holds no code, so it cannot keep a distance of the user's.
        disabled=not isinstance(labeller.experiment.settings.distance, str),
    )
