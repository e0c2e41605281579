"""The one way from what was read to a Dataset: instances by bag, joined with labels by bag."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import check, report, steps
from miml_core.datasets.bags import Bools, Indices, bag_sizes, in_stacks, unstack
from miml_core.datasets.choices import BagGenerator
from miml_core.datasets.dataset import ALWAYS_TRAINING, STAND_IN_LABEL, Dataset, as_folds
from miml_core.datasets.events import Event, labels_during
from miml_core.io.iterables import unique, without
from miml_core.io.names import folded, listed, nearly_alike, numbered, quoted
from miml_core.io.new_bags import feature_order, in_labels_of
from miml_core.io.options import MISSING_CHOICES, option_name
from miml_core.io.report import offer, warn
from miml_core.io.request import ReadRequest
from miml_core.media.bagging import generated

_CODES_FOR_MISSING = (-999, -9999)
MISSING_ADVICE = f"or set {option_name('missing')} to drop or fill"


@dataclass(frozen=True)
class Source:
    """The bags as they were read, without their labels.

    Attributes
    ----------
    contents
        Each bag's instances, or what `generator` makes them from.
    extras
        More arguments for Dataset.
    grids
        For each bag, the rows and columns in which its instances lie, if they do.
    """

    name: str
    ids: Sequence[str]
    contents: Sequence[Any]
    feature_names: Sequence[str] = ()
    generator: BagGenerator | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)
    grids: Sequence[tuple[int, int] | None] = ()

    def only(self, is_kept: Sequence[bool] | Bools) -> Self:
        """Keep some of the bags."""
        return replace(
            self,
            ids=[*compress(self.ids, is_kept)],
            contents=[*compress(self.contents, is_kept)],
            grids=[*compress(self.grids, is_kept)],
        )


@dataclass(frozen=True)
class Annotations:
    """What is known of the bags with these ids, and how it came to be known.

    Attributes
    ----------
    matrix
        Booleans of (bags, labels).
    events
        By id, the times at which the labels apply, if those are known.
    by_person
        The ids of the bags that a person labelled.
    details
        By name, a text for each id.
    columns
        The columns that the labels were read from.
    are_names
        Whether those hold names, and so may never mention some label.
    are_declared
        Whether the file itself says which its labels are.
    may_be_class
        Whether a single label is by custom a class of 0 or 1, as in Weka's files.
    is_export
        Whether we wrote the file, so that it must be read as it is.
    """

    ids: Sequence[str]
    matrix: Bools
    names: Sequence[str]
    labelled: Bools
    folds: Indices | None = None
    groups: Sequence[str] | None = None
    events: Mapping[str, Sequence[Event]] = field(default_factory=dict)
    by_person: Collection[str] = ()
    details: Mapping[str, Sequence[str]] = field(default_factory=dict)
    columns: Sequence[str] = ()
    are_names: bool = False
    are_declared: bool = False
    may_be_class: bool = False
    is_export: bool = False

    @classmethod
    def of(cls, labels: Mapping[str, Collection[str] | None], names: Sequence[str]) -> Self:
        """Make annotations of each id's label names, which are None where they are unknown."""
        check_counts(labels=len(names))
        column = {name: at for at, name in enumerate(names)}
        matrix = np.zeros((len(labels), len(names)), bool)
        for row, present in enumerate(labels.values()):
            matrix[row, [column[name] for name in present or ()]] = True
        return cls([*labels], matrix, names, np.array([labels[id_] is not None for id_ in labels]))

    @classmethod
    def unknown(cls, ids: Sequence[str]) -> Self:
        """Make annotations in which no bag is labelled."""
        return cls(ids, np.zeros((len(ids), 1), bool), [STAND_IN_LABEL], np.zeros(len(ids), bool))

    def by_id(self) -> dict[str, frozenset[str] | None]:
        """Return each id's label names, or None where they are unknown."""
        names = np.array(self.names, object)
        return {
            id_: frozenset(names[self.matrix[row]]) if self.labelled[row] else None
            for row, id_ in enumerate(self.ids)
        }

    def for_ids(self, ids: Sequence[str]) -> Self:
        """Pick rows by id. An id without one is unlabelled, never tested, and its own group."""
        place = {id_: row for row, id_ in enumerate(self.ids)}
        rows = np.array([place.get(id_, -1) for id_ in ids])
        is_listed = rows >= 0
        return replace(
            self,
            ids=ids,
            matrix=self.matrix[rows] & is_listed[:, None],
            labelled=self.labelled[rows] & is_listed,
            folds=None
            if self.folds is None
            else np.where(is_listed, self.folds[rows], ALWAYS_TRAINING),
            groups=self.groups
            and [self.groups[place[id_]] if id_ in place else id_ for id_ in ids],
            details={
                name: [texts[row] if row >= 0 else "" for row in rows]
                for name, texts in self.details.items()
            },
        )


