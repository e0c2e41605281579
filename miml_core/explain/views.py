"""Ways of measuring between a set's bags, written like "learned,distance=maximal"."""

from dataclasses import dataclass, replace
from typing import Any

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.keys import key_of
from miml_core.datasets.choices import DISTANCES, GENERATORS, SCALINGS
from miml_core.evaluation.entries import Entry, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.media.bagging import rebag

EUCLIDEAN, LEARNED = "Euclidean", "Learned"
_METRICS = {"euclidean": False, "learned": True}
_CHOICES = {"generator": GENERATORS, "scaling": SCALINGS, "distance": DISTANCES}
_IN_A_TITLE = {"none": "unscaled", "minmax": "min-max", "standard": "standardized"}


@dataclass(frozen=True)
class View:
    """What is None follows the experiment, except that other bags come with their own scaling."""

    learned: bool = False
    generator: str | None = None
    scaling: str | None = None
    distance: str | None = None

    @classmethod
    def parse(cls, text: str) -> "View":
        view = cls()
        for part in filter(None, map(str.strip, text.lower().split(","))):
            name, _, value = map(str.strip, part.partition("="))
            if part in _METRICS:
                view = replace(view, learned=_METRICS[part])
            elif name in _CHOICES:
                require_choice(name, value, _CHOICES[name])
                view = view._with({name: value})
            else:
                raise MIMLError(
                    f"{part!r} is no part of a view. Write euclidean or learned, then any of "
                    "distance=, scaling= and generator=, as in learned,distance=maximal."
                )
        return view

    def _with(self, changes: dict[str, Any]) -> "View":
        return replace(self, **changes)

    def __str__(self) -> str:
        parts = (f"{name}={getattr(self, name)}" for name in _CHOICES if getattr(self, name))
        return ",".join([(LEARNED if self.learned else EUCLIDEAN).lower(), *parts])

    @property
    def title(self) -> str:
        parts = (
            LEARNED if self.learned else EUCLIDEAN,
            self.generator and f"{self.generator} bags",
            self.scaling and _IN_A_TITLE.get(self.scaling, "unit length"),
            self.distance and f"{_IN_A_TITLE.get(self.distance, self.distance)} distance",
        )
        return ", ".join(filter(None, parts))

    def within(self, experiment: Experiment) -> "View":
        """Without what only repeats the experiment's own settings."""
        usual = vars(experiment.settings) | {"generator": experiment.data.generator}
        if self.generator not in (None, usual["generator"]):
            usual["scaling"] = None
        same = [name for name in _CHOICES if getattr(self, name) == usual[name]]
        return self._with(dict.fromkeys(same))

    def entry(self, experiment: Experiment, algorithm: str, parameters: Overrides | None) -> Entry:
        return make_entry(experiment, algorithm + "+metric" * self.learned, parameters)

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


USUAL_VIEWS = (View(), View(learned=True))


def both_distances(
    experiment: Experiment, algorithm: str, parameters: Overrides | None = None
) -> dict[str, Entry]:
    return {view.title: view.entry(experiment, algorithm, parameters) for view in USUAL_VIEWS}
