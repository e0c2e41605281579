"""The area under the ROC curve: how often a true label outscores a false one. Ties count half."""

import numpy as np

from miml_core.datasets.bags import Bools, Floats


def auc_measures(labels: Bools, scores: Floats) -> dict[str, Floats]:
    """For each of (answers, bags, labels) scores.

    Macro is the mean over the labels that have both classes; micro pools all the scores.
    """
    by_label = [_auc(labels[:, label], scores[:, :, label]) for label in _with_both_classes(labels)]
    is_mixed, unknown = labels.any() and not labels.all(), np.full(len(scores), np.nan)
    return {
        "macro_auc": np.cumsum(by_label, axis=0)[-1] / len(by_label) if by_label else unknown,
        "micro_auc": _auc(labels.ravel(), scores.reshape(len(scores), -1)) if is_mixed else unknown,
    }


def _with_both_classes(labels: Bools) -> list[int]:
    return np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0)).tolist()


def _auc(truth: Bools, scores: Floats) -> Floats:
    true, false = scores.compress(truth, axis=1), scores.compress(~truth, axis=1)
    true.sort()
    false.sort()
    pairs = list(zip(true, false, strict=True))
    below = [others.searchsorted(own, side) for side in ("left", "right") for own, others in pairs]
    return np.reshape(below, (2, *true.shape)).sum(axis=(0, 2)) / (
        2 * true.shape[1] * false.shape[1]
    )


def resampled_auc(labels: Bools, scores: Floats, counts: Floats, measure: str) -> Floats:
    """The measure on many resamples at once. `counts` is (bags, resamples): how often each bag
    was drawn. Scores are put in order once, and not once per resample."""
    if measure == "micro_auc":
        return _weighted_auc(labels, scores, counts)
    total, n_labels = np.zeros((2, counts.shape[1]))
    for label in _with_both_classes(labels):
        areas = _weighted_auc(labels[:, [label]], scores[:, [label]], counts)
        total += np.nan_to_num(areas)
        n_labels += ~np.isnan(areas)
    return total / np.where(n_labels > 0, n_labels, np.nan)


def _weighted_auc(truth: Bools, scores: Floats, counts: Floats) -> Floats:
    from scipy.sparse import csr_array

    levels = np.unique(scores[truth])
    # Rung 2i + 1 is the i-th level of the true scores, and even rungs lie between the levels.
    rungs = levels.searchsorted(scores, "left") + levels.searchsorted(scores, "right")

    def drawn_on_rungs(chosen: Bools) -> Floats:
        places = rungs[chosen], np.nonzero(chosen)[0]
        shape = 2 * len(levels) + 1, len(truth)
        return csr_array((np.ones(len(places[0])), places), shape) @ counts

    true, false = drawn_on_rungs(truth)[1::2], drawn_on_rungs(~truth)
    beaten = false.cumsum(axis=0)[1::2] - false[1::2] / 2
    pairs = true.sum(axis=0) * false.sum(axis=0)
    return (true * beaten).sum(axis=0) / np.where(pairs > 0, pairs, np.nan)
