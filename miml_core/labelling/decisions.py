"""What a person decides about a set's labels, as a list that can be stored and undone.

A decision is a dict that JSON can hold. It has an "id", says "on" which panel it was made, and has
one of these keys:

- "label": by bag id, its label names;
- "skip": the id of a bag that is put off;
- "add": a new label's name;
- "rename": a label's old name and its new one;
- "check" and "verdict": the start of a check of the model's answers, and a yes or no in it;
- "undo": the id of a decision that is taken back.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.dataset import Dataset
from miml_core.io.names import cleaned, finder

Decision = Mapping[str, Any]
KINDS = {
    "label": dict,
    "skip": str,
    "add": str,
    "rename": list,
    "check": dict,
    "verdict": list,
    "undo": str,
}
ON_LABELS = frozenset({"label", "add", "rename"})
"""The kinds that change a set."""
_LONGEST_NAME = 60


def new_label_name(typed: str, names: Sequence[str], replacing: str = "") -> str:
    """Give a typed name as a label's, or raise why it cannot be one beside `names`."""
    name = " ".join(cleaned(typed).split())
    if not 0 < len(name) <= _LONGEST_NAME or ";" in name:
        raise MIMLError(f"A label's name has 1 to {_LONGEST_NAME} characters, and no semicolon.")
    if same := finder([other for other in names if other != replacing])(name):
        raise MIMLError(f"There is a label {same!r} already.")
    check_counts(labels=len(names) + (not replacing))
    return name


class History:
    """A history is what a list of decisions comes to. Labels go by their place, not their name.

    Attributes
    ----------
    names : list of str
        The labels' names now.
    places : dict
        The place of every name that a label has had.
    given : dict
        By bag id, the labels of its last decision.
    decided_at : dict
        By bag id, the number of that decision.
    added_at : int
        The number of the decision that added the newest label, or -1.
    """

    def __init__(self, names: Sequence[str], decisions: Sequence[Decision]) -> None:
        self.names = list(names)
        self.places = {name: place for place, name in enumerate(names)}
        self.given: dict[str, list[int]] = {}
        self.decided_at: dict[str, int] = {}
        self.added_at = -1
        for number, decision in enumerate(decisions):
            self._follow(decision, number)

    def _follow(self, decision: Decision, number: int) -> None:
        match decision:
            case {"add": name} if name not in self.names:
                self._add(name, number)
            case {"rename": [old, new]} if old in self.places and new not in self.names:
                self.places[new] = self.places[old]
                self.names[self.places[old]] = new
            case {"label": by_bag}:
                for bag_id, names in by_bag.items():
                    # Another tab may have undone the adding of a label that is given here.
                    for name in names:
                        if name not in self.places:
                            self._add(name, number)
                    self.given[bag_id] = [self.places[name] for name in names]
                    self.decided_at[bag_id] = number

    def _add(self, name: str, number: int) -> None:
        self.places[name], self.added_at = len(self.names), number
        self.names.append(name)

    def labelled_before(self, data: Dataset, number: int) -> list[int]:
        """List the bags of `data` that got their labels before the decision with this number."""
        bags = np.flatnonzero(data.labelled).tolist()
        return [bag for bag in bags if self.decided_at.get(data.bag_ids[bag], -1) < number]


def with_decisions(data: Dataset, decisions: Sequence[Decision]) -> Dataset:
    """Apply decisions to a set, which keeps its name. Those on bags that it lacks are passed by.

    A label that is added is absent from the earlier bags, until they are labelled again.
    """
    history, known = History(data.named_labels, decisions), set(data.bag_ids)
    names = history.names
    changes = {
        bag_id: [names[label] for label in labels]
        for bag_id, labels in history.given.items()
        if bag_id in known
    }
    if names != data.named_labels:
        data = _with_names(data, names)
    if not changes:
        return data
    return replace(data.relabelled(changes), name=data.name)


def changed_ids(before: Dataset, after: Dataset) -> list[str]:
    """List the bags whose labels are other ones in `after`, which is `before` with decisions."""
    labels = np.pad(before.labels, ((0, 0), (0, after.n_labels - before.n_labels)))
    differs = (labels != after.labels).any(axis=1) | (before.labelled != after.labelled)
    return list(compress(before.bag_ids, differs))


def _with_names(data: Dataset, names: Sequence[str]) -> Dataset:
    """Rename the set's labels to the first `names`, and add the rest as new labels."""
    renamed = dict(zip(data.label_names, names, strict=False))
    added, known = ((0, 0), (0, len(names) - data.n_labels)), data.instance_labels
    return replace(
        data,
        labels=np.pad(data.labels, added),
        label_names=names,
        instance_labels=None if known is None else [np.pad(labels, added) for labels in known],
        by_model={
            bag_id: [renamed[name] for name in given] for bag_id, given in data.by_model.items()
        },
    )
