"""What a sweep can vary besides parameters: the algorithm, its metric, and the bags."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import DISTANCES, OFFERED_DISTANCES, POOLED_DISTANCES, SCALINGS
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import Algorithm, Entry, entry_with_learner
from miml_core.evaluation.experiment import OWN_BAGS, Experiment, Overrides
from miml_core.evaluation.grids import has_parameter, owner_of
from miml_core.media.bagging import generators_for
from miml_core.models.grids import Cell
from miml_core.models.parameters import Parameter, Whole
from miml_core.models.registry import (
    LEARNERS,
    REFERENCE,
    WRAPPERS,
    owners_in,
    parameter_of,
    parameters_of,
    short_name,
    spelled,
    title_of,
)

HANDICAPS = ("training_size", "label_noise")
"""Settings that make the task harder, so that none of their values is the one to pick."""
_LEARNERS_BY_WORD = {"euclidean": "", "none": "", "learned": "metric"}
_SMALLEST_USUAL_SIZE = 25
_TITLES = {
    "metric": {
        "euclidean": "Euclidean",
        "none": "Euclidean",
        "learned": "Learned",
        "metric": "Learned",
        "nca": "NCA",
    },
    "distance": DISTANCES,
    "scaling": SCALINGS,
    "generator": {OWN_BAGS: "own bags"},
}


@dataclass(frozen=True)
class Setting:
    """A setting's `parse` reads a typed value, which is checked where it is used."""

    title: str
    help: str = ""
    parse: Callable[[str], Any] = spelled


def _share(typed: str) -> float:
    with suppress(ValueError):
        share = float(typed.strip("% ")) / (100 if "%" in typed else 1)
        if 0 <= share <= 1:
            return share
    raise MIMLError(f"label_noise must be a share from 0 to 1, not {typed!r}.")


SETTINGS = {
    "algorithm": Setting("Algorithm", parse=lambda typed: "+".join(owners_in(spelled(typed)))),
    "metric": Setting("Metric"),
    "scaling": Setting("Scaling"),
    "distance": Setting("Bag distance"),
    "generator": Setting("Bag generator"),
    "training_size": Setting(
        "Training bags",
        "How many of each fold's training bags are kept. A smaller set is part of a larger one.",
        Whole("", "", 2, 10**7, name="training_size").parse,
    ),
    "label_noise": Setting(
        "Share of wrong labels",
        "The share of the training bags that get another bag's labels. Test bags keep theirs.",
        _share,
    ),
}


def is_setting(name: str, algorithm: Algorithm) -> bool:
    """Tell whether a grid's name is a setting. A parameter of that name goes first."""
    if name not in SETTINGS:
        return False
    if isinstance(algorithm, str):
        return name not in parameters_of(owners_in(algorithm)[0])
    # An estimator keeps its own distance, so the experiment's would change nothing.
    return name != "distance" and not has_parameter(algorithm, name)


def swept_parameter(swept: str, algorithm: str) -> Parameter | Setting:
    """Give the declaration of a grid's name, which has its title and parses its values."""
    if swept == "algorithm" or is_setting(swept, algorithm):
        return SETTINGS[swept]
    return parameter_of(*owner_of(swept, algorithm))


def choices_of(name: str, data: Dataset) -> list[str]:
    """List the words that a setting can take on this set. The usual baseline comes first."""
    choices: Mapping[str, list[str]] = {
        "metric": ["euclidean", *("learned" if each == "metric" else each for each in LEARNERS)],
        "scaling": [data.presets.scaling, *SCALINGS],
        "distance": [*POOLED_DISTANCES, *OFFERED_DISTANCES],
        "generator": [data.generator or OWN_BAGS, *generators_for(data)],
    }
    return list(dict.fromkeys(choices.get(name, ())))


def usual_values(
    experiment: Experiment, name: str, algorithm: str, present: Any = None
) -> list[Any]:
    """List the values that a sweep tries unless it is told others, around the `present` one."""
    n_bags, choices = experiment.fewest_training_bags, choices_of(name, experiment.data)
    about = swept_parameter(name, algorithm)
    # MIMLSVM's own `distance` takes the setting's words, but a user's `scaling` may be a number.
    if isinstance(about, Parameter) and about.default not in choices:
        return list(about.values_to_try(present or about.default, n_bags))
    match name:
        case "algorithm":
            return ["miml-knn", "pooled-logistic", REFERENCE]
        case "label_noise":
            return [0.0, 0.1, 0.2, 0.4, 0.6]
        case "training_size":  # five sizes, evenly spaced on a log scale
            least = max(n_bags // 32, min(_SMALLEST_USUAL_SIZE, n_bags // 2), present or 2)
            sizes = (int(float(f"{size:.2g}")) for size in np.geomspace(least, n_bags, 5)[:-1])
            return sorted({min(max(size, least), n_bags) for size in sizes} | {n_bags})
        case "distance":
            # It is there because a paper prints it, and is not even zero from a bag to itself.
            choices.remove("minmax")
    return choices[:3] if name == "generator" else choices


def value_title(name: str, value: object) -> str:
    """Give the title of one of a setting's values."""
    if name == "algorithm":
        return title_of(str(value))
    return _TITLES.get(name, {}).get(str(value)) or short_name(str(value))


def in_words(name: str, value: object) -> str:
    """Put a setting's value into words, with the setting's name unless it speaks for itself."""
    title = value_title(name, value)
    return f"{name} = {title}" if name in ("scaling", *HANDICAPS) else title


def under_settings(
    experiment: Experiment,
    algorithm: Algorithm,
    parameters: Overrides,
    cell: Cell,
    distance: object = None,
) -> tuple[Experiment, Entry]:
    """Make the experiment and the entry for one combination of settings.

    `distance` is the one that is swept, whether as a setting or as the algorithm's own parameter.
    """
    changes = dict(cell)
    algorithm, metric = changes.pop("algorithm", algorithm), changes.pop("metric", "euclidean")
    # A vector pooled from a summary would be a worse one, and flatter the bag.
    if distance in POOLED_DISTANCES:
        changes["summarize"] = 0
    changed = experiment.changed(**changes) if changes else experiment
    size, most = changed.training_size, max(len(split.train) for split in experiment.splits)
    if size and size > most:
        raise MIMLError(f"training_size is {size:,}, but a fold has only {most:,} training bags.")
    if isinstance(algorithm, str):
        base, *suffixes = owners_in(algorithm)
        if "metric" in cell and set(suffixes) - set(WRAPPERS):
            raise MIMLError(f"{algorithm} has its metric. Sweep the metric of {base}.")
        if distance and "distance" in parameters_of(base):
            parameters = {**parameters, base: {**parameters.get(base, {}), "distance": distance}}
    if isinstance(metric, str):
        metric = _LEARNERS_BY_WORD.get(metric, metric)
        if metric not in ("", *LEARNERS):
            raise MIMLError(f"Unknown metric {metric!r}. Choose from: euclidean, learned, nca.")
    return changed, entry_with_learner(changed, algorithm, metric, parameters)
