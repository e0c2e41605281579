"""Quality over a grid of parameters and settings. By default, the kNN paper's Figure 1."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
from numpy.typing import ArrayLike

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.parallel import Workers
from miml_core._runtime.progress import Progress, silent, watched, watching
from miml_core.datasets.choices import C_GRID, R_GRID
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import Algorithm, make_entry, refuse_unused
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.grids import COUNT_GRID, Grid, usual_grid
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.evaluation.protocol.folds import Folds
from miml_core.evaluation.sweep_plan import Sweep
from miml_core.evaluation.swept_settings import is_setting, usual_values
from miml_core.evaluation.verdicts import Verdicts, judge
from miml_core.models.measures import MEASURES
from miml_core.models.registry import REFERENCE
from miml_core.neighbors.distances import Distance


def plan_sweep(
    experiment: Experiment,
    algorithm: Algorithm | Sequence[Algorithm],
    r: Iterable[int],
    c: Iterable[int],
    grid: Grid | None,
    parameters: Overrides | None,
) -> Sweep:
    """Plan the sweep that the arguments of `sweep` ask for.

    Several algorithms are one more axis of the grid. `r` and `c` join it if they were given, and
    without a grid, one brings the other.
    """
    algorithms = algorithm if isinstance(algorithm, list | tuple) else [algorithm]
    if not algorithms:
        raise MIMLError("Name at least one algorithm.")
    algorithm, grid = algorithms[0], dict(grid or {})
    has_axes = any(name != "algorithm" or not is_setting(name, algorithm) for name in grid)
    if len(algorithms) > 1:
        grid = {"algorithm": algorithms} | grid
    counts = {
        name: values for name, values in (("r", r), ("c", c)) if values is not COUNT_GRID[name]
    }
    if not has_axes:
        estimator = make_entry(experiment, algorithm, parameters).estimator
        usual = usual_grid(estimator, experiment.fewest_training_bags)
        if not counts or usual.keys() == COUNT_GRID.keys():
            grid |= usual
    return Sweep.plan(experiment, algorithm, grid | counts, parameters)


def iter_sweep(
    data: Dataset,
    r: Iterable[int] = R_GRID,
    c: Iterable[int] = C_GRID,
    *,
    algorithm: Algorithm | Sequence[Algorithm] = "miml-knn",
    grid: Grid | None = None,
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
    n_jobs: int | Workers = -1,
    progress: Progress = silent,
) -> Iterator[pd.DataFrame]:
    """Cross-validate an algorithm at every cell of a grid, and give the rows a fold at a time.

    Parameters
    ----------
    data : Dataset
        The set.
    r, c : list of int, optional
        The references and citers to try, as for `sweep`.
    algorithm : str, estimator or list of those, default="miml-knn"
        What is swept.
    grid : dict, optional
        The values to try, by parameter or setting, as for `sweep`.
    parameters : dict, optional
        The parameters of named algorithms that stay fixed, as for `compare`.
    scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups : optional
        The protocol, as for `compare`.
    n_jobs : int, default=-1
        How many folds run at once.
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop the work.

    Returns
    -------
    iterator of DataFrame
        The rows of `sweep` for each fold in turn, as soon as they are there.

    Examples
    --------
    >>> from miml_core import load_dataset
    >>> next(iter_sweep(load_dataset("outfits").sample(60), [2, 4], [0]))["fold"].tolist()
    [1, 1]
    """
    experiment = Experiment(
        data, scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups
    )
    # Other generators' bags are made now, which may take long.
    with watching(progress if "generator" in (grid or ()) else silent):
        plan = plan_sweep(experiment, algorithm, r, c, grid, parameters)
    refuse_unused([plan.entry], parameters=parameters, distance=distance)
    warn_of_cautions(experiment)
    return watched(plan.folds(n_jobs), progress)


def sweep(
    data: Dataset,
    r: Iterable[int] = R_GRID,
    c: Iterable[int] = C_GRID,
    *,
    algorithm: Algorithm | Sequence[Algorithm] = "miml-knn",
    grid: Grid | None = None,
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
    n_jobs: int | Workers = -1,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Cross-validate an algorithm at every cell of a grid of parameters and settings.

    The best cell is picked on the test folds, so its figure flatters.
    ``compare(data, [Tuned(estimator, grid)])`` gives the nested estimate, which does not.

    Parameters
    ----------
    data : Dataset
        The set.
    r, c : list of int, optional
        The references and citers to try. By default those of [1]_, as far as they fit the set.
    algorithm : str, estimator or list of those, default="miml-knn"
        What is swept. A list is one more axis of the grid.
    grid : dict, optional
        Maps any parameter, such as "C" or "metric.n_centers", to the values to try. Without it, an
        algorithm that lacks r and c gets the grid that it declares. It may also hold "distance",
        "scaling", "generator" (as for `rebag`, or "own" for the bags that the set has), "metric"
        ("euclidean", "learned", "nca" or transformers), "training_size"
        (nested subsets of each training fold, taken group by group) and "label_noise" (the share
        of training bags that get another bag's labels).
    parameters : dict, optional
        The parameters of named algorithms that stay fixed, as for `compare`.
    scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups : optional
        The protocol, as for `compare`.
    n_jobs : int, default=-1
        How many folds run at once.
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop the work.

    Returns
    -------
    DataFrame
        A row for each cell and `fold`, with the measures of `evaluate`. Each name of the grid has
        a column, with a last underscore if a result has that name, or if it is a parameter called
        `algorithm`. `seconds` is the time of fitting and scoring at that cell. `shared_seconds` is
        that of what the fold's cells share: distances, neighbors, and the steps before the
        classifier.

    References
    ----------
    .. [1] M.-L. Zhang, "A k-nearest neighbor based multi-instance multi-label learning algorithm",
       ICTAI, 2010.

    Examples
    --------
    >>> from miml_core import load_dataset
    >>> data = load_dataset("outfits").sample(60)
    >>> rows = sweep(data, algorithm="mimlsvm", grid={"C": [1, 10]}, folds=2)
    >>> rows[["C", "fold"]].values.tolist()
    [[1, 1], [10, 1], [1, 2], [10, 2]]
    """
    # The two functions take the same arguments.
    return pd.concat(iter_sweep(**locals()), ignore_index=True)


