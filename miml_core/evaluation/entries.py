"""Names become estimators here. Everything after this sees objects, ours and a user's alike."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from sklearn.pipeline import Pipeline

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import holds_foreign_code, holds_unguarded_code, key_of
from miml_core._runtime.processes import stoppable
from miml_core.evaluation.experiment import Experiment, Overrides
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


@dataclass(frozen=True)
class Entry:
    """An unfitted estimator under the name that its rows get.

    `values` has, if it was built from a name, the parameters of each of that name's owners.
    """

    name: str
    key: str
    estimator: Any = field(compare=False)
    values: Overrides = field(compare=False)

    @classmethod
    def of(cls, name: str, estimator: Any, values: Overrides | None = None) -> "Entry":
        return cls(name, key_of(estimator), estimator, values or {})

    @property
    def is_foreign(self) -> bool:
        """Whether it runs code other than ours, whose results must not be kept on disk."""
        return holds_foreign_code(self.estimator)

    def run(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call a function that uses the estimator, in such a way that it can be stopped."""
        work = partial(function, *arguments)
        return stoppable(work) if holds_unguarded_code(self.estimator) else work()


def build_step(experiment: Experiment, owner: str, values: Mapping[str, Any]) -> Any:
    kind = estimator_class(owner)
    step = kind(**values)
    protocol = vars(experiment.settings) | {"split": experiment.inner_split}
    for name, parameter in declared_parameters(kind).items():
        if parameter.follows_protocol:
            step.set_params(**{name: protocol[name]})
    if "random_state" in step.get_params():
        step.set_params(random_state=experiment.settings.seed)
    return step


def make_entry(
    experiment: Experiment, algorithm: Any, parameters: Overrides | None = None, name: str = ""
) -> Entry:
    """A name takes the experiment's presets and settings, and `parameters`. An estimator is used
    as it is, except that the experiment's seed goes to any `random_state` that is None."""
    if not isinstance(algorithm, str):
        estimator = _seeded_copy(algorithm, experiment.settings.seed)
        _share_distances(experiment, algorithm, estimator)
        return Entry.of(name or _class_names(estimator), estimator)
    base, *suffixes = owners_in(algorithm)
    require_classifier(base)
    values = {owner: experiment.values(owner, parameters) for owner in (base, *suffixes)}
    estimator = build_step(experiment, base, values[base])
    for suffix in suffixes:
        added = build_step(experiment, suffix, values[suffix])
        if suffix in LEARNERS:
            estimator = after_learner(added, estimator, short_name(suffix))
        else:
            estimator = added.set_params(estimator=estimator)
    _share_distances(experiment, estimator, estimator)
    return Entry.of(name or algorithm, estimator, values)


def after_learner(learner: Any, estimator: Any, name: str) -> Pipeline:
    if isinstance(learner, type):
        raise MIMLError(f"{learner.__name__} is a class. Write {learner.__name__}() instead.")
    if not all(hasattr(learner, method) for method in ("fit", "transform", "get_params")):
        raise MIMLError(
            f"{type(learner).__name__} is no scikit-learn transformer of bags: it needs fit, "
            "transform and get_params."
        )
    return Pipeline([(name, learner), ("classifier", estimator)])


def _share_distances(experiment: Experiment, original: Any, copy: Any) -> None:
    """Distances are read off the original, since two copies of one would pass for two."""
    for given, part in zip(parts_of(original), parts_of(copy), strict=True):
        kind: type = type(part)
        for name, parameter in declared_parameters(kind).items():
            if isinstance(parameter, DistanceChoice):
                setattr(part, name, experiment.shared_distance(getattr(given, name)))


def _seeded_copy(estimator: Any, seed: int) -> Any:
    if isinstance(estimator, type):
        raise MIMLError(f"{estimator.__name__} is a class. Write {estimator.__name__}() instead.")
    can_score = any(hasattr(estimator, way) for way in ("decision_function", "predict_proba"))
    if not (can_score and hasattr(estimator, "get_params")):
        raise MIMLError(
            f"A {type(estimator).__name__} is neither an algorithm's name nor a scikit-learn "
            "classifier with decision_function or predict_proba."
        )
    return seeded_clone(estimator, lambda: seed)


def _class_names(estimator: Any) -> str:
    *front, last = steps_of(estimator)
    return "+".join(type(step).__name__ for step in (last, *front))


def make_entries(
    experiment: Experiment,
    algorithms: Any,
    parameters: Overrides | None = None,
    **everywhere: Any,
) -> list[Entry]:
    """`algorithms` are names and estimators, or a mapping from titles to those.

    `everywhere` sets a parameter, such as r, for each named algorithm that has it.
    """
    if isinstance(algorithms, str) or hasattr(algorithms, "fit"):
        algorithms = [algorithms]
    titled = list(
        algorithms.items() if isinstance(algorithms, Mapping) else (("", a) for a in algorithms)
    )
    if not titled:
        raise MIMLError("Name at least one algorithm.")
    merged = {owner: dict(values) for owner, values in (parameters or {}).items()}
    for owner in merged:
        estimator_class(owner)
    for base in (owners_in(one)[0] for _, one in titled if isinstance(one, str)):
        for name, value in everywhere.items():
            if value is not None and name in parameters_of(base):
                merged.setdefault(base, {}).setdefault(name, value)
    entries = (make_entry(experiment, one, merged, str(title)) for title, one in titled)
    return _named_apart(list(dict.fromkeys(entries)))


def _named_apart(entries: list[Entry]) -> list[Entry]:
    """Estimators of one class are told apart by their parameters, or failing that by a number."""
    for rename in (
        lambda entry, _: "+".join(
            " ".join(repr(s).split()) for s in steps_of(entry.estimator)[::-1]
        ),
        lambda entry, number: f"{entry.name} ({number})",
    ):
        uses = Counter(entry.name for entry in entries)
        entries = [
            replace(entry, name=rename(entry, number)) if uses[entry.name] > 1 else entry
            for number, entry in enumerate(entries, 1)
        ]
    return entries


def refuse_unused(entries: Sequence[Entry], **for_names: Any) -> None:
    """Settings that shape only named algorithms must not be dropped without a word."""
    given = [name for name, value in for_names.items() if value is not None]
    if given and not any(entry.values for entry in entries):
        raise MIMLError(
            f"{given[0]}= applies to algorithms given by name. Set it on the estimator itself."
        )
