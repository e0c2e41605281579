"""Names become estimators here. Everything after this sees objects, ours and a user's alike."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import holds_foreign_code, holds_unguarded_code, key_of
from miml_core._runtime.processes import stoppable
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.grids import Grid, distinct_values, has_parameter
from miml_core.models.grids import declared_grid
from miml_core.models.parameters import DistanceChoice, declared_parameters
from miml_core.models.pipelines import parts_of, steps_of
from miml_core.models.registry import (
    LEARNERS,
    estimator_class,
    owners_in,
    parameters_of,
    require_classifier,
    short_name,
)
from miml_core.models.seeding import seeded_clone

T = TypeVar("T")
Algorithm: TypeAlias = str | BaseEstimator
"""A name such as "miml-knn+metric", or an estimator."""
Algorithms: TypeAlias = Algorithm | Iterable[Algorithm] | Mapping[str, Algorithm]
"""One algorithm, several, or several by their titles."""


@dataclass(frozen=True)
class Entry:
    """An entry is an unfitted estimator under the name that its rows get.

    If it was built from a name, `values` has the parameters of the algorithm and of each suffix.
    """

    name: str
    key: str
    estimator: BaseEstimator = field(compare=False)
    values: Overrides = field(compare=False)

    @classmethod
    def of(cls, name: str, estimator: BaseEstimator, values: Overrides | None = None) -> "Entry":
        return cls(name, key_of(estimator), estimator, values or {})

    @property
    def is_foreign(self) -> bool:
        """Whether it runs code other than ours, whose results must not be kept on disk."""
        return holds_foreign_code(self.estimator)

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Call a function that uses the estimator, in such a way that it can be stopped."""
        work = partial(function, *arguments)
        return stoppable(work) if holds_unguarded_code(self.estimator) else work()


def build_step(
    experiment: Experiment, owner: str, parameters: Overrides | None = None
) -> BaseEstimator:
    """Make the estimator of an algorithm's or a suffix's name, with the experiment's settings."""
    step = estimator_class(owner)(**experiment.values(owner, parameters))
    protocol = vars(experiment.settings) | {"split": experiment.inner_split}
    for name, parameter in declared_parameters(estimator_class(owner)).items():
        if parameter.follows_protocol:
            step.set_params(**{name: protocol[name]})
    if "random_state" in step.get_params():
        step.set_params(random_state=experiment.settings.seed)
    return step


def make_entry(
    experiment: Experiment,
    algorithm: Algorithm,
    parameters: Overrides | None = None,
    name: str = "",
) -> Entry:
    """Make the entry of one algorithm.

    A name takes the experiment's presets and settings, and `parameters`. An estimator is used as
    it is, except that the experiment's seed goes to any `random_state` that is None.
    """
    if not isinstance(algorithm, str):
        _require_instance(algorithm)
        can_score = hasattr(algorithm, "decision_function") or hasattr(algorithm, "predict_proba")
        if not (can_score and hasattr(algorithm, "get_params")):
            raise MIMLError(
                f"A {type(algorithm).__name__} is neither an algorithm's name nor a scikit-learn "
                "classifier with decision_function or predict_proba."
            )
        estimator = seeded_clone(algorithm, lambda: experiment.settings.seed)
        _share_distances(experiment, algorithm, estimator)
        *transformers, classifier = (type(step).__name__ for step in steps_of(estimator))
        return Entry.of(name or "+".join([classifier, *transformers]), estimator)
    base, *suffixes = owners = owners_in(algorithm)
    require_classifier(base)
    estimator = build_step(experiment, base, parameters)
    for suffix in suffixes:
        step = build_step(experiment, suffix, parameters)
        if suffix in LEARNERS:
            estimator = _after_learner(step, estimator, short_name(suffix))
        else:
            estimator = step.set_params(estimator=estimator)
        if suffix == "tuned":
            step.grid = {
                parameter: distinct_values(parameter, values)
                for parameter, values in _asked_grid(parameters).items()
                if has_parameter(step.estimator, parameter)
            } or None
    _share_distances(experiment, estimator, estimator)
    values = {owner: experiment.values(owner, parameters) for owner in owners}
    return Entry.of(name or algorithm, estimator, values)


def entry_with_learner(
    experiment: Experiment,
    algorithm: Algorithm,
    learner: Algorithm,
    parameters: Overrides | None = None,
) -> Entry:
    """Make the entry of an algorithm behind a metric learner, or behind none if that is ""."""
    if learner and isinstance(learner, str) and isinstance(algorithm, str):
        return make_entry(experiment, f"{algorithm}+{learner}", parameters)
    entry = make_entry(experiment, algorithm, parameters)
    if learner == "":
        return entry
    if isinstance(learner, str):
        learner = build_step(experiment, learner, parameters)
    pipeline = _after_learner(learner, entry.estimator, "metric")
    seeded = seeded_clone(pipeline, lambda: experiment.settings.seed)
    return Entry.of(entry.name, seeded, entry.values)


