"""What a person decides about a set's labels, as a list that can be stored and undone.

A decision is a dict that JSON can hold, with one of these keys:

- "label": by bag id, its label names;
- "skip": the id of a bag that is put off;
- "add": a new label's name;
- "rename": a label's old name and its new one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.dataset import Dataset
from miml_core.io.names import cleaned, finder
from miml_core.io.tables.annotations import SOURCE_COLUMN

Decision = Mapping[str, Any]
_LONGEST_NAME = 60


def new_label_name(typed: str, data: Dataset, replacing: str = "") -> str:
    """A typed name as a label's, or the reason why it cannot be one."""
    name = " ".join(cleaned(typed).split())
    if not 0 < len(name) <= _LONGEST_NAME or ";" in name:
        raise MIMLError(f"A label's name has 1 to {_LONGEST_NAME} characters, and no semicolon.")
    if same := finder([one for one in data.named_labels if one != replacing])(name):
        raise MIMLError(f"There is a label {same!r} already.")
    check_counts(labels=data.n_labels + (not replacing))
    return name


def with_decisions(data: Dataset, decisions: Sequence[Decision]) -> Dataset:
    """The set under its own name, after these decisions. Those on bags that it lacks are passed by.

    A label that is added is absent from the bags that were labelled before.
    """
    names, given = data.named_labels, dict[str, list[int]]()
    for decision in decisions:
        old, new = decision.get("rename") or (None, decision.get("add"))
        if new is not None and new not in names:
            names = [new if one == old else one for one in names] + [new] * (old is None)
        for bag_id, own in decision.get("label", {}).items():
            given[bag_id] = [names.index(name) for name in own if name in names]
    known = set(data.bag_ids)
    changes = {id_: [names[n] for n in own] for id_, own in given.items() if id_ in known}
    if names != data.named_labels:
        data = _with_names(data, names)
    if not changes:
        return data
    return replace(data.relabelled(changes), name=data.name)


def changed_ids(before: Dataset, after: Dataset) -> list[str]:
    """The bags whose labels are other ones in `after`, which is `before` with decisions."""
    labels = np.pad(before.labels, ((0, 0), (0, after.n_labels - before.n_labels)))
    differs = (labels != after.labels).any(axis=1) | (before.labelled != after.labelled)
    return list(np.compress(differs, before.bag_ids).tolist())


def _with_names(data: Dataset, names: Sequence[str]) -> Dataset:
    """The first `names` are those of the set's labels, and the rest are new."""
    added, renamed = len(names) - data.n_labels, dict(zip(data.label_names, names, strict=False))
    return replace(
        data,
        labels=np.pad(data.labels, ((0, 0), (0, added))),
        label_names=names,
        instance_labels=None if added else data.instance_labels,
        by_model={id_: [renamed[n] for n in own] for id_, own in data.by_model.items()},
    )


def label_table(data: Dataset) -> pd.DataFrame:
    """Each `bag`, its `labels` joined by "; ", and who gave them."""
    labels = [data.by_model.get(id_, data.labels_of(bag)) for bag, id_ in enumerate(data.bag_ids)]
    joined = [
        "; ".join(own) if by else "NA" for own, by in zip(labels, data.label_sources, strict=True)
    ]
    return pd.DataFrame({"bag": data.bag_ids, "labels": joined, SOURCE_COLUMN: data.label_sources})
