"""What only the paper's learner has: label centers, and the instances held responsible."""

import numpy as np
import pandas as pd
import streamlit as st

from miml_core._runtime.wording import fixed, percent
from miml_core.datasets import Dataset, frequent_labels
from miml_core.explain import (
    MetricAnalysis,
    count_blank_picks,
    overlooked,
    responsibility_accuracy,
    responsible_instances,
)
from miml_core.views.blocks import Table
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import Medium, grid, id_tag
from miml_core.views.charts import metric as charts
from pages.ui import controls, display, markup
from pages.ui.text import plain

_MOST_COLORED_LABELS = 10
_MOST_LABELS = 23
_PATCHES = 24


def show(analysis: MetricAnalysis, number: int) -> None:
    data, frame = analysis.experiment.data, analysis.frames[number]
    colored, seen = frequent_labels(data, _MOST_COLORED_LABELS), analysis.learner.labels_seen_
    figure = charts.projection(frame, seen, colored, data.shown_labels)
    display.chart(figure, "projection", "Instances and label centers at this iteration")
    notes = [
        "The paper's method. Large marks are the labels' centers, colored points the instances "
        "held responsible for a label. The view follows the two widest directions."
    ]
    if len(colored) < data.n_labels:
        notes.append(f"The {len(colored)} most frequent labels are colored.")
    outside = frame.share_out_of_view()
    if outside >= 0.02:
        notes.append(f"{outside:.0%} of them lie far off; double-click to see all.")
    if idle := frame.idle.sum():
        notes.append(
            f"**{idle} of {frame.idle.size} centers have no instance**, and are not drawn. Two "
            "labels are as far apart as their closest centers, so the objective gains by "
            "pushing a label's spare centers away, and then nothing pulls them back."
        )
    st.caption(" ".join(notes))
    share, ratio = overlooked(analysis.learner, analysis.bags, number)
    if share:
        first = fixed(overlooked(analysis.learner, analysis.bags, 0)[1], 1)
        at_first = f"; at the start it was **{first}** times" if number else ""
        st.markdown(
            f"The learner ends up looking past {percent(share)} of the instances (in gray), "
            f"but the bag distance hears them all. Their variance is **{fixed(ratio, 1)}** times "
            f"that of the responsible ones{at_first}."
        )


def patches(analysis: MetricAnalysis, number: int) -> None:
    experiment = analysis.experiment
    data, train = experiment.data, experiment.splits[analysis.fold].train
    left, right = (
        st.columns([3, 2], gap="large") if data.instance_labels else (st.container(), None)
    )
    with left:
        label = controls.label_choice("Label", "color", data, width=240) or 0
        picks = responsible_instances(analysis.learner, analysis.bags, label, number)
        picks["bag"], numbers = train[picks["bag"]], experiment.prepared().numbers
        picks["instance"] = [numbers(pick.bag)[pick.instance] for pick in picks.itertuples()]
        _explain_blank_picks(data, label, picks)
        _picks(medium_of(data, experiment.workspace), label, picks)
    if right:
        truths = zip(train, map(data.instance_truth, train), strict=True)
        known = [None if truth is None else truth[numbers(bag)] for bag, truth in truths]
        table = responsibility_accuracy(analysis.learner, known, data.shown_labels, number)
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
        return
    spread = picks.iloc[np.unique(np.linspace(0, len(picks) - 1, _PATCHES).astype(int))]
    cards = []
    for pick in spread.itertuples():
        truth, caption = data.instance_truth(pick.bag), id_tag(data.bag_ids[pick.bag])
        if truth is not None:
            caption = ("✓ " if truth[pick.instance, label] else "✗ ") + caption
        cards.append(medium.instance_card(pick.bag, pick.instance, caption))
    markup.show(grid(cards, medium.card_width), "responsible")
    st.caption(
        f"The instance nearest to the label's center in {len(spread)} of its {len(picks):,} "
        f"training bags, evenly spaced from the surest pick to the least sure. {medium.legend}"
    )
    ids = [data.bag_ids[bag] for bag in picks["bag"]]
    rows = picks.assign(bag=ids, instance=picks["instance"] + 1)
    display.table_exports(Table(rows, "Responsible instances"))
