"""Sentences that several views use to say what a result is of."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from miml_core._runtime.wording import counted
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.splitting import HOLDOUT_SHARE, ListedFolds
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.protocol.folds import BY_DETAIL, default_split
from miml_core.models.registry import owner_title, parameter_of

if TYPE_CHECKING:  # The sidebar needs this module before scikit-learn has loaded.
    from miml_core.evaluation.entries import Entry


def describe_folds(data: Dataset, folds: object, split: str | None = None, repeats: int = 1) -> str:
    if isinstance(folds, ListedFolds):
        return f"{counted(len(folds.pairs), 'fold')} from {Path(folds.source).name}"
    if folds == "published" and data.folds is not None:
        count = data.folds.max() + 1
        return "the published split" if count == 1 else f"{count} published folds"
    kind, again = split or default_split(data), f" repeated {repeats} times" if repeats > 1 else ""
    if kind.startswith(BY_DETAIL):
        kind, again = "grouped", f" by {kind.removeprefix(BY_DETAIL)}{again}"
    if folds == "holdout":
        return f"a {kind} {HOLDOUT_SHARE:.0%} holdout{again}".replace("a random", "a")
    return f"{folds} {kind} folds{again}"


def describe_protocol(experiment: Experiment, swept: Collection[str] = ()) -> str:
    settings, split = experiment.settings, experiment.asked_split or experiment.settings.split
    parts = {
        "scaling": f"scaling {settings.scaling}",
        "distance": f"{settings.distance} distance",
        "folds": describe_folds(experiment.data, settings.folds, split, settings.repeats),
        "seed": f"seed {settings.seed}",
    }
    if "generator" in swept and settings.scaling == experiment.data.presets.scaling:
        parts["scaling"] = "each generator's own scaling"
    if settings.summarize:
        parts["summarize"] = f"at most {counted(settings.summarize, 'instance')} per bag"
    if settings.dimensions:
        parts["dimensions"] = f"at most {counted(settings.dimensions, 'dimension')}"
    return ", ".join(part for name, part in parts.items() if name not in swept)


def _parameter_in_words(owner: str, name: str) -> str:
    if name.startswith(("n_", "max_")):
        return parameter_of(owner, name).title.lower()
    # An algorithm has "distance" among its parameters only if it ignores the experiment's.
    return "its own bag distance" if name == "distance" else name


def describe_parameters(entries: Sequence["Entry"]) -> str:
    """Name each algorithm's parameters, except for switches that are off."""
    sentences = {}
    for owner, values in (pair for entry in entries for pair in entry.values.items()):
        settings = ", ".join(
            f"{_parameter_in_words(owner, name)} = {value}".replace("_", " ")
            for name, value in values.items()
            if value is not False
        )
        if settings:
            sentences[owner] = f"{owner_title(owner)}: {settings}."
    return " ".join(sentences.values())


def unranked_note(rows: pd.DataFrame) -> str:
    """Count the test bags that cannot be ranked, each once; empty if there are none."""
    folds = rows.drop_duplicates("fold")
    count = (folds[folds["repeat"] == 1] if "repeat" in folds else folds)["unranked_bags"].sum()
    if not count:
        return ""
    return (
        "Test bags with no label or every label, left out of one-error, coverage, ranking loss and "
        f"average precision: {count:,}."
    )
