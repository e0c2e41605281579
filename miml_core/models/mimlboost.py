"""MIMLBoost."""

from typing import Any

import numpy as np
from scipy.optimize import brentq
from sklearn.utils import check_random_state

from miml_core._runtime.errors import require_count
from miml_core._runtime.limits import MAX_INSTANCES
from miml_core.datasets.bags import Bags, Bools, Floats, bag_sizes, bag_starts
from miml_core.models.base import MIMLClassifier, constant_scores
from miml_core.models.instance_learners import KernelRidgeLearner, ScikitLearner

_LARGEST_STEP = 10.0


class MIMLBoost(MIMLClassifier):
    """Boosts an instance classifier over all (bag, label) pairs (Zhou and Zhang, NIPS 2006).

    The original's instance classifier is one RBF SVM on all instance-label pairs, which takes
    days. The default here is a weighted least-squares SVM a label on Nystroem RBF features.

    Args:
        rounds: the most boosting rounds.
        landmarks, gamma, ridge: of the default classifier. gamma may be "scale".
        estimator: any scikit-learn classifier to use in its place, fitted once a label and round.
        random_state: seeds the landmarks, and resampling for classifiers without sample weights.
    """

    def __init__(
        self,
        rounds: int = 25,
        landmarks: int = 400,
        gamma: float | str = "scale",
        ridge: float = 1.0,
        estimator: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.rounds = rounds
        self.landmarks = landmarks
        self.gamma = gamma
        self.ridge = ridge
        self.estimator = estimator
        self.random_state = random_state

    def _fit(self, bags: Bags, labels: Bools) -> None:
        require_count("rounds", self.rounds, 1)
        instances, sizes = np.concatenate(bags), bag_sizes(bags)
        random = check_random_state(self.random_state)
        self.learner_: KernelRidgeLearner | ScikitLearner = (
            KernelRidgeLearner(instances, self.landmarks, self.gamma, self.ridge, random)
            if self.estimator is None
            else ScikitLearner(self.estimator, random)
        )
        self.varies_, self.constant_ = constant_scores(labels)
        self.rounds_: list[tuple[float, Any]] = []
        if not self.varies_.any():
            return

        features = self.learner_.features(instances)
        targets = labels[:, self.varies_].repeat(sizes, axis=0)
        pair_weights = np.ones((len(bags), targets.shape[1]))
        for _ in range(self.rounds):
            weights = (pair_weights / sizes[:, None]).repeat(sizes, axis=0)
            fitted = self.learner_.fit(features, targets, weights / weights.mean())
            wrong = self.learner_.predict(fitted, features) != targets
            errors = np.add.reduceat(wrong, bag_starts(sizes), dtype=np.float64) / sizes[:, None]
            step = _best_step(pair_weights, 2 * errors - 1)
            if step <= 0:
                break
            self.rounds_.append((step, fitted))
            if (errors < 0.5).all():
                break
            pair_weights *= np.exp((2 * errors - 1) * step)
            pair_weights /= pair_weights.sum()

    def _scores(self, bags: Bags) -> Floats:
        features = self.learner_.features(np.concatenate(bags))
        votes = np.zeros((len(features), self.varies_.sum()))
        for step, fitted in self.rounds_:
            votes += np.where(self.learner_.predict(fitted, features), step, -step)
        scores = np.tile(self.constant_, (len(bags), 1))
        # Past anything that the rounds can add up to, so an unseen label always ranks last.
        scores *= (1 + sum(step for step, _ in self.rounds_)) * MAX_INSTANCES
        scores[:, self.varies_] = np.add.reduceat(votes, bag_starts(bag_sizes(bags)))
        return scores


def _best_step(weights: Floats, margins: Floats) -> float:
    """The c in [0, 10] that minimizes the convex sum of weights * exp(margins * c)."""

    def slope(step: float) -> float:
        return float((weights * margins * np.exp(margins * step)).sum())

    if slope(0.0) >= 0:
        return 0.0
    return _LARGEST_STEP if slope(_LARGEST_STEP) <= 0 else float(brentq(slope, 0, _LARGEST_STEP))
