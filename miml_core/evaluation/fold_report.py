"""What an experiment's folds are: as a table to export, and whether they keep groups together."""

import warnings

import numpy as np
import pandas as pd

from miml_core.datasets.splitting import group_numbers
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.folds import default_split


def fold_table(experiment: Experiment) -> pd.DataFrame:
    """A row per repeat and bag: `bag`, `group`, `repeat`, and the `fold` that tests the bag.

    Both count from 1, as in the rows of results. A bag that only trains has no fold, and one that
    a splitter tests several times has a row for each.
    """
    data, splits = experiment.data, experiment.splits
    tested = pd.concat(
        pd.DataFrame({"repeat": (split.repeat or 0) + 1, "index": split.test, "fold": fold})
        for fold, split in enumerate(splits, 1)
    )
    bags = pd.DataFrame({"index": range(len(data)), "bag": data.bag_ids, "group": data.groups})
    table = tested[["repeat"]].drop_duplicates().merge(bags, "cross").merge(tested, "left")
    return table[["bag", "group", "repeat", "fold"]].astype({"fold": "Int64"})


def group_warning(experiment: Experiment) -> str | None:
    """A sentence for the user if some fold trains on a group that it also tests."""
    data = experiment.data
    if data.groups is None or data.n_groups < 2:
        return None
    groups = group_numbers(data.groups)
    parted = np.zeros(data.n_groups, bool)
    for split in experiment.splits:
        parted[np.intersect1d(groups[split.train], groups[split.test])] = True
    if not parted.any():
        return None
    return (
        f"These folds put bags of one group into both training and test, for {parted.sum():,} of "
        f"the {data.n_groups:,} groups of {data.name}, so the results may be better than on new "
        "groups. A grouped split keeps each group together."
    )


def warn_if_grouping_is_overruled(experiment: Experiment) -> None:
    """For the library, which warns of a caller's choice but not of a set's own default."""
    data = experiment.data
    is_overruled = default_split(data) == "grouped" and not experiment.uses_published_folds
    if is_overruled and (sentence := group_warning(experiment)):
        warnings.warn(sentence, UserWarning, stacklevel=3)
