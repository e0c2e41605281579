"""Is a difference between two algorithms more than chance?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from miml_core.datasets.bags import Floats
from miml_core.evaluation.comparison import Outcome
from miml_core.evaluation.measures import MEASURES, evaluate
from miml_core.models.ranking import ranking_by_bag
from miml_core.models.registry import REFERENCE

LEVEL = 0.05
_RESAMPLES = 2000


def paired_t_test(differences: Floats, test_to_train: float = 0.0) -> float:
    """The two-sided p-value. With test bags over training bags, Nadeau and Bengio's corrected one.

    Folds share training data, so their results are correlated and the plain test is too eager.
    """
    n = len(differences)
    if n < 2:
        return np.nan
    error = np.sqrt((1 / n + test_to_train) * differences.var(ddof=1))
    if error == 0:
        return float(differences[0] == 0)
    return float(2 * stdtr(n - 1, -abs(differences.mean()) / error))


@dataclass(frozen=True)
class Bootstrap:
    low: float
    high: float
    p: float


def paired_bootstrap(first: Outcome, second: Outcome, measure: str, seed: int = 0) -> Bootstrap:
    """The 95% interval and p-value of first minus second, resampling one split's test bags."""
    random = np.random.default_rng(seed)
    by_bag = [_by_bag(outcome).get(measure) for outcome in (first, second)]
    if by_bag[0] is not None and by_bag[1] is not None:
        gaps = by_bag[0] - by_bag[1]
        gaps = gaps[~np.isnan(gaps)]
        if not len(gaps):
            return Bootstrap(np.nan, np.nan, np.nan)
        drawn = np.array([random.choice(gaps, len(gaps)).mean() for _ in range(_RESAMPLES)])
    else:
        n = len(first.labels)
        resamples = (random.integers(n, size=n) for _ in range(_RESAMPLES))
        drawn = np.array(
            [_pooled(first, bags, measure) - _pooled(second, bags, measure) for bags in resamples]
        )
    rarer_side = min((drawn <= 0).sum(), (drawn >= 0).sum())
    low, high = np.quantile(drawn, [LEVEL / 2, 1 - LEVEL / 2])
    return Bootstrap(low, high, min(1.0, 2 * (rarer_side + 1) / (_RESAMPLES + 1)))


def _by_bag(outcome: Outcome) -> dict[str, Floats]:
    """The measures that are means over bags; the F1 scores are not."""
    wrong = outcome.labels != outcome.predicted
    return ranking_by_bag(outcome.labels, outcome.scores) | {
        "hamming_loss": wrong.mean(axis=1),
        "subset_accuracy": 1.0 - wrong.any(axis=1),
    }


def _pooled(outcome: Outcome, bags: np.ndarray, measure: str) -> float:
    return evaluate(outcome.labels[bags], outcome.scores[bags], outcome.predicted[bags])[measure]


def natural_baselines(names: Sequence[str]) -> dict[str, str]:
    """What to test each algorithm against, so that a verdict is about one thing: a name with a
    suffix against the same without it, and any other against the label prior."""
    plainer = {name: name.rpartition("+")[0] for name in names if name != REFERENCE}
    return {name: plain if plain in names else REFERENCE for name, plain in plainer.items()}


def significance_tests(
    outcomes: Sequence[Outcome],
    baselines: Mapping[str, str],
    measure: str,
    n_bags: int,
    seed: int = 0,
) -> pd.DataFrame:
    """Each algorithm against its baseline, on the folds that both have, with a verdict in words.

    Several folds give `paired_p` and `corrected_p`; a single one gives `bootstrap_p` with the
    interval `low` to `high`.
    """
    by_name: dict[str, dict[int, Outcome]] = defaultdict(dict)
    for outcome in outcomes:
        by_name[outcome.entry.name][outcome.fold] = outcome
    rows = []
    for name, baseline in baselines.items():
        own, other = by_name[name], by_name[baseline]
        pairs = [(own[fold], other[fold]) for fold in sorted(own.keys() & other.keys())]
        gaps = np.array([a.measures[measure] - b.measures[measure] for a, b in pairs])
        gaps = gaps[~np.isnan(gaps)]
        if not len(gaps):
            continue
        difference = float(gaps.mean())
        side = "better" if MEASURES[measure].gain(difference, 0) > 0 else "worse"
        if len(pairs) == 1:
            drawn = paired_bootstrap(*pairs[0], measure, seed)
            tests = {"low": drawn.low, "high": drawn.high, "bootstrap_p": drawn.p}
            verdict = f"Significantly {side}" if drawn.p < LEVEL else "No clear difference"
        else:
            tested = np.mean([len(a.labels) for a, _ in pairs])
            plain, corrected = paired_t_test(gaps), paired_t_test(gaps, tested / (n_bags - tested))
            tests = {"paired_p": plain, "corrected_p": corrected}
            verdict = _verdict(side, plain, corrected)
        about = {"algorithm": name, "against": baseline, "verdict": verdict}
        rows.append({**about, "difference": difference, **tests})
    return pd.DataFrame(rows)


def no_better_than_prior(rows: pd.DataFrame, measures: Sequence[str]) -> dict[str, list[str]]:
    """By algorithm, the measures on which its mean does not beat the label prior's.

    `rows` must hold the same folds for every algorithm.
    """
    means = rows.groupby("algorithm", sort=False)[list(measures)].mean()
    if REFERENCE not in means.index:
        return {}
    found = {
        str(name): [m for m in measures if MEASURES[m].gain(own[m], means.at[REFERENCE, m]) <= 0]
        for name, own in means.iterrows()
        if str(name).partition("+")[0] != REFERENCE
    }
    return {name: failed for name, failed in found.items() if failed}


def _verdict(side: str, plain: float, corrected: float) -> str:
    if corrected < LEVEL:
        return f"Significantly {side}, by both tests"
    if plain < LEVEL:
        return f"{side.capitalize()} by the paired test only"
    return "No clear difference"
