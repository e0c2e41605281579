"""A labelling model in words, for whoever gets its predictions."""

import pandas as pd

from miml_core import __version__
from miml_core.labelling.labeller import Labeller
from miml_core.labelling.trust import Promise
from miml_core.models.registry import title_of


def describe_model(labeller: Labeller) -> str:
    """Say which model it is, what it learned from, and whether it was chosen."""
    data, entry = labeller.experiment.data, labeller.entry
    text = title_of(entry.name.removesuffix("+calibrated"))
    text += f" learned from {len(data):,} labelled bags"
    if data.generator:
        text += f", made by {data.generator}"
    text += f", under the scaling “{labeller.experiment.settings.scaling}”."
    if entry.values.get("calibrated", {}).get("decide_by", "hamming") != "hamming":
        text += " It decides by F1."
    if labeller.n_candidates > 1:
        text += f" It was chosen among {labeller.n_candidates} models by cross-validation."
    return text


def describe_quality(labeller: Labeller) -> str:
    """Say how well the model does on held-out bags, or why that cannot be told."""
    who = "neither the choice nor the model" if labeller.n_candidates > 1 else "it never"
    return labeller.fault or (
        f"On labelled bags that {who} saw, micro F1 is {labeller.quality['micro_f1']:.2f} and "
        f"average precision {labeller.quality['average_precision']:.2f}."
    )


def model_card(labeller: Labeller, promise: Promise | None = None) -> list[pd.DataFrame]:
    """Tabulate what made the predictions, and each label's held-out precision and recall."""
    experiment = labeller.experiment
    settings = (
        f"{owner}.{name}={value}"
        for owner, values in labeller.entry.values.items()
        for name, value in values.items()
    )
    facts = {
        "Model": describe_model(labeller),
        "Parameters": ", ".join([*settings, f"seed={experiment.settings.seed}"]),
        "Release": f"MIML Explorer {__version__}",
        "Training set": experiment.data.name,
        "Its digest": experiment.data.digest,
        "Quality": describe_quality(labeller),
        **({"Promise": promise.sentence} if promise else {}),
        "Labels": "The labels in this file are the model's, and no person has checked them.",
    }
    about = pd.DataFrame(facts.items(), columns=["about", "value"])
    return [about] if labeller.fault else [about, labeller.label_report()]
