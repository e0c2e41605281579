"""What a sweep can vary besides parameters: the algorithm, its metric, and the experiment."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import SCALINGS
from miml_core.evaluation.entries import Entry, after_learner, build_step, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.models.parameters import OWN_DISTANCE, OneOf, Parameter, Whole
from miml_core.models.pipelines import parameter_path
from miml_core.models.registry import (
    ALGORITHMS,
    LEARNERS,
    REFERENCE,
    WRAPPERS,
    owners_in,
    parameters_of,
    spelled,
)
from miml_core.models.seeding import seeded_clone

HANDICAPS = ("training_size", "label_noise")
"""Settings that make the task harder, so that none of their values is the one to pick."""
_LEARNERS_BY_WORD = {"euclidean": "", "none": "", "learned": "metric"}
_SMALLEST_USUAL_SIZE = 25


@dataclass(frozen=True)
class _Size(Whole):
    def values_to_try(self, present: Any, n_bags: int) -> tuple[int, ...]:
        """`present` is the fewest training bags that the algorithms need, if that is known."""
        least = max(n_bags // 32, min(_SMALLEST_USUAL_SIZE, n_bags // 2), present or self.low)
        sizes = (int(float(f"{size:.2g}")) for size in np.geomspace(least, n_bags, 5)[:-1])
        return tuple(sorted({min(max(size, least), n_bags) for size in sizes} | {n_bags}))


@dataclass(frozen=True)
class _Parsed(Parameter):
    """A setting whose values are checked where they are used."""

    read: Callable[[str], Any]

    def check(self, value: Any) -> None:
        pass

    def parse(self, typed: str) -> Any:
        return self.read(typed)

    def _alternatives(self, present: Any) -> Iterable[Any]:
        return self.grid


def _share(typed: str) -> float:
    with suppress(ValueError):
        if 0 <= (share := float(typed.strip("% ")) / (100 if "%" in typed else 1)) <= 1:
            return share
    raise MIMLError(f"label_noise must be a share from 0 to 1, not {typed!r}.")


def _metric(typed: str) -> str:
    learner_of(spelled(typed))
    return spelled(typed)


def learner_of(metric: str) -> str:
    """The suffix that a metric's word stands for; empty for the Euclidean one."""
    if (learner := _LEARNERS_BY_WORD.get(metric, metric)) not in ("", *LEARNERS):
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
    "training_size": _Size(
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
SETTINGS: dict[str, Parameter] = {name: replace(one, name=name) for name, one in _ALL.items()}


def is_setting(name: str, algorithm: Any) -> bool:
    """An algorithm's own parameter goes before a setting of the same name."""
    if name not in SETTINGS:
        return False
    if isinstance(algorithm, str):
        return name not in parameters_of(owners_in(algorithm)[0])
    with suppress(MIMLError):
        return not parameter_path(algorithm, name)
    return name != "distance"


def under_settings(
    experiment: Experiment, algorithm: Any, parameters: Overrides, cell: Mapping[str, Any]
) -> tuple[Experiment, Entry]:
    """The experiment and the estimator at one combination of settings."""
    changes = dict(cell)
    algorithm, metric = changes.pop("algorithm", algorithm), changes.pop("metric", "euclidean")
    size, most = changes.get("training_size"), max(len(one.train) for one in experiment.splits)
    own = experiment.changed(**changes, fit_to_size=False)
    if size is not None and size > most:
        raise MIMLError(f"training_size is {size:,}, but a fold has only {most:,} training bags.")
    learner = learner_of(metric) if isinstance(metric, str) else metric
    if isinstance(algorithm, str):
        base, *suffixes = owners_in(algorithm)
        if "metric" in cell and set(suffixes) - set(WRAPPERS):
            raise MIMLError(f"{algorithm} has its metric. Sweep the metric of {base}.")
        if "distance" in cell and "distance" in parameters_of(base):
            given = {**parameters.get(base, {}), "distance": cell["distance"]}
            parameters = {**parameters, base: given}
        if learner and isinstance(learner, str):
            algorithm, learner = f"{algorithm}+{learner}", ""
    entry = make_entry(own, algorithm, parameters)
    if learner == "":
        return own, entry
    if isinstance(learner, str):
        learner = build_step(own, learner, own.values(learner, parameters))
    pipeline = after_learner(learner, entry.estimator, "metric")
    return own, Entry.of(entry.name, seeded_clone(pipeline, lambda: own.settings.seed))