Parts = tuple[Source, Annotations]


def concatenated(parts: Sequence[Annotations], are_tested: Sequence[bool]) -> Annotations:
    """Join the parts of one set, of which some may be tested and the others trained on."""
    times = Counter(id_ for part in parts for id_ in part.ids)
    if both := sorted(id_ for id_ in times if times[id_] > 1):
        raise MIMLError(f"Both the train and the test table list {listed(both, 6)}. Keep one.")
    if len({part.groups is None for part in parts}) > 1:
        raise MIMLError("Only one of the train and the test table has groups. Give both theirs.")
    labels = {id_: names for part in parts for id_, names in part.by_id().items()}
    return replace(
        Annotations.of(labels, unique(name for part in parts for name in part.names)),
        folds=np.where(are_tested, 0, ALWAYS_TRAINING).repeat([len(part.ids) for part in parts]),
        groups=[group for part in parts for group in part.groups or ()] or None,
        details={
            name: [text for part in parts for text in part.details.get(name, [""] * len(part.ids))]
            for name in unique(name for part in parts for name in part.details)
        },
        events={id_: events for part in parts for id_, events in part.events.items()},
        are_declared=parts[0].are_declared,
        is_export=parts[0].is_export,
    )


def join(source: Source, annotations: Annotations, request: ReadRequest) -> Dataset:
    """Make the set. A bag that the annotations lack is unlabelled."""
    like = request.like
    report("Making the bags", 0.0)
    if source.generator:
        made = generated(source.contents, source.generator, like, request.for_generator)
    else:
        names = source.feature_names or numbered(source.contents[0].shape[1], "f")
        if like:
            order, names = feature_order(source.feature_names, len(names), like), like.feature_names
            source = replace(source, contents=[bag[:, order] for bag in source.contents])
        source = replace(source, feature_names=names)
        if not annotations.is_export:
            source = _without_padding(source)
        source = _without_gaps(_with_codes_as_gaps(source, annotations.is_export, request), request)
        made = {"bags": source.contents, "feature_names": names}
        grids = [grid for grid in source.grids if grid]
        if [rows * columns for rows, columns in grids] == [*map(len, source.contents)]:
            from miml_core.media.pictures.generator import grid_regions

            made["regions"] = [grid_regions(*grid) for grid in grids]
    annotations = annotations.for_ids(source.ids)
    check()
    data = Dataset(
        **{"name": source.name, "details": annotations.details, **source.extras, **made},
        bag_ids=source.ids,
        labels=annotations.matrix,
        label_names=annotations.names,
        labelled=annotations.labelled,
        folds=None if annotations.folds is None else as_folds(annotations.folds),
        groups=annotations.groups,
        by_person=annotations.by_person,
    )
    if annotations.events and data.media.times(0) is not None:
        instance_labels = [
            labels_during(data.media.times(bag), annotations.events.get(id_, ()), annotations.names)
            for bag, id_ in enumerate(source.ids)
        ]
        data = replace(data, instance_labels=instance_labels)
    return with_groups_checked(in_labels_of(data, like) if like else data, request)


def with_groups_checked(data: Dataset, request: ReadRequest) -> Dataset:
    """See to it that no format passes over the option, or splits a group over a typing slip."""
    if request.wants_no_groups:
        return replace(data, groups=None) if data.groups else data
    named = request.group_column
    if named and not data.groups and folded(named) not in map(folded, request.ignore_columns or ()):
        raise MIMLError(
            f"There is no table with a column {quoted(named)} to take the groups from. Add one, "
            f"or omit {option_name('group_column')}."
        )
    if alike := nearly_alike(unique(data.groups or ())):
        warn(
            f"The groups {listed(alike)} are nearly alike, and are read as different groups. "
            "Spell them the same if they are one."
        )
    return data


