"""Two sides' neighbors as tables: who they are, and what they share."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.progress import Progress, silent, watching
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import with_counts
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import pooled
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.evaluation.protocol.folds import Folds
from miml_core.explain.distance_spec import DistanceSpec
from miml_core.explain.held_out import HeldOut
from miml_core.explain.shares import describe_shares
from miml_core.explain.side_by_side import SideBySide
from miml_core.models.ranking import ranking_by_bag
from miml_core.models.registry import NEIGHBOR_ALGORITHMS
from miml_core.neighbors.distances import Distance

SideLike: TypeAlias = DistanceSpec | Distance | BaseEstimator
"""A side's text, such as "learned,distance=maximal", a distance, or a transformer of bags."""


def both_sides(
    experiment: Experiment,
    sides: Sequence[SideLike],
    fold: int,
    algorithm: str,
    parameters: Overrides,
) -> SideBySide:
    """Fit both sides to a fold, which counts from 1. A side that cannot be fitted is an error."""
    require_choice("classifier", algorithm, NEIGHBOR_ALGORITHMS)
    if fold not in range(1, len(experiment.splits) + 1):
        raise MIMLError(f"The fold must be from 1 to {len(experiment.splits)}, not {fold!r}.")
    specs = list(map(DistanceSpec.of, sides))
    side_by_side = SideBySide(experiment, fold - 1, algorithm, parameters, specs)
    if side_by_side.fault:
        raise MIMLError(side_by_side.fault)
    return side_by_side


def compare_neighbors(
    data: Dataset,
    left: SideLike = "euclidean",
    right: SideLike = "learned",
    *,
    fold: int | None = None,
    algorithm: str = "miml-knn",
    r: int | None = None,
    c: int | None = None,
    parameters: Overrides | None = None,
    scaling: str | None = None,
    distance: Distance | None = None,
    folds: Folds | None = None,
    seed: int | None = None,
    split: str | None = None,
    repeats: int = 1,
    summarize: int | None = None,
    dimensions: int | None = None,
    groups: ArrayLike | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Find each test bag's references in two ways, and set them side by side.

    Parameters
    ----------
    data : Dataset
        The set.
    left, right : str, transformer or callable
        The two sides. Each is "euclidean", "learned" or "nca", then any of "distance=", "scaling="
        and "generator=", as in "learned,distance=maximal". Or it is a transformer of bags, which
        is fitted to the training bags, or a distance of your own.
    fold : int, optional
        The only fold to test, from 1. By default all are.
    algorithm : {"miml-knn", "citation-knn"}, default="miml-knn"
        The classifier whose answers are measured.
    r, c : int, optional
        Its references and citers.
    parameters : dict, optional
        For the classifier and the metric learners, as for `compare`.
    scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups : optional
        The protocol, as for `compare`.
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop the work.

    Returns
    -------
    DataFrame
        A row for each test `bag`, with `shared`, the share of its references that both sides have.
        For `left` and `right` follow the references' ids, nearest first, and the bag's
        `_average_precision`. Last comes the `fold` that tested it. ``attrs["test"]`` has the paired
        test of the right side against the left, with its `verdict` and the `difference` in average
        precision.

    Examples
    --------
    >>> from miml_core import load_dataset
    >>> data = load_dataset("outfits").sample(60)
    >>> rows = compare_neighbors(data, right="euclidean,distance=maximal", r=3, folds=3)
    >>> len(rows), len(rows["left"][0]), bool(rows["shared"].mean() < 1)
    (60, 3, True)
    """
    experiment = Experiment(
        data, scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups
    )
    with watching(progress):
        held_out = _held_out(
            experiment, (left, right), fold, algorithm, with_counts(parameters, algorithm, r, c)
        )
    ids, results = np.array(experiment.data.bag_ids, object), held_out.ends[0]
    table = pd.DataFrame({"bag": ids[pooled(results, "bags")[0]], "shared": held_out.in_common()})
    for name, side in zip(("left", "right"), held_out.ends, strict=True):
        references, *answers = pooled(side, "references", "labels", "scores")
        table[name] = ids[references].tolist()
        table[f"{name}_average_precision"] = ranking_by_bag(*answers)["average_precision"]
    table["fold"] = [result.fold + 1 for result in results for _ in result.bags]
    table.attrs["test"] = held_out.test
    return table


def _held_out(
    experiment: Experiment,
    sides: Sequence[SideLike],
    fold: int | None,
    algorithm: str,
    parameters: Overrides,
) -> HeldOut:
    warn_of_cautions(experiment)
    near = both_sides(experiment, sides, 1 if fold is None else fold, algorithm, parameters)
    held_out = HeldOut.of(near, [near.fold] if fold else ())
    if held_out.fault:
        raise MIMLError(held_out.fault)
    return held_out


def what_neighbors_share(
    data: Dataset,
    left: SideLike = "euclidean",
    right: SideLike = "learned",
    *,
    r: int | None = None,
    parameters: Overrides | None = None,
    folds: Folds | None = None,
    seed: int | None = None,
    split: str | None = None,
) -> pd.DataFrame:
    """Tell how often a held-out bag's references share each of its labels and details.

    A detail that stands out, such as the camera or the site, is one that the distance sees. To
    test on new values of it, pass ``split="by:camera"`` here or to `compare`.

    Parameters
    ----------
    data : Dataset
        The set. Details with more than eight numbers or dates are put into six bins of equal size.
        One that is the same for all bags, or for no two, is left out.
    left, right : str, transformer or callable
        Two ways of measuring, as for `compare_neighbors`. Give the same twice to get only that.
    r : int, optional
        How many references a bag has.
    parameters : dict, optional
        For the metric learners, as for `compare`.
    folds, seed, split : optional
        The protocol, as for `compare`.

    Returns
    -------
    DataFrame
        A row for each `side` and `name`, whose `kind` is "label" or "detail". `shared` is the share
        of references that have it in common with their test bag, and `chance` is what others would
        give: for a label any training bags, and for a detail those with the reference's labels.
        `excess` is how much of the way from `chance` to 1 that is. A detail
        `stands_out` if its excess is at least 0.1 and `p` is below 0.05. That one-sided p allows
        for the number of details, and counts copies or a group as one piece of evidence.
        ``attrs["answer"]`` sums it up in a sentence for each side.

    Notes
    -----
    A pair counts for a detail if it is known of both bags, and they are neither copies nor of one
    group. Details are judged on an evenly spaced 2,000 of the test bags at most.

    Examples
    --------
    >>> from miml_core import load_dataset
    >>> rows = what_neighbors_share(load_dataset("outfits").sample(200), folds=2)
    >>> rows[rows["stands_out"]][["side", "name"]].values.tolist()
    [['Euclidean', 'palette']]
    """
    experiment = Experiment(data, folds=folds, seed=seed, split=split)
    held_out = _held_out(
        experiment, (left, right), None, "miml-knn", with_counts(parameters, "miml-knn", r)
    )
    table = held_out.shares
    table.attrs["answer"] = describe_shares(table, list(held_out.results))
    return table
