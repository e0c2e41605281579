"""What a data set holds, in numbers."""

import numpy as np
import pandas as pd

from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.dataset import Dataset


def info(data: Dataset) -> dict:
    """Describe a set by plain values that JSON can hold. What it has none of is left out."""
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
    """Make the kNN paper's Table II for this set, as one row of text."""
    sizes, label_counts = data.sizes, data.labels.sum(axis=1)
    deviation = sizes.std(ddof=1) if len(data) > 1 else 0.0
    row = {
        "Bags": len(data),
        "Instances": data.n_instances,
        "Labels": len(data.named_labels),
        "Features": data.n_features,
        "Smallest bag": sizes.min(),
        "Largest bag": sizes.max(),
        "Mean bag": f"{sizes.mean():.2f} ± {deviation:.2f}",
        "1 label": sum(label_counts == 1),
        "2 labels": sum(label_counts == 2),
        "3 or more": sum(label_counts >= 3),
    }
    optional = {
        "No label": sum(label_counts[data.labelled] == 0),
        "Unlabelled": data.n_unlabelled,
        "By a person": len(data.by_person),
        "By a model": len(data.by_model),
        "Groups": data.n_groups,
    }
    row |= {title: count for title, count in optional.items() if count}
    return pd.DataFrame([row]).map(lambda cell: cell if isinstance(cell, str) else f"{cell:,}")


def frequent_labels(data: Dataset, most: int | None = None) -> Indices:
    """Return the indices of the `most` commonest labels, or of all, the commonest first."""
    return np.argsort(-data.labels.sum(axis=0), kind="stable")[:most]


def co_occurrence(data: Dataset, labels: Indices) -> Floats:
    """Count, for each two of `labels`, the bags that have both."""
    columns = data.labels[:, labels].astype(float)
    return columns.T @ columns


def instance_table(data: Dataset, bag: int) -> pd.DataFrame:
    """Tabulate one bag's unscaled values, with a row for each instance, numbered from 1."""
    title = "instance no." if "instance" in data.feature_names else "instance"
    rows = pd.RangeIndex(1, data.sizes[bag] + 1, name=title)
    return pd.DataFrame(data.bags[bag], rows, list(data.feature_names))


def first_bags(data: Dataset, count: int = 5) -> pd.DataFrame:
    """Tabulate the first bags' ids, labels and sizes, and how each one's first instance starts."""
    rows = []
    for index, bag in enumerate(data.bags[:count]):
        labels = "; ".join(data.labels_of(index)) or "no label"
        values = ", ".join(map("{} {:.4g}".format, data.feature_names[:4], bag[0]))
        row = {
            "Bag": data.bag_ids[index],
            "Labels": labels if data.labelled[index] else "unknown",
            "Instances": len(bag),
            "First instance": f"{values}, …" if data.n_features > 4 else values,
        }
        if len(data.details.columns):
            row["Details"] = data.details_of(index)
        if data.groups:
            row["Group"] = data.groups[index]
        rows.append(row)
    return pd.DataFrame(rows)
