"""How well scores rank a bag's labels: Eqs. 9-12 of the kNN paper."""

import numpy as np

from miml_core.datasets.bags import Bools, Floats

_BLOCK_VALUES = 2_000_000
_PRIOR_LEVEL = 0.01


def ranking_by_bag(labels: Bools, scores: Floats) -> dict[str, Floats]:
    """Each bag's four values; NaN for a bag with no label or every label.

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

    true = np.bincount(bag, minlength=n_bags)
    true = np.where((true > 0) & (true < n_labels), true, np.nan)
    deepest, any_on_top = np.zeros(n_bags), np.zeros(n_bags)
    np.maximum.at(deepest, bag, rank)
    any_on_top[bag[rank == true_rank]] = 1
    left_out = 0 * true
    return {
        "one_error": 1 - any_on_top + left_out,
        "coverage": deepest - 1 + left_out,
        "ranking_loss": np.bincount(bag, rank - true_rank, n_bags) / (true * (n_labels - true)),
        "average_precision": np.bincount(bag, true_rank / rank, n_bags) / true,
    }


def ranking_measures(labels: Bools, scores: Floats) -> dict[str, float]:
    """The means over the bags that can be ranked, and the number `unranked_bags` of the rest."""
    by_bag = ranking_by_bag(labels, scores)
    ranked = ~np.isnan(by_bag["coverage"])
    means = {
        name: float(values[ranked].mean()) if ranked.any() else np.nan
        for name, values in by_bag.items()
    }
    return means | {"unranked_bags": int((~ranked).sum())}


def average_precision(labels: Bools, scores: Floats) -> float:
    """The mean over the bags that can be ranked. If none can, that of ranking the bags instead."""
    found = ranking_measures(labels, scores)["average_precision"]
    return ranking_measures(labels.T, scores.T)["average_precision"] if np.isnan(found) else found


def beats_label_prior(labels: Bools, scores: Floats) -> bool:
    """Whether held-out scores are clearly better than guessing by how common each label is.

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
