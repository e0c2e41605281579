"""Whether a set has enough labels to learn from. It needs no scikit-learn."""

from miml_core.datasets.dataset import Dataset

FEWEST_LABELLED = 10
"""How many labelled bags a user is asked for, before a model learns from a set that has more."""


def lacks_labels(data: Dataset) -> int:
    """Count how many more bags must be labelled before anything is learned from this set."""
    return min(data.n_unlabelled, max(0, FEWEST_LABELLED - data.n_labelled))
