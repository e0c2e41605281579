"""A labelling model in words, for whoever gets its predictions."""

import pandas as pd

from miml_core import __version__
from miml_core.labelling.labeller import Labeller
from miml_core.labelling.trust import Promise
from miml_core.models.registry import title_of


def describe_model(labeller: Labeller) -> str:
    data, now = labeller.experiment.data, labeller.experiment.settings
    parts = [title_of(labeller.entry.name.removesuffix("+calibrated")), f"scaling {now.scaling}"]
    parts += [f"bags by {data.generator}"] * bool(data.generator)
    rule = labeller.entry.values.get("calibrated", {}).get("decide_by", "hamming")
    parts += ["deciding by F1"] * (rule != "hamming")
    choice = f" It was chosen among {labeller.n_candidates} by cross-validation."
    learned = f"{', '.join(parts)}; learned from {len(data):,} labelled bags."
    return learned + choice * (labeller.n_candidates > 1)


def describe_quality(labeller: Labeller) -> str:
    if labeller.fault:
        return labeller.fault
    who = "neither the choice nor the model" if labeller.n_candidates > 1 else "it never"
    found = labeller.quality
    return (
        f"On labelled bags that {who} saw, micro F1 is {found['micro_f1']:.2f} and average "
        f"precision {found['average_precision']:.2f}."
    )


def describe_curve(curve: pd.DataFrame) -> str:
    """Whether more labels are likely to help, going by the gain from half the bags to all."""
    if len(curve) < 3:
        return "These are too few bags to tell whether more labels would help."
    half, whole = curve.iloc[-3], curve.iloc[-1]
    gain = whole["average_precision"] - half["average_precision"]
    step = (
        f"From {half['bags']:.0f} training bags to {whole['bags']:.0f}, the held-out average "
        f"precision changes by {gain:+.2f}"
    )
    if gain > max(whole["error"], 0.01):
        return f"{step}, so more labels are likely to help."
    return f"{step}, which is no clear gain."


def model_card(labeller: Labeller, promise: Promise | None = None) -> list[pd.DataFrame]:
    """What made the predictions, and each label's precision and recall on held-out bags."""
    experiment, values = labeller.experiment, labeller.entry.values
    settings = (f"{owner}.{name}={v}" for owner, own in values.items() for name, v in own.items())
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
