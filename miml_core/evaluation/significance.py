"""Is a difference between two algorithms more than chance?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from miml_core.datasets.bags import Floats
from miml_core.evaluation.bootstrap import FEWEST_GROUPS, LEVEL, paired_bootstrap
from miml_core.evaluation.measures import MEASURES
from miml_core.evaluation.outcomes import Outcome
from miml_core.models.registry import REFERENCE

_UNCLEAR = "No clear difference"


def paired_t_test(differences: Floats, test_to_train: float = 0.0) -> float:
    """The two-sided p-value. With test bags over training bags, Nadeau and Bengio's corrected one,
    which over repeated folds is Bouckaert and Frank's.

    Folds share training data, so their results are correlated and the plain test is too eager.
    """
    n = len(differences)
    if n < 2:
        return np.nan
    error = np.sqrt((1 / n + test_to_train) * differences.var(ddof=1))
    if error == 0:
        return float(differences[0] == 0)
    return float(2 * stdtr(n - 1, -abs(differences.mean()) / error))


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

    Several folds give `paired_p` and `corrected_p`, and repeated ones the latter alone. A
    single one gives `bootstrap_p` with the interval `low` to `high`, and `resampled_groups` if
    whole groups were drawn.
    """
    by_name: dict[str, dict[int, Outcome]] = defaultdict(dict)
    for outcome in outcomes:
        by_name[outcome.entry.name][outcome.fold] = outcome
    rows = []
    for name, baseline in baselines.items():
        own, other = by_name[name], by_name[baseline]
        pairs = [(own[fold], other[fold]) for fold in sorted(own.keys() & other.keys())]
        gaps = np.array([a.measures[measure] - b.measures[measure] for a, b in pairs])
        if np.isnan(gaps).all():
            continue
        difference = float(np.nanmean(gaps))
        side = "better" if MEASURES[measure].gain(difference, 0) > 0 else "worse"
        if len(pairs) == 1:
            tests = _single_split_test(*pairs[0], measure, seed, side)
        else:
            tests = _t_tests([own for own, _ in pairs], gaps, n_bags, side)
        about = {"algorithm": name, "against": baseline, "verdict": tests.pop("verdict")}
        rows.append({**about, "difference": difference, **tests})
    return pd.DataFrame(rows)


def _single_split_test(
    own: Outcome, other: Outcome, measure: str, seed: int, side: str
) -> dict[str, Any]:
    drawn = paired_bootstrap(own, other, measure, seed)
    verdict = f"Significantly {side}" if drawn.p < LEVEL else _UNCLEAR
    tests = {"verdict": verdict, "low": drawn.low, "high": drawn.high, "bootstrap_p": drawn.p}
    if own.groups is not None:
        tests["resampled_groups"] = len(set(own.groups))
        if np.isnan(drawn.p):
            tests["verdict"] = f"Too few test groups to tell; it takes {FEWEST_GROUPS}"
    return tests


def _t_tests(folds: Sequence[Outcome], gaps: Floats, n_bags: int, side: str) -> dict[str, Any]:
    # With few groups, a repeat may deal the very same fold again, which is no new evidence.
    distinct: dict[bytes, int] = {}
    for place in np.flatnonzero(~np.isnan(gaps)).tolist():
        distinct.setdefault(folds[place].bags.tobytes(), place)
    kept = list(distinct.values())
    tested = float(np.mean([len(outcome.labels) for outcome in folds]))
    corrected = paired_t_test(gaps[kept], tested / (n_bags - tested))
    if folds[0].repeat is not None:  # the plain test would take repeats for new evidence
        verdict = f"Significantly {side}" if corrected < LEVEL else _UNCLEAR
        return {"verdict": verdict, "corrected_p": corrected}
    plain = paired_t_test(gaps[kept])
    return {
        "verdict": _verdict(side, plain, corrected),
        "paired_p": plain,
        "corrected_p": corrected,
    }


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
    return _UNCLEAR
