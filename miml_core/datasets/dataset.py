"""The Dataset type. Everything is validated here, once."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError, require_choice, require_count
from miml_core._runtime.keys import key_of
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import (
    Bags,
    Bools,
    Floats,
    Indices,
    as_bags,
    as_labels,
    bag_sizes,
    have_length_one,
    take,
)
from miml_core.datasets.choices import DISTANCES, GENERATORS, MEDIA, MEDIA_FIELDS, SCALINGS, SPLITS
from miml_core.datasets.copies import find_copies
from miml_core.datasets.details import as_details
from miml_core.datasets.medium import Medium, medium_class

ALWAYS_TRAINING = -1
STAND_IN_LABEL = "unknown"
"""A set needs a label. This one stands in until it has its first."""
FILE, PERSON, MODEL = "file", "person", "model"
PER_BAG_EXTRAS = (*MEDIA_FIELDS, "instance_labels", "groups")


@dataclass(frozen=True)
class Presets:
    """The settings that suit a set. `parameters` maps an algorithm, or "metric", to its own.

    `split` is the kind of folds. Without one, they are grouped if the set has groups.
    `algorithm` and `seed` are what labels new bags, and `release` is the one that saved them.
    `summarize` and `dimensions` are the most instances per bag and the most dimensions that
    algorithms get; 0 means all.
    """

    scaling: str = "standard"
    distance: str = "average"
    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    split: str | None = None
    algorithm: str | None = None
    seed: int = 0
    summarize: int = 0
    dimensions: int = 0
    release: str = ""

    def __post_init__(self) -> None:
        if self.split is not None:
            require_choice("split", self.split, SPLITS)
        require_count("summarize", self.summarize, 0)
        require_count("dimensions", self.dimensions, 0)
        require_choice("scaling", self.scaling, SCALINGS)
        require_choice("bag distance", self.distance, DISTANCES)


_UNCHOSEN = Presets()


def usual_presets(bags: Bags) -> Presets:
    """Instances of length 1 are meant to be compared by angle, which standardizing would change."""
    return Presets("unit") if have_length_one(bags) else Presets()


@dataclass(frozen=True, eq=False)
class Regions:
    """Where a bag's instances lie in its picture.

    `boxes` has a row (left, top, right, bottom) an instance, as shares of width and height.
    Regions that are not rectangles add `segments`: a PNG whose gray value is the instance's index.
    """

    boxes: Floats
    segments: bytes | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Bags of instances, and the labels of each bag.

    Args:
        bags: (instances, features) arrays, unscaled.
        labels: (bags, labels) booleans; 0/1 and ±1 are accepted.
        label_names, feature_names, bag_ids: numbered from 1 when not given.
        pictures: one per bag, as a file's path or an encoded JPEG, PNG or WebP.
        regions: per bag, an (instances, 4) array of each one's left, top, right and bottom, as
            shares of its picture's width and height.
        generator: the bag generator that made these bags from the pictures, texts or sounds.
        instance_labels: (instances, labels) booleans per bag.
        folds: the published fold in which each bag is tested, from 0; -1 for never.
        bag_notes: a warning to show with a bag, by its index. Its first word tags the bag's card.
        name, description, credit, terms: what pages and exports say about the set.
        presets: the scaling, bag distance and parameters that experiments default to. Without
            them, features are standardized, unless every instance has length 1.
        groups: one name or number per bag, such as its patient. Folds keep a group together.
        texts: one document per bag. Its first line is its headline.
        passages: (instances, 2) per bag: where in the text each instance starts and ends.
        labelled: one boolean per bag, False where its labels are unknown. Experiments leave those
            bags out.
        label_titles: by label name, a longer name for pages to show.
        id_column: the column that the ids came from, which tables of new bags are searched for.
        by_person: the ids of the bags whose labels a person gave, in place of the file's.
        by_model: by id, the label names that a model gave to an unlabelled bag. It stays
            unlabelled, so they are never trained on, tested on or exported as its labels.
        sounds: one encoded WAV, FLAC, Ogg or MP3 per bag.
        windows: (instances, 2) per bag: the seconds at which each instance starts and ends.
        generator_options: what the generator was told, such as the length of a window.
        bag_credits: by id, whom a bag's source is owed to.
        details: a DataFrame with a row per bag, such as its site and date. The rows are in the
            order of the bags, or indexed by bag id. They are kept as text, and are never features.

    Example:
        >>> Dataset([[[0, 1], [2, 3]], [[4, 5]]], [[1, 0], [1, 1]], ["sea", "sun"], "mine")
        Dataset('mine': 2 bags, 3 instances, 2 features, 2 labels)
    """

    bags: Bags
    labels: Bools
    label_names: Sequence[str] = ()
    name: str = "data"
    feature_names: Sequence[str] = ()
    bag_ids: Sequence[str] = ()
    pictures: Sequence[bytes] | None = None
    regions: Sequence[Regions] | None = None
    generator: str | None = None
    instance_labels: Sequence[Bools] | None = None
    folds: Indices | None = None
    presets: Presets = field(default_factory=lambda: _UNCHOSEN)
    description: str = ""
    credit: str = ""
    terms: str = ""
    bag_notes: Mapping[int, str] = field(default_factory=dict)
    groups: Sequence[str] | None = None
    texts: Sequence[str] | None = None
    passages: Sequence[Indices] | None = None
    labelled: Bools = field(default_factory=lambda: np.ones(0, bool))
    label_titles: Mapping[str, str] = field(default_factory=dict)
    id_column: str = ""
    by_person: Collection[str] = frozenset()
    by_model: Mapping[str, Sequence[str]] = field(default_factory=dict)
    sounds: Sequence[bytes] | None = None
    windows: Sequence[Floats] | None = None
    generator_options: Mapping[str, str] = field(default_factory=dict)
    bag_credits: Mapping[str, str] = field(default_factory=dict)
    details: Any = None

    def __post_init__(self) -> None:
        check_counts(bags=len(self.bags))
        ids = _names(self.bag_ids, len(self.bags), "bag id", "")
        bags = as_bags(self.bags, ids)
        labels = as_labels(self.labels, len(bags))
        check_counts(instances=sum(map(len, bags)), labels=labels.shape[1])
        checked = {
            "bags": bags,
            "labels": labels,
            "bag_ids": ids,
            "label_names": _names(self.label_names, labels.shape[1], "label name", "label"),
            "feature_names": _names(self.feature_names, bags[0].shape[1], "feature name", "f"),
            "folds": None if self.folds is None else _folds(self.folds, len(bags)),
            "groups": None if self.groups is None else _groups(self.groups, ids),
            "labelled": _labelled(self.labelled, labels, ids),
            "details": as_details(self.details, ids),
            "presets": usual_presets(bags) if self.presets is _UNCHOSEN else self.presets,
        }
        for attribute, value in checked.items():
            object.__setattr__(self, attribute, value)
        self._keep_sources_that_apply()
        self._check_extras()
        for medium in self.all_media():
            vars(self).update(medium.checked(ids, self.sizes).fields())

    @staticmethod
    def from_frame(
        instances: Any,
        labels: Any = None,
        *,
        name: str = "data",
        like: "Dataset | None" = None,
        **options: Any,
    ) -> "Dataset":
        """A set from a pandas DataFrame with one row per instance or document, read as a file is.

        Args:
            instances: a column of bag ids, and features or text. It may hold the labels too.
            labels: the names of its label columns; or a DataFrame of bag ids and labels in any
                form; or a dict or Series from bag id to label names. A bag that it lacks is
                unlabelled.
            name: the set's name.
            like, **options: as for `read_dataset`.

        Example:
            >>> import pandas as pd
            >>> trees = pd.DataFrame({"bag": ["a", "a", "b"], "height": [1.5, 2.0, 0.5]})
            >>> Dataset.from_frame(trees, {"a": ["oak", "elm"], "b": ["oak"]}).labels_of(0)
            ['elm', 'oak']
        """
        from miml_core.io.frames import from_frames

        return from_frames(instances, labels, name, like, options)

    def _keep_sources_that_apply(self) -> None:
        known = dict(zip(self.bag_ids, self.labelled.tolist(), strict=True))
        vars(self).update(
            by_person=frozenset(filter(known.get, self.by_person)),
            by_model={
                id_: list(own) for id_, own in self.by_model.items() if known.get(id_) is False
            },
        )

    def _check_extras(self) -> None:
        for what in PER_BAG_EXTRAS:
            extra = getattr(self, what)
            if extra is not None and len(extra) != len(self):
                raise MIMLError(f"There are {len(self)} bags but {len(extra)} {what}.")
        if self.generator is not None:
            require_choice("bag generator", self.generator, GENERATORS)
        if not all(0 <= index < len(self) for index in self.bag_notes):
            raise MIMLError("A note belongs to a bag that does not exist.")
        for index, size in enumerate(self.sizes):
            shape = (size, self.n_labels)
            if self.instance_labels is not None and np.shape(self.instance_labels[index]) != shape:
                raise MIMLError(f"Bag {self.bag_ids[index]!r} needs instance labels of {shape}.")

    def all_media(self) -> list[Medium]:
        """Each medium that the set has a part of. Nearly every set has one or none."""
        parts = {name: [getattr(self, field) for field in MEDIA[name].fields] for name in MEDIA}
        present = {name: own for name, own in parts.items() if any(p is not None for p in own)}
        return [medium_class(name)(*own) for name, own in present.items()]

    @cached_property
    def media(self) -> Medium:
        """What the bags are shown as: their pictures, texts or sounds, or else plain vectors."""
        shown = (medium for medium in self.all_media() if medium.sources is not None)
        return max(shown, key=lambda medium: medium.places is not None, default=Medium())

    def without_media(self) -> "Dataset":
        nothing: dict[str, Any] = dict.fromkeys(MEDIA_FIELDS)
        return replace(self, **nothing)

    def __len__(self) -> int:
        return len(self.bags)

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name!r}: {len(self)} bags, {self.n_instances} instances, "
            f"{self.n_features} features, {self.n_labels} labels)"
        )

    @cached_property
    def sizes(self) -> Indices:
        return bag_sizes(self.bags)

    @property
    def n_instances(self) -> int:
        return int(self.sizes.sum())

    @property
    def n_features(self) -> int:
        return len(self.feature_names)

    @property
    def n_labels(self) -> int:
        return len(self.label_names)

    @cached_property
    def n_groups(self) -> int:
        return len(set(self.groups or ()))

    @cached_property
    def copies(self) -> Indices:
        """For each bag, the first bag that it is a copy or a near copy of, or else itself."""
        return find_copies(self.bags)

    @cached_property
    def digest(self) -> str:
        """A hash of everything that a score depends on."""
        return key_of(self.bags, self.labels, self.folds, self.groups, self.labelled)

    def find(self, typed: str) -> int | None:
        """The bag with this id, which may be typed with spaces around it or a leading "#"."""
        for bag_id in (typed, typed.strip(), typed.strip().removeprefix("#")):
            if bag_id and bag_id in self.bag_ids:
                return self.bag_ids.index(bag_id)
        return None

    def labels_of(self, index: int) -> list[str]:
        return [self.label_names[label] for label in np.flatnonzero(self.labels[index]).tolist()]

    def details_of(self, index: int) -> str:
        """Give a bag's details in one line, such as "site: north, date: 2024-05-04"."""
        known = ((name, column.iat[index]) for name, column in self.details.items())
        return ", ".join(f"{name}: {value}" for name, value in known if value)

    def instance_truth(self, index: int) -> Bools | None:
        """Give a bag's instance labels, unless they are unknown or do not account for its labels.

        A recording that a person has labelled as a whole has labels, but none for its seconds.
        """
        if self.instance_labels is None or not self.labelled[index]:
            return None
        known = np.asarray(self.instance_labels[index], bool)
        return None if (self.labels[index] & ~known.any(axis=0)).any() else known

    @cached_property
    def shown_labels(self) -> list[str]:
        """Each label's title, or else its name."""
        return [self.label_titles.get(name, name) for name in self.label_names]

    @property
    def n_unlabelled(self) -> int:
        return int((~self.labelled).sum())

    @property
    def n_labelled(self) -> int:
        return int(self.labelled.sum())

    @property
    def named_labels(self) -> list[str]:
        """The label names, of which a set that came without any has none yet."""
        stands_in = self.label_names == [STAND_IN_LABEL] and not self.labels.any()
        return [] if stands_in else list(self.label_names)

    @cached_property
    def label_sources(self) -> list[str]:
        """Who gave each bag its labels: "file", "person", "model", or "" for nobody."""
        others = dict.fromkeys(self.by_person, PERSON) | dict.fromkeys(self.by_model, MODEL)
        pairs = zip(self.bag_ids, self.labelled.tolist(), strict=True)
        return [others.get(bag_id, FILE * is_labelled) for bag_id, is_labelled in pairs]

    def only_labelled(self) -> "Dataset":
        """The bags whose labels are known, in their published folds."""
        return self._labelled_part if self.n_unlabelled else self

    @cached_property
    def _labelled_part(self) -> "Dataset":
        if not self.labelled.any():
            raise MIMLError(
                f"{self.name} has no labelled bags, so there is nothing to learn from. Label some "
                "on the Predict page of `miml app`, or add a table of labels."
            )
        folds = None if self.folds is None else as_folds(self.folds[self.labelled])
        return replace(self.subset(np.flatnonzero(self.labelled)), folds=folds)

    def relabelled(self, changes: Mapping[str, Iterable[str]], source: str = PERSON) -> "Dataset":
        """A copy in which the bags with these ids have these labels. This set stays as it is.

        With `source` "model", they go to `by_model`, and only for bags that are unlabelled.
        """
        require_choice("source", source, (PERSON, MODEL))
        rows = {bag_id: row for row, bag_id in enumerate(self.bag_ids)}
        given = {id_: [own] if isinstance(own, str) else list(own) for id_, own in changes.items()}
        for bag_id, names in given.items():
            if bag_id not in rows:
                raise MIMLError(f"{self.name} has no bag {bag_id!r}.")
            for name in names:
                require_choice("label", name, self.label_names)
        if source == MODEL:
            return replace(self, by_model={**self.by_model, **given})
        labels, labelled = self.labels.copy(), self.labelled.copy()
        for bag_id, names in given.items():
            labels[rows[bag_id]] = [name in names for name in self.label_names]
            labelled[rows[bag_id]] = True
        changed = np.flatnonzero((labels != self.labels).any(axis=1) | (labelled != self.labelled))
        about = f"The labels of {len(changed):,} of its bags were changed by a user."
        return replace(
            self,
            labels=labels,
            labelled=labelled,
            name=f"{self.name} (relabelled)",
            description=f"{self.description} {about}".strip(),
            bag_notes={bag: note for bag, note in self.bag_notes.items() if bag not in changed},
            by_person={*self.by_person, *(self.bag_ids[bag] for bag in changed.tolist())},
        )

    def subset(self, indices: Any) -> "Dataset":
        """Some of the bags, with all that belongs to them except the published folds.

        `indices` are the bags' places, or one boolean per bag.
        """
        try:
            chosen = np.arange(len(self))[np.asarray(indices) if len(indices) else []].tolist()
        except IndexError as error:
            raise MIMLError(f"These are no places among {len(self):,} bags: {error}.") from error

        def some(values: Sequence[Any] | None) -> Any:
            return None if values is None else tuple(values[index] for index in chosen)

        notes = self.bag_notes
        return replace(
            self,
            bags=take(self.bags, chosen),
            labels=self.labels[chosen],
            bag_ids=some(self.bag_ids),
            labelled=self.labelled[chosen],
            folds=None,
            details=self.details.iloc[chosen].reset_index(drop=True),
            bag_notes={new: notes[old] for new, old in enumerate(chosen) if old in notes},
            **{extra: some(getattr(self, extra)) for extra in PER_BAG_EXTRAS},
        )

    def sample(self, size: int, seed: int = 0) -> "Dataset":
        """A seeded random subsample, in the original order. Its name says that it is one.

        Like any subset, it has no published folds.
        """
        require_count("A subsample's size", size, 2)
        require_count("The seed", seed, 0)
        if size >= len(self):
            return self
        return replace(
            self.subset(np.sort(np.random.default_rng(seed).permutation(len(self))[:size])),
            name=f"{self.name} (subsample of {size:,} of {len(self):,} bags, seed {seed})",
        )


