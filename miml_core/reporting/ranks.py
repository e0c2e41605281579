"""Ranks across sets, as tables and sentences."""

from collections.abc import Iterable
from math import isfinite

import pandas as pd

from miml_core.evaluation.measures import MEASURES
from miml_core.evaluation.statistics.friedman import FEWEST_ALGORITHMS, FEWEST_SETS
from miml_core.evaluation.statistics.ranks import Standings
from miml_core.evaluation.statistics.t_tests import LEVEL
from miml_core.models.registry import title_of
from miml_core.reporting.numbers import BEST_MARK, fixed, p_value, plus_minus
from miml_core.reporting.words import in_a_row


def across_sets_table(standings: Standings, deviations: bool = True) -> pd.DataFrame:
    """Algorithms by sets: the measure's mean over the folds, with each set's best marked."""
    measure, columns = MEASURES[standings.measure], [_titles(standings.means.index)]
    for name, means in standings.means.items():
        is_best = (measure.gain(means, measure.best_of(means)) == 0) & (means.count() > 1)
        cells = zip(means, standings.deviations[name], is_best, strict=True)
        columns.append(
            [
                (plus_minus(mean, deviation) if deviations else fixed(mean))
                + (f" {BEST_MARK}" if best else "")
                for mean, deviation, best in cells
            ]
        )
    return pd.DataFrame(zip(*columns, strict=True), columns=["Algorithm", *standings.means])


def standings_table(standings: Standings) -> pd.DataFrame:
    summary = standings.summary
    return pd.DataFrame(
        {
            "Algorithm": _titles(summary.index),
            "Mean rank ↓": [fixed(rank, 2) for rank in summary["mean_rank"]],
            **{
                name.capitalize(): [fixed(count, 0) for count in summary[name]]
                for name in ("wins", "ties", "losses")
            },
            "Seconds per fold": [fixed(seconds) for seconds in summary["seconds"]],
        }
    )


def duels_note(standings: Standings) -> str:
    """Say what counts as a win."""
    note = (
        "Wins, ties and losses are against each other algorithm on each set. A difference is a tie "
        f"unless the corrected t-test finds it significant at the {LEVEL} level."
    )
    if standings.untested_sets:
        note += f" Too few folds to test, so all tie there: {in_a_row(standings.untested_sets)}."
    return note


def standings_notes(standings: Standings) -> list[str]:
    """What was left out of the ranks, and what the tests say or why there are none."""
    notes, test = [], standings.test
    n_algorithms, n_sets = standings.ranks.shape
    if left_out := [*_titles(standings.unranked_algorithms), *standings.unranked_sets]:
        notes.append(f"Left out of the ranks, because results are missing: {in_a_row(left_out)}.")
    if test is None:
        return [
            *notes,
            f"Too few to tell whether the ranks differ by more than chance: Friedman's test takes "
            f"{FEWEST_ALGORITHMS} algorithms on {FEWEST_SETS} sets, and these are {n_algorithms} "
            f"on {n_sets}.",
        ]
    p = p_value(test.p)
    p = p if p.startswith("<") else f"= {p}"
    statistic = f"F = {fixed(test.f, 2)}" if isfinite(test.f) else "all sets agree"
    finding = "differ by more than chance" if test.is_significant else "may differ by chance alone"
    notes.append(
        f"Friedman's test of {n_algorithms} algorithms on {n_sets} sets, in Iman and Davenport's "
        f"form: {statistic}, p {p}. The ranks {finding}."
    )
    if not test.is_significant:
        notes.append("So no two algorithms count as told apart, however far apart their ranks.")
    runs = "; ".join(in_a_row(_titles(run)) for run in test.alike)
    notes.append(
        f"Nemenyi's critical difference at the {LEVEL} level is "
        f"{fixed(test.critical_difference, 2)} in mean rank. "
        + (f"Cannot be told apart: {runs}." if runs else "All the algorithms can be told apart.")
    )
    return notes


def _titles(names: Iterable[str]) -> list[str]:
    return [title_of(name) for name in names]
