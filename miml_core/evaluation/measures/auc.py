"""The area under the ROC curve: how often a true label outscores a false one. Ties count half."""

import numpy as np

from miml_core.datasets.bags import Bools, Floats


def macro_auc(labels: Bools, scores: Floats) -> Floats:
    """Average over the labels that have both classes, for each of (models, bags, labels) scores."""
    mixed = np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0))
    areas = (micro_auc(labels[:, label], scores[..., label]) for label in mixed)
    return sum(areas, np.zeros(len(scores))) / (len(mixed) or np.nan)


def micro_auc(labels: Bools, scores: Floats) -> Floats:
    """Pool all labels' scores, for each of (models, bags, labels) scores."""
    if labels.all() or not labels.any():
        return np.full(len(scores), np.nan)
    trues, falses = np.sort(scores[:, labels]), np.sort(scores[:, ~labels])
    beaten = [
        false.searchsorted(true, "left") + false.searchsorted(true, "right")
        for true, false in zip(trues, falses, strict=True)
    ]
    return np.sum(beaten, axis=1) / (2 * trues.shape[1] * falses.shape[1])
