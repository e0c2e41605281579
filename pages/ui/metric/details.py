"""What a learned metric did: its path, its features, its patches and its worth."""

import numpy as np
import pandas as pd
import streamlit as st

from miml_core.datasets import SCALINGS, Dataset, frequent_labels
from miml_core.evaluation import MEASURES, PAPER_MEASURES, Experiment
from miml_core.explain import (
    LEARNED,
    MetricStudy,
    count_blank_picks,
    feature_stretch,
    responsibility_accuracy,
    responsible_instances,
)
from miml_core.models import title_of
from miml_core.reporting import counted, fixed
from pages.ui import controls, display, markup, palette, parameters
from pages.ui.media import medium_of
from pages.ui.media.medium import Medium, grid, id_tag
from pages.ui.metric import charts
from pages.ui.text import plain

_MOST_COLORED_LABELS = 10
_MOST_FEATURES = 12
_MOST_LABELS = 23
_PATCHES = 24
_SCALED = {key: title.lower() for key, title in SCALINGS.items()} | {"none": "unscaled"}


def held_out(experiment: Experiment, fold: int, algorithm: str, study: MetricStudy) -> None:
    values, n_tested = parameters.chosen(experiment, algorithm), len(experiment.splits[fold].test)
    display.section(
        "Does it help?",
        f"After the last iteration: {title_of(algorithm)} with r = {values['r']} and c = "
        f"{values['c']}, on the fold's test bags ({n_tested:,}), which the learner never saw. The "
        f"map keeps {study.learner.n_components_} of "
        f"{counted(study.learner.n_features_in_, 'dimension')}.",
    )
    table = pd.DataFrame(
        {"Distance": f"{side}, {'from ' * (side == LEARNED)}{_SCALED[scaling]}"}
        | {MEASURES[name].heading: fixed(measures[name]) for name in PAPER_MEASURES}
        for (side, scaling), measures in study.held_out.items()
    )
    display.table(table, "Held-out quality under each distance")


def path(data: Dataset, study: MetricStudy, number: int) -> None:
    history, frame = study.learner.history_, study.frames[number]
    left, right = st.columns([2, 3], gap="large")
    with left:
        display.chart(
            charts.objective(history, len(history) - 1, number), "objective", "The objective"
        )
        st.caption(
            "The center step never raises the objective. The map step can, even past the start: it "
            "weighs all kept directions alike, while this ratio is ruled by the widest. The table "
            "below is the real test."
        )
    with right:
        colored, seen = frequent_labels(data, _MOST_COLORED_LABELS), study.learner.labels_seen_
        figure = charts.projection(frame, seen, colored, data.shown_labels)
        display.chart(figure, "projection", "Instances and label centers at this iteration")
        notes = [
            "Large marks are the labels' centers, colored points the instances held responsible "
            "for a label. The view follows the two widest directions."
        ]
        if len(colored) < data.n_labels:
            notes.append(f"The {len(colored)} most frequent labels are colored.")
        if (outside := frame.share_out_of_view()) >= 0.02:
            notes.append(f"{outside:.0%} of them lie far off; double-click to see all.")
        if idle := frame.idle.sum():
            notes.append(
                f"**{idle} of {frame.idle.size} centers have no instance**, and are not drawn. Two "
                "labels are as far apart as their closest centers, so the objective gains by "
                "pushing a label's spare centers away, and then nothing pulls them back."
            )
        st.caption(" ".join(notes))


def features(experiment: Experiment, fold: int, study: MetricStudy, number: int) -> None:
    prepared = experiment.prepared()
    weights = prepared.projection.of_features(study.learner.history_[number].weights)
    bags = [prepared.unprojected[bag] for bag in experiment.splits[fold].train]
    table = feature_stretch(weights, bags, experiment.data.feature_names)
    if number == 0:
        st.info("Nothing is learned yet: every feature keeps its Euclidean length of 1.")
        return
    first, second = np.array_split(np.arange(len(table)), 2)
    ends = (
        ("Kept or stretched", table.iloc[first[:_MOST_FEATURES]], palette.LEARNED),
        ("Closest to ignored", table.iloc[second[::-1][:_MOST_FEATURES]], palette.EUCLIDEAN),
    )
    for column, (title, some, color) in zip(st.columns(2), ends, strict=True):
        with column:
            display.section(title)
            display.chart(charts.stretches(some, color, table["stretch"].max()), title, title)
    st.caption(
        "How long a step along a feature becomes, with related features following as they do in "
        "the data; 1 is its Euclidean length. The table adds the step along that feature alone."
    )
    with st.expander(f"A table of {counted(len(table), 'feature')}"):
        display.table(table, "The stretch of every feature")


def patches(experiment: Experiment, fold: int, study: MetricStudy, number: int) -> None:
    data, train = experiment.data, experiment.splits[fold].train
    left, right = (
        st.columns([3, 2], gap="large") if data.instance_labels else (st.container(), None)
    )
    with left:
        label = controls.label_choice("Label", "color", data, width=240) or 0
        picks = responsible_instances(study.learner, study.bags, label, number)
        picks["bag"], numbers = train[picks["bag"]], experiment.prepared().numbers
        picks["instance"] = [numbers(one.bag)[one.instance] for one in picks.itertuples()]
        _explain_blank_picks(data, label, picks)
        _picks(medium_of(data, experiment.workspace), label, picks)
    if right and data.instance_labels:
        known = [data.instance_labels[bag][numbers(bag)] for bag in train]
        table = responsibility_accuracy(study.learner, known, data.shown_labels, number)
        with right:
            shown = table[table["index"].isin(frequent_labels(data, _MOST_LABELS))]
            display.chart(
                charts.responsibility(shown), "responsibility", "Right picks against chance"
            )
            st.caption(
                f"Right {table['right'].mean():.0%} of the time, against "
                f"{table['chance'].mean():.0%} by chance, averaged over labels. The learner never "
                "saw the instances' labels."
            )


def _explain_blank_picks(data: Dataset, label: int, picks: pd.DataFrame) -> None:
    blank = count_blank_picks(data, picks)
    if 4 * blank > len(picks):
        st.info(
            f"{blank:,} of the {len(picks):,} picks for {plain(data.shown_labels[label])} are "
            "blank: instances with no label of their own. The learner looks for whatever a "
            "label's bags have most alike, and blanks are more alike than anything. It is never "
            "shown bags without the label, which would tell it that those have blanks too."
        )


def _picks(medium: Medium, label: int, picks: pd.DataFrame) -> None:
    data = medium.data
    if picks.empty:
        st.info("No training bag of this fold has this label.")
    else:
        spread = picks.iloc[np.unique(np.linspace(0, len(picks) - 1, _PATCHES).astype(int))]
        tiles = []
        for one in spread.itertuples():
            truth = data.instance_labels
            mark = "" if truth is None else "✓ " if truth[one.bag][one.instance, label] else "✗ "
            caption = mark + id_tag(data.bag_ids[one.bag])
            tiles.append(medium.instance_card(one.bag, one.instance, caption))
        markup.show(grid(tiles, medium.card_width), "responsible")
        st.caption(
            f"The instance nearest to the label's center in {len(spread)} of its {len(picks):,} "
            "training bags, evenly spaced from the surest pick to the least sure. "
            f"{medium.legend}"
        )
        ids = [data.bag_ids[bag] for bag in picks["bag"]]
        display.table_exports(
            picks.assign(bag=ids, instance=picks["instance"] + 1), "Responsible instances"
        )
