"""A plane to be turned and stretched, by hand or by the metric learner."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from miml_core.catalog.published import PAPER_RIDGE
from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.toy import noisy_direction, turning
from miml_core.models.classifiers.citation_knn import CitationKNN
from miml_core.models.transformers.metric_learner import MIMLMetricLearner

LEARNING_ROUNDS, USUAL_NOISE = 10, 3.0
_TRAINING_BAGS, _TEST_BAGS = 40, 160


def by_hand(degrees: float, stretch: float) -> Floats:
    """Make the map that turns the plane, and then counts width `stretch` times more than height."""
    return turning(np.radians(degrees)) * [stretch**0.25, stretch**-0.75]


@dataclass(frozen=True)
class Contest:
    """The bags on which a student's map competes with the learner's.

    `learned` has the learner's map at the start and after each round, as `by_hand` gives one.
    """

    training: Dataset
    test: Dataset
    learned: list[Floats]

    def score(self, mapping: Floats) -> float:
        """Compute Citation-kNN's average precision on the test bags, after this map."""
        known, asked = ([bag @ mapping for bag in data.bags] for data in (self.training, self.test))
        return CitationKNN(5, 5).fit(known, self.training.labels).score(asked, self.test.labels)


@lru_cache(maxsize=16)
def contest(noise: float) -> Contest:
    """Make up the bags with this much noise, and learn a metric on them."""
    data = noisy_direction(noise, _TRAINING_BAGS + _TEST_BAGS)
    training, test = map(data.subset, np.split(np.arange(len(data)), [_TRAINING_BAGS]))
    learner = MIMLMetricLearner("all", max_iter=LEARNING_ROUNDS, ridge=PAPER_RIDGE)
    learner.fit(training.bags, training.labels)
    return Contest(training, test, [_upright(step.weights) for step in learner.history_])


def _upright(weights: Floats) -> Floats:
    """Give the same distances but for their unit, with the most stretched direction lying level."""
    directions, scales, _ = np.linalg.svd(weights)
    x, y = directions[:, 0] * np.sign(directions[0, 0] or 1)
    return by_hand(-np.degrees(np.arctan2(y, x)), scales[0] / scales[1])
