"""What an experiment's folds are: as a table to export, and what a user should know of them."""

import warnings

import numpy as np
import pandas as pd

from miml_core.datasets.dataset import Dataset
from miml_core.datasets.splitting import group_numbers
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.protocol.folds import default_split


def fold_table(experiment: Experiment) -> pd.DataFrame:
    """Make a row per repeat and bag: `bag`, `group`, `repeat`, and the `fold` that tests the bag.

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
    """Say so if some fold trains on a group that it also tests."""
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


def copies_note(experiment: Experiment) -> str | None:
    """Say so if some bags are copies, and warn if the folds part them."""
    copies, name = experiment.copies, experiment.data.name
    count = len(copies) - len(np.unique(copies))
    if not count:
        return None
    is_parted = np.zeros(len(copies), bool)
    for split in experiment.splits:
        is_parted[split.test] |= np.isin(copies[split.test], copies[split.train])
    if is_parted.any():
        return (
            f"These folds train on a copy or near copy of {is_parted.sum():,} of the test bags of "
            f"{name}, so the results may be better than on new bags."
        )
    return (
        f"Bags of {name} that are copies or near copies of another, and are kept in its fold: "
        f"{count:,}."
    )


def unlabelled_note(experiment: Experiment) -> str | None:
    """Say so if some bags are left out for having no labels."""
    count = experiment.n_unlabelled
    if not count:
        return None
    return f"Unlabelled bags of {experiment.data.name}, which are left out: {count:,}."


def subsample_note(whole: Dataset, part: Dataset) -> str | None:
    """Say so if taking `part` has cost the published folds."""
    if whole.folds is None or part.folds is not None:
        return None
    published = "split" if whole.folds.max() == 0 else "folds"
    return (
        f"A subsample does not keep the published {published} of {whole.name}. It is dealt into "
        "folds of its own, so its results cannot be set beside published ones."
    )


def cautions(experiment: Experiment) -> list[str]:
    """List what a user should know about an experiment's bags and folds."""
    notes = unlabelled_note(experiment), group_warning(experiment), copies_note(experiment)
    return list(filter(None, notes))


def warn_of_cautions(experiment: Experiment) -> None:
    """Raise the `cautions` as warnings. Parted groups count only if they were a caller's choice."""
    folds = experiment.settings.folds
    is_published = isinstance(folds, str) and folds == "published"
    is_overruled = default_split(experiment.data) == "grouped" and not is_published
    for sentence in cautions(experiment):
        if is_overruled or sentence != group_warning(experiment):
            warnings.warn(sentence, stacklevel=3)