def _require_instance(estimator: BaseEstimator) -> None:
    if isinstance(estimator, type):
        raise MIMLError(f"{estimator.__name__} is a class. Write {estimator.__name__}() instead.")


def _after_learner(learner: BaseEstimator, classifier: BaseEstimator, name: str) -> Pipeline:
    _require_instance(learner)
    if not all(hasattr(learner, method) for method in ("fit", "transform", "get_params")):
        raise MIMLError(
            f"{type(learner).__name__} is no scikit-learn transformer of bags: it needs fit, "
            "transform and get_params."
        )
    return Pipeline([(name, learner), ("classifier", classifier)])


def _share_distances(experiment: Experiment, original: BaseEstimator, copy: BaseEstimator) -> None:
    """Give `copy` the experiment's form of each distance, so that it is measured only once."""
    # They are read off the original, since two copies of one distance would pass for two.
    for given, part in zip(parts_of(original), parts_of(copy), strict=True):
        for name, parameter in declared_parameters(part.__class__).items():
            if isinstance(parameter, DistanceChoice):
                setattr(part, name, experiment.shared_distance(getattr(given, name)))


def make_entries(
    experiment: Experiment,
    algorithms: Algorithms,
    parameters: Overrides | None = None,
    r: int | None = None,
    c: int | None = None,
) -> list[Entry]:
    """Make an entry for each distinct algorithm. `r` and `c` go to named ones that have them."""
    if isinstance(algorithms, str) or hasattr(algorithms, "fit"):
        algorithms = [algorithms]
    if isinstance(algorithms, Mapping):
        titled = list(algorithms.items())
    else:
        titled = [("", algorithm) for algorithm in algorithms]
    if not titled:
        raise MIMLError("Name at least one algorithm.")
    for owner in parameters or {}:
        estimator_class(owner)  # refuses an unknown one
    entries = [
        make_entry(experiment, algorithm, with_counts(parameters, algorithm, r, c), str(title))
        for title, algorithm in titled
    ]
    for name in _asked_grid(parameters):
        if not any(name in (tuning_grid(entry) or ()) for entry in entries if entry.values):
            raise MIMLError(
                f"The grid names {name!r}, but no algorithm with +tuned has that parameter. "
                "Check its spelling, or add +tuned to an algorithm that has it."
            )
    # Estimators of one class are told apart by their parameters, or failing that by a number.
    entries = list(dict.fromkeys(entries))
    uses = Counter(entry.name for entry in entries)
    names = numbered_apart(
        [_spelled_out(entry.estimator) if uses[entry.name] > 1 else entry.name for entry in entries]
    )
    return [replace(entry, name=name) for entry, name in zip(entries, names, strict=True)]


def _spelled_out(estimator: BaseEstimator) -> str:
    return "+".join(" ".join(repr(step).split()) for step in reversed(steps_of(estimator)))


def numbered_apart(names: Sequence[Any]) -> list[Any]:
    """Add its place in the list to each name that occurs more than once."""
    return [
        f"{name} ({number})" if names.count(name) > 1 else name
        for number, name in enumerate(names, 1)
    ]


def with_counts(
    parameters: Overrides | None, algorithm: Algorithm, r: int | None = None, c: int | None = None
) -> Overrides:
    """Add `r` and `c` to the parameters, if the algorithm has them and they are not set there."""
    parameters = dict(parameters or {})
    if isinstance(algorithm, str):
        base = owners_in(algorithm)[0]
        for name, count in (("r", r), ("c", c)):
            if count is not None and name in parameters_of(base):
                parameters[base] = {name: count, **parameters.get(base, {})}
    return parameters


def _asked_grid(parameters: Overrides | None) -> Grid:
    grid = (parameters or {}).get("tuned", {}).get("grid") or {}
    if not isinstance(grid, Mapping):
        raise MIMLError('A grid maps parameters to their values, as in {"r": [2, 4]}.')
    return grid


def tuning_grid(entry: Entry) -> Grid | None:
    """Give the values that an entry's tuning tries, by parameter; None if it is not tuned.

    Where the grid is the one that the classifier declares, the entry's own setting is tried too.
    """
    for part in parts_of(entry.estimator):
        if isinstance(part, estimator_class("tuned")):
            return declared_grid(part.estimator) if part.grid is None else part.grid
    return None


def refuse_unused(entries: Sequence[Entry], **for_names: object) -> None:
    """Refuse arguments that shape only named algorithms, if no algorithm is given by name."""
    for name, value in for_names.items():
        if value is not None and not any(entry.values for entry in entries):
            raise MIMLError(
                f"{name}= applies to algorithms given by name. Set it on the estimator itself."
            )
