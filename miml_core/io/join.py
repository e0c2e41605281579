"""The one way from what was read to a Dataset: instances by bag, joined with labels by bag."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import check, report
from miml_core.datasets.bags import Bools, Floats, Indices, bag_sizes, in_stacks, unstack
from miml_core.datasets.dataset import ALWAYS_TRAINING, STAND_IN_LABEL, Dataset, as_folds
from miml_core.datasets.events import Event, labels_during
from miml_core.io.findings import Findings
from miml_core.io.names import listed, quoted
from miml_core.io.new_bags import feature_order, in_labels_of
from miml_core.io.options import MISSING_CHOICES, option_name
from miml_core.media.bagging import generated

_CODES_FOR_MISSING = (-999, -9999)
MISSING_ADVICE = f"or set {option_name('missing')} to drop or fill"


@dataclass(frozen=True)
class Source:
    """`contents` has each bag's instances, or what `generator` makes them from.

    `extras` are more arguments for Dataset. `grids` has, by id, the rows and columns in which a
    bag's instances lie.
    """

    name: str
    ids: Sequence[str]
    contents: Sequence[Any]
    feature_names: Sequence[str] = ()
    generator: str | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)
    grids: Mapping[str, tuple[int, int] | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Annotations:
    """What is known of the bags with these ids. `matrix` is (bags, labels).

    `events` has, by id, the times at which the labels apply, if those are known.
    `by_person` is as in a Dataset. `details` has, by name, a text for each id.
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

    @classmethod
    def of(
        cls, labels: Mapping[str, Collection[str] | None], names: Sequence[str]
    ) -> "Annotations":
        """From each id's label names, or None where they are unknown."""
        check_counts(labels=len(names))
        column = {name: at for at, name in enumerate(names)}
        matrix = np.zeros((len(labels), len(names)), bool)
        for row, own in zip(matrix, labels.values(), strict=True):
            row[[column[name] for name in own or ()]] = True
        return cls(list(labels), matrix, names, np.array([o is not None for o in labels.values()]))

    @classmethod
    def unknown(cls, ids: Sequence[str]) -> "Annotations":
        """No bag is labelled."""
        return cls(ids, np.zeros((len(ids), 1), bool), [STAND_IN_LABEL], np.zeros(len(ids), bool))

    def by_id(self) -> dict[str, frozenset[str] | None]:
        rows = zip(self.ids, self.matrix, self.labelled, strict=True)
        names = np.array(self.names, object)
        return {id_: frozenset(names[row]) if known else None for id_, row, known in rows}

    def for_ids(self, ids: Sequence[str]) -> "Annotations":
        """An id that it lacks is unlabelled, never tested, and a group of its own."""
        place = {id_: row for row, id_ in enumerate(self.ids)}
        rows = np.array([place.get(id_, -1) for id_ in ids])
        found, groups = rows >= 0, self.groups
        return Annotations(
            ids,
            self.matrix[rows] & found[:, None],
            self.names,
            self.labelled[rows] & found,
            None if self.folds is None else np.where(found, self.folds[rows], ALWAYS_TRAINING),
            groups and [groups[r] if r >= 0 else id_ for r, id_ in zip(rows, ids, strict=True)],
            self.events,
            self.by_person,
            {name: [own[r] if r >= 0 else "" for r in rows] for name, own in self.details.items()},
        )

    @classmethod
    def joined(cls, parts: Sequence["Annotations"], tested: Sequence[bool]) -> "Annotations":
        """The parts of one set, of which some are tested and the others trained on."""
        ids = Counter(id_ for part in parts for id_ in part.ids)
        if both := sorted(id_ for id_, times in ids.items() if times > 1):
            raise MIMLError(f"Both the train and the test table list {listed(both, 6)}. Keep one.")
        if len({part.groups is None for part in parts}) > 1:
            raise MIMLError(
                "Only one of the train and the test table has groups. Give both theirs."
            )
        labels = {id_: own for part in parts for id_, own in part.by_id().items()}
        return replace(
            cls.of(labels, list(dict.fromkeys(name for part in parts for name in part.names))),
            folds=np.where(tested, 0, ALWAYS_TRAINING).repeat([len(part.ids) for part in parts]),
            groups=[group for part in parts for group in part.groups or ()] or None,
            details={
                name: [
                    one for part in parts for one in part.details.get(name, [""] * len(part.ids))
                ]
                for name in dict.fromkeys(name for part in parts for name in part.details)
            },
            events={id_: own for part in parts for id_, own in part.events.items()},
        )


def join(source: Source, labelling: Annotations | None, findings: Findings) -> Dataset:
    """Without a `labelling`, every bag is unlabelled."""
    like = findings.like
    report("Making the bags", 0.0)
    if source.generator is None:
        if like is not None:
            order = feature_order(source.feature_names, source.contents[0].shape[1], like, findings)
            bags = [bag[:, order] for bag in source.contents]
            source = replace(source, contents=bags, feature_names=like.feature_names)
        if not findings.is_our_export:
            source = _without_padding(source, findings)
        source = _without_gaps(_with_codes_as_gaps(source, findings), findings)
        made = {"bags": source.contents, "feature_names": source.feature_names, **_regions(source)}
    else:
        made = generated(source.contents, source.generator, like, findings.options.for_generator)
    labelling = labelling or Annotations.unknown(source.ids)
    labelling = labelling.for_ids(source.ids)
    check()
    data = Dataset(
        **{"name": source.name, "details": labelling.details, **source.extras, **made},
        bag_ids=source.ids,
        labels=labelling.matrix,
        label_names=labelling.names,
        labelled=labelling.labelled,
        folds=None if labelling.folds is None else as_folds(labelling.folds),
        groups=labelling.groups,
        by_person=labelling.by_person,
    )
    if labelling.events and (times := data.media.times)(0) is not None:
        events = (labelling.events.get(id_, ()) for id_ in source.ids)
        known = [labels_during(times(n), own, labelling.names) for n, own in enumerate(events)]
        data = replace(data, instance_labels=known)
    return data if like is None else in_labels_of(data, like, findings)


