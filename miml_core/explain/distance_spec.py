"""Ways of measuring between a set's bags, written like "learned,distance=maximal"."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.keys import key_of
from miml_core.datasets.choices import DISTANCES, GENERATORS, OFFERED_DISTANCES, SCALINGS
from miml_core.evaluation.entries import Entry, after_learner, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.media.bagging import rebag
from miml_core.models.registry import LEARNERS, short_name, spelled
from miml_core.models.seeding import seeded_clone
from miml_core.neighbors.distances import Distance, as_setting

EUCLIDEAN, LEARNED = "Euclidean", "Learned"
_METRICS = {"euclidean": False, "learned": True, "metric": True}
_TITLES = {"": EUCLIDEAN, "metric": LEARNED, "nca": "NCA"}
_CHOICES: dict[str, Mapping[str, str]] = {
    "generator": GENERATORS,
    "scaling": SCALINGS,
    "distance": OFFERED_DISTANCES,
}
_IN_A_TITLE = {
    "none": "unscaled",
    "minmax": "min-max",
    "standard": "standardized",
    "unit": "unit length",
}


@dataclass(frozen=True)
class DistanceSpec:
    """What is None follows the experiment, except that other bags come with their own scaling.

    `learned` is False for no learner, True for the paper's, another's name, or a transformer.
    """

    learned: Any = False
    generator: str | None = None
    scaling: str | None = None
    distance: Distance | None = None

    @classmethod
    def of(cls, given: Any) -> "DistanceSpec":
        """From its text, a transformer of bags, or a distance of the user's."""
        if isinstance(given, str | DistanceSpec):
            return cls.parse(given) if isinstance(given, str) else given
        is_distance = callable(given) and not hasattr(given, "fit")
        return cls(distance=as_setting(given)) if is_distance else cls(given)

    @classmethod
    def parse(cls, text: str) -> "DistanceSpec":
        view = cls()
        for part in filter(None, map(str.strip, text.split(","))):
            name, _, value = map(spelled, part.partition("="))
            if not value and (name in _METRICS or name in LEARNERS):
                view = replace(view, learned=_METRICS.get(name, name))
            elif name in _CHOICES:
                require_choice(name, value, _CHOICES[name])
                view = view._with({name: value})
            else:
                raise MIMLError(
                    f"{part!r} is no part of a view. Write euclidean, learned or nca, then any of "
                    "distance=, scaling= and generator=, as in learned,distance=maximal."
                )
        return view

    def _with(self, changes: dict[str, Any]) -> "DistanceSpec":
        return replace(self, **changes)

    @property
    def learner(self) -> str:
        """The learner's name, as a suffix has it; empty if there is none."""
        if isinstance(self.learned, bool):
            return "metric" * self.learned
        return self.learned if isinstance(self.learned, str) else type(self.learned).__name__

    def __str__(self) -> str:
        parts = (f"{name}={getattr(self, name)}" for name in _CHOICES if getattr(self, name))
        return ",".join([_TITLES.get(self.learner, "").lower() or self.learner, *parts])

    @property
    def title(self) -> str:
        distance = short_name(str(self.distance or ""))
        # A distance of the user's may measure instances in any way.
        is_own = not self.learner and self.distance not in (None, *DISTANCES)
        parts = (
            distance if is_own else _TITLES.get(self.learner) or short_name(self.learner),
            self.generator and f"{self.generator} bags",
            self.scaling and _IN_A_TITLE.get(self.scaling, self.scaling),
            f"{_IN_A_TITLE.get(distance, distance)} distance" if distance and not is_own else "",
        )
        return ", ".join(filter(None, parts))

    def title_in(self, experiment: Experiment) -> str:
        """Give the title of this side, which names a user's distance even if both sides have it."""
        view, usual = self.within(experiment), experiment.settings.distance
        if view.distance is None and usual not in DISTANCES:
            view = replace(view, distance=usual)
        return view.title

    def within(self, experiment: Experiment) -> "DistanceSpec":
        """Without what only repeats the experiment's own settings."""
        usual = vars(experiment.settings) | {"generator": experiment.data.generator}
        if self.generator not in (None, usual["generator"]):
            usual["scaling"] = None
        same = [name for name in _CHOICES if _is_same(getattr(self, name), usual[name])]
        return self._with(dict.fromkeys(same))

    def entry(self, experiment: Experiment, algorithm: str, parameters: Overrides | None) -> Entry:
        if isinstance(self.learned, bool | str):
            name = "+".join(filter(None, [algorithm, self.learner]))
            return make_entry(experiment, name, parameters)
        plain = make_entry(experiment, algorithm, parameters)
        pipeline = after_learner(self.learned, plain.estimator, self.learner)
        seeded = seeded_clone(pipeline, lambda: experiment.settings.seed)
        return Entry.of(f"{algorithm}+{self.learner}", seeded, plain.values)

    def _bags_key(self, experiment: Experiment) -> str:
        data = experiment.data
        return key_of("rebagged", data.digest, data.bag_ids, data.label_names, self.generator)

    def applied(self, experiment: Experiment) -> Experiment:
        """The experiment as this view has it, on the same folds."""
        changes = {name: getattr(self, name) for name in ("scaling", "distance")}
        changes = {name: value for name, value in changes.items() if value}
        if generator := self.generator:
            data = experiment.workspace.cached(
                self._bags_key(experiment), lambda: rebag(experiment.data, generator)
            )
            changes = {"data": data, "scaling": None} | changes
        return experiment.changed(**changes) if changes else experiment


def _is_same(own: Any, usual: Any) -> bool:
    """A view's text has only the name of a distance that the experiment has as an object."""
    return bool(own == usual or own == getattr(usual, "name", usual))


USUAL_SPECS = (DistanceSpec(), DistanceSpec(learned=True))


def learner_specs() -> list[DistanceSpec]:
    """The Euclidean view, and one for each learner that has a name."""
    return [DistanceSpec(), *(DistanceSpec(_METRICS.get(name, name)) for name in LEARNERS)]


def both_distances(
    experiment: Experiment, algorithm: str, parameters: Overrides | None = None
) -> dict[str, Entry]:
    return {view.title: view.entry(experiment, algorithm, parameters) for view in USUAL_SPECS}
