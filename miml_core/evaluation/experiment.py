"""A data set under one protocol, and the work that everything run on it shares."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from miml_core import io
from miml_core._runtime.errors import MIMLError, require_choice, require_count
from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import only_once
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.bags import Indices
from miml_core.datasets.choices import SCALINGS
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.preparing import Prepared
from miml_core.datasets.splitting import (
    group_numbers,
    splits_by_groups,
    stratifies_by_class,
    whole_units,
)
from miml_core.evaluation.protocol.folds import (
    DEFAULT_FOLDS,
    Split,
    are_dealt,
    default_split,
    folds_for_size,
    make_splits,
)
from miml_core.evaluation.protocol.handicaps import handicapped
from miml_core.models.parameters import Parameter, Whole
from miml_core.models.registry import parameters_of
from miml_core.neighbors.distances import Distance, as_setting
from miml_core.neighbors.sharing import BagSpace

if TYPE_CHECKING:
    from miml_core.evaluation.entries import Entry

Overrides = Mapping[str, Mapping[str, Any]]
"""Parameter values by owner: an algorithm's name, or a suffix such as "metric"."""

LARGEST_SEED = 2**32 - 1
NEIGHBOR_COUNTS = ("r", "c")
_BAGS_FOR_THE_USUAL_COUNTS = 100
# The usual c of 20 needs 21 training bags, which ten folds leave from 24 bags on.
_FEWEST_TRAINING_BAGS, _FEWEST_BAGS = 21, 24


@dataclass(frozen=True)
class Settings:
    """In an experiment's settings, `split` is None only where the folds are not ours to deal."""

    scaling: str
    distance: Distance
    folds: Any
    seed: int
    split: str | None = None
    repeats: int = 1
    summarize: int = 0
    dimensions: int = 0


def default_folds(
    data: Dataset, fit_to_size: bool = False, split: str | None = None, repeats: int = 1
) -> int | str:
    """Published folds are fixed, so whoever asks for a split or repeats gets folds of ours."""
    if data.folds is not None and split is None and repeats == 1:
        return "published"
    usual = folds_for_size(len(data)) if fit_to_size or len(data) < _FEWEST_BAGS else DEFAULT_FOLDS
    is_grouped = (split or default_split(data)) == "grouped"
    units = whole_units(data.copies, data.groups if is_grouped else None)
    return max(2, min(usual, int(units.max()) + 1))


