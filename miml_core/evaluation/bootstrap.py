"""Two algorithms on a single split, compared by drawing its test bags again and again."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.splitting import group_numbers
from miml_core.evaluation.auc import resampled_auc
from miml_core.evaluation.outcomes import Outcome
from miml_core.models.ranking import ranking_by_bag

LEVEL = 0.05
# With five groups, even five wins out of five happen by chance more often than LEVEL.
FEWEST_GROUPS = 6
_RESAMPLES = 2000
_BLOCK_VALUES = 4_000_000


@dataclass(frozen=True)
class Bootstrap:
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan


def paired_bootstrap(first: Outcome, second: Outcome, measure: str, seed: int = 0) -> Bootstrap:
    """The 95% interval and p-value of first minus second; NaN where there is too little to draw.

    Bags of one group are not independent, so where there are groups, whole groups are drawn.
    """
    by_bag = [_by_bag(outcome).get(measure) for outcome in (first, second)]
    gaps = None if by_bag[0] is None or by_bag[1] is None else by_bag[0] - by_bag[1]
    bags = np.arange(len(first.labels)) if gaps is None else np.flatnonzero(~np.isnan(gaps))
    groups = None if first.groups is None else group_numbers(np.array(first.groups)[bags])
    if not len(bags) or (groups is not None and groups.max() + 1 < FEWEST_GROUPS):
        return Bootstrap()
    resamples = _resamples(bags, groups, np.random.default_rng(seed))
    if gaps is None:
        drawn = np.concatenate(list(_pooled_gaps(first, second, measure, resamples)))
        drawn = drawn[~np.isnan(drawn)]
    else:
        drawn = np.array([gaps[resample].mean() for resample in resamples])
    if not len(drawn):
        return Bootstrap()
    rarer_side = min((drawn <= 0).sum(), (drawn >= 0).sum())
    low, high = np.quantile(drawn, [LEVEL / 2, 1 - LEVEL / 2])
    return Bootstrap(low, high, min(1.0, 2 * (rarer_side + 1) / (len(drawn) + 1)))


def _resamples(
    bags: Indices, groups: Indices | None, random: np.random.Generator
) -> Iterator[Indices]:
    n = len(bags) if groups is None else groups.max() + 1
    for _ in range(_RESAMPLES):
        drawn = random.integers(n, size=n)
        yield bags[drawn] if groups is None else bags.repeat(np.bincount(drawn, None, n)[groups])


def _by_bag(outcome: Outcome) -> dict[str, Floats]:
    """The measures that are means over bags; F1 and AUC are not."""
    wrong = outcome.labels != outcome.predicted
    return ranking_by_bag(outcome.labels, outcome.scores) | {
        "hamming_loss": wrong.mean(axis=1),
        "subset_accuracy": 1.0 - wrong.any(axis=1),
    }


def _pooled_gaps(
    first: Outcome, second: Outcome, measure: str, resamples: Iterator[Indices]
) -> Iterator[Floats]:
    """A block of resamples at a time, as many as memory comfortably holds."""
    n_bags, n_labels = first.labels.shape
    size = max(1, _BLOCK_VALUES // max(n_bags, n_labels, int(first.labels.sum())))
    while block := list(islice(resamples, size)):
        counts = np.column_stack([np.bincount(bags, None, n_bags) for bags in block]).astype(float)
        yield resampled_measure(first, counts, measure) - resampled_measure(second, counts, measure)


def resampled_measure(outcome: Outcome, counts: Floats, measure: str) -> Floats:
    """An AUC or F1 for each column of `counts`, which says how often each bag was drawn."""
    labels, predicted = outcome.labels, outcome.predicted
    if measure.endswith("_auc"):
        return resampled_auc(labels, outcome.scores, counts, measure)
    hits, claims = (labels & predicted).T @ counts, (1.0 * labels + predicted).T @ counts
    if measure == "micro_f1":
        hits, claims = hits.sum(axis=0, keepdims=True), claims.sum(axis=0, keepdims=True)
    total, n_counted = (2 * hits / np.maximum(claims, 1)).sum(axis=0), (claims > 0).sum(axis=0)
    return np.where(n_counted > 0, total / np.maximum(n_counted, 1), 1.0)