def compare_settings(
    data: Dataset,
    grid: Grid | None = None,
    *,
    algorithm: Algorithm = "miml-knn",
    measure: str = "average_precision",
    parameters: Overrides | None = None,
    scaling: str | None = None,
    folds: Folds | None = None,
    seed: int | None = None,
    split: str | None = None,
    repeats: int = 1,
    n_jobs: int | Workers = -1,
    progress: Progress = silent,
) -> Verdicts:
    """Tell whether the bag helps and which distance is best, or compare any other settings.

    The classifier and the folds stay the same. Each setting is tested against a baseline: the best
    pooled vector if the grid has any, and otherwise its first setting. The tests allow for folds
    that share training bags, for the number of settings, and for the best being picked afterwards.

    Parameters
    ----------
    data : Dataset
        The set.
    grid : dict, optional
        Settings without an order, as for `sweep`, such as ``{"generator": ["own", "grid-3"]}``. By
        default the pooled vectors "mean" and "cosine", and the bag distances.
    algorithm : str or estimator, default="miml-knn"
        The classifier.
    measure : str, default="average_precision"
        What to judge by.
    parameters : dict, optional
        The parameters of a named algorithm, as for `compare`.
    scaling, folds, seed, split, repeats : optional
        The protocol, as for `compare`.
    n_jobs : int, default=-1
        How many folds run at once.
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop the work.

    Returns
    -------
    Verdicts
        It prints as its `answer`, the `reason`, and the `table`. That has a row for each `setting`,
        with the measure's mean, the `difference` from the baseline, the 95% interval from `low` to
        `high`, and the `verdict`.

    Examples
    --------
    >>> from miml_core import load_dataset
    >>> grid = {"distance": ["mean", "maxsim"]}
    >>> compare_settings(load_dataset("outfits").sample(200), grid, folds=5).answer
    'The bag helps.'
    """
    require_choice("measure", measure, MEASURES)
    experiment = Experiment(data, scaling, None, folds, seed, split, repeats)
    grid = grid or {"distance": usual_values(experiment, "distance", REFERENCE)}
    with watching(progress):
        plan = Sweep.plan(experiment, algorithm, grid, parameters)
        if plan.has_curves or len(plan.parts) < 2:
            raise MIMLError("Give two or more settings without an order. For numbers, use sweep.")
        refuse_unused([plan.entry], parameters=parameters)
        warn_of_cautions(experiment)
        list(plan.folds(n_jobs))
    return judge(plan, plan.so_far()[1], measure)
