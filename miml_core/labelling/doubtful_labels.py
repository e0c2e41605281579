"""Bags whose labels are in doubt: those that the other bags contradict, and near-duplicates."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import Progress, silent, watching
from miml_core._runtime.results import Arrays
from miml_core.datasets.bags import Bools, Floats
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import Comparison, fitted_on
from miml_core.evaluation.entries import Entry, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.evaluation.protocol.folds import default_split
from miml_core.models.ranking import beats_label_prior
from miml_core.models.registry import AUDITOR, title_of
from miml_core.neighbors.search import Nearest

# Scores are brought to the spread that a least-squares fit to ±1 has on Outfits and Scene.
_SPREAD = 0.6
_NEAREST_KEPT = 5


@dataclass(frozen=True)
class Audit:
    """`scores` come from models that never saw the bag. `nearest` are each bag's nearest others.

    `method` says in words which models those were.
    """

    data: Dataset
    scores: Floats
    predicted: Bools
    nearest: Nearest
    method: str

    @cached_property
    def caution(self) -> str:
        """Why no label can be doubted; empty if the scores are fit for that."""
        return (not beats_label_prior(self.data.labels, self.scores)) * (
            "As far as these bags show, the model is no better than the label prior, which knows "
            "only how common each label is. So it cannot tell which labels are wrong."
        )

    @cached_property
    def doubt(self) -> Floats:
        """The gap between a bag's scores and its labels as ±1. Fourth powers let one flagrant
        contradiction outweigh several mild ones."""
        is_probability = self.scores.min() >= 0 and self.scores.max() <= 1
        scores = self.scores - 0.5 * is_probability
        # A label that a fold has never seen scores far outside the rest.
        scores = scores.clip(*np.quantile(scores, [0.001, 0.999]))
        scaled = scores * _SPREAD / (scores.std() or 1.0)
        return ((scaled - np.where(self.data.labels, 1, -1)) ** 4).mean(axis=1) ** 0.25

    @cached_property
    def suggested(self) -> Bools:
        """The predicted labels; at least the best one, if every bag of the set has a label."""
        if self.caution:
            return self.data.labels
        best = np.arange(self.data.n_labels) == self.scores.argmax(axis=1)[:, None]
        return self.predicted | (best & self.data.labels.any(axis=1).all())

    @property
    def order(self) -> list[int]:
        return np.argsort(-self.doubt, kind="stable").tolist()

    @cached_property
    def contradicted(self) -> list[int]:
        """In `order`, the bags for which other labels are suggested."""
        differs = (self.suggested != self.data.labels).any(axis=1)
        return np.compress(differs[self.order], self.order).tolist()

    @cached_property
    def duplicates(self) -> list[tuple[int, int, float]]:
        """Pairs of copies or near copies whose labels differ, with their distance."""
        indices, distances, labels = self.nearest.indices, self.nearest.distances, self.data.labels
        is_close = self.data.copies[indices] == self.data.copies[:, None]
        pairs = {
            (min(bag, other), max(bag, other)): float(distances[bag, place])
            for bag, place in np.argwhere(is_close).tolist()
            if (labels[bag] != labels[other := int(indices[bag, place])]).any()
        }
        return sorted(((*pair, gap) for pair, gap in pairs.items()), key=lambda one: one[::-1])

    def table(self) -> pd.DataFrame:
        data, names = self.data, np.array(self.data.label_names, object)
        twins: list[list[str]] = [[] for _ in data.bag_ids]
        for first, second, _ in self.duplicates:
            twins[first].append(data.bag_ids[second])
            twins[second].append(data.bag_ids[first])
        table = pd.DataFrame(
            {
                "bag": data.bag_ids,
                "given": ["; ".join(names[row]) for row in data.labels],
                "suggested": ["; ".join(names[row]) for row in self.suggested],
                "doubt": self.doubt,
                "duplicates": list(map("; ".join, twins)),
            }
        )
        return table.iloc[self.order].reset_index(drop=True)


def testing_every_bag(experiment: Experiment) -> Experiment:
    """A holdout or a published split leaves bags untested, so folds of ours take its place."""
    tested = np.unique(np.concatenate([split.test for split in experiment.splits]))
    if len(tested) == len(experiment.data):
        return experiment
    split = experiment.settings.split or default_split(experiment.data)
    return experiment.changed(folds=None, split=split, repeats=1)


def _leaves_one_out(experiment: Experiment, entry: Entry) -> bool:
    """Exact, and one fit in place of ten. But it would let a bag's group vouch for it."""
    return hasattr(entry.estimator, "leave_one_out_scores") and experiment.inner_split != "grouped"


def audit(experiment: Experiment, entry: Entry) -> Audit:
    """`experiment` must test every bag."""
    data = experiment.data

    def left_out() -> Arrays:
        model = entry.run(fitted_on, experiment, entry.estimator)
        return {"scores": model.leave_one_out_scores()}

    if _leaves_one_out(experiment, entry):
        key = key_of(experiment.space_key, "left out", entry.key)
        scores = experiment.results_of(entry).result(key, left_out)["scores"]
        predicted, how = scores > 0, "each bag left out in turn"
    else:
        scores, votes, tests = np.zeros((3, *data.labels.shape))
        for outcome in Comparison(experiment).complete([entry]):
            scores[outcome.bags] += outcome.scores
            votes[outcome.bags] += outcome.predicted
            tests[outcome.bags] += 1
        scores, predicted, how = (
            scores / tests,
            2 * votes > tests,
            f"over {len(experiment.splits)} folds",
        )
    with experiment.running() as space:
        lists = space.lists(experiment.settings.distance, _NEAREST_KEPT, len(data))[0]
    nearest = Nearest(lists.indices[:, :_NEAREST_KEPT], lists.distances[:, :_NEAREST_KEPT])
    return Audit(data, scores, predicted, nearest, f"{title_of(entry.name)}, {how}")


def suspect_labels(
    data: Dataset,
    algorithm: Any = AUDITOR,
    *,
    parameters: Overrides | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> pd.DataFrame:
    """Rank bags by how far models that never saw them contradict their labels, likeliest first.

    Args:
        data: the set. `data.relabelled(changes)` gives a corrected copy.
        algorithm: a name or an estimator.
        parameters, progress, **settings: as for `compare`.

    Returns:
        One row per labelled bag: `bag`; the `given` and the `suggested` labels, joined by "; ";
        `doubt`; and `duplicates`, the ids of nearly equal bags that have other labels. If the model
        is no better than the label prior, a UserWarning says so, and no change is suggested.

    Example:
        >>> from miml_core import Dataset
        >>> bags = [[[x]] for x in (*range(10), *range(20, 30))]
        >>> data = Dataset(bags, [[1, 0]] * 10 + [[0, 1]] * 10, ["low", "high"])
        >>> suspect_labels(data.relabelled({"4": ["high"]})).iloc[0, :3].tolist()
        ['4', 'high', 'low']
    """
    experiment = testing_every_bag(Experiment(data, **settings))
    warn_of_cautions(experiment)
    with watching(progress):
        found = audit(experiment, make_entry(experiment, algorithm, parameters))
    if found.caution:
        warnings.warn(found.caution, UserWarning, stacklevel=2)
    return found.table()
