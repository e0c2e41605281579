"""The Dataset type. Everything is validated here, once."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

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
from miml_core.datasets.choices import (
    DISTANCES,
    FIELDS_OF_MEDIUM,
    GENERATORS,
    MEDIA_FIELDS,
    SCALINGS,
    SPLITS,
)
from miml_core.datasets.copies import find_copies
from miml_core.datasets.details import as_details
from miml_core.datasets.medium import Medium, Regions, medium_class

if TYPE_CHECKING:
    from pandas import DataFrame

ALWAYS_TRAINING = -1
STAND_IN_LABEL = "unknown"
"""A set needs a label. This one stands in until it has its first."""
FILE, PERSON, MODEL = "file", "person", "model"
PER_BAG_EXTRAS = (*MEDIA_FIELDS, "instance_labels", "groups")
"""The optional fields of a Dataset that hold one item per bag."""


@dataclass(frozen=True)
class Presets:
    """The settings that suit a set, which experiments on it default to.

    Parameters
    ----------
    scaling, distance : str
        One of `SCALINGS`, and one of `DISTANCES`.
    parameters : mapping
        By an algorithm's name, or by "metric", the values of its parameters.
    split : str, optional
        The kind of folds. Without one, they are grouped if the set has groups.
    algorithm : str, optional
        The algorithm that labels new bags.
    seed : int
        The seed with which it does so.
    summarize, dimensions : int
        The most instances per bag and the most dimensions that algorithms get. 0 means all.
    release : str
        The release that saved the algorithm and the seed.
    """

    scaling: str = "standard"
    distance: str = "average"
    parameters: Mapping[str, Mapping] = field(default_factory=dict)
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


_NOT_GIVEN = Presets()


def usual_presets(bags: Bags) -> Presets:
    """Choose the presets of a set that brings none.

    Instances of length 1 are meant to be compared by angle, which standardizing would change.
    """
    return Presets("unit" if have_length_one(bags) else "standard")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Bags of instances, and the labels of each bag.

    A set is checked when it is made, and never changes. Each parameter is an attribute too.

    Parameters
    ----------
    bags : sequence of array-like of shape (n_instances, n_features)
        The bags, unscaled.
    labels : array-like of shape (n_bags, n_labels)
        Booleans, 0/1 or ±1, dense or sparse.
    label_names : sequence of str, optional
        A name for each label. By default they are numbered from 1.
    name : str, default="data"
        What pages and exports call the set.
    feature_names : sequence of str, optional
        A name for each feature. By default they are numbered from 1.
    bag_ids : sequence of str, optional
        An id for each bag. By default they are numbered from 1.
    pictures : sequence of bytes or of paths, optional
        One per bag, as an encoded JPEG, PNG or WebP, or as a file's path.
    regions : sequence of array-like of shape (n_instances, 4), optional
        Each instance's left, top, right and bottom, as shares of its picture's width and height.
    generator : str, optional
        The bag generator that made these bags from the pictures, texts or sounds.
    instance_labels : sequence of array-like of shape (n_instances, n_labels), optional
        The true labels of each bag's instances. No model is fitted to them.
    folds : array-like of shape (n_bags,), optional
        The published fold in which each bag is tested, from 0, or -1 for never.
    presets : Presets, optional
        The scaling, bag distance and parameters that experiments default to. Without them,
        features are standardized, unless every instance has length 1.
    description : str, optional
        What the set is.
    credit : str, optional
        Whom the set is owed to.
    terms : str, optional
        The terms on which it may be used.
    bag_notes : mapping of int to str, optional
        A warning to show with a bag, by its index. Its first word tags the bag's card.
    groups : array-like of shape (n_bags,), optional
        One name or number per bag, such as its patient. Folds keep a group together.
    texts : sequence of str, optional
        One document per bag. Its first line is its headline.
    passages : sequence of array-like of shape (n_instances, 2), optional
        Where in its bag's text each instance starts and ends.
    labelled : array-like of shape (n_bags,), optional
        False where a bag's labels are unknown. Experiments leave those bags out.
    label_titles : mapping of str to str, optional
        By label name, a longer name for pages to show.
    id_column : str, optional
        The column that the ids came from, which tables of new bags are searched for.
    by_person : collection of str, optional
        The ids of the bags whose labels a person gave, in place of the file's.
    by_model : mapping of str to sequence of str, optional
        By id, the label names that a model gave to an unlabelled bag. It stays unlabelled, so
        they are never trained on, tested on or exported as its labels.
    sounds : sequence of bytes, optional
        One encoded WAV, FLAC, Ogg or MP3 per bag.
    windows : sequence of array-like of shape (n_instances, 2), optional
        The seconds at which each instance starts and ends.
    generator_options : mapping of str to str, optional
        What the generator was told, such as the length of a window.
    bag_credits : mapping of str to str, optional
        By id, whom a bag's picture, text or sound is owed to.
    details : DataFrame, optional
        A row per bag, such as its site and date. The rows are in the order of the bags, or
        indexed by bag id. They are kept as text, and are never features.

    Examples
    --------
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
    presets: Presets = _NOT_GIVEN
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
    by_person: Collection[str] = ()
    by_model: Mapping[str, Sequence[str]] = field(default_factory=dict)
    sounds: Sequence[bytes] | None = None
    windows: Sequence[Floats] | None = None
    generator_options: Mapping[str, str] = field(default_factory=dict)
    bag_credits: Mapping[str, str] = field(default_factory=dict)
    details: "DataFrame" = None

    def __post_init__(self) -> None:
        check_counts(bags=len(self.bags))
        ids = _checked_names(self.bag_ids, len(self.bags), "bag id", "")
        bags = as_bags(self.bags, ids)
        labels = as_labels(self.labels, len(bags))
        check_counts(instances=sum(map(len, bags)), labels=labels.shape[1])
        labelled = _checked_labelled(self.labelled, labels, ids)
        is_labelled = dict(zip(ids, labelled.tolist(), strict=True))
        # The class is frozen, so the checked values go straight into the instance's dictionary.
        vars(self).update(
            bags=bags,
            labels=labels,
            bag_ids=ids,
            label_names=_checked_names(self.label_names, labels.shape[1], "label name", "label"),
            feature_names=_checked_names(self.feature_names, bags[0].shape[1], "feature name", "f"),
            folds=None if self.folds is None else _checked_folds(self.folds, len(bags)),
            groups=None if self.groups is None else _checked_groups(self.groups, ids),
            labelled=labelled,
            details=as_details(self.details, ids),
            presets=usual_presets(bags) if self.presets is _NOT_GIVEN else self.presets,
            by_person=frozenset(filter(is_labelled.get, self.by_person)),
            by_model={
                bag_id: list(names)
                for bag_id, names in self.by_model.items()
                if is_labelled.get(bag_id) is False
            },
        )
        for name in PER_BAG_EXTRAS:
            values = getattr(self, name)
            if values is not None and len(values) != len(self):
                raise MIMLError(f"There are {len(self)} bags but {len(values)} {name}.")
        if self.generator is not None:
            require_choice("bag generator", self.generator, GENERATORS)
        if not all(0 <= index < len(self) for index in self.bag_notes):
            raise MIMLError("A note belongs to a bag that does not exist.")
        if self.instance_labels is not None:
            for bag_id, bag, truth in zip(ids, bags, self.instance_labels, strict=True):
                shape = len(bag), self.n_labels
                if np.shape(truth) != shape:
                    raise MIMLError(f"Bag {bag_id!r} needs instance labels of {shape}.")
        for medium in self.all_media():
            vars(self).update(medium.checked(ids, self.sizes).fields())

    @staticmethod
    def from_frame(
        instances: "DataFrame",
        labels: "DataFrame | Mapping | Sequence[str] | None" = None,
        *,
        name: str = "data",
        like: "Dataset | None" = None,
        **options: Any,
    ) -> "Dataset":
        """Make a set from a table with one row per instance or document, read as a file is.

        Parameters
        ----------
        instances : DataFrame
            A column of bag ids, and features or text. It may hold the labels too.
        labels : list of str, DataFrame, dict or Series, optional
            The names of the label columns; or a table of bag ids and labels in any form; or, by
            bag id, the label names. A bag that it lacks is unlabelled.
        name : str, default="data"
            The set's name.
        like : Dataset, optional
            A set whose features and labels the new one is to have, as for `read_dataset`.
        **options
            The reading options of `read_dataset`.

        Returns
        -------
        Dataset
            The set.

        Examples
        --------
        >>> import pandas as pd
        >>> trees = pd.DataFrame({"bag": ["a", "a", "b"], "height": [1.5, 2.0, 0.5]})
        >>> Dataset.from_frame(trees, {"a": ["oak", "elm"], "b": ["oak"]}).labels_of(0)
        ['elm', 'oak']
        """
        from miml_core.io.frames import from_frames

        return from_frames(instances, labels, name, like, options)

    def __len__(self) -> int:
        return len(self.bags)

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name!r}: {len(self)} bags, {self.n_instances} instances, "
            f"{self.n_features} features, {self.n_labels} labels)"
        )

    @cached_property
    def sizes(self) -> Indices:
        """The number of instances in each bag."""
        return bag_sizes(self.bags)

    @property
    def n_instances(self) -> int:
        """The number of instances in all bags."""
        return int(self.sizes.sum())

    @property
    def n_features(self) -> int:
        """The number of features of an instance."""
        return len(self.feature_names)

    @property
    def n_labels(self) -> int:
        """The number of labels."""
        return len(self.label_names)

    @cached_property
    def n_groups(self) -> int:
        """The number of groups, which is 0 if the set has none."""
        return len(set(self.groups or ()))

    @property
    def n_labelled(self) -> int:
        """The number of bags whose labels are known."""
        return int(self.labelled.sum())

    @property
    def n_unlabelled(self) -> int:
        """The number of bags whose labels are unknown."""
        return len(self) - self.n_labelled

    @cached_property
    def shown_labels(self) -> list[str]:
        """Each label's title, or else its name."""
        return [self.label_titles.get(name, name) for name in self.label_names]

    @property
    def named_labels(self) -> list[str]:
        """The label names, of which a set that came without any has none yet."""
        is_stand_in = self.label_names == [STAND_IN_LABEL] and not self.labels.any()
        return [] if is_stand_in else list(self.label_names)

    @cached_property
    def label_sources(self) -> list[str]:
        """Who gave each bag its labels: "file", "person", "model", or "" for nobody."""
        others = dict.fromkeys(self.by_person, PERSON) | dict.fromkeys(self.by_model, MODEL)
        return list(map(others.get, self.bag_ids, np.where(self.labelled, FILE, "").tolist()))

    @cached_property
    def copies(self) -> Indices:
        """For each bag, the first bag that it is a copy or a near copy of, or else itself."""
        return find_copies(self.bags)

    @cached_property
    def digest(self) -> str:
        """A hash of everything that a score depends on."""
        return key_of(self.bags, self.labels, self.folds, self.groups, self.labelled)

    @property
    def media(self) -> Medium:
        """A view of what the bags are shown as: pictures, texts, sounds, or else plain vectors."""
        shown = (medium for medium in self.all_media() if medium.sources is not None)
        return max(shown, key=lambda medium: medium.places is not None, default=Medium())

    def all_media(self) -> list[Medium]:
        """List each medium that the set has a part of. Nearly every set has one or none.

        Returns
        -------
        list of Medium
            Views of the pictures, the texts and the sounds, with the instances' places in them.
        """
        media = (
            medium_class(name)(getattr(self, sources), getattr(self, places))
            for name, (sources, places) in FIELDS_OF_MEDIUM.items()
        )
        return [
            medium for medium in media if medium.sources is not None or medium.places is not None
        ]

    def without_media(self) -> "Dataset":
        """Make a copy without pictures, texts and sounds, which no result depends on.

        Returns
        -------
        Dataset
            The copy.
        """
        nothing: dict = dict.fromkeys(MEDIA_FIELDS)
        return replace(self, **nothing)

    def find(self, typed: str) -> int | None:
        """Find a bag by its id.

        Parameters
        ----------
        typed : str
            The id, perhaps with spaces around it or a leading "#".

        Returns
        -------
        int or None
            The bag's index, or None if no bag has this id.
        """
        for bag_id in (typed, typed.strip(), typed.strip().removeprefix("#")):
            if bag_id and bag_id in self.bag_ids:
                return self.bag_ids.index(bag_id)
        return None

    def labels_of(self, index: int) -> list[str]:
        """List the labels of one bag.

        Parameters
        ----------
        index : int
            The bag's index.

        Returns
        -------
        list of str
            The names of its labels.
        """
        return list(compress(self.label_names, self.labels[index].tolist()))

    def details_of(self, index: int) -> str:
        """Put the details of one bag in a line.

        Parameters
        ----------
        index : int
            The bag's index.

        Returns
        -------
        str
            A line such as "site: north, date: 2024-05-04".
        """
        details = self.details.iloc[index]
        return ", ".join(f"{name}: {value}" for name, value in details.items() if value)

    def instance_truth(self, index: int) -> Bools | None:
        """Return the true labels of one bag's instances.

        Parameters
        ----------
        index : int
            The bag's index.

        Returns
        -------
        ndarray of shape (n_instances, n_labels) or None
            None if they are unknown, or do not account for the bag's labels. So it is with a
            recording that a person has labelled as a whole.
        """
        if self.instance_labels is None or not self.labelled[index]:
            return None
        truth = np.asarray(self.instance_labels[index], bool)
        return None if (self.labels[index] & ~truth.any(axis=0)).any() else truth

    def only_labelled(self) -> "Dataset":
        """Select the bags whose labels are known.

        Returns
        -------
        Dataset
            Those bags, in their published folds.

        Raises
        ------
        MIMLError
            If no bag is labelled.
        """
        return self._labelled_part if self.n_unlabelled else self

    @cached_property
    def _labelled_part(self) -> "Dataset":
        if not self.n_labelled:
            raise MIMLError(
                f"{self.name} has no labelled bags, so there is nothing to learn from. Label some "
                "on the Predict page of `miml app`, or add a table of labels."
            )
        folds = None if self.folds is None else as_folds(self.folds[self.labelled])
        return replace(self.subset(self.labelled), folds=folds)

    def relabelled(self, changes: Mapping[str, Iterable[str]], source: str = PERSON) -> "Dataset":
        """Make a copy in which some bags have other labels.

        Parameters
        ----------
        changes : mapping of str to list of str
            By bag id, the names of all its labels.
        source : {"person", "model"}, default="person"
            Who gave them. A model's labels go to `by_model`, and only for unlabelled bags.

        Returns
        -------
        Dataset
            The copy. This set stays as it is.
        """
        require_choice("source", source, (PERSON, MODEL))
        rows = {bag_id: row for row, bag_id in enumerate(self.bag_ids)}
        labels, labelled, given = self.labels.copy(), self.labelled.copy(), {}
        for bag_id, names in changes.items():
            if bag_id not in rows:
                raise MIMLError(f"{self.name} has no bag {bag_id!r}.")
            names = given[bag_id] = [names] if isinstance(names, str) else list(names)
            for name in names:
                require_choice("label", name, self.label_names)
            labels[rows[bag_id]] = [name in names for name in self.label_names]
            labelled[rows[bag_id]] = True
        if source == MODEL:
            return replace(self, by_model={**self.by_model, **given})
        changed = (labels != self.labels).any(axis=1) | (labelled != self.labelled)
        remark = f"The labels of {changed.sum():,} of its bags were changed by a user."
        return replace(
            self,
            labels=labels,
            labelled=labelled,
            name=f"{self.name} (relabelled)",
            description=f"{self.description} {remark}".strip(),
            bag_notes={bag: note for bag, note in self.bag_notes.items() if not changed[bag]},
            by_person={*self.by_person, *compress(self.bag_ids, changed)},
        )

    def subset(self, indices: Collection) -> "Dataset":
        """Select some of the bags.

        Parameters
        ----------
        indices : array-like of int or of bool
            The bags' indices, or one boolean per bag.

        Returns
        -------
        Dataset
            Those bags, with all that belongs to them except the published folds.
        """
        try:
            chosen = np.arange(len(self))[np.asarray(indices) if len(indices) else []].tolist()
        except IndexError as error:
            raise MIMLError(f"These are no places among {len(self):,} bags: {error}.") from error
        per_bag: dict = {
            name: tuple(getattr(self, name)[index] for index in chosen)
            for name in ("bag_ids", *PER_BAG_EXTRAS)
            if getattr(self, name) is not None
        }
        notes = self.bag_notes
        return replace(
            self,
            bags=take(self.bags, chosen),
            labels=self.labels[chosen],
            labelled=self.labelled[chosen],
            folds=None,
            details=self.details.iloc[chosen].reset_index(drop=True),
            bag_notes={new: notes[old] for new, old in enumerate(chosen) if old in notes},
            **per_bag,
        )

    def sample(self, size: int, seed: int = 0) -> "Dataset":
        """Draw a random subsample of the bags.

        Parameters
        ----------
        size : int
            How many bags to keep. A set that has no more is returned as it is.
        seed : int, default=0
            The seed of the draw.

        Returns
        -------
        Dataset
            The bags in their original order, without published folds. The name says that it is a
            subsample.
        """
        require_count("A subsample's size", size, 2)
        require_count("The seed", seed, 0)
        if size >= len(self):
            return self
        return replace(
            self.subset(np.sort(np.random.default_rng(seed).permutation(len(self))[:size])),
            name=f"{self.name} (subsample of {size:,} of {len(self):,} bags, seed {seed})",
        )


