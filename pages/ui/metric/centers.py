"""What only the paper's learner has: label centers, and the instances held responsible."""

import streamlit as st

from miml_core._runtime.wording import fixed, percent
from miml_core.datasets import frequent_labels
from miml_core.explain import (
    MetricAnalysis,
    overlooked,
    responsible_instances,
)
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import grid, id_tag
from miml_core.views.charts import metric as charts
from pages.ui import controls, display, markup

_MOST_COLORED_LABELS = 10
_PATCHES = 24


def show(analysis: MetricAnalysis, number: int) -> None:
    data, frame = analysis.experiment.data, analysis.frames[number]
    colored, seen = frequent_labels(data, _MOST_COLORED_LABELS), analysis.learner.labels_seen_
    figure = charts.projection(frame, seen, colored, data.shown_labels)
    display.chart(figure, "projection", "Instances and label centers at this iteration")
    st.caption(
        "The paper's method, seen along the two widest directions. Large marks are the labels' "
        "centers, and colored points the instances held responsible for a label. Up to "
        f"{_MOST_COLORED_LABELS} labels have a color. Double-click to see what lies far off, such "
        "as a spare center that no instance holds back."
    )
    share, ratio = overlooked(analysis.learner, analysis.bags, number)
    if share:
        st.markdown(
            f"The learner ends up looking past {percent(share)} of the instances (in gray), but "
            f"the bag distance hears them all. At this iteration their variance is "
            f"**{fixed(ratio, 1)}** times that of the responsible ones."
        )


def patches(analysis: MetricAnalysis, number: int) -> None:
    experiment = analysis.experiment
    data, train = experiment.data, experiment.splits[analysis.fold].train
    medium, numbers = medium_of(data, experiment.workspace), experiment.prepared().numbers
    label = controls.label_choice("Label", "color", data, width=240) or 0
    picks = responsible_instances(analysis.learner, analysis.bags, label, number)
    if not picks:
        st.info("No training bag of this fold has this label.")
        return
    cards = []
    for place, seen in picks[:: 1 + len(picks) // _PATCHES]:
        bag = train[place]
        instance, truth = numbers(bag)[seen], data.instance_truth(bag)
        mark = "" if truth is None else "✓ " if truth[instance, label] else "✗ "
        cards.append(medium.instance_card(bag, instance, mark + id_tag(data.bag_ids[bag])))
    markup.show(grid(cards, medium.card_width), "responsible")
    st.caption(
        f"The instance nearest to the label's center in {len(cards)} of its {len(picks):,} "
        "training bags, from the surest pick to the least sure. A tick or a cross tells the truth, "
        "where that is known. The learner looks for what a label's bags have most alike, so it "
        f"may settle on blank instances. {medium.legend}"
    )
