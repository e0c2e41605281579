"""Turning any classifier's scores into probabilities."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, Indices
from miml_core.datasets.splitting import Split
from miml_core.models.base import constant_scores, with_top_label
from miml_core.models.parameters import OneOf, estimator_fields
from miml_core.models.pipelines import check_steps, fit_with_groups, scores_and_labels
from miml_core.models.ranking import beats_label_prior
from miml_core.models.seeding import Seed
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


@estimator_fields
class Calibrated(InnerFoldClassifier):
    """Turns scores into probabilities, and decides by those, as learned from inner folds.

    One logistic regression serves all labels. It sees a label's score and the bag's mean and
    highest score, all from a model that did not train on that bag, so a bag's labels keep their
    order. `decision_function` gives the log odds, moved so that 0 is the threshold.

    An estimator with `leave_one_out_scores`, such as the set kernel, is fitted only once, and
    those scores stand in for the inner folds unless these are grouped.

    Parameters
    ----------
    estimator : estimator, default=None
        Any classifier of bags, or a pipeline that ends in one. It must be given before `fit`.
    decide_by : {"hamming", "f1", "auto"}, default="hamming"
        "hamming" predicts a label above a probability of one half, and "f1" above the
        probability that gave the best micro F1 on the inner folds. "auto" is "f1", and also
        gives each bag its likeliest label, unless that cost F1 there.
    folds : int, default=5
        The number of inner folds.
    split : {"random", "stratified", "grouped"}, default="random"
        How the inner folds are made. "grouped" needs `groups` at `fit`.
    random_state : int, RandomState instance or None, default=0
        Seeds the inner folds.

    Attributes
    ----------
    estimator_ : estimator
        The estimator, fitted to all training bags.
    threshold_ : float
        The probability above which a label is predicted.
    gives_likeliest_ : bool
        Whether a bag's likeliest label is predicted in any case.
    beats_prior_ : bool
        Whether the inner folds' scores were clearly better than the label prior.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    Examples
    --------
    >>> from miml_core import MIMLRBF, Calibrated
    >>> bags = [[[x]] for x in (*range(9), *range(20, 29))]
    >>> labels = [[1, 0]] * 9 + [[0, 1]] * 9
    >>> Calibrated(MIMLRBF()).fit(bags, labels).predict_proba([[[4]]]).round().tolist()
    [[1.0, 0.0]]
    """

    title = "Calibration"

    estimator: BaseEstimator | None = None
    decide_by: Annotated[str, _DECIDE_BY] = "hamming"
    folds: Annotated[int, INNER_FOLDS] = 5
    split: Annotated[str, SPLIT] = "random"
    random_state: Seed = 0

    def _fit(self, bags: Bags, labels: Bools) -> None:
        folds = self._inner_folds(bags, labels)
        check_steps(self.estimator, min(len(train) for train, _ in folds))
        evidence, held_out = np.zeros((*labels.shape, 3)), np.empty(labels.shape)
        # Whether the model that scored a bag had both classes of the label to learn from.
        learned = np.zeros(labels.shape, bool)
        with shared(bags) as bags:
            self.estimator_ = fit_with_groups(clone(self.estimator), bags, labels, self._groups)
            for train, test, unseen in self._unseen_scores(bags, labels, folds):
                learned[test] = varies = constant_scores(labels[train])[0]
                held_out[test] = unseen
                evidence[np.ix_(test, varies)] = _evidence(unseen[:, varies])
        evidence, truth = evidence[learned], labels[learned]
        self.varies_, self.constants_ = constant_scores(labels)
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
        cost = _f1(labels, scores > 0) - _f1(labels, with_top_label(scores))
        self.gives_likeliest_ = self.decide_by == "auto" and cost < _SLIGHT_COST

    def _unseen_scores(
        self, bags: Bags, labels: Bools, folds: list[Split]
    ) -> Iterator[tuple[Indices, Indices, Floats]]:
        """Yield the training bags, the test bags and the test bags' scores of each fold."""
        # Leaving one out needs no further fit. But a bag's group could vouch for it.
        if hasattr(self.estimator_, "leave_one_out_scores") and self.split != "grouped":
            every = np.arange(len(bags))
            yield every, every, self.estimator_.leave_one_out_scores()
            return
        for train, test in steps(folds, "Calibrating"):
            model = fit_with_groups(
                clone(self.estimator), subset(bags, train), labels[train], self._groups_of(train)
            )
            yield train, test, scores_and_labels(model, subset(bags, test))[0]

    def _scores(self, bags: Bags) -> Floats:
        """Return the log odds, moved so that 0 is the threshold."""
        inner_scores = scores_and_labels(self.estimator_, bags)[0][:, self.varies_]
        scores = np.tile(_CERTAIN * self.constants_, (len(bags), 1))
        scores[:, self.varies_] = (
            _evidence(inner_scores) @ self.weights_ + self.intercept_ - self.cut_
        )
        return scores

    def decide(self, scores: Floats) -> Bools:
        """Predict the labels above the threshold, and the likeliest if `gives_likeliest_`.

        Parameters
        ----------
        scores : ndarray of shape (n_bags, n_labels)
            Scores from `decision_function`.

        Returns
        -------
        ndarray of shape (n_bags, n_labels)
            True where a label is predicted.
        """
        return with_top_label(scores) if self.gives_likeliest_ else scores > 0

    def probabilities_of(self, scores: Floats) -> Floats:
        """Turn this model's scores into probabilities.

        Parameters
        ----------
        scores : ndarray of shape (n_bags, n_labels)
            Scores from `decision_function`.

        Returns
        -------
        ndarray of shape (n_bags, n_labels)
            The probability of each label.
        """
        return expit(scores + self.cut_)

    def predict_proba(self, X: Iterable[ArrayLike]) -> Floats:
        """Estimate the probability of every label for each bag.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The bags to label.

        Returns
        -------
        ndarray of shape (n_bags, n_labels)
            The probability of each label. A row need not sum to 1.
        """
        return self.probabilities_of(self.decision_function(X))


def _evidence(scores: Floats) -> Floats:
    """Put each score beside its bag's mean and highest score, in a last axis of three."""
    mean = scores.sum(axis=1, keepdims=True) / max(1, scores.shape[1])
    highest = scores.max(axis=1, keepdims=True, initial=-np.inf)
    return np.stack(np.broadcast_arrays(scores, mean, highest), axis=-1)


def _f1(labels: Bools, predicted: Bools) -> float:
    return float(2 * (labels & predicted).sum() / (labels.sum() + predicted.sum()))


def _best_f1_cut(log_odds: Floats, truth: Bools) -> float:
    """Find the threshold of best F1, halfway between two neighboring log odds."""
    values, place = np.unique(log_odds, return_inverse=True)
    hits, claims = (np.bincount(place, weights)[::-1].cumsum()[::-1] for weights in (truth, None))
    best = int((hits / (claims + truth.sum())).argmax())
    return float(values[best - 1 : best + 1].mean() if best else values[0] - 1)
