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
from numpy.typing import ArrayLike

from miml_core import io
from miml_core._runtime.errors import MIMLError, require_choice, require_count
from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import only_once
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.datasets.bags import Indices
from miml_core.datasets.choices import SCALINGS, BagGenerator
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.preparing import Prepared
from miml_core.datasets.splitting import (
    group_numbers,
    indivisible_units,
    splits_by_groups,
    stratifies_by_class,
)
from miml_core.evaluation.protocol.folds import (
    Folds,
    are_dealt,
    default_folds,
    default_split,
    grouped_by_detail,
    make_splits,
)
from miml_core.evaluation.protocol.handicaps import handicapped
from miml_core.media.bagging import rebag
from miml_core.models.parameters import Whole
from miml_core.models.registry import parameters_of
from miml_core.neighbors.distances import Distance, as_setting
from miml_core.neighbors.sharing import BagSpace

if TYPE_CHECKING:
    from miml_core.evaluation.entries import Entry

Overrides = Mapping[str, Mapping[str, Any]]
"""Parameter values by owner: an algorithm's name, or a suffix such as "metric"."""

LARGEST_SEED = 2**32 - 1
NEIGHBOR_COUNTS = ("r", "c")
OWN_BAGS = "own"
"""In place of a generator, this stands for the bags that a set has."""
# From this many training bags down, default counts of neighbors shrink in proportion.
_BAGS_FOR_THE_USUAL_COUNTS = 100
# The largest of them, c, is this share of those bags.
_LARGEST_COUNT_SHARE = 0.2


@dataclass(frozen=True)
class Settings:
    """Settings say how bags are prepared, measured and split.

    In an experiment's, `split` is None only where the folds are not ours to deal.
    """

    scaling: str
    distance: Distance
    folds: Any
    seed: int
    split: str | None = None
    repeats: int = 1
    summarize: int = 0
    dimensions: int = 0


