"""What a sweep can vary besides parameters: the algorithm, its metric, and the experiment."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import SCALINGS
from miml_core.evaluation.entries import Algorithm, Entry, entry_with_learner
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.grids import has_parameter, owner_of
from miml_core.models.grids import Cell
from miml_core.models.parameters import OWN_DISTANCE, OneOf, Parameter, Whole
from miml_core.models.registry import (
    ALGORITHMS,
    LEARNERS,
    REFERENCE,
    WRAPPERS,
    owners_in,
    parameter_of,
    parameters_of,
    spelled,
)

HANDICAPS = ("training_size", "label_noise")
"""Settings that make the task harder, so that none of their values is the one to pick."""
_LEARNERS_BY_WORD = {"euclidean": "", "none": "", "learned": "metric"}
_SMALLEST_USUAL_SIZE = 25


@dataclass(frozen=True)
class _TrainingSize(Whole):
    def values_to_try(self, present: int | None, n_bags: int) -> tuple[int, ...]:
        """Space five sizes evenly on a log scale, from at least the `present` one."""
        least = max(n_bags // 32, min(_SMALLEST_USUAL_SIZE, n_bags // 2), present or self.low)
        sizes = (int(float(f"{size:.2g}")) for size in np.geomspace(least, n_bags, 5)[:-1])
        return tuple(sorted({min(max(size, least), n_bags) for size in sizes} | {n_bags}))


@dataclass(frozen=True)
class _Parsed(Parameter):
    """This setting is parsed by `read`, and its values are checked where they are used."""

    read: Callable[[str], Any]

    def check(self, value: object) -> None:
        pass

    def parse(self, typed: str) -> Any:
        return self.read(typed)

    def _alternatives(self, present: object) -> Iterable[Any]:
        return self.grid


def _share(typed: str) -> float:
    with suppress(ValueError):
        share = float(typed.strip("% ")) / (100 if "%" in typed else 1)
        if 0 <= share <= 1:
            return share
    raise MIMLError(f"label_noise must be a share from 0 to 1, not {typed!r}.")


def _metric(typed: str) -> str:
    learner_of(spelled(typed))
    return spelled(typed)


def learner_of(metric: str) -> str:
    """Give the suffix that a metric's word stands for, which is "" for the Euclidean one."""
    learner = _LEARNERS_BY_WORD.get(metric, metric)
    if learner not in ("", *LEARNERS):
        raise MIMLError(f"Unknown metric {metric!r}. Choose from: euclidean, learned, nca.")
    return learner


_ALL = {
    "algorithm": _Parsed(
        "Algorithm",
        f"Any of {', '.join(ALGORITHMS)}.",
        lambda typed: "+".join(owners_in(spelled(typed))),
        grid=("miml-knn", "pooled-logistic", REFERENCE),
    ),
    "metric": _Parsed(
        "Metric",
        "euclidean, or one that is learned from each training fold: learned or nca.",
        _metric,
        grid=("euclidean", "learned", "nca"),
    ),
    "scaling": OneOf("Scaling", f"Any of {', '.join(SCALINGS)}.", SCALINGS),
    "distance": OWN_DISTANCE,
    "training_size": _TrainingSize(
        "Training bags",
        "How many of each fold's training bags are kept. A smaller set is part of a larger one.",
        2,
        10**7,
    ),
    "label_noise": _Parsed(
        "Share of wrong labels",
        "The share of the training bags that get another bag's labels. Test bags keep theirs.",
        _share,
        grid=(0.0, 0.1, 0.2, 0.4, 0.6),
    ),
}
SETTINGS = {name: replace(setting, name=name) for name, setting in _ALL.items()}


def is_setting(name: str, algorithm: Algorithm) -> bool:
    """Tell whether a grid's name is a setting. A parameter of that name goes first."""
    if name not in SETTINGS:
        return False
    if isinstance(algorithm, str):
        return name not in parameters_of(owners_in(algorithm)[0])
    # An estimator keeps its own distance, so the experiment's would change nothing.
    return name != "distance" and not has_parameter(algorithm, name)


def swept_parameter(swept: str, algorithm: str) -> Parameter:
    """Give the declaration of a grid's name, which has its title and parses its values."""
    if swept == "algorithm" or is_setting(swept, algorithm):
        return SETTINGS[swept]
    return parameter_of(*owner_of(swept, algorithm))


def under_settings(
    experiment: Experiment, algorithm: Algorithm, parameters: Overrides, cell: Cell
) -> tuple[Experiment, Entry]:
    """Make the experiment and the entry for one combination of settings."""
    changes = dict(cell)
    algorithm, metric = changes.pop("algorithm", algorithm), changes.pop("metric", "euclidean")
    changed = experiment.changed(**changes)
    size, most = changed.training_size, max(len(split.train) for split in experiment.splits)
    if size and size > most:
        raise MIMLError(f"training_size is {size:,}, but a fold has only {most:,} training bags.")
    if isinstance(algorithm, str):
        base, *suffixes = owners_in(algorithm)
        if "metric" in cell and set(suffixes) - set(WRAPPERS):
            raise MIMLError(f"{algorithm} has its metric. Sweep the metric of {base}.")
        if "distance" in cell and "distance" in parameters_of(base):
            values = {**parameters.get(base, {}), "distance": cell["distance"]}
            parameters = {**parameters, base: values}
    learner = learner_of(metric) if isinstance(metric, str) else metric
    return changed, entry_with_learner(changed, algorithm, learner, parameters)
