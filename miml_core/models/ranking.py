"""How well scores rank a bag's labels: Eqs. 9-12 of the kNN paper."""

import numpy as np

from miml_core.datasets.bags import Bools, Floats

_BLOCK_VALUES = 2_000_000
_PRIOR_LEVEL = 0.01


def ranking_by_bag(labels: Bools, scores: Floats) -> dict[str, Floats]:
    """Compute each bag's four ranking measures, or NaN if it has no label or every label.

    Ties count against the model: a label ranks behind all that score the same.
    """
    n_bags, n_labels = labels.shape
    bag, label = np.nonzero(labels)
    rank, true_rank = np.empty((2, len(bag)))
    step = max(1, _BLOCK_VALUES // n_labels)
    for start in range(0, len(bag), step):
        part = slice(start, start + step)
        ahead = scores[bag[part]] >= scores[bag[part], label[part], None]
        rank[part] = ahead.sum(axis=1)
        true_rank[part] = (ahead & labels[bag[part]]).sum(axis=1)

    n_true = np.bincount(bag, minlength=n_bags)
    n_true = np.where((n_true > 0) & (n_true < n_labels), n_true, np.nan)
    deepest, any_on_top = np.zeros(n_bags), np.zeros(n_bags)
    np.maximum.at(deepest, bag, rank)
    any_on_top[bag[rank == true_rank]] = 1
    left_out = 0 * n_true  # NaN for the bags that cannot be ranked, and 0 for the others
    return {
        "one_error": 1 - any_on_top + left_out,
        "coverage": deepest - 1 + left_out,
        "ranking_loss": np.bincount(bag, rank - true_rank, n_bags) / (n_true * (n_labels - n_true)),
        "average_precision": np.bincount(bag, true_rank / rank, n_bags) / n_true,
    }


def label_ranking_precision(labels: Bools, scores: Floats) -> float:
    """Compute the mean average precision of the bags that can be ranked, or NaN if none can."""
    by_bag = ranking_by_bag(labels, scores)["average_precision"]
    ranked = by_bag[~np.isnan(by_bag)]
    return float(ranked.mean()) if len(ranked) else np.nan


def average_precision(labels: Bools, scores: Floats) -> float:
    """Compute the average precision of ranking the labels, or failing that, of ranking the bags."""
    precision = label_ranking_precision(labels, scores)
    return label_ranking_precision(labels.T, scores.T) if np.isnan(precision) else precision


def beats_label_prior(labels: Bools, scores: Floats) -> bool:
    """Tell whether held-out scores clearly beat guessing by how common each label is.

    They must put the bags that have a label above those that lack it, by more than chance, and must
    rank a bag's labels no worse than the labels' frequencies do.
    """
    from scipy.special import stdtrit
    from scipy.stats import rankdata

    n_bags, frequencies = len(labels), labels.mean(axis=0)
    standing = rankdata(scores, axis=0) - (n_bags + 1) / 2
    agreement = (standing * (labels - frequencies)).sum(axis=1)
    if n_bags < 3 or not agreement.any():
        return False
    # Each bag also trained the models that scored the others, which can double the variance.
    error = np.sqrt(2 * agreement.var(ddof=1) / n_bags)
    prior = average_precision(labels, np.broadcast_to(frequencies, labels.shape))
    is_clear = agreement.mean() > stdtrit(n_bags - 1, 1 - _PRIOR_LEVEL) * error
    return bool(is_clear and average_precision(labels, scores) >= prior)