class Experiment:
    """An experiment is a set with its folds and settings, on which algorithms are tested.

    The arguments are those of `compare`, and what is None follows the set's preset. `data` is the
    labelled part of the set that was given. Experiments in one `workspace` share their work.
    `training_size` and `label_noise` handicap the training bags. `copies` are as in
    `Dataset.copies`. `asked_split` keeps a split like "by:site", which the settings call grouped.
    """

    def __init__(
        self,
        data: Dataset,
        scaling: str | None = None,
        distance: Distance | None = None,
        folds: Folds | None = None,
        seed: int | None = None,
        split: str | None = None,
        repeats: int = 1,
        summarize: int | None = None,
        dimensions: int | None = None,
        groups: ArrayLike | None = None,
        workspace: Workspace | None = None,
        training_size: int | None = None,
        label_noise: float = 0,
        copies: Indices | None = None,
    ) -> None:
        self.n_unlabelled = data.n_unlabelled
        if isinstance(folds, PathLike) or (isinstance(folds, str) and Path(folds).suffix):
            folds = io.read_folds(folds, data)
        if self.n_unlabelled and isinstance(folds, Iterable) and not isinstance(folds, str):
            raise MIMLError("Folds given as indices need a set without unlabelled bags.")
        if groups is not None and np.shape(groups) == (len(data),):
            groups = np.asarray(groups)[data.labelled]
        self.asked_split = split
        data, split = grouped_by_detail(data.only_labelled(), split)
        if groups is not None and split == "grouped":
            data, groups = replace(data, groups=np.asarray(groups).tolist()), None
        if folds is None:
            folds = default_folds(data, split, repeats)
        if split is None and are_dealt(folds):
            split = default_split(data)
        presets = data.presets
        scaling = presets.scaling if scaling is None else scaling
        seed = presets.seed if seed is None else seed
        summarize = presets.summarize if summarize is None else summarize
        dimensions = presets.dimensions if dimensions is None else dimensions
        require_count("summarize", summarize, 0)
        require_count("dimensions", dimensions, 0)
        require_choice("scaling", scaling, SCALINGS)
        require_count("The seed", seed, 0)
        if seed > LARGEST_SEED:
            raise MIMLError(f"The seed must be at most {LARGEST_SEED}, not {seed}.")
        self.data, self.groups, self.workspace = data, groups, workspace or Workspace()
        self.training_size, self.label_noise = training_size, label_noise
        self.copies = data.copies if copies is None else copies
        distance = self.shared_distance(presets.distance if distance is None else distance)
        self.splits = make_splits(data, folds, seed, groups, split, repeats, self.copies)
        if isinstance(folds, int):  # there are fewer if few bags are distinct
            folds = len(self.splits) // repeats
        self.settings = Settings(
            scaling, distance, folds, seed, split, repeats, summarize, dimensions
        )
        self._bags_for_counts = min(self.fewest_training_bags, _BAGS_FOR_THE_USUAL_COUNTS)
        if training_size is not None or label_noise:
            self.splits = [
                handicapped(whole, self._units_groups, training_size, label_noise, (seed, fold))
                for fold, whole in enumerate(self.splits)
            ]
            # A learning curve keeps the whole set's counts, at every size that has room for them.
            if self.fewest_training_bags <= ceil(_LARGEST_COUNT_SHARE * self._bags_for_counts):
                self._bags_for_counts = self.fewest_training_bags
        self._preparation = scaling, summarize, dimensions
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
        """Make the same experiment but for some of its arguments."""
        names = "data", "groups", "workspace", "training_size", "label_noise"
        arguments = {name: getattr(self, name) for name in names}
        # Other bags of the same pictures must be dealt into the same folds.
        if changes.get("data", self.data).bag_ids == self.data.bag_ids:
            arguments["copies"] = self.copies
        changed = Experiment(**arguments | vars(self.settings) | changes)
        changed.n_unlabelled = self.n_unlabelled
        changed.asked_split = changes.get("split", self.asked_split)
        return changed

    def rebagged(self, generator: BagGenerator) -> "Experiment":
        """Make the same experiment on other bags of the same pictures, texts or sounds.

        They get the scaling that suits them, unless this experiment departs from its own preset.
        """
        data, scaling = self.data, self.settings.scaling
        if generator in (OWN_BAGS, data.generator):
            return self
        # A pretrained model's bags are kept one by one, and for longer than a call's workspace.
        with replace(self.workspace, memory=process_workspace().memory).active():
            if callable(generator):
                other = rebag(data, generator)
            else:
                key = key_of("rebagged", data.digest, data.bag_ids, data.label_names, generator)
                other = self.workspace.cached(key, partial(rebag, data, generator))
        return self.changed(
            data=other, scaling=None if scaling == data.presets.scaling else scaling
        )

    def shared_distance(self, distance: Distance) -> Distance:
        """Give a distance in the form in which all that runs here measures a pair only once."""
        with self.workspace.active():
            return as_setting(distance)

    def results_of(self, entry: "Entry") -> Workspace:
        """Give the workspace for an entry's results, which for foreign code has no folder."""
        return replace(self.workspace, folder=None) if entry.is_foreign else self.workspace

    @property
    def binding_groups(self) -> Sequence[str] | None:
        """The set's groups, unless its preset does without them and so do these folds."""
        is_waived = self.data.presets.split not in (None, "grouped")
        return None if is_waived and self.settings.split != "grouped" else self.data.groups

    @property
    def _units_groups(self) -> ArrayLike | None:
        return self.binding_groups if self.groups is None else self.groups

    @cached_property
    def units(self) -> Indices:
        """A number per bag, shared by bags that are no separate evidence: a group's, or copies."""
        return indivisible_units(self.copies, self._units_groups)

    @property
    def fewest_training_bags(self) -> int:
        return min(len(split.train) for split in self.splits)

    def groups_of(self, bags: Indices) -> Indices | None:
        """Number these bags' groups, for estimators that split them again."""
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

    def values(
        self, owner: str, overrides: Overrides | None = None, n_bags: int | None = None
    ) -> dict[str, Any]:
        """Give the parameters of an algorithm or a suffix: `overrides`, presets, then defaults.

        Default counts of neighbors suit `n_bags` training bags, or else this experiment's.
        """
        # A preset such as a kernel's gamma suits the set's own scaling only.
        is_suited = self.settings.scaling == self.data.presets.scaling
        presets = self.data.presets.parameters.get(owner, {}) if is_suited else {}
        values = {}
        for name, parameter in parameters_of(owner).items():
            values[name] = usual = parameter.default
            if name in presets:
                values[name] = parameter.parse(str(presets[name]))
            elif isinstance(parameter, Whole) and parameter.counts_bags:
                shrunk = usual * (n_bags or self._bags_for_counts) / _BAGS_FOR_THE_USUAL_COUNTS
                values[name] = min(usual, ceil(shrunk))
        for name, value in (overrides or {}).get(owner, {}).items():
            if (owner, name) != ("tuned", "grid"):  # `make_entry` suits that to the algorithm
                require_choice(f"parameter of {owner}", name, values)
                values[name] = value
        return values

    def prepared(self) -> Prepared:
        """Scale and summarize all bags, once for the workspace."""
        compute = partial(Prepared, self.data.bags, *self._preparation)
        with only_once():
            return self.workspace.cached(self.space_key, compute)

    def space(self) -> BagSpace:
        """Give all bags as algorithms get them."""
        return BagSpace(self.prepared().bags, self.space_key, ids=self.data.bag_ids)

    def running(self) -> AbstractContextManager[BagSpace]:
        """Give `space` in a block, within which estimators share their distances."""
        return self.space().working_in(self.workspace)
