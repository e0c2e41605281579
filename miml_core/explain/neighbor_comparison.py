"""Two sides' neighbors as a table."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.parallel import in_threads
from miml_core._runtime.progress import Progress, silent, watching
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import with_counts
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.evaluation.protocol.folds import Folds
from miml_core.explain.agreement import Agreement, FoldAgreement
from miml_core.explain.distance_spec import DistanceSpec
from miml_core.explain.side_by_side import SideBySide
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
    require_choice("classifier", algorithm, NEIGHBOR_ALGORITHMS)
    experiment = Experiment(
        data, scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups
    )
    warn_of_cautions(experiment)
    parameters = with_counts(parameters, algorithm, r, c)
    numbers = range(1, len(experiment.splits) + 1) if fold is None else [fold]
    # One fold's fitted sides are kept for the test. All would take too much memory.
    kept: dict[str, SideBySide] = {}

    def test(number: int) -> tuple[pd.DataFrame, FoldAgreement]:
        side_by_side = both_sides(experiment, (left, right), number, algorithm, parameters)
        kept["any"] = side_by_side
        return _rows(side_by_side), FoldAgreement.of(side_by_side)

    with watching(progress):
        tested = in_threads([partial(test, number) for number in numbers], "Testing each fold")
    tables, agreements = zip(*tested, strict=True)
    table = pd.concat(tables, ignore_index=True)
    tests = Agreement(kept["any"], agreements).test().to_dict("records")
    table.attrs["test"] = tests[0] if tests else {}
    return table


def _rows(side_by_side: SideBySide) -> pd.DataFrame:
    ids = np.array(side_by_side.data.bag_ids, object)
    table = pd.DataFrame(
        {"bag": ids[side_by_side.test], "shared": side_by_side.shared_references()}
    )
    for name, side in zip(("left", "right"), side_by_side.ends, strict=True):
        table[name] = ids[side.train[side.graph.references.indices]].tolist()
        table[f"{name}_average_precision"] = side.average_precision
    return table.assign(fold=side_by_side.fold + 1)
