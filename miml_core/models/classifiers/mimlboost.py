"""MIMLBoost."""

from typing import Annotated, Any

import numpy as np
from scipy.optimize import brentq
from sklearn.utils import check_random_state

from miml_core._runtime.limits import MAX_INSTANCES
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, bag_sizes, bag_starts
from miml_core.models._solvers.instance_learners import KernelRidgeLearner, ScikitLearner
from miml_core.models.base import MIMLClassifier, constant_scores
from miml_core.models.parameters import GAMMA, Positive, Whole

_LARGEST_STEP = 10.0
_ROUNDS = Whole("Rounds", "The most rounds of boosting.", 1, 500)
_LANDMARKS = Whole(
    "Kernel landmarks", "More approximate the kernel better, and take much longer.", 1, 5000
)
_RIDGE = Positive("Ridge", "Higher makes each round's classifier smoother.", 0.01, 1e6)


class MIMLBoost(MIMLClassifier):
    """Boosts an instance classifier: here a least-squares SVM, not the original's full SVM.

    Zhou and Zhang, NIPS 2006, boost one RBF SVM on all instance-label pairs, which takes days.
    The default here is one weighted least-squares SVM per label on Nystroem RBF features.

    Args:
        rounds: the most boosting rounds.
        landmarks, gamma, ridge: of the default classifier. gamma may be "scale".
        estimator: any scikit-learn classifier to use in its place, fitted once per label and round.
        random_state: seeds the landmarks, and resampling for classifiers without sample weights.

    Example:
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> MIMLBoost().fit(bags, labels).predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    def __init__(
        self,
        rounds: Annotated[int, _ROUNDS] = 25,
        landmarks: Annotated[int, _LANDMARKS] = 400,
        gamma: Annotated[float | str, GAMMA] = "scale",
        ridge: Annotated[float, _RIDGE] = 1.0,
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
        fit = self.learner_.rounds(features, targets)
        for _ in steps(range(self.rounds), "Boosting"):
            weights = (pair_weights / sizes[:, None]).repeat(sizes, axis=0)
            fitted = fit(weights / weights.mean())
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
