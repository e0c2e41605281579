"""What a learned metric did: its path, its features, its patches and its worth."""

import numpy as np
import pandas as pd
import streamlit as st

from miml_core.datasets import SCALINGS, frequent_labels
from miml_core.evaluation import MEASURES, PAPER_MEASURES, Comparison, Entry, Experiment
from miml_core.explain import learned_metric
from miml_core.models import MIMLMetricLearner
from pages.ui import controls, display, markup, palette, parameters
from pages.ui.media.cards import Cards, grid, id_tag
from pages.ui.metric import charts

_MOST_COLORED_LABELS = 10
_MOST_FEATURES = 12
_MOST_LABELS = 23
_PATCHES = 24
_SCALED = {key: title.lower() for key, title in SCALINGS.items()} | {"none": "unscaled"}


def held_out(experiment: Experiment, fold: int, metric: Values) -> pd.DataFrame:
    """The classifier of the Neighbors page on this fold's test bags, under three distances."""
    algorithm = parameters.chosen_classifier()
    values = parameters.chosen(experiment, algorithm)
    scaling = experiment.settings.scaling
    baseline = "none" if scaling == "standard" else scaling
    runs = {
        f"Euclidean, {_SCALED[baseline]}": (experiment.with_scaling(baseline), None),
        "Euclidean, standardized": (experiment.with_scaling("standard"), None),
        f"Learned, from {_SCALED[scaling]}": (experiment, metric),
    }
    rows = []
    for name, (own, learned) in runs.items():
        entry = Entry(algorithm + "+metric" * bool(learned), algorithm, values, learned)
        row = Comparison(own).outcome(entry, fold).row()
        rows.append(
            {"Distance": name} | {MEASURES[m].heading: f"{row[m]:.3f}" for m in PAPER_MEASURES}
        )
    return pd.DataFrame(rows)


def path(experiment: Experiment, fold: int, metric: Values, learner: MIMLMetricLearner) -> None:
    data, last = experiment.data, len(learner.history_) - 1
    number = controls.slider("Iteration (0 is the Euclidean start)", "iteration", last, 0, last)
    bags = experiment.space().select(experiment.splits[fold].train)
    frames = experiment.cache.get(
        (experiment.space_key(fold, metric), "frames"),
        lambda: learned_metric.projection_frames(learner, bags, experiment.settings.seed),
    )
    left, right = st.columns([2, 3], gap="large")
    with left:
        display.chart(
            charts.objective(learner.history_, last, number), "objective", "The objective"
        )
        st.caption(
            "The center step never raises the objective. The map step can, even past the start: it "
            "weighs all kept directions alike, while this ratio is ruled by the widest. The table "
            "below is the real test."
        )
    with right:
        colored = frequent_labels(data, _MOST_COLORED_LABELS)
        figure = charts.projection(frames, number, learner.labels_seen_, colored, data.label_names)
        display.chart(figure, "projection", "Instances and label centers at this iteration")
        cut = f" The {len(colored)} most frequent labels are colored." * (
            len(colored) < data.n_labels
        )
        st.caption(
            "Large marks are the labels' centers, colored points the instances held responsible "
            f"for a label. The view follows the two widest directions.{cut}"
        )


def features(experiment: Experiment, fold: int, learner: MIMLMetricLearner) -> None:
    bags = experiment.space().select(experiment.splits[fold].train)
    table = learned_metric.feature_stretch(learner, bags, experiment.data.feature_names)
    count = min(_MOST_FEATURES, -(-len(table) // 2))
    ends = (
        ("Kept or stretched", table.head(count), palette.LEARNED),
        ("Closest to ignored", table.tail(count)[::-1], palette.EUCLIDEAN),
    )
    for column, (title, some, color) in zip(st.columns(2), ends, strict=True):
        with column:
            display.section(title)
            display.chart(charts.stretches(some, color, table["stretch"].max()), title, title)
    st.caption(
        "How long a step along a feature becomes, with related features following as they do in "
        "the data; 1 is its Euclidean length. The table adds the step along that feature alone."
    )
    with st.expander(f"All {len(table):,} features"):
        display.table(table, "The stretch of every feature")


def patches(experiment: Experiment, fold: int, learner: MIMLMetricLearner) -> None:
    data, train = experiment.data, experiment.splits[fold].train
    left, right = (
        st.columns([3, 2], gap="large") if data.instance_labels else (st.container(), None)
    )
    with left:
        label = controls.label_choice("Label", "color", data, width=240) or 0
        picks = learned_metric.responsible_instances(
            learner, experiment.space().select(train), label
        )
        picks["bag"] = train[picks["bag"]]
        _picks(Cards(data), label, picks)
    if right and data.instance_labels:
        known = [data.instance_labels[bag] for bag in train]
        table = learned_metric.responsibility_accuracy(learner, known, data.label_names)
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


def _picks(cards: Cards, label: int, picks: pd.DataFrame) -> None:
    data = cards.data
    if picks.empty:
        st.info("No training bag of this fold has this label.")
    elif data.pictures is None or data.regions is None:
        ids = [data.bag_ids[bag] for bag in picks["bag"]]
        st.caption("For each training bag with the label: the instance nearest to its center.")
        display.table(
            picks.assign(bag=ids, instance=picks["instance"] + 1), "Responsible instances"
        )
    else:
        spread = picks.iloc[np.unique(np.linspace(0, len(picks) - 1, _PATCHES).astype(int))]
        tiles = []
        for one in spread.itertuples():
            truth = data.instance_labels
            mark = "" if truth is None else "✓ " if truth[one.bag][one.instance, label] else "✗ "
            tiles.append(cards.patch(one.bag, one.instance, mark + id_tag(data.bag_ids[one.bag])))
        markup.show(grid(tiles, 84), "responsible")
        st.caption(
            f"The patch nearest to the label's center in {len(spread)} of its {len(picks):,} "
            "training bags, evenly spaced from the surest pick to the least sure."
        )
