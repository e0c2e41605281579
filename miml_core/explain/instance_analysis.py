"""A whole set's instance scores, each from a model that was not fitted to its bag."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from miml_core._runtime.keys import key_of
from miml_core._runtime.limits import check_memory
from miml_core._runtime.parallel import over_folds
from miml_core._runtime.results import Arrays
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Bools, Floats, Indices, bag_starts, take, unstack
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import fitted_on
from miml_core.evaluation.entries import Entry
from miml_core.evaluation.experiment import Experiment
from miml_core.explain.what_if import Answer
from miml_core.models.instance_scores import stacked_instance_scores
from miml_core.models.pipelines import scores_and_labels


@dataclass(frozen=True)
class InstanceAnalysis:
    """`scores` has the instances of all bags, stacked. A bag is scored by the first fold that tests
    it. One that is never `tested`, as beside a holdout, is scored by the first fold."""

    data: Dataset
    scores: Floats
    tested: Bools

    @cached_property
    def by_bag(self) -> list[Floats]:
        return list(unstack(self.scores, self.data.sizes))

    def strengths(self, bag: int, label: int) -> Floats:
        """From 0 for the set's median instance, slowly at first, to 1 for its top hundredth."""
        low, high = np.quantile(self.scores[:, label], [0.5, 0.99])
        return ((self.by_bag[bag][:, label] - low) / max(high - low, 1e-12)).clip(0, 1) ** 2

    def telling_labels(self, bag: int, count: int) -> list[int]:
        """The bag's true labels, and then those that some instance speaks for most."""
        best = self.by_bag[bag].max(axis=0)
        return np.lexsort((-best, ~self.data.labels[bag]))[:count].tolist()

    def top(self, label: int, count: int) -> list[tuple[int, int, float]]:
        """The bag, instance and score of the highest among tested bags, at most one from each.

        An instance that stands for a whole text is passed over, since it points at nothing.
        """
        scores, sizes = np.where(self._are_whole, -np.inf, self.scores[:, label]), self.data.sizes
        best, by_bag = np.maximum.reduceat(scores, bag_starts(sizes)), unstack(scores, sizes)
        bags = np.flatnonzero(self.tested)
        bags = bags[np.argsort(-best[bags], kind="stable")[:count]]
        return [(bag, int(by_bag[bag].argmax()), float(best[bag])) for bag in bags.tolist()]

    @cached_property
    def _are_whole(self) -> Bools:
        return self.data.media.stand_for_all(self.data.sizes)

    @cached_property
    def accuracy(self) -> pd.DataFrame | None:
        """By label, over the tested bags that have it: how often their top instance truly has it,
        and how often a random one would. Equal top scores share the credit, and a bag whose
        instances all have the label is no test."""
        if self.data.instance_labels is None:
            return None
        rows = []
        for bag, label in np.argwhere(self.data.labels & self.tested[:, None]).tolist():
            known = self.data.instance_truth(bag)
            if known is not None and not (truth := known[:, label]).all():
                own = self.by_bag[bag][:, label]
                rows.append((label, truth[own == own.max()].mean(), truth.mean()))
        by_label = pd.DataFrame(rows, columns=["index", "right", "chance"]).groupby("index")
        means = by_label.mean().assign(bags=by_label.size())
        return means.assign(label=[self.data.shown_labels[at] for at in means.index]).reset_index()

    def against_chance(self) -> tuple[float, float] | None:
        """`accuracy` over all pairs of a tested bag and a label of it."""
        if self.accuracy is None or self.accuracy.empty:
            return None
        table = self.accuracy
        right, chance = np.average(table[["right", "chance"]], 0, table["bags"]).tolist()
        return right, chance

    def table(self) -> pd.DataFrame:
        """A row per instance: `bag`, `instance` from 1, `held_out`, and a score per label."""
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
    """-1 for a bag that no fold tests."""
    folds = np.full(len(experiment.data), -1)
    for fold, split in reversed(list(enumerate(experiment.splits))):
        folds[split.test] = fold
    return folds


def _key(experiment: Experiment, entry: Entry, fold: int) -> str:
    return key_of(experiment.key, "instance scores", entry.key, fold)


def _scores_of_fold(experiment: Experiment, entry: Entry, chosen: Bools, fold: int) -> Arrays:
    bags = experiment.prepared().whole(take(experiment.data.bags, np.flatnonzero(chosen)))
    with single_blas_thread():
        model = fitted_on(experiment, entry.estimator, experiment.splits[fold].train)
        return {"scores": stacked_instance_scores(model, bags)}


def analyze_instances(experiment: Experiment, entry: Entry) -> InstanceAnalysis:
    data, folds = experiment.data, _scoring_folds(experiment)
    check_memory(16 * data.n_instances * data.n_labels, "A score for every instance and label")

    scores = np.empty((data.n_instances, data.n_labels))

    def fill(fold: int) -> None:
        chosen = folds.clip(0) == fold
        compute = partial(entry.run, _scores_of_fold, experiment, entry, chosen, fold)
        found = experiment.results_of(entry).result(_key(experiment, entry, fold), compute)
        scores[np.repeat(chosen, data.sizes)] = found["scores"]

    works = [partial(fill, fold) for fold in np.unique(folds.clip(0)).tolist()]
    list(over_folds(works, f"Scoring {data.n_instances:,} instances"))
    return InstanceAnalysis(data, scores, folds >= 0)


def answer_for(experiment: Experiment, entry: Entry, bag: int) -> Answer:
    """Answers for versions of a bag, from the model that scores its instances."""
    fold = max(0, int(_scoring_folds(experiment)[bag]))
    fit = partial(entry.run, fitted_on, experiment, entry.estimator, experiment.splits[fold].train)
    model = experiment.workspace.cached(key_of(experiment.key, "model", entry.key, fold), fit)
    return lambda versions: scores_and_labels(model, experiment.prepared().transform(versions))