def _checked_names(given: Sequence[str], count: int, what: str, prefix: str) -> list[str]:
    if len(given) == 0:
        return [f"{prefix}{number}" for number in range(1, count + 1)]
    names = list(map(str, given))
    if len(names) != count:
        raise MIMLError(f"There are {len(names)} {what}s where {count} are needed.")
    [(name, times)] = Counter(names).most_common(1)
    if times > 1:
        raise MIMLError(f"The {what} {name!r} is used {times} times. Make each one distinct.")
    return names


def _checked_groups(given: Sequence[str], bag_ids: Sequence[str]) -> list[str]:
    from pandas import isna

    if np.shape(given) != (len(bag_ids),):
        raise MIMLError(f"Groups must be {len(bag_ids)} names or numbers, one per bag.")
    for bag_id, group in zip(bag_ids, given, strict=True):
        if isna(group) or group == "":
            raise MIMLError(f"Bag {bag_id!r} has no group. Give it one, if need be of its own.")
    return list(map(str, given))


def _checked_labelled(given: ArrayLike | None, labels: Bools, bag_ids: Sequence[str]) -> Bools:
    # Of any length, so that `replace` can give a fully labelled set other bags.
    if given is None or np.all(given):
        return np.ones(len(labels), bool)
    labelled = np.asarray(given)
    if labelled.shape != (len(labels),) or labelled.dtype != bool:
        raise MIMLError(f"labelled must be {len(labels)} booleans, one per bag.")
    at_odds = labels.any(axis=1) & ~labelled
    if at_odds.any():
        raise MIMLError(f"Bag {bag_ids[at_odds.argmax()]!r} is marked unlabelled, but has labels.")
    return labelled


def _checked_folds(given: ArrayLike, n_bags: int) -> Indices:
    folds = np.asarray(given)
    if folds.shape != (n_bags,) or folds.dtype.kind not in "iu" or folds.min() < ALWAYS_TRAINING:
        raise MIMLError(f"Folds must be {n_bags} whole numbers: from 0, or -1 for never tested.")
    renumbered = as_folds(folds)
    if renumbered is None or (renumbered != folds).any():
        raise MIMLError("Folds must count from 0 without gaps, and leave bags to train on.")
    return renumbered


def as_folds(numbers: ArrayLike) -> Indices | None:
    """Count folds from 0, however `numbers` counts them. A single fold is no split, and None."""
    given = np.asarray(numbers)
    if len(np.unique(given)) < 2:
        return None
    ranks = np.searchsorted(np.unique(given[given >= 0]), given)
    return np.where(given < 0, ALWAYS_TRAINING, ranks)
