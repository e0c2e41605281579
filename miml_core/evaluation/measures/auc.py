"""The area under the ROC curve: how often a true label outscores a false one. Ties count half."""

import numpy as np

from miml_core.datasets.bags import Bools, Floats


def macro_auc(labels: Bools, scores: Floats) -> Floats:
    """Average over the labels that have both classes, for each of (models, bags, labels) scores."""
    from scipy.stats import rankdata

    mixed = labels.any(axis=0) & ~labels.all(axis=0)
    if not mixed.any():
        return np.full(len(scores), np.nan)
    truth = labels[:, mixed]
    n_true, rank_sums = (
        truth.sum(axis=0),
        (rankdata(scores[..., mixed], axis=1) * truth).sum(axis=1),
    )
    areas = (rank_sums - n_true * (n_true + 1) / 2) / (n_true * (len(truth) - n_true))
    return np.array([own.mean() for own in np.ascontiguousarray(areas)])


def micro_auc(labels: Bools, scores: Floats) -> Floats:
    """Pool all labels' scores, for each of (models, bags, labels) scores."""
    if labels.all() or not labels.any():
        return np.full(len(scores), np.nan)
    # With 1,500 labels, ranking every score by SciPy takes over ten times as long as this search.
    areas = []
    for true, false in zip(scores[:, labels], np.sort(scores[:, ~labels]), strict=True):
        beaten = false.searchsorted(true, "left") + false.searchsorted(true, "right")
        areas.append(beaten.mean() / (2 * len(false)))
    return np.array(areas)
