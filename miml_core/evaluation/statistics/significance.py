"""Is a difference between two algorithms more than chance?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import require_choice
from miml_core.datasets.splitting import group_numbers
from miml_core.evaluation.fold_results import FoldResult, pooled
from miml_core.evaluation.statistics.t_tests import LEVEL, holm, jackknife, paired_t_test
from miml_core.models.measures import MEASURES
from miml_core.models.registry import REFERENCE, is_name

# The least on which the tests hold their level, as tests/evaluation/test_levels.py simulates.
FEWEST_BAGS, FEWEST_GROUPS, FEWEST_FOLDS = 20, 6, 3


def _is_prior(name: str) -> bool:
    return name.partition("+")[0] == REFERENCE


def natural_baselines(names: Sequence[str]) -> dict[str, Any]:
    """List for each algorithm those that it is tested against, if the user names none.

    A user's own method meets each of the others but the label prior, and two such meet once. One
    of ours meets its name without the last suffix, so that the verdict is about that suffix.
    Whatever has no such rival meets the label prior.
    """
    own_methods = [name for name in names if ":" in name or not is_name(name)]
    baselines = {}
    for name in names:
        if name in own_methods:
            later = own_methods[own_methods.index(name) :]
            rivals = [other for other in names if other not in later and not _is_prior(other)]
        else:
            rivals = [other for other in names if other == name.rpartition("+")[0]]
        if name != REFERENCE:
            baselines[name] = rivals or [REFERENCE]
    return baselines


def significance_tests(
    results: Sequence[FoldResult],
    baselines: Mapping[str, str | Sequence[str]],
    measure: str,
    n_bags: int,
    seed: int = 0,
) -> pd.DataFrame:
    """Test each algorithm against its baseline, or each of several, on the folds that both have.

    Several folds give `corrected_p`, and unless they are repeated also the paper's `paired_p`,
    which is too eager to go by. A single one gives `jackknife_p`, with the interval `low` to
    `high`. Where several tests are between real algorithms, `holm_p` allows for their number, and
    their `verdict` goes by it. A test that involves the label prior only asks whether anything was
    learned, so it is not counted, and its `holm_p` is NaN.
    """
    require_choice("measure", measure, MEASURES)
    by_name: dict[str, dict[int, FoldResult]] = defaultdict(dict)
    for result in results:
        if not np.isnan(result.measures[measure]):
            by_name[result.entry.name][result.fold] = result
    rows = []
    for name, rivals in baselines.items():
        for rival in [rivals] if isinstance(rivals, str) else rivals:
            first, second = by_name[name], by_name[rival]
            pairs = [(first[fold], second[fold]) for fold in sorted(first.keys() & second.keys())]
            if pairs:
                test = _test(pairs, measure, n_bags, seed)
                rows.append({"algorithm": name, "against": rival} | test)
    plain = np.array([row.pop("p") for row in rows])
    with_prior = [_is_prior(row["algorithm"]) or _is_prior(row["against"]) for row in rows]
    raised = holm(np.where(with_prior, np.nan, plain))
    for row, p in zip(rows, np.fmax(plain, raised), strict=True):
        if p < LEVEL:
            is_better = MEASURES[measure].gain(row["difference"], 0) > 0
            row["verdict"] = "Significantly better" if is_better else "Significantly worse"
    table = pd.DataFrame(rows)
    return table.assign(holm_p=raised) if np.isfinite(raised).sum() > 1 else table


def _test(
    pairs: Sequence[tuple[FoldResult, FoldResult]], measure: str, n_bags: int, seed: int
) -> dict[str, Any]:
    """Give one test's columns, and its `p`. The `verdict` is the one for a `p` above the level."""
    difference = np.mean([a.measures[measure] - b.measures[measure] for a, b in pairs])
    row = {"verdict": "No clear difference", "difference": difference, "p": np.nan}
    # With few groups, a repeat may deal the very same fold again, which is no new evidence.
    pairs = list({pair[0].bags.tobytes(): pair for pair in reversed(pairs)}.values())
    bags, units, labels = pooled([pair[0] for pair in pairs], "bags", "units", "labels")
    counted = MEASURES[measure].counted(labels)
    n_groups = len(set(units[counted]))
    for count, fewest, what in (
        (len(set(bags[counted])), FEWEST_BAGS, "test bags"),
        (n_groups, FEWEST_GROUPS, "test groups"),
        (len(pairs) if len(pairs) > 1 else np.inf, FEWEST_FOLDS, "folds"),
    ):
        if count < fewest:
            return row | {"verdict": f"Too few to tell: it takes {fewest} {what}"}
    fold_size = len(bags) / len(pairs)
    test_to_train = fold_size / (n_bags - fold_size)
    if len(pairs) == 1:
        low, high, p = jackknife(
            pairs[0], MEASURES[measure], group_numbers(units), test_to_train, seed
        )
        if np.isnan(p):
            row["verdict"] = "Too few to tell: the measure rests on one bag or group"
        return row | {"low": low, "high": high, "jackknife_p": p, "p": p}
    gaps = np.array([a.measures[measure] - b.measures[measure] for a, b in pairs])
    if pairs[0][0].repeat is None:  # the plain test would take repeats for new evidence
        row["paired_p"] = paired_t_test(gaps)
    p = paired_t_test(gaps, test_to_train, n_groups)
    return row | {"corrected_p": p, "p": p}


def no_better_than_prior(rows: pd.DataFrame, measures: Sequence[str]) -> dict[str, list[str]]:
    """List for each algorithm the measures on which its mean does not beat the label prior's.

    `rows` must hold the same folds for every algorithm.
    """
    means = rows.groupby("algorithm", sort=False)[list(measures)].mean()
    if REFERENCE not in means.index:
        return {}
    prior, failed = means.loc[REFERENCE], defaultdict(list)
    for name in means.index:
        for measure in measures:
            gain = MEASURES[measure].gain(means.at[name, measure], prior[measure])
            if gain <= 0 and not _is_prior(name):
                failed[name].append(measure)
    return dict(failed)
