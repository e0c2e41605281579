"""A finished comparison, looked at more closely."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from miml_core.datasets import Dataset, frequent_labels
from miml_core.evaluation import MEASURES, Experiment, Outcome, label_report, significance_tests
from miml_core.models import title_of
from miml_core.reporting import time_table
from pages.ui import controls, display
from pages.ui.compare import charts

_MOST_LABELS = 25
_TEST_COLUMNS = {
    "algorithm": "Algorithm",
    "verdict": "Verdict",
    "difference": st.column_config.NumberColumn("Difference", format="%+.3f"),
    "paired_p": "p, paired t-test",
    "corrected_p": "p, corrected",
    "low": st.column_config.NumberColumn("95% from", format="%+.3f"),
    "high": st.column_config.NumberColumn("95% to", format="%+.3f"),
    "bootstrap_p": "p, bootstrap",
}


def show(experiment: Experiment, outcomes: Sequence[Outcome], rows: pd.DataFrame) -> None:
    names = {name: title_of(name) for name in rows["algorithm"].unique()}
    views = {"folds": "Folds and significance", "time": "Time", "labels": "By label"}
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        view = controls.tabs("compare_view", views)
        if view == "labels":
            first = controls.select("First", "baseline", names, width=220)
            second = controls.select("Second", "rival", names, list(names)[:2][-1], width=220)
        else:
            titles = {name: metric.heading for name, metric in MEASURES.items()}
            metric = controls.select("Metric", "measure", titles, "average_precision", width=220)
        if view == "folds" and len(names) > 1:
            first = controls.select("Against", "baseline", names, width=220)

    if view == "labels":
        _by_label(experiment.data, outcomes, (first, second))
    elif view == "time":
        _time(rows, metric)
    else:
        display.chart(charts.paired_folds(rows, metric), "folds-chart", "Each fold's result")
        if len(experiment.splits) > 1:
            st.caption("A point is a fold, and a line joins the same fold.")
        if len(names) > 1:
            _significance(experiment, outcomes, first, metric)


def _significance(
    experiment: Experiment, outcomes: Sequence[Outcome], baseline: str, metric: str
) -> None:
    entries = tuple((one.entry, one.fold) for one in outcomes)
    tests = experiment.cache.get(
        (experiment.key, "significance", entries, baseline, metric),
        lambda: significance_tests(
            outcomes, baseline, metric, len(experiment.data), experiment.settings.seed
        ),
    )
    if tests.empty:
        return
    titled = tests.assign(algorithm=tests["algorithm"].map(title_of))
    for column in (name for name in tests if name.endswith("_p")):
        titled[column] = [
            f"{p:.3f}" if p >= 0.001 or np.isnan(p) else "< 0.001" for p in tests[column]
        ]
    display.table(titled, "Significance tests", column_config=_TEST_COLUMNS)
    st.caption(
        "With a single split, the test bags are resampled, the same ones for both algorithms."
        if "bootstrap_p" in tests
        else "At the 0.05 level. The paired t-test is the paper's. Folds share training bags, "
        "which makes it too eager; the Nadeau-Bengio correction allows for that."
    )


def _time(rows: pd.DataFrame, metric: str) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        display.table(time_table(rows), "Seconds a fold")
        st.caption(
            "Seconds a fold, as in the kNN paper's Table V. Distances and the learned metric are "
            "counted for every algorithm that uses them, even when they came from a cache. Folds "
            "run side by side, so times vary with the machine's load."
        )
    with right:
        display.chart(
            charts.quality_against_time(rows, metric), "time-chart", "Quality against time"
        )


def _by_label(data: Dataset, outcomes: Sequence[Outcome], pair: tuple[str, str]) -> None:
    reports = {}
    for name in pair:
        own = [outcome for outcome in outcomes if outcome.entry.name == name]
        truth, predicted = np.vstack([o.labels for o in own]), np.vstack([o.predicted for o in own])
        reports[name] = label_report(truth, predicted, data.label_names)
    top = frequent_labels(data, _MOST_LABELS)
    for column, measure in zip(st.columns(2), ("precision", "recall"), strict=True):
        with column:
            shown = {name: report.iloc[top] for name, report in reports.items()}
            display.chart(charts.by_label(shown, measure), measure, f"{measure} of each label")
            higher = (reports[pair[1]][measure] > reports[pair[0]][measure]).sum()
            if len(reports) > 1:
                st.caption(f"The second is higher on {higher:,} of {data.n_labels:,} labels.")
    if len(top) < data.n_labels:
        st.caption(f"The {len(top)} most frequent labels are drawn. This table can be searched:")
        table = reports[pair[0]].merge(
            reports[pair[1]], on=["label", "bags"], suffixes=(", first", ", second")
        )
        display.table(table, "Precision and recall of every label")
