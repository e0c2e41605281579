"""The area under the ROC curve: how often a true label outscores a false one. Ties count half.

A sweep needs it for every cell and label, where scikit-learn's takes a hundred times as long.
"""

import numpy as np

from miml_core.datasets.bags import Bools, Floats


def macro_auc(labels: Bools, scores: Floats) -> Floats:
    """Average over the labels that have both classes, for each of (models, bags, labels) scores."""
    mixed = np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0))
    total = sum((_auc(labels[:, at], scores[..., at]) for at in mixed), np.zeros(len(scores)))
    return total / (len(mixed) or np.nan)


def micro_auc(labels: Bools, scores: Floats) -> Floats:
    """Pool all labels' scores, for each of (models, bags, labels) scores."""
    return _auc(labels.ravel(), scores.reshape(len(scores), -1))


def _auc(truth: Bools, scores: Floats) -> Floats:
    trues, falses = np.sort(scores.compress(truth, 1)), np.sort(scores.compress(~truth, 1))
    half_wins = [
        (false.searchsorted(true, "left") + false.searchsorted(true, "right")).sum()
        for true, false in zip(trues, falses, strict=True)
    ]
    return np.array(half_wins) / (2 * trues.shape[1] * falses.shape[1] or np.nan)
