"""Bags whose labels are in doubt: those that the other bags contradict, and near-duplicates."""

import warnings
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import Progress, silent, watching
from miml_core._runtime.results import Arrays
from miml_core.datasets.bags import Bools, Floats
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import Comparison, fitted_on
from miml_core.evaluation.entries import Algorithm, Entry, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.protocol.fold_report import warn_of_cautions
from miml_core.evaluation.protocol.folds import Folds, default_split
from miml_core.labelling.predictions import joined_names
from miml_core.models.ranking import beats_label_prior
from miml_core.models.registry import AUDITOR, title_of
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.search import Nearest

# Scores are brought to the spread that a least-squares fit to ±1 has on Outfits and Scene.
_SPREAD = 0.6
_NEAREST_KEPT = 5


@dataclass(frozen=True)
class Audit:
    """An audit holds each bag's `scores` from models that never saw it.

    `method` says in words which models those were. `nearest` are each bag's nearest others.
    """

    data: Dataset
    scores: Floats
    predicted: Bools
    nearest: Nearest
    method: str

    @cached_property
    def caution(self) -> str:
        """Why no label can be doubted; empty if the scores are fit for that."""
        if beats_label_prior(self.data.labels, self.scores):
            return ""
        return (
            "As far as these bags show, the model is no better than the label prior, which knows "
            "only how common each label is. So it cannot tell which labels are wrong."
        )

    @cached_property
    def doubt(self) -> Floats:
        """The gap between each bag's scores and its labels as ±1.

        Fourth powers let one flagrant contradiction outweigh several mild ones.
        """
        is_probability = self.scores.min() >= 0 and self.scores.max() <= 1
        scores = self.scores - 0.5 if is_probability else self.scores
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
        """The bags, most doubtful first."""
        return np.argsort(-self.doubt, kind="stable").tolist()

    @cached_property
    def contradicted(self) -> list[int]:
        """In `order`, the bags for which other labels are suggested."""
        differs = (self.suggested != self.data.labels).any(axis=1)
        return [bag for bag in self.order if differs[bag]]

    @cached_property
    def duplicates(self) -> list[tuple[int, int, float]]:
        """Pairs of copies or near copies whose labels differ, with their distance."""
        indices, copies, labels = self.nearest.indices, self.data.copies, self.data.labels
        pairs = {}
        for bag, place in np.argwhere(copies[indices] == copies[:, None]).tolist():
            other = int(indices[bag, place])
            if (labels[bag] != labels[other]).any():
                pairs[min(bag, other), max(bag, other)] = float(self.nearest.distances[bag, place])
        return sorted(((*pair, gap) for pair, gap in pairs.items()), key=lambda row: row[::-1])

    def table(self) -> pd.DataFrame:
        """Make the table that `suspect_labels` returns."""
        data, twins = self.data, defaultdict(list)
        for first, second, _ in self.duplicates:
            twins[first].append(data.bag_ids[second])
            twins[second].append(data.bag_ids[first])
        table = pd.DataFrame(
            {
                "bag": data.bag_ids,
                "given": joined_names(data, data.labels),
                "suggested": joined_names(data, self.suggested),
                "doubt": self.doubt,
                "duplicates": ["; ".join(twins[bag]) for bag in range(len(data))],
            }
        )
        return table.iloc[self.order].reset_index(drop=True)


def testing_every_bag(experiment: Experiment) -> Experiment:
    """Put folds of ours in the place of a holdout or a split that leaves bags untested."""
    tested = np.unique(np.concatenate([split.test for split in experiment.splits]))
    if len(tested) == len(experiment.data):
        return experiment
    split = experiment.settings.split or default_split(experiment.data)
    return experiment.changed(folds=None, split=split, repeats=1)


def audit(experiment: Experiment, entry: Entry) -> Audit:
    """Score each bag by models that never saw it. `experiment` must test every bag."""
    data = experiment.data

    def left_out() -> Arrays:
        model = entry.run(fitted_on, experiment, entry.estimator)
        return {"scores": model.leave_one_out_scores()}

    # Leaving one out is exact, and one fit in place of ten. But a bag's group could vouch for it.
    if hasattr(entry.estimator, "leave_one_out_scores") and experiment.inner_split != "grouped":
        key = key_of(experiment.space_key, "left out", entry.key)
        scores = experiment.results_of(entry).result(key, left_out)["scores"]
        predicted, how = scores > 0, "each bag left out in turn"
    else:
        scores, votes, tests = np.zeros((3, *data.labels.shape))
        for result in Comparison(experiment).complete([entry]):
            scores[result.bags] += result.scores
            votes[result.bags] += result.predicted
            tests[result.bags] += 1
        scores /= tests
        predicted, how = 2 * votes > tests, f"over {len(experiment.splits)} folds"
    with experiment.running() as space:
        lists = space.lists(experiment.settings.distance, _NEAREST_KEPT, len(data))[0]
    nearest = Nearest(lists.indices[:, :_NEAREST_KEPT], lists.distances[:, :_NEAREST_KEPT])
    return Audit(data, scores, predicted, nearest, f"{title_of(entry.name)}, {how}")


def suspect_labels(
    data: Dataset,
    algorithm: Algorithm = AUDITOR,
    *,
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
    """Rank bags by how far models that never saw them contradict their labels.

    Parameters
    ----------
    data : Dataset
        The set. ``data.relabelled(changes)`` gives a corrected copy.
    algorithm : str or estimator, default="set-kernel"
        The model that judges the labels.
    parameters : dict, optional
        For a named algorithm and its suffixes, as for `compare`.
    scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups : optional
        The protocol, as for `compare`. Folds that leave bags untested are replaced.
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop the work.

    Returns
    -------
    DataFrame
        A row for each labelled `bag`, the most doubtful first: the `given` and the `suggested`
        labels, joined by "; "; `doubt`; and `duplicates`, the ids of nearly equal bags that have
        other labels. If the model is no better than the label prior, a UserWarning says so, and
        no change is suggested.

    Examples
    --------
    >>> from miml_core import Dataset
    >>> bags = [[[x]] for x in (*range(10), *range(20, 30))]
    >>> data = Dataset(bags, [[1, 0]] * 10 + [[0, 1]] * 10, ["low", "high"])
    >>> suspect_labels(data.relabelled({"4": ["high"]})).iloc[0, :3].tolist()
    ['4', 'high', 'low']
    """
    experiment = testing_every_bag(
        Experiment(
            data, scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups
        )
    )
    warn_of_cautions(experiment)
    with watching(progress):
        audited = audit(experiment, make_entry(experiment, algorithm, parameters))
    if audited.caution:
        warnings.warn(audited.caution, stacklevel=2)
    return audited.table()
