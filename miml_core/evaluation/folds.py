"""Splitting bags into training and test."""

from dataclasses import dataclass

import numpy as np

from miml_core._runtime.errors import MIMLError, require_count
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset

DEFAULT_FOLDS = 10
HOLDOUT_SHARE = 0.25


@dataclass(frozen=True)
class Split:
    """Bag indices, each in rising order."""

    train: Indices
    test: Indices


def default_folds(data: Dataset) -> int | str:
    return DEFAULT_FOLDS if data.folds is None else "published"


def make_splits(data: Dataset, folds: int | str, seed: int) -> list[Split]:
    """`folds` is "published", "holdout" (a seeded quarter), or a number of seeded folds."""
    n = len(data)
    place = np.random.default_rng(seed).permutation(n)
    if folds == "published":
        if data.folds is None:
            raise MIMLError(f"{data.name} has no published folds. Choose a number, or holdout.")
        tested_in = data.folds
    elif folds == "holdout":
        _require_bags(data, 2, "a holdout")
        tested_in = np.where(place < max(1, round(HOLDOUT_SHARE * n)), 0, ALWAYS_TRAINING)
    else:
        require_count('folds, unless "published" or "holdout",', folds, 2)
        _require_bags(data, int(folds), f"{folds} folds")
        tested_in = place % int(folds)
    return [
        Split(np.flatnonzero(tested_in != fold), np.flatnonzero(tested_in == fold))
        for fold in range(tested_in.max() + 1)
    ]


def _require_bags(data: Dataset, least: int, what: str) -> None:
    if len(data) < least:
        raise MIMLError(
            f"{data.name} has {len(data)} bags, too few for {what}. Use fewer folds or more bags."
        )


def describe_folds(data: Dataset, folds: int | str) -> str:
    if folds == "published" and data.folds is not None:
        count = data.folds.max() + 1
        return "the published split" if count == 1 else f"{count} published folds"
    return f"a {HOLDOUT_SHARE:.0%} holdout" if folds == "holdout" else f"{folds} random folds"
