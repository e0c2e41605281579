"""A whole set's instance scores, each from a model that was not fitted to its bag."""

from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from miml_core._runtime.keys import key_of
from miml_core._runtime.limits import check_memory
from miml_core._runtime.results import Arrays
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Bools, Floats, Indices, bag_starts, take, unstack
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import cached_model, fitted_on
from miml_core.evaluation.entries import Entry
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.fold_results import Failure
from miml_core.evaluation.runner import FoldTask, run_tasks
from miml_core.explain.what_if import Answer
from miml_core.models.instance_scores import stacked_instance_scores
from miml_core.models.pipelines import scores_and_labels


@dataclass(frozen=True)
class InstanceAnalysis:
    """An instance analysis holds the `scores` of all bags' instances, stacked.

    A bag is scored by the first fold that tests it. One that is never `tested`, as beside a
    holdout, is scored by the first fold.
    """

    data: Dataset
    scores: Floats
    tested: Bools

    @cached_property
    def by_bag(self) -> list[Floats]:
        return list(unstack(self.scores, self.data.sizes))

    def strengths(self, bag: int, label: int) -> Floats:
        """Shade a bag's instances from 0 at the set's median to 1 at its top hundredth."""
        low, high = np.quantile(self.scores[:, label], [0.5, 0.99])
        return ((self.by_bag[bag][:, label] - low) / max(high - low, 1e-12)).clip(0, 1) ** 2

    def telling_labels(self, bag: int, count: int) -> list[int]:
        """List the bag's true labels, and then those that some instance speaks for most."""
        best = self.by_bag[bag].max(axis=0)
        return np.lexsort((-best, ~self.data.labels[bag]))[:count].tolist()

    def top(self, label: int, count: int) -> list[tuple[int, int, float]]:
        """List the tested bags' highest instances, one a bag, as bag, instance and score.

        An instance that stands for a whole text is passed over, since it points at nothing.
        """
        sizes = self.data.sizes
        scores = np.where(
            self.data.media.covers_whole_source(sizes), -np.inf, self.scores[:, label]
        )
        best, by_bag = np.maximum.reduceat(scores, bag_starts(sizes)), unstack(scores, sizes)
        bags = np.flatnonzero(self.tested)
        bags = bags[np.argsort(-best[bags], kind="stable")[:count]]
        return [(bag, int(by_bag[bag].argmax()), float(best[bag])) for bag in bags.tolist()]

    def against_chance(self) -> tuple[float, float] | None:
        """Tell how often a tested bag's top instance for a label has it, and a random one would.

        Equal top scores share the credit. A bag whose instances all have the label is no test.
        """
        rows = []
        for bag, label in np.argwhere(self.data.labels & self.tested[:, None]).tolist():
            known = self.data.instance_truth(bag)
            if known is not None and not known[:, label].all():
                truth, scores = known[:, label], self.by_bag[bag][:, label]
                rows.append((truth[scores == scores.max()].mean(), truth.mean()))
        return tuple(np.mean(rows, axis=0).tolist()) if rows else None

    def table(self) -> pd.DataFrame:
        """Make a row per instance: `bag`, `instance` from 1, `held_out`, and a score per label."""
        data = self.data
        bags = np.repeat(np.arange(len(data)), data.sizes)
        places = {
            "bag": np.array(data.bag_ids, object)[bags],
            "instance": np.arange(len(bags)) - bag_starts(data.sizes)[bags] + 1,
            "held_out": self.tested[bags],
        }
        scores = pd.DataFrame(self.scores, columns=[f"score:{name}" for name in data.label_names])
        return pd.DataFrame(places).join(scores)


def _scoring_folds(experiment: Experiment) -> Indices:
    """Give the first fold that tests each bag, or -1 if none does."""
    folds = np.full(len(experiment.data), -1)
    for fold, split in reversed(list(enumerate(experiment.splits))):
        folds[split.test] = fold
    return folds


def _score_instances(experiment: Experiment, estimator: BaseEstimator, fold: int) -> Arrays:
    chosen = np.flatnonzero(_scoring_folds(experiment).clip(0) == fold)
    bags = experiment.prepared().whole(take(experiment.data.bags, chosen))
    with single_blas_thread():
        model = fitted_on(experiment, estimator, experiment.splits[fold].train)
        return {"scores": stacked_instance_scores(model, bags)}


def analyze_instances(experiment: Experiment, entry: Entry) -> InstanceAnalysis:
    """Score every instance of the set for every label."""
    data, folds = experiment.data, _scoring_folds(experiment)
    check_memory(16 * data.n_instances * data.n_labels, "A score for every instance and label")
    key = key_of(experiment.key, "instance scores", entry.key)
    tasks = [
        FoldTask(experiment, entry, fold, key_of(key, fold), _score_instances)
        for fold in np.unique(folds.clip(0)).tolist()
    ]
    scores = np.empty((data.n_instances, data.n_labels))
    with closing(run_tasks(tasks, f"Scoring {data.n_instances:,} instances")) as results:
        for task, result in results:
            if isinstance(result, Failure):
                raise result.error
            scores[np.repeat(folds.clip(0) == task.fold, data.sizes)] = result["scores"]
    return InstanceAnalysis(data, scores, folds >= 0)


def answer_for(experiment: Experiment, entry: Entry, bag: int) -> Answer:
    """Give the function that answers for versions of a bag, by the model that scored it."""
    fold = max(0, _scoring_folds(experiment)[bag])
    model = cached_model(experiment, entry, experiment.splits[fold].train)
    return lambda versions: scores_and_labels(model, experiment.prepared().transform(versions))
