"""The controls around the scores of instances."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from miml_core.evaluation import Experiment, make_entry
from miml_core.explain import analyze_instances
from miml_core.models import owners_in, title_of
from miml_core.views.instances import InstancesView
from miml_core.views.requests import InstancesRequest
from pages.ui import address, blocks, controls, display, parameters, saving, selection, work
from pages.ui.neighbors import what_if
from pages.ui.text import plain


def show(experiment: Experiment, row: DeltaGenerator) -> None:
    data, request = experiment.data, selection.request(InstancesRequest)
    request = replace(request, parameters=parameters.assignments(*owners_in(request.algorithm)))
    with row:
        parameters.algorithm_choice(request.key("algorithm"), request.algorithm, width=210)
        controls.label_choice(
            "Label", request.key("label"), data, resets=[request.key("bag")], width=200
        )
        controls.typed(
            "Show a bag", request.key("bag"), request.bag or "", placeholder="Bag id", width=130
        )
    entry = make_entry(experiment, request.algorithm, request.overrides)
    task = work.task(
        selection.result_key(experiment, "instances", entry.key),
        f"Scoring the instances of {data.name} with {title_of(entry.name)}",
        lambda _: analyze_instances(experiment, entry),
        experiment.workspace,
    )
    view = InstancesView(request, experiment, entry, work.result("instances", task))
    display.set_origin(data.name, view.origin)
    with st.container(horizontal=True, vertical_alignment="center"):
        display.section(plain(f"Bag {data.bag_ids[view.bag]}"))
        opened = {"bag": data.bag_ids[view.bag], "view": None}
        controls.button("Its neighbors", address.put, opened, type="tertiary", icon="hub")
    blocks.draw([view.scored_bag()])
    with st.container(gap="xsmall"):
        what_if.show(view.what_if)
        blocks.draw(view.answers())
    blocks.draw(view.across_the_set())
    with st.container(horizontal=True, vertical_alignment="center"):
        saving.buttons("neighbors", view, {"All scores": view.analysis.table})
