"""Each step has its words, a control or two and a formula on the left, and a picture beside."""

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core import CitationKNN, MIMLkNN, MIMLMetricLearner, explain_prediction, match_instances
from miml_core.datasets import DISTANCES, Dataset, landscape, noisy_direction, pair_with_outlier
from miml_core.explain import in_original_axes
from miml_core.reporting import fixed, weighted_sum
from pages.ui import controls, display, markup, palette
from pages.ui.learn.charts import bag_shapes, instances_by_label, match_lines, picture
from pages.ui.neighbors.answer_table import answer_table

_FORMULAS = {
    "average": r"\frac{\sum_u \min_v \|u - v\| + \sum_v \min_u \|u - v\|}{|U| + |V|}",
    "maximal": r"\max\left(\max_{u} \min_{v} \|u - v\|,\; \max_{v} \min_{u} \|u - v\|\right)",
    "minimal": r"\min_{u \in U} \min_{v \in V} \|u - v\|",
    "minmax": r"\min_{u \in U} \max_{v \in V} \|u - v\|",
}
_FIRST_QUERY = 30


def _query_and_rest() -> tuple[Dataset, Dataset]:
    """The bag chosen in the first step, and the others to train on."""
    data = landscape()
    query = controls.number("toy_bag", _FIRST_QUERY, 1, len(data)) - 1
    return data.subset([query]), data.subset(np.delete(np.arange(len(data)), query))


def bags_and_labels(stage: DeltaGenerator) -> None:
    data = landscape()
    st.markdown(
        "An example is a **bag** of instances, here points joined by a line, with a **set of "
        "labels**. A bag has a label when at least one of its instances does, but nobody says "
        "which."
    )
    bag = controls.slider("Bag", "toy_bag", _FIRST_QUERY, 1, len(data)) - 1
    reveal = controls.toggle("Reveal what the learner never sees", "toy_reveal")
    st.latex(r"X = \{x_1, \dots, x_n\} \;\mapsto\; Y \subseteq \{\text{sun, sea, tree}\}")
    traces = [bag_shapes(data.bags, "Other bags", palette.FAINT)]
    traces.append(
        bag_shapes(
            [data.bags[bag]],
            "This bag: " + " + ".join(data.labels_of(bag)),
            palette.ACCENT,
            15,
            width=3,
        )
    )
    with stage:
        hidden = instances_by_label(data, data.bags) if reveal else []
        display.chart(
            picture(traces + hidden), "lesson", f"{len(data)} small bags, one highlighted"
        )


def distances(stage: DeltaGenerator) -> None:
    st.markdown(
        "Bags are compared by **matching their instances**. Move one instance away: the maximal "
        "distance follows it, the average feels it a little, and the minimal not at all."
    )
    kind = controls.select("Distance", "toy_kind", DISTANCES)
    offset = controls.slider("Move the outlier", "toy_outlier", 2.0, 0.0, 6.0, step=0.25)
    st.latex(_FORMULAS[kind])
    first, second = pair_with_outlier(offset)
    traces = [
        bag_shapes([first], "Bag U", palette.color(0), 14, width=0),
        bag_shapes([second], "Bag V", palette.color(1), 14, width=0),
    ]
    traces[1]["marker"]["symbol"] = "square"
    lines = match_lines(first, second, match_instances(first, second, kind))
    with stage:
        for column, one in zip(st.columns(len(DISTANCES)), DISTANCES, strict=True):
            now = match_instances(first, second, one).distance
            change = now - match_instances(*pair_with_outlier(0), one).distance
            column.metric(
                one.capitalize(),
                fixed(now, 2),
                fixed(change, 2, signed=True),
                "off",
                delta_arrow="off",
            )
        drawn = picture(lines + traces).update_layout(height=280, xaxis_range=[-0.5, 9])
        display.chart(drawn, "lesson", "Two bags and the matches between their instances")


def _neighbor_counts() -> tuple[int, int]:
    left, right = st.columns(2)
    with left:
        r = controls.slider("References r", "toy_r", 4, 1, 8)
    with right:
        return r, controls.slider("Citers c", "toy_c", 4, 0, 8)


