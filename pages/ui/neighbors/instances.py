"""Which instance earned which label: in one bag, and across the set."""

from functools import partial
from html import escape

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core.datasets import Dataset, frequent_labels
from miml_core.evaluation import Entry, Experiment, make_entry
from miml_core.explain import InstanceAnalysis, analyze_instances, answer_for
from miml_core.models import INSTANCE_SCORER, describe_rule, owners_in, title_of
from miml_core.reporting import fixed, instance_note
from miml_core.work import key_of
from pages.ui import controls, display, gate, markup, palette, parameters, sidebar, state, work
from pages.ui.media import medium_of
from pages.ui.media.medium import Medium, grid, id_tag
from pages.ui.metric.charts import responsibility
from pages.ui.neighbors import what_if
from pages.ui.text import plain

_TOP, _MOST_LABELS_OF_A_BAG, _FALSE_LABELS, _MOST_CHARTED = 24, 8, 1, 23


def show(experiment: Experiment, row: DeltaGenerator) -> None:
    data = experiment.data
    with row:
        name = parameters.algorithm_choice("scorer", INSTANCE_SCORER, width=210)
        label = controls.label_choice("Label", "for", data, resets=["scored"], width=200) or 0
        controls.typed(
            "Show a bag", "scored", state.text("scored"), placeholder="Bag id", width=130
        )
    parameters.check_address(*owners_in(name))
    entry = make_entry(experiment, name, parameters.overrides(*owners_in(name)))
    study, medium = _study(experiment, entry), medium_of(data, experiment.workspace)
    top, asked = study.top(label, _TOP), state.text("scored")
    bag = data.find(asked)
    if asked and bag is None:
        st.warning(plain(f"No bag has the id {asked!r}. Ids look like {data.bag_ids[0]!r}."))
    bag = top[0][0] if bag is None else bag
    _one_bag(study, medium, bag, describe_rule(entry.estimator))
    with st.container(gap="xsmall"):
        _what_if(experiment, entry, medium, bag)
    _top_instances(study, medium, label, top)
    if study.accuracy is not None and (note := instance_note(study)):
        display.section("Is it the right instance?", note)
        shown = study.accuracy[study.accuracy["index"].isin(frequent_labels(data, _MOST_CHARTED))]
        display.chart(responsibility(shown), "instance-accuracy", "Right instances against chance")
    display.csv_button("All scores", study.table, display.file_name(f"{name} instance scores.csv"))


def _study(experiment: Experiment, entry: Entry) -> InstanceAnalysis:
    request = work.request(
        sidebar.result_key(experiment, "instances", entry.key),
        f"Scoring the instances of {experiment.data.name} with {title_of(entry.name)}",
        lambda _: analyze_instances(experiment, entry),
        experiment.workspace,
    )
    return gate.result("instances", request)


def _one_bag(study: InstanceAnalysis, medium: Medium, bag: int, rule: str) -> None:
    data = study.data
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"Bag {plain(data.bag_ids[bag])}", anchor=False, width="content")
        st.button(
            "Its neighbors",
            type="tertiary",
            icon=":material/hub:",
            on_click=state.put,
            args=({"bag": data.bag_ids[bag], "view": None},),
        )
    count = min(_MOST_LABELS_OF_A_BAG, max(3, data.labels[bag].sum() + _FALSE_LABELS))
    panels = (
        f'<div class="stack">{_label_heading(data, bag, label)}'
        + medium.scored(
            bag, study.by_bag[bag][:, label], study.strengths(bag, label), palette.color(label)
        )
        + "</div>"
        for label in study.telling_labels(bag, count)
    )
    markup.show(f'<div class="scored">{grid(panels, medium.card_width + 110)}</div>', "scored-bag")
    fitted = (
        "never saw this bag" if study.tested[bag] else "was fitted to this bag, which no fold tests"
    )
    st.caption(
        f"The more an instance speaks for the label, the higher its score and the more it is lit. "
        f"{rule} The model {fitted}."
    )


def _what_if(experiment: Experiment, entry: Entry, medium: Medium, bag: int) -> None:
    data, title = experiment.data, title_of(entry.name)
    key, off = sidebar.result_key(experiment, entry.key), what_if.switched_off(data, bag)
    answer = partial(answer_for, experiment, entry, bag)
    what_if.show(medium, bag, off, key, lambda: {title: answer()})
    if off:
        versions = [np.delete(data.bags[bag], off, axis=0), data.bags[bag]]
        request = work.request(
            key_of(key, "without", bag, off),
            f"Asking {title} again",
            lambda _: answer()(versions)[1],
            experiment.workspace,
        )
        now, before = gate.result("without", request)
        cells = what_if.labels_beside_before(medium, bag, escape(title), now, before)
        markup.show(f'<div class="answers">{cells}</div>', "answers")


def _label_heading(data: Dataset, bag: int, label: int) -> str:
    truth = "true label" if data.labels[bag, label] else "not a label of this bag"
    return f"<h4>{escape(data.shown_labels[label])} <small>{truth}</small></h4>"


def _top_instances(
    study: InstanceAnalysis, medium: Medium, label: int, top: list[tuple[int, int, float]]
) -> None:
    data = study.data
    whose = "the instance's bag" if data.instance_labels is None else "the instance"
    display.section(
        f"The top instances for {plain(data.shown_labels[label])}",
        f"At most one from each bag, with its score. A tick says that {whose} has the label. "
        f"Click one to see its bag. {medium.legend}",
    )
    cards = []
    for bag, instance, score in top:
        known = data.instance_truth(bag)
        right = data.labels[bag, label] if known is None else known[instance, label]
        mark = '<b class="right">✓</b>' if right else '<b class="wrong">✗</b>'
        if right and known is None and data.instance_labels is not None:
            mark = ""
        caption = f"{mark}<b>{fixed(score, 2, signed=True)}</b>{id_tag(data.bag_ids[bag])}"
        action = markup.picks({"scored": data.bag_ids[bag]} | what_if.UNDONE, scroll_to_top=True)
        cards.append(medium.instance_card(bag, instance, caption, action))
    markup.show(grid(cards, max(105, medium.card_width)), "top-instances")
