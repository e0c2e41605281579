"""A data set under one protocol, and the work that everything run on it shares."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from miml_core._runtime.cache import Cache
from miml_core._runtime.errors import MIMLError, require_choice, require_count
from miml_core._runtime.progress import Progress, silent
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Bags
from miml_core.datasets.choices import DISTANCES, SCALINGS
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.scaling import Scaler
from miml_core.evaluation.folds import Split, default_folds, describe_folds, make_splits
from miml_core.models.registry import configurable
from miml_core.neighbors.sharing import BagSpace, timed

Overrides = Mapping[str, Mapping[str, Any]]
"""Parameter values by algorithm name, or by "metric" for the metric learner."""
Values = tuple[tuple[str, Any], ...]
"""All of one estimator's parameters, in a form that can key a cache."""

LARGEST_SEED = 2**32 - 1


@dataclass(frozen=True)
class Settings:
    scaling: str
    distance: str
    folds: int | str
    seed: int


class Experiment:
    """Settings left at None follow the set's preset. Experiments on one cache share their work."""

    def __init__(
        self,
        data: Dataset,
        scaling: str | None = None,
        distance: str | None = None,
        folds: int | str | None = None,
        seed: int = 0,
        cache: Cache | None = None,
    ) -> None:
        self.data = data
        self.settings = Settings(
            data.presets.scaling if scaling is None else scaling,
            data.presets.distance if distance is None else distance,
            default_folds(data) if folds is None else folds,
            seed,
        )
        require_choice("scaling", self.settings.scaling, SCALINGS)
        require_choice("bag distance", self.settings.distance, DISTANCES)
        require_count("The seed", seed, 0)
        if seed > LARGEST_SEED:
            raise MIMLError(f"The seed must be at most {LARGEST_SEED}, not {seed}.")
        self.splits: list[Split] = make_splits(data, self.settings.folds, seed)
        self.cache = Cache() if cache is None else cache
        self.key = data.digest, self.settings

    def __getstate__(self) -> dict[str, Any]:
        # Workers need no pictures.
        return vars(self) | {"data": replace(self.data, pictures=None, regions=None)}

    def with_scaling(self, scaling: str) -> "Experiment":
        now = self.settings
        return Experiment(self.data, scaling, now.distance, now.folds, now.seed, self.cache)

    def describe(self) -> str:
        now = self.settings
        return (
            f"scaling {now.scaling}, {now.distance} distance, "
            f"{describe_folds(self.data, now.folds)}, seed {now.seed}"
        )

    @property
    def fewest_training_bags(self) -> int:
        return min(len(split.train) for split in self.splits)

    def values(self, owner: str, overrides: Overrides | None = None) -> Values:
        """An estimator's parameters: the defaults, under the set's presets, under `overrides`."""
        values = {p.name: p.default for p in configurable(owner).parameters}
        # A preset such as a kernel's gamma suits the set's own scaling only.
        suited = self.settings.scaling == self.data.presets.scaling
        presets = self.data.presets.parameters.get(owner, {}) if suited else {}
        for parameter in configurable(owner).parameters:
            if parameter.name in presets:
                values[parameter.name] = parameter.parse(str(presets[parameter.name]))
        for name, value in (overrides or {}).get(owner, {}).items():
            require_choice(f"parameter of {owner}", name, values)
            values[name] = value
        return tuple(values.items())

    def build(self, owner: str, values: Values) -> Any:
        return configurable(owner).build(dict(values), self.settings.distance, self.settings.seed)

    def scaled(self) -> tuple[Scaler, Bags]:
        def compute() -> tuple[Scaler, Bags]:
            scaler = Scaler.fit(self.data.bags, self.settings.scaling)
            return scaler, scaler.transform(self.data.bags)

        return self.cache.get((self.space_key(0, None), "scaled"), compute)

    def learned_metric(
        self, fold: int, metric: Values, callback: Callable[[Any], None] | None = None
    ) -> tuple[Any, float]:
        """The metric learner fitted to one fold's training bags, and the seconds that it took."""

        def compute() -> tuple[Any, float]:
            train = self.splits[fold].train
            bags, learner = self.space().select(train), self.build("metric", metric)
            with single_blas_thread():
                return timed(lambda: learner.fit(bags, self.data.labels[train], callback))

        return self.cache.get((self.space_key(fold, metric), "learner"), compute)

    def space_key(self, fold: int, metric: Values | None) -> Hashable:
        if metric is None:
            return self.data.digest, self.settings.scaling
        return self.key, fold, metric

    def space(
        self, fold: int = 0, metric: Values | None = None, progress: Progress = silent
    ) -> BagSpace:
        """All bags, scaled. With `metric`, also mapped by what was learned on that fold."""
        bags = self.scaled()[1]
        key = self.space_key(fold, metric)
        if metric is not None:

            def mapped() -> Bags:
                progress("Learning the metric", 0.0)
                with single_blas_thread():
                    return self.learned_metric(fold, metric)[0].transform(self.scaled()[1])

            bags = self.cache.get((key, "mapped"), mapped)
        return BagSpace(bags, self.cache, key, progress)
