"""One label's answers in detail, from the test bags of all folds."""

from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError, require_count
from miml_core.datasets.bags import Bools, Floats


def precision_recall_curve(truth: Any, scores: Any) -> pd.DataFrame:
    """A row per distinct score, from the highest: the `precision` and `recall` of predicting the
    label for the bags that reach that `threshold`. Empty if no bag has the label.

    Args:
        truth, scores: one value per bag.
    """
    truth, scores = _one_label(truth, scores)
    thresholds, level = np.unique(scores, return_inverse=True)
    hits = np.bincount(level, truth)[::-1].cumsum()
    claims = np.bincount(level)[::-1].cumsum()
    curve = pd.DataFrame(
        {
            "threshold": thresholds[::-1],
            "precision": hits / claims,
            "recall": hits / max(1, truth.sum()),
        }
    )
    return curve if truth.any() else curve[:0]


def reliability_table(truth: Any, probabilities: Any, n_bins: int = 10) -> pd.DataFrame:
    """A row per bin of probabilities, from `low` to `high`, that holds any `bags`: their mean
    `predicted` probability, and the share `observed` to have the label. Ideally those two agree.

    Args:
        truth, probabilities: one value per bag.
    """
    require_count("The number of bins", n_bins, 1)
    truth, probabilities = _one_label(truth, probabilities)
    if ((probabilities < 0) | (probabilities > 1)).any():
        raise MIMLError("A reliability table needs probabilities from 0 to 1, not raw scores.")
    edges = np.arange(n_bins + 1) / n_bins
    bin_of_bag = edges[1:-1].searchsorted(probabilities, "right")
    used, bags = np.unique(bin_of_bag, return_counts=True)
    return pd.DataFrame(
        {
            "low": edges[used],
            "high": edges[used + 1],
            "bags": bags,
            "predicted": np.bincount(bin_of_bag, probabilities)[used] / bags,
            "observed": np.bincount(bin_of_bag, truth)[used] / bags,
        }
    )


def _one_label(truth: Any, scores: Any) -> tuple[Bools, Floats]:
    truth, scores = np.asarray(truth) > 0, np.asarray(scores, np.float64)
    if truth.ndim != 1 or truth.shape != scores.shape:
        raise MIMLError(
            f"One label's truth and scores need one value per bag each, not the shapes "
            f"{truth.shape} and {scores.shape}."
        )
    if np.isnan(scores).any():
        raise MIMLError("Some scores are NaN.")
    return truth, scores
