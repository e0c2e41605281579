"""One label's answers in detail, from the test bags of all folds."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import metrics

from miml_core._runtime.errors import MIMLError, require_count
from miml_core.datasets.bags import Bools, Floats


def precision_recall_curve(truth: ArrayLike, scores: ArrayLike) -> pd.DataFrame:
    """Give one label's precision and recall at each threshold on its scores.

    Parameters
    ----------
    truth, scores : array-like of shape (n_bags,)
        Whether each bag has the label, and its score.

    Returns
    -------
    DataFrame
        A row for each distinct score, from the highest: the `precision` and `recall` of predicting
        the label for the bags that reach that `threshold`. Empty if no bag has the label.
    """
    truth, scores = _one_label(truth, scores)
    if not truth.any():
        return pd.DataFrame(columns=["threshold", "precision", "recall"], dtype=float)
    # By their ranks, since scikit-learn refuses an infinite score.
    thresholds, ranks = np.unique(scores, return_inverse=True)
    precision, recall, _ = metrics.precision_recall_curve(truth, ranks)
    return pd.DataFrame(
        {"threshold": thresholds[::-1], "precision": precision[-2::-1], "recall": recall[-2::-1]}
    )


def reliability_table(truth: ArrayLike, probabilities: ArrayLike, n_bins: int = 10) -> pd.DataFrame:
    """Compare one label's predicted probabilities with how often they come true.

    Parameters
    ----------
    truth, probabilities : array-like of shape (n_bags,)
        Whether each bag has the label, and the probability that it was given.
    n_bins : int, default=10
        The number of equally wide bins.

    Returns
    -------
    DataFrame
        A row for each bin, from `low` to `high`, that holds any `bags`: their mean `predicted`
        probability, and the share `observed` to have the label. Ideally those two agree.
    """
    require_count("The number of bins", n_bins, 1)
    truth, probabilities = _one_label(truth, probabilities)
    if ((probabilities < 0) | (probabilities > 1)).any():
        raise MIMLError("A reliability table needs probabilities from 0 to 1, not raw scores.")
    # scikit-learn's calibration_curve tells neither which bins it kept, nor their bags.
    edges = np.arange(n_bins + 1) / n_bins
    bags, predicted, observed = (
        np.histogram(probabilities, edges, weights=weights)[0]
        for weights in (None, probabilities, truth.astype(float))
    )
    table = pd.DataFrame({"low": edges[:-1], "high": edges[1:], "bags": bags})
    table = table.assign(predicted=predicted / table["bags"], observed=observed / table["bags"])
    return table[bags > 0].reset_index(drop=True)


def _one_label(truth: ArrayLike, scores: ArrayLike) -> tuple[Bools, Floats]:
    truth, scores = np.asarray(truth) > 0, np.asarray(scores, np.float64)
    if truth.ndim != 1 or truth.shape != scores.shape:
        raise MIMLError(
            f"One label's truth and scores need one value per bag each, not the shapes "
            f"{truth.shape} and {scores.shape}."
        )
    if np.isnan(scores).any():
        raise MIMLError("Some scores are NaN.")
    return truth, scores
