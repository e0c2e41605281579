"""Ways of measuring between a set's bags, written like "learned,distance=maximal"."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import BaseEstimator

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core.datasets.choices import DISTANCES, GENERATORS, OFFERED_DISTANCES, SCALINGS
from miml_core.evaluation.entries import Algorithm, Entry, entry_with_learner
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.models.registry import LEARNERS, short_name, spelled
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
    """One way to find neighbors: a metric, a distance, a scaling and a generator.

    A field that is None takes the experiment's value, except that another generator's bags come
    with their own scaling. `learned` is False for no learner, True for the paper's, another's
    name, or a transformer.
    """

    learned: bool | Algorithm = False
    generator: str | None = None
    scaling: str | None = None
    distance: Distance | None = None

    @classmethod
    def of(cls, given: "DistanceSpec | Distance | BaseEstimator") -> "DistanceSpec":
        """Make a spec from its text, a transformer of bags, or a distance of the user's."""
        if isinstance(given, DistanceSpec):
            return given
        if isinstance(given, str):
            return cls.parse(given)
        is_distance = callable(given) and not hasattr(given, "fit")
        return cls(distance=as_setting(given)) if is_distance else cls(given)

    @classmethod
    def parse(cls, text: str) -> "DistanceSpec":
        """Read a text such as "learned,distance=maximal"."""
        fields: dict[str, Any] = {}
        for part in filter(None, map(str.strip, text.split(","))):
            name, _, value = map(spelled, part.partition("="))
            if not value and (name in _METRICS or name in LEARNERS):
                fields["learned"] = _METRICS.get(name, name)
            elif name in _CHOICES:
                require_choice(name, value, _CHOICES[name])
                fields[name] = value
            else:
                raise MIMLError(
                    f"{part!r} is no part of a side. Write euclidean, learned or nca, then any of "
                    "distance=, scaling= and generator=, as in learned,distance=maximal."
                )
        return cls(**fields)

    @property
    def learner(self) -> str:
        """The learner's name, as a suffix has it; empty if there is none."""
        if isinstance(self.learned, bool):
            return "metric" if self.learned else ""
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
        spec, usual = self.within(experiment), experiment.settings.distance
        if spec.distance is None and usual not in DISTANCES:
            spec = replace(spec, distance=usual)
        return spec.title

    def within(self, experiment: Experiment) -> "DistanceSpec":
        """Leave out what only repeats the experiment's own settings."""
        usual = vars(experiment.settings) | {"generator": experiment.data.generator}
        if self.generator not in (None, usual["generator"]):
            usual["scaling"] = None
        # A spec's text has only the name of a distance that the experiment has as an object.
        repeated: dict[str, Any] = {
            name: None
            for name in _CHOICES
            if getattr(self, name) in (usual[name], getattr(usual[name], "name", None))
        }
        return replace(self, **repeated)

    def entry(self, experiment: Experiment, algorithm: str, parameters: Overrides | None) -> Entry:
        """Make the entry of an algorithm behind this spec's learner."""
        learner = self.learner if isinstance(self.learned, bool) else self.learned
        return entry_with_learner(experiment, algorithm, learner, parameters)

    def applied(self, experiment: Experiment) -> Experiment:
        """Give the experiment this spec's bags, scaling and distance, on the same folds."""
        changes = {
            name: getattr(self, name) for name in ("scaling", "distance") if getattr(self, name)
        }
        if self.generator:
            experiment = experiment.rebagged(self.generator)
            changes["scaling"] = self.scaling
        return experiment.changed(**changes) if changes else experiment


USUAL_SPECS = (DistanceSpec(), DistanceSpec(learned=True))


def learner_specs() -> list[DistanceSpec]:
    """List the Euclidean spec, and one for each learner that has a name."""
    return [DistanceSpec(), *(DistanceSpec(_METRICS.get(name, name)) for name in LEARNERS)]
