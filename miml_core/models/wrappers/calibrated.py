"""Turning any classifier's scores into probabilities."""

from typing import Annotated, Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, Indices
from miml_core.models.base import constant_scores
from miml_core.models.parameters import OneOf
from miml_core.models.pipelines import check_steps, fit_with_groups, scores_and_labels
from miml_core.models.ranking import beats_label_prior
from miml_core.models.wrappers.inner_folds import INNER_FOLDS, SPLIT, InnerFoldClassifier
from miml_core.neighbors.sharing import shared, subset

_DECIDE_BY = OneOf(
    "Decide by",
    "Whether predictions aim at the fewest mistakes, or at F1, which misses fewer labels.",
    {"hamming": "Hamming loss", "f1": "F1", "auto": "F1, and a label for each bag if that helps"},
)
# The log odds of a label with one class in training: past every other, and still finite.
_CERTAIN = 1e6
_LEAST_SLOPE = 1e-6
_SLIGHT_COST = 0.01


class Calibrated(InnerFoldClassifier):
    """Turns scores into probabilities, and decides by those, as learned from inner folds.

    One logistic regression serves all labels. It sees a label's score and the bag's mean and
    highest score, so a bag's labels keep their order.

    Args:
        estimator: any classifier or pipeline.
        decide_by: "hamming" predicts a label above a probability of one half; "f1" above the
            probability that gave the best micro F1 on the inner folds. "auto" is "f1", and also
            gives each bag its likeliest label, unless that cost F1 there.
        folds: the number of inner folds.
        split: "random", "stratified" or "grouped"; the last needs `groups` at `fit`.
        random_state: seeds the inner folds.

    Attributes:
        estimator_: the estimator, fitted to all training bags.
        threshold_: the probability above which a label is predicted.
        gives_likeliest_: whether a bag's likeliest label is predicted in any case.
        beats_prior_: whether the inner folds' scores were clearly better than the label prior.

    Example:
        >>> from miml_core import MIMLRBF
        >>> bags, labels = [[[x]] for x in (*range(9), *range(20, 29))], [[1, 0]] * 9 + [[0, 1]] * 9
        >>> Calibrated(MIMLRBF()).fit(bags, labels).predict_proba([[[4]]]).round().tolist()
        [[1.0, 0.0]]
    """

    title = "Calibration"

    def __init__(
        self,
        estimator: Any = None,
        decide_by: Annotated[str, _DECIDE_BY] = "hamming",
        folds: Annotated[int, INNER_FOLDS] = 5,
        split: Annotated[str, SPLIT] = "random",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.decide_by = decide_by
        self.folds = folds
        self.split = split
        self.random_state = random_state

    def _fit(self, bags: Bags, labels: Bools) -> None:
        folds = self._inner_folds(bags, labels)
        check_steps(self.estimator, min(len(train) for train, _ in folds))
        with shared(bags) as bags:
            self.estimator_ = fit_with_groups(clone(self.estimator), bags, labels, self._groups)
            evidence, learned, held_out = self._out_of_fold(bags, labels, folds)
        evidence, truth = evidence[learned], labels[learned]
        self.varies_, self.constant_ = constant_scores(labels)
        self.beats_prior_ = beats_label_prior(labels, held_out)
        if len(np.unique(truth)) < 2:
            raise MIMLError("Calibration needs a label that some training bags have and some lack.")
        center, spread = evidence.mean(axis=0), evidence[:, 0].std() or 1.0
        model = LogisticRegression().fit((evidence - center) / spread, truth)
        # A falling slope would turn the ranking over; such scores are better called worthless.
        self.weights_ = np.maximum(model.coef_[0], [_LEAST_SLOPE, -np.inf, -np.inf]) / spread
        self.intercept_ = model.intercept_[0] - center @ self.weights_
        log_odds = evidence @ self.weights_ + self.intercept_
        self.cut_ = _best_f1_cut(log_odds, truth) if self.decide_by != "hamming" else 0.0
        self.threshold_ = float(expit(self.cut_))
        scores = np.full(labels.shape, -_CERTAIN)
        scores[learned] = log_odds - self.cut_
        cost = _f1(labels, scores > 0) - _f1(labels, _with_likeliest(scores))
        self.gives_likeliest_ = self.decide_by == "auto" and cost < _SLIGHT_COST

    def _out_of_fold(
        self, bags: Bags, labels: Bools, folds: list[tuple[Indices, Indices]]
    ) -> tuple[Floats, Bools, Floats]:
        """Each bag's evidence for each label, whether its model could learn that; all scores."""
        evidence, held_out = np.zeros((*labels.shape, 3)), np.empty(labels.shape)
        learned = np.zeros(labels.shape, bool)
        for train, test in steps(folds, "Calibrating"):
            model = fit_with_groups(
                clone(self.estimator), subset(bags, train), labels[train], self._groups_of(train)
            )
            learned[test] = varies = constant_scores(labels[train])[0]
            held_out[test] = scores = scores_and_labels(model, subset(bags, test))[0]
            evidence[np.ix_(test, varies)] = _evidence(scores[:, varies])
        return evidence, learned, held_out

    def _scores(self, bags: Bags) -> Floats:
        """Log odds, moved so that 0 is the threshold."""
        own = scores_and_labels(self.estimator_, bags)[0][:, self.varies_]
        scores = np.tile(_CERTAIN * self.constant_, (len(bags), 1))
        scores[:, self.varies_] = _evidence(own) @ self.weights_ + self.intercept_ - self.cut_
        return scores

    def decide(self, scores: Floats) -> Bools:
        return _with_likeliest(scores) if self.gives_likeliest_ else scores > 0

    def probabilities_of(self, scores: Floats) -> Floats:
        return expit(scores + self.cut_)

    def predict_proba(self, X: Any) -> Floats:
        """(bags, labels) probabilities."""
        return self.probabilities_of(self.decision_function(X))


def _evidence(scores: Floats) -> Floats:
    """(bags, labels, 3): each score, with its bag's mean and highest."""
    mean = scores.sum(axis=1, keepdims=True) / max(1, scores.shape[1])
    highest = scores.max(axis=1, keepdims=True, initial=-np.inf)
    return np.stack(np.broadcast_arrays(scores, mean, highest), axis=-1)


def _with_likeliest(scores: Floats) -> Bools:
    return (scores > 0) | (np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None])


def _f1(labels: Bools, predicted: Bools) -> float:
    return float(2 * (labels & predicted).sum() / (labels.sum() + predicted.sum()))


def _best_f1_cut(log_odds: Floats, truth: Bools) -> float:
    values, place = np.unique(log_odds, return_inverse=True)
    hits, claims = (np.bincount(place, weights)[::-1].cumsum()[::-1] for weights in (truth, None))
    best = int((hits / (claims + truth.sum())).argmax())
    return float(values[best - 1 : best + 1].mean() if best else values[0] - 1)
