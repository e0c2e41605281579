"""Is a difference between two algorithms more than chance?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import require_choice
from miml_core.datasets.splitting import group_numbers
from miml_core.evaluation.fold_results import FoldResult
from miml_core.evaluation.measures import MEASURES
from miml_core.evaluation.statistics.t_tests import LEVEL, holm, jackknife, paired_t_test
from miml_core.models.registry import REFERENCE

# The least on which the tests hold their level, as tests/evaluation/test_levels.py simulates.
FEWEST_BAGS, FEWEST_GROUPS, FEWEST_FOLDS = 20, 6, 3
Pairs = Sequence[tuple[FoldResult, FoldResult]]


def natural_baselines(names: Sequence[str]) -> dict[str, str]:
    """What to test each algorithm against, so that a verdict is about one thing: a name with a
    suffix against the same without it, and any other against the label prior."""
    plainer = {name: name.rpartition("+")[0] for name in names if name != REFERENCE}
    return {name: plain if plain in names else REFERENCE for name, plain in plainer.items()}


def significance_tests(
    outcomes: Sequence[FoldResult],
    baselines: Mapping[str, str],
    measure: str,
    n_bags: int,
    seed: int = 0,
) -> pd.DataFrame:
    """Test each algorithm against its baseline, on the folds that both have.

    Several folds give `corrected_p`, and unless they are repeated also the paper's `paired_p`,
    which is too eager to go by. A single one gives `jackknife_p`, with the interval `low` to
    `high`. With several tests, `holm_p` allows for their number. The `verdict` goes by the last.
    """
    require_choice("measure", measure, MEASURES)
    by_name: dict[str, dict[int, FoldResult]] = defaultdict(dict)
    for outcome in outcomes:
        if not np.isnan(outcome.measures[measure]):
            by_name[outcome.entry.name][outcome.fold] = outcome
    rows = []
    for name, baseline in baselines.items():
        own, other = by_name[name], by_name[baseline]
        if pairs := [(own[fold], other[fold]) for fold in sorted(own.keys() & other.keys())]:
            about = {"algorithm": name, "against": baseline}
            rows.append(about | _test(pairs, measure, n_bags, seed))
    if not rows:
        return pd.DataFrame()
    table = pd.DataFrame(rows)
    p = holm(table.pop("p").to_numpy())
    sides = np.where(MEASURES[measure].gain(table["difference"], 0) > 0, "better", "worse")
    table["verdict"] = [
        refusal or (f"Significantly {side}" if own < LEVEL else "No clear difference")
        for refusal, side, own in zip(table["verdict"], sides, p, strict=True)
    ]
    return table.assign(holm_p=p) if np.count_nonzero(~np.isnan(p)) > 1 else table


def _test(pairs: Pairs, measure: str, n_bags: int, seed: int) -> dict[str, Any]:
    """The `verdict` is empty unless there is too little to test."""
    first = pairs[0][0]
    difference = float(np.mean([a.measures[measure] - b.measures[measure] for a, b in pairs]))
    # With few groups, a repeat may deal the very same fold again, which is no new evidence.
    distinct = list({own.bags.tobytes(): (own, other) for own, other in pairs[::-1]}.values())
    n_tested, n_groups = _counts([own for own, _ in distinct], measure)
    for count, fewest, what in (
        (n_tested, FEWEST_BAGS, "test bags"),
        (n_groups, FEWEST_GROUPS, "test groups"),
        (len(distinct) if len(distinct) > 1 else np.inf, FEWEST_FOLDS, "folds"),
    ):
        if count < fewest:
            refusal = f"Too few to tell: it takes {fewest} {what}"
            return {"verdict": refusal, "difference": difference, "p": np.nan}
    found: dict[str, Any] = {"verdict": "", "difference": difference}
    size = float(np.mean([len(own.bags) for own, _ in distinct]))
    test_to_train = size / (n_bags - size)
    if len(distinct) == 1:
        units = group_numbers(first.units)
        found |= asdict(jackknife(distinct[0], MEASURES[measure], units, test_to_train, seed))
        refusal = "Too few to tell: the measure rests on one bag or group" * int(
            np.isnan(found["p"])
        )
        return found | {"jackknife_p": found["p"], "verdict": refusal}
    gaps = np.array([own.measures[measure] - other.measures[measure] for own, other in distinct])
    if first.repeat is None:  # the plain test would take repeats for new evidence
        found["paired_p"] = paired_t_test(gaps)
    p = paired_t_test(gaps, test_to_train, n_groups)
    return found | {"corrected_p": p, "p": p}


def _counts(folds: Sequence[FoldResult], measure: str) -> tuple[int, int]:
    """Count the test bags that the measure rests on, and their groups or sets of copies."""
    counted = [MEASURES[measure].counted(one.labels) for one in folds]
    places = [np.c_[one.bags, one.units][own] for one, own in zip(folds, counted, strict=True)]
    bags, units = np.vstack(places).T
    return len(set(bags)), len(set(units))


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