class Experiment:
    """Settings left at None follow the set's preset. Experiments in one workspace share work.

    `data` is the labelled part of the set that was given. `copies` are as in `Dataset.copies`.

    On a set too small for the usual folds, r and c, their defaults shrink with its size. With
    `fit_to_size` they do so from 100 training bags down, where the usual ones work but badly.
    """

    def __init__(
        self,
        data: Dataset,
        scaling: str | None = None,
        distance: Distance | None = None,
        folds: Any = None,
        seed: int = 0,
        groups: Any = None,
        workspace: Workspace | None = None,
        fit_to_size: bool = False,
        split: str | None = None,
        repeats: int = 1,
        summarize: int | None = None,
        dimensions: int | None = None,
        training_size: int | None = None,
        label_noise: float = 0,
        copies: Indices | None = None,
    ) -> None:
        self.n_unlabelled = data.n_unlabelled
        if isinstance(folds, PathLike) or (isinstance(folds, str) and Path(folds).suffix):
            folds = io.read_folds(folds, data)
        if self.n_unlabelled and isinstance(folds, Iterable) and not isinstance(folds, str):
            raise MIMLError("Folds given as indices need a set without unlabelled bags.")
        if self.n_unlabelled and np.shape(groups) == (len(data),):
            groups = np.asarray(groups)[data.labelled]
        data = data.only_labelled()
        if groups is not None and split == "grouped":
            data, groups = replace(data, groups=groups), None
        if folds is None:
            folds = default_folds(data, fit_to_size, split, repeats)
        if split is None and are_dealt(folds):
            split = default_split(data)
        self.data, self.groups, self.fit_to_size = data, groups, fit_to_size
        self.copies = data.copies if copies is None else copies
        self.workspace = workspace or Workspace()
        self.settings = Settings(
            data.presets.scaling if scaling is None else scaling,
            self.shared_distance(data.presets.distance if distance is None else distance),
            folds,
            seed,
            split,
            repeats,
            data.presets.summarize if summarize is None else summarize,
            data.presets.dimensions if dimensions is None else dimensions,
        )
        require_count("summarize", self.settings.summarize, 0)
        require_count("dimensions", self.settings.dimensions, 0)
        require_choice("scaling", self.settings.scaling, SCALINGS)
        require_count("The seed", seed, 0)
        if seed > LARGEST_SEED:
            raise MIMLError(f"The seed must be at most {LARGEST_SEED}, not {seed}.")
        self.splits: list[Split] = make_splits(
            data, folds, seed, groups, split, repeats, self.copies
        )
        if isinstance(folds, int):  # there are fewer if few bags are distinct
            self.settings = replace(self.settings, folds=len(self.splits) // repeats)
        self.training_size, self.label_noise = training_size, label_noise
        if training_size is not None or label_noise:
            units = self.binding_groups if groups is None else groups
            self.splits = [
                handicapped(one, units, training_size, label_noise, (seed, fold))
                for fold, one in enumerate(self.splits)
            ]
        self.space_key = key_of(data.digest, *self._preparation)
        # The bag distance and the seed reach a result through its estimator and these splits.
        self.key = key_of(self.space_key, self.splits)

    def __getstate__(self) -> dict[str, Any]:
        # Workers need no pictures or texts, and have the splits already.
        return vars(self) | {
            "data": self.data.without_media(),
            "settings": replace(self.settings, folds=None),
        }

    def changed(self, **changes: Any) -> "Experiment":
        """The same experiment but for some of its arguments."""
        names = "data", "groups", "workspace", "fit_to_size", "training_size", "label_noise"
        own = {name: getattr(self, name) for name in names}
        # Other bags of the same pictures must be dealt into the same folds.
        if changes.get("data", self.data).bag_ids == self.data.bag_ids:
            own["copies"] = self.copies
        changed = Experiment(**own | vars(self.settings) | changes)
        changed.n_unlabelled = self.n_unlabelled
        return changed

    def shared_distance(self, distance: Distance) -> Distance:
        """A distance in the form in which all that is run here measures each pair only once."""
        with self.workspace.active():
            return as_setting(distance)

    def results_of(self, entry: "Entry") -> Workspace:
        """Where an entry's results are kept."""
        return replace(self.workspace, folder=None) if entry.is_foreign else self.workspace

    @property
    def uses_published_folds(self) -> bool:
        return isinstance(self.settings.folds, str) and self.settings.folds == "published"

    @property
    def binding_groups(self) -> Sequence[str] | None:
        """The set's groups, unless its preset does without them and so do these folds."""
        is_waived = self.data.presets.split not in (None, "grouped")
        return None if is_waived and self.settings.split != "grouped" else self.data.groups

    @cached_property
    def units(self) -> Indices:
        """A number per bag, shared by bags that are no separate evidence: a group's, or copies."""
        return whole_units(self.copies, self.binding_groups if self.groups is None else self.groups)

    @property
    def fewest_training_bags(self) -> int:
        return min(len(split.train) for split in self.splits)

    def groups_of(self, bags: Indices) -> Any:
        """For estimators that split these bags again."""
        groups = self.data.groups if self.groups is None else self.groups
        return None if groups is None else group_numbers(groups)[bags]

    @property
    def inner_split(self) -> str:
        """How training bags are split again: like the folds, or as close as we can come."""
        if self.settings.split:
            return self.settings.split
        folds, has_groups = self.settings.folds, self.data.groups is not None
        is_grouped = self.groups is not None or default_split(self.data) == "grouped"
        if is_grouped or (has_groups and splits_by_groups(folds)):
            return "grouped"
        return "stratified" if stratifies_by_class(folds) else "random"

    def values(self, owner: str, overrides: Overrides | None = None) -> dict[str, Any]:
        """An owner's parameters: the defaults, under the set's presets, under `overrides`."""
        # A preset such as a kernel's gamma suits the set's own scaling only.
        suited = self.settings.scaling == self.data.presets.scaling
        presets = self.data.presets.parameters.get(owner, {}) if suited else {}
        values = {
            name: parameter.parse(str(presets[name])) if name in presets else self._usual(parameter)
            for name, parameter in parameters_of(owner).items()
        }
        for name, value in (overrides or {}).get(owner, {}).items():
            require_choice(f"parameter of {owner}", name, values)
            values[name] = value
        return values

    def _usual(self, parameter: Parameter) -> Any:
        n, usual = self.fewest_training_bags, parameter.default
        is_count = isinstance(parameter, Whole) and parameter.counts_bags
        if is_count and (self.fit_to_size or n < _FEWEST_TRAINING_BAGS):
            return min(usual, ceil(usual * n / _BAGS_FOR_THE_USUAL_COUNTS))
        return usual

    @property
    def _preparation(self) -> tuple[str, int, int]:
        return self.settings.scaling, self.settings.summarize, self.settings.dimensions

    def prepared(self) -> Prepared:
        compute = partial(Prepared.of, self.data.bags, *self._preparation)
        with only_once():
            return self.workspace.cached(self.space_key, compute)

    def space(self) -> BagSpace:
        """All bags, as algorithms get them."""
        return BagSpace(self.prepared().bags, self.space_key, ids=self.data.bag_ids)

    def running(self) -> AbstractContextManager[BagSpace]:
        return self.space().working_in(self.workspace)
