"""Rough predictions of running time on two cores, to warn before long work starts."""

from collections.abc import Hashable, Iterable, Sequence

from miml_core.evaluation.comparison import Comparison, Entry
from miml_core.evaluation.experiment import Experiment, Values
from miml_core.evaluation.sweeps import Sweep
from miml_core.models.registry import ALGORITHMS, METRIC, NEIGHBOR_ALGORITHMS, Size
from miml_core.neighbors.sharing import MOST_BAGS_IN_A_MATRIX

_SECONDS_AN_INSTANCE_PAIR = 8e-10
_SECONDS_A_PAIR_AND_FEATURE = 2e-11
_SECONDS_A_BAG_PAIR = 2e-8
_SECONDS_A_SETTING = 6e-4

_Use = tuple[int, Values | None, str | None]
"""A fold, the metric learned on it if any, and the bag distance needed if any."""


def _size(experiment: Experiment) -> Size:
    data = experiment.data
    share = experiment.fewest_training_bags / len(data)
    return Size(len(data) * share, data.n_instances * share, data.n_features, data.n_labels)


def _distance_seconds(experiment: Experiment) -> float:
    data = experiment.data
    a_pair = _SECONDS_AN_INSTANCE_PAIR + _SECONDS_A_PAIR_AND_FEATURE * data.n_features
    return data.n_instances**2 * a_pair + len(data) ** 2 * _SECONDS_A_BAG_PAIR


def _shared_seconds(experiment: Experiment, uses: Iterable[_Use]) -> float:
    """Learning the metrics and finding the distances that are not at hand, each once."""
    work: dict[Hashable, float] = {}
    for fold, metric, kind in uses:
        space = experiment.space_key(fold, metric)
        if metric is not None:
            work[space, "learner"] = METRIC.seconds(_size(experiment), dict(metric))
        if kind is not None:
            work[space, "measured", kind] = _distance_seconds(experiment)
    return sum(seconds for key, seconds in work.items() if key not in experiment.cache)


def fold_seconds(experiment: Experiment, fold: int, metric: Values) -> float:
    """One fold's neighbors, under the Euclidean and the learned distance."""
    kind = experiment.settings.distance
    return _shared_seconds(experiment, [(fold, None, kind), (fold, metric, kind)])


def sweep_seconds(sweep: Sweep) -> float:
    experiment = sweep.experiment
    folds = [f for f in range(len(experiment.splits)) if sweep.key(f) not in experiment.cache]
    fit = ALGORITHMS[sweep.algorithm].seconds(_size(experiment), dict(sweep.values))
    uses = [(fold, sweep.metric, experiment.settings.distance) for fold in folds]
    settings = len(sweep.r) * len(sweep.c) * len(folds)
    return _shared_seconds(experiment, uses) + settings * (_SECONDS_A_SETTING + fit)


def comparison_seconds(comparison: Comparison, entries: Sequence[Entry]) -> float:
    experiment = comparison.experiment
    uses: list[_Use] = []
    seconds = 0.0
    for entry in entries:
        algorithm, folds = ALGORITHMS[entry.algorithm], comparison.missing_folds(entry)
        kind = (
            experiment.settings.distance if algorithm.distance == "chosen" else algorithm.distance
        )
        uses += [(fold, entry.metric, kind) for fold in folds]
        fit = algorithm.seconds(_size(experiment), dict(entry.values))
        unshared = len(experiment.data) > MOST_BAGS_IN_A_MATRIX
        if kind and unshared and entry.algorithm not in NEIGHBOR_ALGORITHMS:
            fit += 2 * _distance_seconds(experiment)
        seconds += fit * -(-len(folds) // 2)
    return seconds + _shared_seconds(experiment, uses)
