"""Rough predictions of running time on two cores, to warn before long work starts."""

from collections.abc import Iterable, Sequence
from math import ceil
from statistics import fmean
from typing import Any

from miml_core._runtime.keys import key_of
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Entry
from miml_core.evaluation.experiment import NEIGHBOR_COUNTS, Experiment
from miml_core.evaluation.sweeps import Sweep
from miml_core.models.base import BagEstimator, Size
from miml_core.models.ensemble import Ensemble
from miml_core.models.grids import at_cell, cells_of
from miml_core.models.inner_folds import InnerFoldClassifier, unwrapped_steps
from miml_core.models.ml_knn import MLkNN
from miml_core.models.neighbor_classifier import NeighborClassifier
from miml_core.models.pipelines import steps_of
from miml_core.models.set_kernel_ridge import SetKernelRidge
from miml_core.models.transformer import fit_key, mapped_key
from miml_core.neighbors.set_kernels import shares_kernels
from miml_core.neighbors.sharing import MOST_BAGS_IN_A_MATRIX, distances_key

_SECONDS_AN_INSTANCE_PAIR = 8e-10
_SECONDS_A_PAIR_AND_FEATURE = 2e-11
_SECONDS_A_BAG_PAIR = 2e-8
_SECONDS_A_KERNEL_PAIR = 3e-9
_SECONDS_A_SETTING = 6e-4


def _fit_seconds(experiment: Experiment, step: Any, part: float = 1.0) -> float:
    """On this `part` of a fold's training bags."""
    data = experiment.data
    share = part * experiment.fewest_training_bags / len(data)
    size = Size(len(data) * share, data.n_instances * share, data.n_features, data.n_labels)
    return step.fit_seconds(size) if isinstance(step, BagEstimator) else 0.0


def _distance_seconds(experiment: Experiment) -> float:
    data = experiment.data
    a_pair = _SECONDS_AN_INSTANCE_PAIR + _SECONDS_A_PAIR_AND_FEATURE * data.n_features
    return data.n_instances**2 * a_pair + len(data) ** 2 * _SECONDS_A_BAG_PAIR


def _kernel_seconds(experiment: Experiment) -> float:
    data = experiment.data
    a_pair = _SECONDS_A_KERNEL_PAIR + _SECONDS_A_PAIR_AND_FEATURE * data.n_features
    return data.n_instances**2 * a_pair


def _classifiers(last: Any) -> list[Any]:
    """An ensemble's members, or else the classifier itself."""
    if not isinstance(last, Ensemble):
        return [last]
    return [inner for member in last.members() for inner in _classifiers(steps_of(member)[-1])]


def _unshared_seconds(experiment: Experiment, classifier: Any) -> float:
    """Matrices too large to be kept, which every fold then computes for itself."""
    n_bags = len(experiment.data)
    if isinstance(classifier, SetKernelRidge):
        return 0.0 if shares_kernels(n_bags, classifier.rungs) else _kernel_seconds(experiment)
    searches = isinstance(classifier, NeighborClassifier | MLkNN)
    if hasattr(classifier, "distance") and not searches and n_bags > MOST_BAGS_IN_A_MATRIX:
        return 2 * _distance_seconds(experiment)
    return 0.0


def shared_seconds(experiment: Experiment, uses: Iterable[tuple[Entry, int]]) -> float:
    """Fitting the transformers and finding the distances and kernels that entries need on folds.

    Each is counted once, and not at all if the workspace has it.
    """
    work: dict[str, float] = {}
    for entry, fold in uses:
        train, space_key = experiment.splits[fold].train, experiment.space_key
        *front, last = unwrapped_steps(entry.estimator)
        for step in front:
            key = fit_key(step, space_key, train, experiment.data.labels[train])
            work[key], space_key = _fit_seconds(experiment, step), mapped_key(space_key, key)
        for classifier in _classifiers(last):
            if kind := getattr(classifier, "distance", None):
                work[distances_key(space_key, kind)] = _distance_seconds(experiment)
            elif isinstance(classifier, SetKernelRidge) and shares_kernels(
                len(experiment.data), classifier.rungs
            ):
                # Its real key depends on the training bags' variance, so it counts even if cached.
                work[key_of(space_key, classifier.gamma)] = _kernel_seconds(experiment)
    return sum(seconds for key, seconds in work.items() if not experiment.workspace.is_cached(key))


def _fold_seconds(experiment: Experiment, estimator: Any, part: float = 1.0) -> float:
    """One fit, with its inner folds, apart from what `shared_seconds` counts."""
    last = steps_of(estimator)[-1]
    if not isinstance(last, InnerFoldClassifier):
        unshared = sum(_unshared_seconds(experiment, one) for one in _classifiers(last))
        return _SECONDS_A_SETTING + _fit_seconds(experiment, last, part) + unshared
    inner_part = part * (last.folds - 1) / last.folds
    an_inner_fold = sum(_fold_seconds(experiment, one, inner_part) for one in last.inner_fits())
    # Each inner fold learns its own transformers, and so has distances of its own.
    for step in unwrapped_steps(last)[:-1]:
        an_inner_fold += _fit_seconds(experiment, step, inner_part) + _distance_seconds(experiment)
    return _fold_seconds(experiment, last.estimator, part) + last.folds * an_inner_fold


def sweep_seconds(sweep: Sweep) -> float:
    experiment, folds = sweep.experiment, sweep.missing_folds()
    # r and c change neither what is shared nor, much, the time of a fit.
    others = {name: own for name, own in sweep.grid.items() if name not in NEIGHBOR_COUNTS}
    variants = [Entry.of("", at_cell(sweep.entry.estimator, cell)) for cell in cells_of(others)]
    a_setting = fmean(_fold_seconds(experiment, variant.estimator) for variant in variants)
    shared = shared_seconds(experiment, [(variant, fold) for variant in variants for fold in folds])
    return shared + a_setting * len(sweep.cells) * len(folds)


def comparison_seconds(comparison: Comparison, entries: Sequence[Entry]) -> float:
    experiment, uses, seconds = comparison.experiment, [], 0.0
    for entry in entries:
        if folds := comparison.missing_folds(entry):
            uses += [(entry, fold) for fold in folds]
            seconds += _fold_seconds(experiment, entry.estimator) * ceil(len(folds) / 2)
    return seconds + shared_seconds(experiment, uses)


def instance_scoring_seconds(experiment: Experiment, entry: Entry, folds: Sequence[int]) -> float:
    """Instances that stand alone are new bags, whose distances nothing shares."""
    fitting = _fold_seconds(experiment, entry.estimator) * ceil(len(folds) / 2)
    measuring = 3 * _distance_seconds(experiment) * len(folds) / len(experiment.splits)
    return fitting + measuring + shared_seconds(experiment, [(entry, fold) for fold in folds])