def _with_instances(source: Source, is_kept: Bools) -> Source:
    """Keep some instances, which are counted through all bags, and the bags that have any."""
    masks = np.split(is_kept, np.cumsum(bag_sizes(source.contents))[:-1])
    bags = [bag[mask] for bag, mask in zip(source.contents, masks, strict=True)]
    source = replace(source, contents=bags, extras={**source.extras, "instance_labels": None})
    return source.only(bag_sizes(bags) > 0)


def _without_padding(source: Source) -> Source:
    """Drop the rows of zeros that bring all bags to one size. They stand only at a bag's end."""
    bags = source.contents
    if len({bag.shape for bag in bags}) > 1 or all(bag[-1].any() for bag in bags):
        return source
    is_filled = np.array([bag.any(axis=1) for bag in bags])
    if not is_filled[:, 0].all() or (is_filled[:, 1:] > is_filled[:, :-1]).any():
        return source
    warn(f"Dropped {(~is_filled).sum():,} rows of zeros that pad the bags to one size.")
    return _with_instances(source, is_filled.ravel())


def _with_codes_as_gaps(source: Source, is_export: bool, request: ReadRequest) -> Source:
    """Take -999 or -9999 for a missing value, where it lies far below a feature's other values."""
    lowest = np.fmin.reduce([np.fmin.reduce(stack) for _, stack in in_stacks(source.contents)])
    coded = np.flatnonzero(np.isin(lowest, _CODES_FOR_MISSING))
    if not len(coded):
        return source
    instances = np.concatenate(source.contents)
    for feature in coded.tolist():
        values, code = instances[:, feature], lowest[feature]
        others = values[values > code]
        if not len(others) or others.min() - code < np.ptp(others):
            continue
        problem = (
            f"{quoted(source.feature_names[feature])} holds {code:g}, far from its other values, "
            f"as if it stood for a missing one. Put a number there, {MISSING_ADVICE}."
        )
        if request.missing:
            values[values == code] = np.nan
        elif is_export:  # it must open as it was written
            warn(problem)
        else:
            raise MIMLError(problem)
    return replace(source, contents=unstack(instances, bag_sizes(source.contents)))


def _without_gaps(source: Source, request: ReadRequest) -> Source:
    if all(np.isfinite(stack).all() for _, stack in in_stacks(source.contents)):
        return source
    names = source.feature_names
    offer("missing", MISSING_CHOICES, request.missing)
    for id_, bag in zip(source.ids, source.contents, strict=True):
        if not (request.missing or np.isfinite(bag).all()):
            row, column = np.argwhere(~np.isfinite(bag))[0]
            raise MIMLError(
                f"Bag {quoted(id_)}, instance {row + 1}, has no finite value of "
                f"{quoted(names[column])}. Put a number there, {MISSING_ADVICE}."
            )
    instances = np.concatenate(source.contents)
    gaps = ~np.isfinite(instances)
    lacking = listed(compress(names, gaps.any(axis=0)), 6)
    if request.missing == "fill":
        known = np.concatenate(request.like.bags) if request.like else instances
        for feature in steps(
            np.flatnonzero(gaps.any(axis=0)).tolist(), "Filling in missing values"
        ):
            values = known[np.isfinite(known[:, feature]), feature]
            if not len(values):
                raise MIMLError(f"{quoted(names[feature])} has no value at all. Leave it out.")
            instances[gaps[:, feature], feature] = np.median(values)
        warn(f"Filled in {gaps.sum():,} missing values of {lacking} with the median.")
        return replace(source, contents=unstack(instances, bag_sizes(source.contents)))
    is_whole = ~gaps.any(axis=1)
    if not is_whole.any():
        raise MIMLError(
            f"Every instance lacks a value of {lacking}. Fill them in or leave them out."
        )
    rest = _with_instances(source, is_whole)
    notice = f"Dropped {(~is_whole).sum():,} instances that lack a value of {lacking}."
    if emptied := without(source.ids, rest.ids):
        notice += f" That leaves out the bags {listed(emptied, 6)}."
    warn(notice)
    return rest
