"""Two views' neighbors as a table."""

from functools import partial
from typing import Any

import pandas as pd

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.parallel import over_folds
from miml_core._runtime.progress import Progress, silent, watching
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.explain.agreement import Agreement, FoldAgreement
from miml_core.explain.distance_spec import DistanceSpec
from miml_core.explain.side_by_side import SideBySide
from miml_core.models.registry import NEIGHBOR_ALGORITHMS


def both_sides(
    experiment: Experiment,
    sides: tuple[Any, Any],
    fold: int,
    algorithm: str,
    parameters: Overrides,
) -> SideBySide:
    """`fold` counts from 1. A side that cannot be fitted is an error here."""
    require_choice("classifier", algorithm, NEIGHBOR_ALGORITHMS)
    if fold not in range(1, len(experiment.splits) + 1):
        raise MIMLError(f"The fold must be from 1 to {len(experiment.splits)}, not {fold!r}.")
    views = [DistanceSpec.of(side) for side in sides]
    found = SideBySide(experiment, fold - 1, algorithm, parameters, views)
    if found.fault:
        raise MIMLError(found.fault)
    return found


def with_counts(parameters: Overrides | None, algorithm: str, **counts: int | None) -> Overrides:
    given = {name: count for name, count in counts.items() if count is not None}
    return {**(parameters or {}), algorithm: given | dict((parameters or {}).get(algorithm, {}))}


def compare_neighbors(
    data: Dataset,
    left: Any = "euclidean",
    right: Any = "learned",
    *,
    fold: int | None = None,
    algorithm: str = "miml-knn",
    r: int | None = None,
    c: int | None = None,
    parameters: Overrides | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> pd.DataFrame:
    """Every fold's test bags with their references under two views: one row per bag.

    Args:
        data: the set.
        left, right: "euclidean", "learned" or "nca", then any of "distance=", "scaling=" and
            "generator=", as in "learned,distance=maximal". Or a transformer of bags, which is
            fitted to the training bags, or a distance of your own.
        fold: the only fold to test, from 1. By default all are.
        algorithm: "miml-knn" or "citation-knn".
        r, c, parameters, progress, **settings: as for `compare`.

    Returns:
        `bag`; `shared`, the share of its references that both views have; and for `left` and
        `right`, the references' ids, nearest first, and the bag's `_average_precision`. Last comes
        the `fold` that tested it. `attrs["test"]` has the paired test of the right view against the
        left, with its `verdict` and the `difference` in average precision.

    Example:
        >>> from miml_core import load_dataset
        >>> data = load_dataset("outfits").sample(100)
        >>> rows = compare_neighbors(data, right="euclidean,distance=maximal", r=3)
        >>> len(rows), len(rows["left"][0]), bool(rows["shared"].mean() < 1)
        (100, 3, True)
    """
    experiment = Experiment(data, **settings)
    warn_of_cautions(experiment)
    values = with_counts(parameters, algorithm, r=r, c=c)

    def tested(fold: int) -> tuple[int, SideBySide | None, pd.DataFrame, FoldAgreement]:
        view = both_sides(experiment, (left, right), fold, algorithm, values)
        return fold, view if fold == folds[0] else None, _rows(view), FoldAgreement.of(view)

    folds = range(1, len(experiment.splits) + 1) if fold is None else [fold]
    with watching(progress):
        found = over_folds([partial(tested, one) for one in folds], "Testing each fold")
        _, views, tables, agreements = zip(*sorted(found), strict=True)
    table = pd.concat(tables, ignore_index=True)
    table.attrs["test"] = next(iter(Agreement(views[0], agreements).test().to_dict("records")), {})
    return table


def _rows(view: SideBySide) -> pd.DataFrame:
    ids = pd.Index(view.data.bag_ids).to_numpy()
    table = pd.DataFrame({"bag": ids[view.test], "shared": view.shared_references()})
    for name, side in zip(("left", "right"), view.ends, strict=True):
        table[name] = ids[view.train[side.graph.references.indices]].tolist()
        table[f"{name}_average_precision"] = side.average_precision
    return table.assign(fold=view.fold + 1)
