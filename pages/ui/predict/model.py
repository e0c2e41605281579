"""The algorithm that labels: choosing it, its quality, and saving the choice."""

import streamlit as st

from miml_core.datasets import Dataset
from miml_core.evaluation import Comparison, Entry, Experiment, make_entry, outcome_rows
from miml_core.io import export_bytes
from miml_core.labelling import calibrated_entry, with_choices_saved
from miml_core.models import DEFAULT_LABELLER, REFERENCE, is_name, owner_title, owners_in
from miml_core.reporting import describe_folds, fixed, meaning
from pages.ui import comparing, controls, display, gate, parameters
from pages.ui.text import plain

_MEASURES = {"average_precision": "average precision", "hamming_loss": "Hamming loss"}


def choose(experiment: Experiment) -> Entry:
    saved = (experiment.data.presets.algorithm or "").removesuffix("+calibrated")
    if saved and not is_name(saved):
        display.notify(
            f"This set was saved for the algorithm {saved!r}, which is not offered here."
        )
    name = parameters.algorithm_choice(
        "labeller", saved if is_name(saved) else DEFAULT_LABELLER, width=220
    )
    owners = list(dict.fromkeys([*owners_in(name), "calibrated"]))
    parameters.check_address(*owners)
    with st.popover("Parameters", icon=":material/tune:"):
        owner = controls.select(
            "Parameters of", "editing", {one: owner_title(one) for one in owners}
        )
        parameters.editor(experiment, owner)
    return calibrated_entry(experiment, name, parameters.overrides(*owners))


def save_button(data: Dataset, experiment: Experiment, entry: Entry) -> None:
    display.download(
        "Save",
        lambda: export_bytes(with_choices_saved(data, experiment, entry), "miml"),
        display.file_name("model.miml"),
        "application/octet-stream",
        icon=":material/save:",
        # A set holds no code, so it cannot keep a distance of the user's.
        disabled=not isinstance(experiment.settings.distance, str),
    )


def quality(experiment: Experiment, entry: Entry) -> None:
    comparison, entries = Comparison(experiment), [entry, make_entry(experiment, REFERENCE)]
    jobs = gate.run("quality", comparing.comparison_requests(comparison, entries), can_sample=False)
    comparing.show_failures(jobs, "quality-failures")
    now = experiment.settings
    folds = plain(describe_folds(experiment.data, now.folds, now.split, now.repeats))
    with st.container(key="quality"):
        if any(map(comparison.missing_folds, entries)):
            why = "cannot be measured" if any(job.so_far for job in jobs) else "is not known yet"
            st.caption(f"Its quality over {folds} {why}.")
            return
        rows = outcome_rows([one for own in entries for one in comparison.finished(own)], entries)
        ours, prior = (rows[rows["algorithm"] == one.name] for one in entries)
        figures = ", ".join(
            f"{title} **{fixed(ours[name].mean())}**" for name, title in _MEASURES.items()
        )
        guessing = " and ".join(fixed(prior[name].mean()) for name in _MEASURES)
        st.markdown(
            f"On the labelled bags, over {folds}: {figures}. Guessing by how common each label is "
            f"gives {guessing}.",
            help="\n\n".join(
                f"{title.capitalize()}: {meaning(title)}" for title in _MEASURES.values()
            ),
        )
