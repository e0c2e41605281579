"""A comparison's rows as the papers' tables."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from miml_core.evaluation.across_sets import Tournament
from miml_core.evaluation.column_order import column_order
from miml_core.evaluation.entries import Entry
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.fold_results import FoldResult
from miml_core.evaluation.measures import MEASURES
from miml_core.evaluation.sweeps import Sweep, swept_in, unswept
from miml_core.models.registry import title_of
from miml_core.reporting.numbers import BEST_MARK, MISSING, fixed, p_value, plus_minus
from miml_core.reporting.words import describe_parameters, describe_protocol, describe_setting


def quality_table(rows: pd.DataFrame, measures: Sequence[str], n_folds: int = 0) -> pd.DataFrame:
    """One row per algorithm: mean ± deviation over its folds, with each column's best marked.

    If some have fewer than `n_folds`, a column says so, and they cannot be the best.
    """
    grouped = rows.groupby("algorithm", sort=False)
    done = grouped.size()
    table = pd.DataFrame({"Algorithm": [title_of(str(name)) for name in done.index]})
    if (done < n_folds).any():
        table["Folds"] = [f"{count} of {n_folds}" for count in done]
    for name in measures:
        measure, means = MEASURES[name], grouped[name].mean()
        rivals = means[done >= n_folds]
        is_best = (measure.gain(means, measure.best_of(rivals)) == 0) & (done >= n_folds)
        table[measure.heading] = [
            plus_minus(mean, deviation) + (f" {BEST_MARK}" if best and len(rivals) > 1 else "")
            for mean, deviation, best in zip(means, grouped[name].std(), is_best, strict=True)
        ]
    return table


def time_table(rows: pd.DataFrame) -> pd.DataFrame:
    grouped = rows.groupby("algorithm", sort=False)
    return pd.DataFrame(
        {
            "Algorithm": title_of(str(name)),
            "Training (s)": plus_minus(own["train_seconds"].mean(), own["train_seconds"].std()),
            "Test (s)": plus_minus(own["test_seconds"].mean(), own["test_seconds"].std()),
        }
        for name, own in grouped
    )


def significance_table(tests: pd.DataFrame, measure: str) -> pd.DataFrame:
    signed = partial(fixed, signed=True)
    columns: dict[str, tuple[str, Callable[[Any], str]]] = {
        "algorithm": ("Algorithm", title_of),
        "against": ("Against", title_of),
        "verdict": ("Verdict", str),
        "difference": (f"Difference in {MEASURES[measure].heading}", signed),
        "paired_p": ("p, paired t-test", p_value),
        "corrected_p": ("p, corrected", p_value),
        "low": ("95% from", signed),
        "high": ("95% to", signed),
        "jackknife_p": ("p, jackknife", p_value),
        "holm_p": ("p, for the table", p_value),
    }
    return pd.DataFrame({columns[name][0]: tests[name].map(columns[name][1]) for name in tests})


def with_origin(
    rows: pd.DataFrame,
    experiment: Experiment,
    entries: Sequence[Entry],
) -> pd.DataFrame:
    """Rows of folds for export, with columns that say what they are of and if all are there."""
    finished = rows.groupby("algorithm")["fold"].transform("nunique")
    parameters = {entry.name: describe_parameters([entry]) for entry in entries}
    whole = rows.assign(
        folds_finished=[f"{count} of {len(experiment.splits)}" for count in finished],
        dataset=experiment.data.name,
        protocol=describe_protocol(experiment),
        parameters=rows["algorithm"].map(parameters),
    )
    return whole[column_order(whole.columns)]


def sweeps_with_origin(rows: Mapping[str, pd.DataFrame], sweeps: Sequence[Sweep]) -> pd.DataFrame:
    """`with_origin` for sweeps' rows, which go by algorithm. A parameter's name may be anything."""
    own = ("algorithm", "folds_finished", "dataset", "protocol", "parameters")
    parts = {name: one.rename(columns={c: f"{c}_" for c in own}) for name, one in rows.items()}
    stacked = pd.concat(parts, names=["algorithm"]).reset_index(level=0).reset_index(drop=True)
    return with_origin(stacked, sweeps[0].experiment, list(map(unswept, sweeps)))


def sweep_with_origin(rows: pd.DataFrame, sweep: Sweep) -> pd.DataFrame:
    """The same for one sweep, whose grid may hold settings."""
    if not sweep.parts:
        return sweeps_with_origin({sweep.entry.name: rows}, [sweep])
    finished = rows.groupby(sweep.settings)["fold"].transform("nunique")
    whole = rows.assign(
        algorithm=rows.get("algorithm", sweep.entry.name),
        folds_finished=[f"{count} of {len(sweep.experiment.splits)}" for count in finished],
        dataset=sweep.experiment.data.name,
        protocol=describe_protocol(sweep.experiment, sweep.settings),
        parameters=describe_fixed(sweep),
    )
    return whole[column_order(whole.columns)]


def describe_fixed(sweep: Sweep) -> str:
    """The parameters that a sweep does not vary. Settings may change their presets."""
    ways: dict[str, dict[str, dict[Any, None]]] = defaultdict(lambda: defaultdict(dict))
    for part in sweep.parts or [sweep]:
        for owner, values in unswept(part).values.items():
            for name, value in values.items():
                ways[owner][name][value] = None
    told = {
        owner: {
            n: " or ".join(map(str, v)) if len(v) > 1 else next(iter(v)) for n, v in own.items()
        }
        for owner, own in ways.items()
    }
    return describe_parameters([replace(sweep.entry, values=told)])


def tournament_with_origin(rows: pd.DataFrame, tournament: Tournament) -> pd.DataFrame:
    """`with_origin` for the rows of several sets, which keep their own columns first."""
    parts = (
        with_origin(own, tournament.experiments[title], tournament.entries[title]).assign(
            dataset=title
        )
        for title in tournament.experiments
        if len(own := rows[rows["dataset"] == title])
    )
    whole = pd.concat(parts)
    return whole[[*rows.columns, *whole.columns.difference(rows.columns, sort=False)]]


def choices_table(outcomes: Iterable[FoldResult]) -> pd.DataFrame:
    """What tuning picked: one row per fold, and one column per algorithm that was tuned."""
    picks: dict[str, dict[int, str]] = defaultdict(dict)
    for outcome in outcomes:
        if outcome.chosen:
            picks[title_of(outcome.entry.name)][outcome.fold + 1] = describe_setting(outcome.chosen)
    return pd.DataFrame(picks).sort_index().fillna(MISSING).reset_index(names="Fold")


def sweep_table(summary: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    table = summary[swept_in(summary)].astype(str)
    return table.assign(**{MEASURES[name].heading: summary[name].map(fixed) for name in measures})
