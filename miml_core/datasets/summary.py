"""What a data set holds, in numbers."""

from typing import Any

import numpy as np
import pandas as pd

from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.dataset import Dataset


def info(data: Dataset) -> dict[str, Any]:
    optional = {
        "groups": data.n_groups,
        "unlabelled": data.n_unlabelled,
        "label_titles": dict(data.label_titles),
        "labelled_by_person": len(data.by_person),
        "labelled_by_model": len(data.by_model),
    }
    return {
        "name": data.name,
        "bags": len(data),
        "instances": data.n_instances,
        "features": data.n_features,
        "label_names": list(data.label_names),
        "label_counts": data.labels.sum(axis=0).tolist(),
    } | {key: value for key, value in optional.items() if value}


def characteristics(data: Dataset) -> pd.DataFrame:
    """The kNN paper's Table II for this set, as one row."""
    sizes, label_counts = data.sizes, data.labels.sum(axis=1)
    deviation = sizes.std(ddof=1) if len(data) > 1 else 0.0
    row = {
        "Bags": f"{len(data):,}",
        "Instances": f"{data.n_instances:,}",
        "Labels": f"{len(data.named_labels):,}",
        "Features": f"{data.n_features:,}",
        "Smallest bag": f"{sizes.min():,}",
        "Largest bag": f"{sizes.max():,}",
        "Mean bag": f"{sizes.mean():.2f} ± {deviation:.2f}",
        "1 label": f"{(label_counts == 1).sum():,}",
        "2 labels": f"{(label_counts == 2).sum():,}",
        "3 or more": f"{(label_counts >= 3).sum():,}",
    }
    if blank := (label_counts[data.labelled] == 0).sum():
        row["No label"] = f"{blank:,}"
    if data.n_unlabelled:
        row["Unlabelled"] = f"{data.n_unlabelled:,}"
    for title, ids in (("By a person", data.by_person), ("By a model", data.by_model)):
        if ids:
            row[title] = f"{len(ids):,}"
    if data.groups:
        row["Groups"] = f"{data.n_groups:,}"
    return pd.DataFrame([row])


def frequent_labels(data: Dataset, most: int | None = None) -> Indices:
    return np.argsort(-data.labels.sum(axis=0), kind="stable")[:most]


def co_occurrence(data: Dataset, labels: Indices) -> Floats:
    """The number of bags that have both of each two of `labels`."""
    chosen = data.labels[:, labels].astype(np.float64)
    return chosen.T @ chosen


def instance_table(data: Dataset, bag: int) -> pd.DataFrame:
    """One bag's unscaled values, a row an instance, numbered from 1."""
    rows = pd.RangeIndex(
        1, data.sizes[bag] + 1, name="instance" + " no." * ("instance" in data.feature_names)
    )
    return pd.DataFrame(data.bags[bag], rows, list(data.feature_names))


def first_bags(data: Dataset, count: int = 5) -> pd.DataFrame:
    """Each one's id, labels and size, and the start of its first instance."""
    bags = range(min(count, len(data)))
    table = pd.DataFrame(
        {
            "Bag": data.bag_ids[bag],
            "Labels": ("; ".join(data.labels_of(bag)) or "no label")
            if data.labelled[bag]
            else "unknown",
            "Instances": len(data.bags[bag]),
            "First instance": ", ".join(
                f"{name} {value:.4g}"
                for name, value in zip(data.feature_names[:4], data.bags[bag][0], strict=False)
            )
            + ", …" * (data.n_features > 4),
        }
        for bag in bags
    )
    if len(data.details.columns):
        table["Details"] = list(map(data.details_of, bags))
    return table if data.groups is None else table.assign(Group=data.groups[: len(bags)])
