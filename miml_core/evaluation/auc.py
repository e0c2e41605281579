"""The area under the ROC curve: how often a true label outscores a false one. Ties count half."""

import numpy as np

from miml_core.datasets.bags import Bools, Floats, Indices, bag_starts


def auc_measures(labels: Bools, scores: Floats) -> dict[str, Floats]:
    """For each of (answers, bags, labels) scores.

    Macro is the mean over the labels that have both classes; micro pools all the scores.
    """
    mixed, unknown = _with_both_classes(labels), np.full(len(scores), np.nan)
    pooled = labels.reshape(1, -1), scores.reshape(len(scores), 1, -1)
    return {
        "macro_auc": _aucs(labels.T[mixed], scores.swapaxes(1, 2)[:, mixed]).cumsum(axis=1)[:, -1]
        / len(mixed)
        if mixed
        else unknown,
        "micro_auc": _aucs(*pooled)[:, 0] if labels.any() and not labels.all() else unknown,
    }


def _with_both_classes(labels: Bools) -> list[int]:
    return np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0)).tolist()


def _aucs(truth: Bools, scores: Floats) -> Floats:
    """(answers, rows), from (rows, items) truth and (answers, rows, items) scores."""
    n_true, n_items = truth.sum(axis=1), truth.shape[1]
    row, item = np.nonzero(truth)
    true, false = scores[:, row, item], np.array(scores, order="C")
    false[:, row, item] = np.inf
    false.sort()
    first = n_items * (row + len(truth) * np.arange(len(scores))[:, None])
    below, not_above = (_count(order, false, first, true) for order in (np.less, np.less_equal))
    beaten = below + np.minimum(not_above, (n_items - n_true)[row])
    return np.add.reduceat(beaten, bag_starts(n_true), axis=1) / (2 * n_true * (n_items - n_true))


def _count(is_below: np.ufunc, ordered: Floats, first: Indices, values: Floats) -> Indices:
    """A binary search for each value at once, in the row of `ordered` that starts at `first`."""
    at, length, flat = first.copy(), ordered.shape[-1], ordered.ravel()
    while length > 1:
        half = length // 2
        at += half * is_below(flat.take(at + (half - 1)), values)
        length -= half
    return at - first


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
