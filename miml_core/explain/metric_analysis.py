"""A metric learned on one fold, stage by stage."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from miml_core.datasets.bags import Bags, Floats, take
from miml_core.evaluation.experiment import Experiment
from miml_core.explain.learned_metric import Frame, projection_frames, stretches
from miml_core.neighbors.distances import bag_distances
from miml_core.neighbors.search import rounded


@dataclass(frozen=True)
class MetricAnalysis:
    """A metric analysis holds one of our learners, fitted to a fold's scaled training `bags`.

    A stage is a place in the learner's `history_`.
    """

    experiment: Experiment
    fold: int
    learner: BaseEstimator
    bags: Bags

    @cached_property
    def frames(self) -> list[Frame]:
        """A frame for each stage, of a learner that has label centers."""
        return projection_frames(self.learner, self.bags)

    def stage_at(self, share: float) -> int:
        """Give the stage after this share of the learning."""
        return round(share * (len(self.learner.history_) - 1))

    def stretch(self, stage: int) -> "pd.Series[float]":
        """Tell how much a stage stretches each feature that varies, the most stretched first."""
        experiment, train = self.experiment, self.experiment.splits[self.fold].train
        instances = np.concatenate(take(experiment.prepared().unprojected, train))
        lengths = stretches(instances, self._mapped(np.concatenate(self.bags), stage))
        by_feature = pd.Series(lengths, experiment.data.feature_names)
        return by_feature[np.ptp(instances, axis=0) > 0].sort_values(ascending=False)

    def _mapped(self, instances: Floats, stage: int) -> Floats:
        return (instances - self.learner.mean_) @ self.learner.history_[stage].weights

    def neighbors(self, stage: int, bag: int, count: int) -> list[tuple[int, float]]:
        """List a bag's nearest training bags after a stage, with their distances."""
        experiment, train = self.experiment, self.experiment.splits[self.fold].train
        query, *known = (
            self._mapped(instances, stage)
            for instances in (experiment.space().bags[bag], *self.bags)
        )
        [distances] = bag_distances([query], known, experiment.settings.distance)
        nearest = np.argsort(rounded(distances), kind="stable")[:count]
        return [(train[place], distances[place]) for place in nearest]


def analyze_metric(experiment: Experiment, fold: int, learner: BaseEstimator) -> MetricAnalysis:
    """Fit a learner to a fold's training bags."""
    train = experiment.splits[fold].train
    with experiment.running() as space:
        bags = space.select(train)
        fitted = clone(learner).fit(bags, experiment.data.labels[train])
    return MetricAnalysis(experiment, fold, fitted, bags)