def _regions(source: Source) -> dict[str, Any]:
    grids = [source.grids.get(id_) or (0, 0) for id_ in source.ids]
    if (np.prod(grids, axis=1) != bag_sizes(source.contents)).any():
        return {}
    from miml_core.media.pictures.generator import grid_regions

    return {"regions": [grid_regions(*grid) for grid in grids]}


def _feature_names(source: Source) -> Sequence[str]:
    return source.feature_names or [f"f{n + 1}" for n in range(source.contents[0].shape[1])]


def _without_padding(source: Source, findings: Findings) -> Source:
    """Drop the rows of zeros that bring all bags to one size. They stand only at a bag's end."""
    bags = source.contents
    if len({bag.shape for bag in bags}) > 1 or all(bag[-1].any() for bag in bags):
        return source
    is_filled = np.array([bag.any(axis=1) for bag in bags])
    if not is_filled[:, 0].all() or (is_filled[:, 1:] > is_filled[:, :-1]).any():
        return source
    findings.notice(f"Dropped {(~is_filled).sum():,} rows of zeros that pad the bags to one size.")
    return replace(
        source,
        contents=[bag[own] for bag, own in zip(bags, is_filled, strict=True)],
        extras={**source.extras, "instance_labels": None},
    )


def _with_codes_as_gaps(source: Source, findings: Findings) -> Source:
    """Take -999 or -9999 for a missing value, where it lies far below a feature's other values."""
    lowest = np.fmin.reduce([np.fmin.reduce(some) for _, some in in_stacks(source.contents)])
    if not len(coded := np.flatnonzero(np.isin(lowest, _CODES_FOR_MISSING))):
        return source
    instances = np.concatenate(source.contents)
    for feature in coded.tolist():
        values, code = instances[:, feature], lowest[feature]
        others = values[values > code]
        if not len(others) or others.min() - code < np.ptp(others):
            continue
        if findings.options.missing is None:
            findings.offer("missing", MISSING_CHOICES, None)
            problem = (
                f"{quoted(_feature_names(source)[feature])} holds {code:g}, far from its other "
                f"values, as if it stood for a missing one. Put a number there, {MISSING_ADVICE}."
            )
            if not findings.is_our_export:
                raise MIMLError(problem)
            findings.notice(problem)  # An export must open as it was written.
            continue
        values[values == code] = np.nan
    return replace(source, contents=unstack(instances, bag_sizes(source.contents)))


def _without_gaps(source: Source, findings: Findings) -> Source:
    if all(np.isfinite(stacked).all() for _, stacked in in_stacks(source.contents)):
        return source
    instances, sizes = np.concatenate(source.contents), bag_sizes(source.contents)
    gaps, bag_of_row = ~np.isfinite(instances), np.repeat(np.arange(len(sizes)), sizes)
    names, instances[gaps] = _feature_names(source), np.nan
    findings.offer("missing", MISSING_CHOICES, findings.options.missing)
    if findings.options.missing is None:
        row, column = np.argwhere(gaps)[0]
        raise MIMLError(
            f"Bag {quoted(source.ids[bag_of_row[row]])} lacks a value of {quoted(names[column])}. "
            f"Put a number there, {MISSING_ADVICE}."
        )
    lacking = listed(np.compress(gaps.any(axis=0), names).tolist(), 6)
    if findings.options.missing == "fill":
        known = instances if findings.like is None else np.concatenate(findings.like.bags)
        findings.notice(f"Filled in {gaps.sum():,} missing values of {lacking} with the median.")
        filled = np.where(gaps, _medians(known, names), instances)
        return replace(source, contents=unstack(filled, sizes))
    is_whole = ~gaps.any(axis=1)
    left = np.bincount(bag_of_row[is_whole], minlength=len(sizes))
    if not left.any():
        raise MIMLError(
            f"Every instance lacks a value of {lacking}. Fill them in or leave them out."
        )
    emptied = [source.ids[bag] for bag in np.flatnonzero(left == 0).tolist()]
    findings.notice(
        f"Dropped {(~is_whole).sum():,} instances that lack a value of {lacking}."
        + f" That leaves out the bags {listed(emptied, 6)}." * bool(emptied)
    )
    return replace(
        source,
        ids=[source.ids[bag] for bag in np.flatnonzero(left).tolist()],
        contents=unstack(instances[is_whole], left[left > 0]),
        extras={**source.extras, "instance_labels": None},
    )


def _medians(instances: Floats, names: Sequence[str]) -> Floats:
    if (empty := np.isnan(instances).all(axis=0)).any():
        raise MIMLError(f"{quoted(names[int(empty.argmax())])} has no value at all. Leave it out.")
    medians = np.empty(len(names))
    for feature, values in enumerate(instances.T):
        report("Filling in missing values", feature / len(names))
        medians[feature] = np.nanmedian(values)
    return medians
