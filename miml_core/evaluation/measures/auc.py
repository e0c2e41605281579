"""The area under the ROC curve: how often a true label outscores a false one. Ties count half."""

import numpy as np

from miml_core.datasets.bags import Bools, Floats


def macro_auc(labels: Bools, scores: Floats) -> Floats:
    """Average over the labels that have both classes, for each of (models, bags, labels) scores."""
    mixed = labels.any(axis=0) & ~labels.all(axis=0)
    if not mixed.any():
        return np.full(len(scores), np.nan)
    truth, by_label = labels.T[mixed], scores.swapaxes(1, 2)[:, mixed]
    n_true = truth.sum(axis=1)
    n_false = len(labels) - n_true
    # The other class sorts to the end of each row, where it is cut off.
    trues, falses = (np.sort(np.where(own, by_label, np.inf)) for own in (truth, ~truth))
    counts = list(zip(n_true.tolist(), n_false.tolist(), strict=True))
    wins = [
        [_wins(true[:t], false[:f]) for true, false, (t, f) in zip(*model, counts, strict=True)]
        for model in zip(trues, falses, strict=True)
    ]
    return (np.array(wins) / (n_true * n_false)).mean(axis=1)


def micro_auc(labels: Bools, scores: Floats) -> Floats:
    """Pool all labels' scores, for each of (models, bags, labels) scores."""
    if labels.all() or not labels.any():
        return np.full(len(scores), np.nan)
    pooled = scores.reshape(len(scores), -1)
    trues, falses = (np.sort(pooled.compress(own.ravel(), axis=1)) for own in (labels, ~labels))
    return np.array(list(map(_wins, trues, falses))) / (trues.shape[1] * falses.shape[1])


def _wins(true: Floats, false: Floats) -> float:
    """Over all pairs of a true and a false score. `false` is sorted."""
    return int((false.searchsorted(true, "left") + false.searchsorted(true, "right")).sum()) / 2