def references_and_citers(stage: DeltaGenerator) -> None:
    query, data = _query_and_rest()
    st.markdown(
        "**References** are the r bags nearest to the query. **Citers** are the bags that have the "
        "query among their own c nearest. Nearness is not mutual, so there may be many or none."
    )
    r, c = _neighbor_counts()
    st.latex(r"R = \{B : B \in \text{nearest}_r(X)\}")
    st.latex(r"C = \{B : X \in \text{nearest}_c(B)\}")
    model = CitationKNN(r, c).fit(data.bags, data.labels)
    found = explain_prediction(model, query.bags[0]).neighbors
    refers, cites = found["reference_rank"].notna(), found["citer_rank"].notna()
    others = [bag for index, bag in enumerate(data.bags) if index not in found["bag"].values]
    traces = [bag_shapes(others, "Neither", palette.FAINT)]
    roles = (
        ("Reference only", refers & ~cites, "solid"),
        ("Citer only", cites & ~refers, "dot"),
        ("Both", refers & cites, "dash"),
    )
    for index, (role, inside, dash) in enumerate(roles):
        bags = [data.bags[bag] for bag in found["bag"][inside]]
        traces.append(
            bag_shapes(bags, f"{role} ({len(bags)})", palette.color(index), 9, width=2, dash=dash)
        )
    traces.append(bag_shapes([query.bags[0]], "Query", palette.ACCENT, 15, width=4))
    with stage:
        display.chart(picture(traces), "lesson", "A query bag with its references and citers")


def counts_to_scores(stage: DeltaGenerator) -> None:
    query, data = _query_and_rest()
    st.markdown(
        "MIML-kNN **counts** each label among the references and citers. Weights fitted on the "
        "training bags turn all the counts into each label's **score**; above 0 means yes."
    )
    r, c = _neighbor_counts()
    st.latex(r"f(X, l) = \sum_{k} w_{kl} \cdot \text{count}_k(X)")
    model = MIMLkNN(r, c).fit(data.bags, data.labels)
    found = explain_prediction(model, query.bags[0])
    order = np.argsort(-found.scores, kind="stable")  # as in the table
    lines = [
        f"{data.label_names[label]:<5}= "
        + weighted_sum(model.weights_[order, label], found.counts[order], found.scores[label])
        for label in order
    ]
    with stage:
        markup.show(answer_table(found, query.labels[0], data.label_names), "lesson-answer")
        st.code("\n".join(lines), None)
        st.caption(f"For the previous step's query, which has {len(found.neighbors)} neighbors.")


def learned_metric(stage: DeltaGenerator) -> None:
    st.markdown(
        "Here only x tells the labels apart, and noise in y misleads the neighbors. From bag "
        "labels alone, the **learned metric** finds a map W that squeezes the useless direction."
    )
    noise = controls.slider("Noise in y", "toy_noise", 3.0, 0.5, 6.0, step=0.5)
    st.latex(r"d(u, v) = \|W^\top (u - v)\|")
    data = noisy_direction(noise)
    half = len(data) // 2
    learner = MIMLMetricLearner("all").fit(data.bags[:half], data.labels[:half])
    views = {"Euclidean": data.bags, "Learned": in_original_axes(learner, data.bags)}
    for column, (name, bags) in zip(stage.columns(2), views.items(), strict=True):
        model = CitationKNN(5, 5).fit(bags[:half], data.labels[:half])
        with column:
            st.metric(
                f"{name}: held-out average precision",
                fixed(model.score(bags[half:], data.labels[half:]), 2),
            )
            drawn = picture(instances_by_label(data, bags)).update_layout(height=300)
            display.chart(drawn, f"lesson-{name}", f"The instances under the {name} distance")


STEPS = {
    "bags": ("1 Bags", bags_and_labels),
    "distances": ("2 Distances", distances),
    "neighbors": ("3 References and citers", references_and_citers),
    "scores": ("4 Counts to scores", counts_to_scores),
    "metric": ("5 A learned metric", learned_metric),
}


def show_lesson() -> None:
    step = controls.tabs("step", {name: title for name, (title, _) in STEPS.items()})
    words, stage = st.container(border=True).columns([2, 3], gap="large")
    with words:
        STEPS[step][1](stage)
