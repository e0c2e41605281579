"""What is known of bags besides their instances. It goes by id, so files may list any of them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import Any, Self

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.bags import Bools
from miml_core.datasets.dataset import ALWAYS_TRAINING, as_folds
from miml_core.datasets.events import Event
from miml_core.io.iterables import unique
from miml_core.io.names import listed

LabelSet = frozenset[str] | None
"""A bag's label names, or None where they are unknown."""


@dataclass(frozen=True, slots=True)
class Facts:
    """What is known of one bag. `events` are the times of its labels, if all of them have any."""

    labels: LabelSet = None
    fold: int = ALWAYS_TRAINING
    group: str = ""
    details: Mapping[str, str] = field(default_factory=dict)
    by_person: bool = False
    events: Sequence[Event] | None = None

    def beside(self, known: "Facts") -> Self:
        """Add the fold, the group and the details that are known from elsewhere."""
        return replace(
            self,
            fold=max(self.fold, known.fold),
            group=known.group or self.group,
            details={**known.details, **self.details},
        )


@dataclass(frozen=True)
class Annotations:
    """The facts of bags by their ids. A bag that it lacks is unlabelled and never tested.

    Attributes
    ----------
    names
        The labels, in their order.
    are_names
        Whether they were read from cells of names, which may never mention some label.
    single_label
        Whether to "split" or "keep" an only label, if the format has a custom.
    is_export
        Whether we wrote the file, so that it must be read as it is.
    """

    bags: Mapping[str, Facts]
    names: Sequence[str] = ()
    are_names: bool = False
    single_label: str = ""
    is_export: bool = False

    def __getitem__(self, id_: str) -> Facts:
        return self.bags.get(id_) or Facts()


def label_sets(matrix: Bools, names: Sequence[str], is_unknown: Bools) -> list[LabelSet]:
    """List the names in each row of a matrix of (bags, labels)."""
    return [
        None if is_unknown[bag] else frozenset(compress(names, row))
        for bag, row in enumerate(matrix.tolist())
    ]


def label_fields(bags: Collection[Facts], names: Sequence[str]) -> dict[str, Any]:
    """Give a Dataset's fields for the labels and the folds of these bags."""
    check_counts(labels=len(names))
    labels = np.zeros((len(bags), len(names)), bool)
    columns = {name: column for column, name in enumerate(names)}
    for row, bag in enumerate(bags):
        for name in bag.labels or ():
            labels[row, columns[name]] = True
    return {
        "labels": labels,
        "label_names": names,
        "labelled": np.array([bag.labels is not None for bag in bags]),
        "folds": as_folds([bag.fold for bag in bags]),
    }


def concatenated(parts: Sequence[Annotations], are_tested: Iterable[bool]) -> Annotations:
    """Join the parts of one set, of which some may be tested and the others trained on."""
    bags: dict[str, Facts] = {}
    for part, is_tested in zip(parts, are_tested, strict=True):
        if both := sorted(bags.keys() & part.bags):
            raise MIMLError(f"Both the train and the test table list {listed(both, 6)}. Keep one.")
        fold = 0 if is_tested else ALWAYS_TRAINING
        bags |= {id_: replace(part[id_], fold=fold) for id_ in part.bags}
    return replace(parts[0], bags=bags, names=unique(chain(*(part.names for part in parts))))
