"""MIMLBoost."""

from functools import partial
from typing import Annotated

import numpy as np
from numpy.random import RandomState
from scipy.optimize import brentq
from sklearn.base import BaseEstimator
from sklearn.kernel_approximation import Nystroem
from sklearn.utils import check_random_state

from miml_core._runtime.limits import MAX_INSTANCES, check_memory
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, bag_sizes, bag_starts
from miml_core.models._solvers.instance_learners import Predictor, fit_classifiers, fit_ridge
from miml_core.models._solvers.weighted_ridge import WeightedRidge
from miml_core.models.base import MIMLClassifier, constant_scores, rbf_gamma, signed
from miml_core.models.parameters import GAMMA, Positive, Whole, estimator_fields
from miml_core.models.seeding import Seed

_LARGEST_STEP = 10.0
_ROUNDS = Whole("Rounds", "The most rounds of boosting.", 1, 500)
_LANDMARKS = Whole(
    "Kernel landmarks", "More approximate the kernel better, and take much longer.", 1, 5000
)
_RIDGE = Positive("Ridge", "Higher makes each round's classifier smoother.", 0.01, 1e6)


@estimator_fields
class MIMLBoost(MIMLClassifier):
    """Boosts an instance classifier: here a least-squares SVM, not the original's full SVM.

    Each round gives more weight to the (bag, label) pairs whose instances the last round got
    wrong, and a label's score is the weighted vote of all rounds and instances. Zhou and Zhang
    [1]_ boost one RBF SVM on all instance-label pairs, which takes days. The default here is one
    weighted least-squares SVM for each label, on Nystroem RBF features that are computed once.

    Parameters
    ----------
    rounds : int, default=25
        The most rounds of boosting.
    landmarks : int, default=400
        The number of instances from which the default classifier approximates its kernel.
    gamma : float or "scale", default="scale"
        The gamma of the default classifier's RBF kernel. "scale" is scikit-learn's rule.
    ridge : float, default=1.0
        The default classifier's penalty on large weights.
    estimator : classifier, default=None
        Any scikit-learn classifier to boost in its place, fitted once for each label and round.
    random_state : int, RandomState instance or None, default=0
        Seeds the landmarks, and the resampling for a classifier that takes no sample weights.

    Attributes
    ----------
    rounds_ : list of (float, callable)
        Each round's weight in the vote, and its classifier of instances.
    varies_ : ndarray of shape (n_labels,)
        Which labels some training bags have and some lack. The others get a constant score.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    References
    ----------
    .. [1] Z.-H. Zhou and M.-L. Zhang, "Multi-instance multi-label learning with application to
       scene classification", NIPS, 2006.

    Examples
    --------
    >>> from miml_core import MIMLBoost
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = MIMLBoost().fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    rounds: Annotated[int, _ROUNDS] = 25
    landmarks: Annotated[int, _LANDMARKS] = 400
    gamma: Annotated[float | str, GAMMA] = "scale"
    ridge: Annotated[float, _RIDGE] = 1.0
    estimator: BaseEstimator | None = None
    random_state: Seed = 0

    def _fit(self, bags: Bags, labels: Bools) -> None:
        instances, sizes = np.concatenate(bags, dtype=float), bag_sizes(bags)
        random = check_random_state(self.random_state)
        self.varies_, self.constants_ = constant_scores(labels)
        targets = labels[:, self.varies_].repeat(sizes, axis=0)
        if self.estimator is None:
            self._fit_kernel(instances, random)
            features = self._features(instances)
            fit = partial(fit_ridge, WeightedRidge(features, signed(targets), self.ridge))
        else:
            features = instances
            fit = partial(fit_classifiers, self.estimator, features, targets, random)
        self.rounds_: list[tuple[float, Predictor]] = []
        if not self.varies_.any():
            return

        pair_weights = np.ones((len(bags), targets.shape[1]))
        for _ in steps(range(self.rounds), "Boosting"):
            weights = (pair_weights / sizes[:, None]).repeat(sizes, axis=0)
            predictor = fit(weights / weights.mean())
            wrong = predictor(features) != targets
            errors = np.add.reduceat(wrong, bag_starts(sizes), dtype=np.float64) / sizes[:, None]
            step = _best_step(pair_weights, 2 * errors - 1)
            if step <= 0:
                break
            self.rounds_.append((step, predictor))
            if (errors < 0.5).all():
                break
            pair_weights *= np.exp((2 * errors - 1) * step)
            pair_weights /= pair_weights.sum()

    def _fit_kernel(self, instances: Floats, random: RandomState) -> None:
        landmarks = min(self.landmarks, len(instances))
        check_memory(20 * landmarks * len(instances), f"MIMLBoost on {len(instances):,} instances")
        # Centered, because the kernel's own arithmetic loses digits under a large offset.
        self.center_ = instances.mean(axis=0)
        self.kernel_ = Nystroem(
            gamma=rbf_gamma(self.gamma, instances), n_components=landmarks, random_state=random
        ).fit(instances - self.center_)

    def _features(self, instances: Floats) -> np.ndarray:
        if self.estimator is not None:
            return instances
        # Single precision halves the time of the products with these; the ridge dwarfs its error.
        mapped = self.kernel_.transform(instances - self.center_).astype(np.float32)
        return np.column_stack([mapped, np.ones(len(mapped), np.float32)])

    def _scores(self, bags: Bags) -> Floats:
        features = self._features(np.concatenate(bags, dtype=float))
        votes = np.zeros((len(features), self.varies_.sum()))
        for step, predictor in self.rounds_:
            votes += np.where(predictor(features), step, -step)
        scores = np.tile(self.constants_, (len(bags), 1))
        # Past anything that the rounds can add up to, so an unseen label always ranks last.
        scores *= (1 + sum(step for step, _ in self.rounds_)) * MAX_INSTANCES
        scores[:, self.varies_] = np.add.reduceat(votes, bag_starts(bag_sizes(bags)))
        return scores


def _best_step(weights: Floats, margins: Floats) -> float:
    """Find the c in [0, 10] that minimizes the convex sum of weights * exp(margins * c)."""

    def slope(step: float) -> float:
        return float((weights * margins * np.exp(margins * step)).sum())

    if slope(0.0) >= 0:
        return 0.0
    return _LARGEST_STEP if slope(_LARGEST_STEP) <= 0 else float(brentq(slope, 0, _LARGEST_STEP))