def _names(given: Sequence[str], count: int, what: str, prefix: str) -> list[str]:
    if len(given) == 0:
        return [f"{prefix}{number}" for number in range(1, count + 1)]
    names = [str(name) for name in given]
    if len(names) != count:
        raise MIMLError(f"There are {len(names)} {what}s where {count} are needed.")
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise MIMLError(f"The {what} {name!r} is used {times} times. Make each one distinct.")
    return names


def _groups(given: Any, bag_ids: Sequence[str]) -> list[str]:
    from pandas import isna

    if isinstance(given, str) or np.shape(given) != (len(bag_ids),):
        raise MIMLError(f"Groups must be {len(bag_ids)} names or numbers, one per bag.")
    for bag_id, group in zip(bag_ids, given, strict=True):
        if isna(group) or group == "":
            raise MIMLError(f"Bag {bag_id!r} has no group. Give it one, if need be of its own.")
    return [str(group) for group in given]


def _labelled(given: Any, labels: Bools, bag_ids: Sequence[str]) -> Bools:
    # Of any length, so that `replace` can give a fully labelled set other bags.
    if given is None or np.all(given):
        return np.ones(len(labels), bool)
    labelled = np.asarray(given)
    if labelled.shape != (len(labels),) or labelled.dtype != bool:
        raise MIMLError(f"labelled must be {len(labels)} booleans, one per bag.")
    if (at_odds := labels.any(axis=1) & ~labelled).any():
        raise MIMLError(f"Bag {bag_ids[at_odds.argmax()]!r} is marked unlabelled, but has labels.")
    return labelled


def as_folds(numbers: Any) -> Indices | None:
    """Folds counted from 0, however `numbers` counts them. A single fold is no split."""
    given = np.asarray(numbers)
    if len(np.unique(given)) < 2:
        return None
    ranks = np.searchsorted(np.unique(given[given >= 0]), given)
    return np.where(given < 0, ALWAYS_TRAINING, ranks).astype(np.intp)


def _folds(given: Any, n_bags: int) -> Indices:
    folds = np.asarray(given)
    if folds.shape != (n_bags,) or folds.dtype.kind not in "iu" or folds.min() < ALWAYS_TRAINING:
        raise MIMLError(f"Folds must be {n_bags} whole numbers: from 0, or -1 for never tested.")
    tested = np.unique(folds[folds != ALWAYS_TRAINING])
    if len(np.unique(folds)) < 2 or tested[-1] != len(tested) - 1:
        raise MIMLError("Folds must count from 0 without gaps, and leave bags to train on.")
    return folds.astype(np.intp)
