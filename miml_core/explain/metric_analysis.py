"""A metric learned on one fold, and what it is worth there."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, CheckedBags, Floats, bag_sizes, take, unstack
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import build_step
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import Failure, FoldResult
from miml_core.explain.distance_spec import learner_specs
from miml_core.explain.learned_metric import Frame, feature_stretch, projection_frames
from miml_core.models.transformers.base import Stage
from miml_core.neighbors.distances import bag_distances
from miml_core.neighbors.distances.faults import naming
from miml_core.neighbors.search import rounded


@dataclass(frozen=True)
class MetricAnalysis:
    """A metric analysis holds one of our learners, fitted to a fold's scaled training `bags`.

    A stage is a place in the learner's `history_`.
    """

    experiment: Experiment
    fold: int
    key: str
    learner: BaseEstimator
    bags: Bags

    @cached_property
    def frames(self) -> list[Frame]:
        """A frame for each stage, of a learner that has label centers."""
        return projection_frames(self.learner, self.bags, self.experiment.settings.seed)

    def stage_at(self, share: float) -> int:
        """Give the stage after this share of the learning."""
        return round(share * (len(self.learner.history_) - 1))

    def stretch(self, stage: int) -> pd.DataFrame:
        """Tell how much a stage stretches each of the set's features."""
        prepared, train = self.experiment.prepared(), self.experiment.splits[self.fold].train
        weights = prepared.projection.of_features(self.learner.history_[stage].weights)
        bags, names = take(prepared.unprojected, train), self.experiment.data.feature_names
        return feature_stretch(weights, bags, names)

    def neighbors(self, stage: int, bag: int, count: int) -> pd.DataFrame:
        """List a bag's nearest training bags: `bag`, `distance`, and `first_rank` at the start."""
        first, now = self._distances(0, bag), self._distances(stage, bag)
        nearest = np.argsort(rounded(now), kind="stable")[:count]
        first_ranks = np.argsort(np.argsort(rounded(first), kind="stable")) + 1
        train = self.experiment.splits[self.fold].train
        return pd.DataFrame(
            {"bag": train[nearest], "distance": now[nearest], "first_rank": first_ranks[nearest]}
        )

    def _distances(self, stage: int, bag: int) -> Floats:
        experiment, kind = self.experiment, self.experiment.settings.distance

        def compute() -> Floats:
            bags = [experiment.space().bags[bag], *self.bags]
            instances = np.concatenate(bags) - self.learner.mean_
            mapped = unstack(instances @ self.learner.history_[stage].weights, bag_sizes(bags))
            ids = [experiment.data.bag_ids[at] for at in (bag, *experiment.splits[self.fold].train)]
            with naming(mapped, ids=ids):
                return np.asarray(bag_distances(mapped[:1], CheckedBags(mapped[1:]), kind)[0])

        return experiment.workspace.cached(key_of(self.key, "distances", stage, bag, kind), compute)


def analyze_metric(
    experiment: Experiment,
    fold: int,
    learner: str,
    parameters: Overrides,
    callback: Callable[[Stage], None] | None = None,
) -> MetricAnalysis:
    """Fit a learner to a fold. `callback` sees each stage, unless this metric is cached."""
    unfitted = build_step(experiment, learner, parameters)
    train, key = experiment.splits[fold].train, key_of(experiment.key, fold, unfitted)
    with experiment.running() as space:
        bags = space.select(train)
        fitted = unfitted.fit(bags, experiment.data.labels[train], callback)
    return MetricAnalysis(experiment, fold, key, fitted, bags)


def held_out_results(
    experiment: Experiment, fold: int, algorithm: str, parameters: Overrides
) -> dict[tuple[str, str], FoldResult | Failure]:
    """Test the classifier on one fold, by each metric's title and the scaling.

    The Euclidean distance comes without and with standardizing, which may give most of the gain.
    """
    usual, (plain, *learned) = experiment.settings.scaling, learner_specs()
    runs = [(plain, "none" if usual == "standard" else usual), (plain, "standard")]
    results = {}
    for spec, scaling in steps(runs + [(spec, usual) for spec in learned], "Testing"):
        entry = spec.entry(experiment, algorithm, parameters)
        result: FoldResult | Failure
        try:
            result = Comparison(experiment.changed(scaling=scaling)).outcome(entry, fold)
        except (Exception, SystemExit) as error:
            if scaling != usual:  # values may be too small to measure unscaled
                continue
            result = Failure.of(entry, fold, error)
        results[spec.title, scaling] = result
    return results
