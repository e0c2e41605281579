"""Making a cell of a sweep the setting that the other pages use."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from miml_core.evaluation import Sweep, learner_of, owner_of
from miml_core.models import owners_in, parameters_of, title_of
from miml_core.reporting import describe_setting
from pages.ui import parameters

Cell = Mapping[str, Any]


@dataclass(frozen=True)
class Picking:
    """Other pages take a cell's parameters, scaling and distance, for that cell's algorithm."""

    sweep: Sweep

    def algorithm_at(self, cell: Cell) -> str:
        settings = self.sweep.settings
        name = cell["algorithm"] if "algorithm" in settings else self.sweep.entry.name
        if "metric" in settings and learner_of(cell["metric"]):
            return f"{name}+{learner_of(cell['metric'])}"
        return str(name)

    def _owners(self, algorithm: str) -> dict[str, tuple[str, str] | None]:
        """By swept name, whose parameter it is. None stands for a setting of the sidebar."""
        owners: dict[str, tuple[str, str] | None] = {}
        has_own_distance = "distance" in parameters_of(owners_in(algorithm)[0])
        for name in self.sweep.grid:
            if name not in self.sweep.settings or (name == "distance" and has_own_distance):
                owners[name] = owner_of(name, algorithm)
            elif name in ("scaling", "distance"):
                owners[name] = None
        return owners

    def in_use(self, algorithm: str) -> dict[str, Any]:
        """Give the swept values that the other pages now use for this algorithm."""
        experiment, values = self.sweep.experiment, {}
        for name, owner in self._owners(algorithm).items():
            if owner:
                values[name] = parameters.chosen(experiment, owner[0])[owner[1]]
            else:
                values[name] = str(getattr(experiment.settings, name))
        return values

    def storing(self, cell: Cell) -> dict[str, Any]:
        """Give the changes to the address that put this cell in use."""
        changes: dict[str, Any] = {}
        for name, owner in self._owners(self.algorithm_at(cell)).items():
            changes |= parameters.storing(*owner, cell[name]) if owner else {name: cell[name]}
        return changes


def in_words(in_use: Mapping[str, Mapping[str, Any]]) -> str:
    """Describe the settings in use, by algorithm if they differ."""
    settings = {title_of(name): describe_setting(own) for name, own in in_use.items()}
    if len(set(settings.values())) == 1:
        return next(iter(settings.values()))
    return "; ".join(f"{own} for {title}" for title, own in settings.items())
