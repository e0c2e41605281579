"""A comparison's finished rows, looked at more closely."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from miml_core.datasets import Dataset, frequent_labels
from miml_core.evaluation import (
    MEASURES,
    Experiment,
    FoldResult,
    natural_baselines,
    pooled_label_report,
    significance_tests,
)
from miml_core.models import title_of
from miml_core.reporting import choices_table, counted, significance_table, time_table
from miml_core.work import key_of
from pages.ui import controls, display
from pages.ui.compare import charts, one_label

_MOST_LABELS = 25
_TEST_NOTES = {
    "jackknife_p": "With a single split, each test bag or group is left out in turn.",
    "paired_p": "The paired t-test is the paper's. Folds share training bags, which makes it too "
    "eager, so the verdict goes by Nadeau and Bengio's correction.",
    "holm_p": "Holm's method allows for the number of tests in the table.",
}
ABOUT_FOLDS = "A point is a fold, and a line joins the same fold."
ABOUT_TIMES = (
    "Seconds per fold, as in the kNN paper's Table V. Distances and the learned metric are "
    "counted for every algorithm that uses them, even when they came from a cache. Folds "
    "run side by side, so times vary with the machine's load."
)
_VIEWS = {"folds": "Folds and significance", "time": "Time", "labels": "By label"}


def show(experiment: Experiment, outcomes: Sequence[FoldResult]) -> None:
    rows = pd.DataFrame([outcome.row() for outcome in outcomes])
    names = {name: title_of(name) for name in rows["algorithm"].unique()}
    is_tuned = any(outcome.chosen for outcome in outcomes)
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        view = controls.tabs("compare_view", _VIEWS | ({"tuning": "Tuning"} if is_tuned else {}))
    if view == "tuning":
        display.table(
            choices_table(outcomes),
            "The setting that each fold picked",
            terms=("Fold", "Setting picked"),
        )
        st.caption("Each fold picked its setting by cross-validating on its own training bags.")
        return
    if view == "labels":
        with bar:
            pair = _pair(names)
        _by_label(experiment.data, outcomes, pair)
        one_label.show(experiment.data, outcomes, pair)
        return
    with bar:
        titles = {name: measure.heading for name, measure in MEASURES.items()}
        measure = controls.select("Measure", "measure", titles, "average_precision", width=220)
    if view == "time":
        _time(rows, measure)
        return
    display.chart(charts.paired_folds(rows, measure), "folds", "Each fold's result")
    if len(experiment.splits) > 1:
        st.caption(ABOUT_FOLDS)
    if len(names) > 1:
        with bar:
            baselines = _baselines(names)
        _significance(experiment, outcomes, baselines, measure)


def _pair(names: Mapping[str, str]) -> list[str]:
    """Two different algorithms, if there are two."""
    first = controls.select("First", "first", names, controls.chosen("baseline", names), width=220)
    others = {name: title for name, title in names.items() if name != first}
    return [first, controls.select("Second", "rival", others, width=220)] if others else [first]


def _baselines(names: Mapping[str, str]) -> dict[str, str]:
    options = {"": "Each row's own baseline", **names}
    return baselines_for(list(names), controls.select("Against", "baseline", options, width=240))


def baselines_for(names: Sequence[str], against: str | None) -> dict[str, str]:
    if against:
        return {name: against for name in names if name != against}
    return natural_baselines(names)


def _significance(
    experiment: Experiment,
    outcomes: Sequence[FoldResult],
    baselines: Mapping[str, str],
    measure: str,
) -> None:
    seed, compared = experiment.settings.seed, [(o.entry.name, o.entry.key) for o in outcomes]
    tests = experiment.workspace.cached(
        key_of(experiment.key, "significance", compared, baselines, measure, seed),
        lambda: significance_tests(outcomes, baselines, measure, len(experiment.data), seed),
    )
    if tests.empty:
        return
    title = f"Significance tests of {MEASURES[measure].title}"
    display.table(significance_table(tests, measure), title)
    st.caption(about_tests(tests, baselines, measure))


def about_tests(tests: pd.DataFrame, baselines: Mapping[str, str], measure: str) -> str:
    notes = (text for column, text in _TEST_NOTES.items() if column in tests)
    note = " ".join(["Verdicts are at the 0.05 level.", *notes])
    if MEASURES[measure].ranks_labels and any("calibrated" in name for name in baselines):
        note += (
            " Calibration keeps a bag's labels in order, so look for its effect in Hamming loss."
        )
    return note


def _time(rows: pd.DataFrame, measure: str) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        display.table(time_table(rows), "Seconds per fold")
        st.caption(ABOUT_TIMES)
    with right:
        means = rows.groupby("algorithm", sort=False).mean()
        seconds = means["train_seconds"] + means["test_seconds"]
        figure = charts.quality_against_time(seconds, means[measure], measure)
        display.chart(figure, "time", "Quality against time")


def label_reports(
    data: Dataset, outcomes: Sequence[FoldResult], pair: Sequence[str]
) -> dict[str, pd.DataFrame]:
    return {
        name: pooled_label_report([o for o in outcomes if o.entry.name == name], data.shown_labels)
        for name in pair
    }


def label_chart(data: Dataset, reports: Mapping[str, pd.DataFrame], measure: str) -> Figure:
    top = frequent_labels(data, _MOST_LABELS)
    return charts.by_label({name: report.iloc[top] for name, report in reports.items()}, measure)


def about_labels(data: Dataset) -> str:
    return f"The {_MOST_LABELS} most frequent labels are drawn." * (data.n_labels > _MOST_LABELS)


def _by_label(data: Dataset, outcomes: Sequence[FoldResult], pair: Sequence[str]) -> None:
    reports = label_reports(data, outcomes, pair)
    first, second = reports[pair[0]], reports[pair[-1]]
    for column, measure in zip(st.columns(2), ("precision", "recall"), strict=True):
        with column:
            display.chart(label_chart(data, reports, measure), measure, f"{measure} of each label")
            if len(pair) > 1:
                higher = (second[measure] > first[measure]).sum()
                never = " A label that is never predicted gets 0." * (measure == "precision")
                st.caption(
                    f"The second is higher on {higher:,} of "
                    f"{counted(data.n_labels, 'label')}.{never}"
                )
    if cut := about_labels(data):
        st.caption(f"{cut} This table can be searched:")
        both = first.merge(second, on=["label", "bags"], suffixes=(", first", ", second"))
        display.table(both if len(pair) > 1 else first, "Precision and recall of every label")
