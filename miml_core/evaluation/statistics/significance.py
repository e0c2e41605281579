"""Is a difference between two algorithms more than chance?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import require_choice
from miml_core.datasets.splitting import group_numbers
from miml_core.evaluation.fold_results import FoldResult, pooled
from miml_core.evaluation.statistics.t_tests import (
    LEVEL,
    fold_error,
    holm,
    jackknife,
    paired_t_test,
    t_test,
)
from miml_core.models.measures import MEASURES
from miml_core.models.registry import REFERENCE, is_name

# The least on which the tests hold their level, as tests/evaluation/test_levels.py simulates.
FEWEST_BAGS, FEWEST_GROUPS, FEWEST_FOLDS = 20, 6, 3
BETTER, WORSE, UNCLEAR = "Significantly better", "Significantly worse", "No clear difference"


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

    The columns are those of `paired_test`. Where several tests are between real algorithms,
    `holm_p` allows for their number, and `p` and the `verdict` go by it. A test that involves the
    label prior only asks whether anything was learned, so it is not counted, and its `holm_p` is
    NaN.
    """
    require_choice("measure", measure, MEASURES)
    by_name = defaultdict(list)
    for result in results:
        by_name[result.entry.name].append(result)
    rows = []
    for name, rivals in baselines.items():
        for rival in [rivals] if isinstance(rivals, str) else rivals:
            if test := paired_test(by_name[name], by_name[rival], measure, n_bags, seed):
                rows.append({"algorithm": name, "against": rival} | test)
    counted = [
        np.nan if _is_prior(row["algorithm"]) or _is_prior(row["against"]) else row["p"]
        for row in rows
    ]
    raised, table = holm(np.array(counted)), pd.DataFrame(rows)
    if np.isfinite(raised).sum() < 2:
        return table
    table.loc[raised >= LEVEL, "verdict"] = UNCLEAR
    return table.assign(holm_p=raised, p=np.fmax(table["p"], raised))


def paired_test(
    first: Sequence[FoldResult],
    second: Sequence[FoldResult],
    measure: str,
    n_bags: int,
    seed: int,
    level: float = LEVEL,
) -> dict[str, Any]:
    """Test one entry's results against another's. Without a fold that both have, give nothing.

    Gives the `verdict` at this level, the `difference` with its interval from `low` to `high`, and
    `p`. With several folds that is `corrected_p`, and with a single one `jackknife_p`. Folds that
    are not repeated also give the paper's `paired_p`, which is too eager to go by.
    """
    scale, by_fold = MEASURES[measure], {result.fold: result for result in second}
    # With few groups, a repeat may deal the very same fold again, which is no new evidence.
    distinct: dict[bytes, tuple[FoldResult, FoldResult, float]] = {}
    all_gaps = []
    for result in first:
        other = by_fold.get(result.fold)
        if other and not np.isnan(gap := result.measures[measure] - other.measures[measure]):
            distinct.setdefault(result.bags.tobytes(), (result, other, gap))
            all_gaps.append(gap)
    if not distinct:
        return {}
    ours, theirs, gaps = map(np.array, zip(*distinct.values(), strict=True))
    row = {"verdict": UNCLEAR, "difference": np.mean(all_gaps), "p": np.nan}
    bags, units, labels = pooled(ours, "bags", "units", "labels")
    counted = scale.counted(labels)
    n_groups = len(set(units[counted]))
    for count, fewest, what in (
        (len(set(bags[counted])), FEWEST_BAGS, "test bags"),
        (n_groups, FEWEST_GROUPS, "test groups"),
        (len(gaps) if len(gaps) > 1 else np.inf, FEWEST_FOLDS, "folds"),
    ):
        if count < fewest:
            return row | {"verdict": f"Too few to tell: it takes {fewest} {what}"}
    fold_size = len(bags) / len(gaps)
    test_to_train = fold_size / (n_bags - fold_size)
    if len(gaps) == 1:
        error, n = jackknife([*ours, *theirs], scale, group_numbers(units), test_to_train, seed)
        if np.isnan(error):
            return row | {"verdict": "Too few to tell: the measure rests on one bag or group"}
    else:
        # More folds than groups add no information.
        error, n = fold_error(gaps, test_to_train), min(len(gaps), n_groups)
        if ours[0].repeat is None:  # the plain test would take repeats for new evidence
            row["paired_p"] = paired_t_test(gaps)
    gap = gaps.mean()
    p, margin = t_test(gap, error, n, level)
    if p < level:
        row["verdict"] = BETTER if scale.gain(gap, 0) > 0 else WORSE
    column = "jackknife_p" if len(gaps) == 1 else "corrected_p"
    return row | {column: p, "p": p, "low": gap - margin, "high": gap + margin}
