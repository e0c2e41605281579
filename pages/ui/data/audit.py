"""Doubtful labels, and the user's changes to them. The changes live in the address, in order."""

import json

import numpy as np
import streamlit as st

from miml_core._runtime import MIMLError
from miml_core.datasets import Bools, Dataset
from miml_core.evaluation import make_entry
from miml_core.explain import Audit, audit, testing_every_bag
from miml_core.models import AUDITOR, owners_in
from pages.ui import (
    controls,
    display,
    gate,
    markup,
    parameters,
    sets,
    sidebar,
    state,
    visitor,
    work,
)
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import Medium, row

_PAGE, _NEIGHBORS = 5, 3
Edits = list[tuple[str, list[int]]]


def show() -> None:
    experiment, data = testing_every_bag(sidebar.experiment()), sidebar.dataset()
    edits, top = _edits(data), st.container(horizontal=True, vertical_alignment="bottom")
    with top:
        name = parameters.algorithm_choice("auditor", AUDITOR, width=200)
    entry = make_entry(experiment, name, parameters.overrides(*owners_in(name)))
    request = work.request(
        sidebar.result_key(experiment, "audit", entry.key, experiment.settings.distance),
        f"Checking the labels of {data.name}",
        lambda _: audit(experiment, entry),
        experiment.workspace,
    )
    found: Audit = gate.result("audit", request)
    with top:
        lists = {
            "doubts": "Contradicted",
            "duplicates": f"Near-duplicates ({len(found.duplicates):,})",
        }
        is_doubts = (
            controls.segments("List", "audit_list", lists, label_visibility="collapsed") == "doubts"
        )
        _change_buttons(data, edits)
    st.caption(
        "Bags whose labels a model that never saw them contradicts most. Many are only hard cases, "
        "so look before you accept. A tick marks a label that the bag has now."
        if is_doubts
        else "Bags that are nearly equal but have different labels, the closest first."
    )
    medium = medium_of(found.data, experiment.workspace, thumbnails.SMALL)
    if medium.legend:
        st.caption(f"{medium.legend} Under it: the distance, and the means of the first features.")
    place, key = st.container(), "page" if is_doubts else "pair_page"
    with st.container(horizontal=True):
        visible = controls.pager(
            key, len(found.contradicted) if is_doubts else len(found.duplicates), _PAGE
        )
        display.csv_button("The whole list", found.table, display.file_name("doubtful labels.csv"))
    with place:
        if is_doubts:
            for bag in found.contradicted[visible]:
                near = zip(
                    found.nearest.indices[bag].tolist(), found.nearest.distances[bag], strict=True
                )
                _case(found, medium, edits, bag, list(near)[:_NEIGHBORS], f"{bag}")
        for first, second, gap in [] if is_doubts else found.duplicates[visible]:
            bag, other = sorted((first, second), key=lambda one: -found.doubt[one])
            _case(
                found,
                medium,
                edits,
                bag,
                [(other, gap)],
                f"{bag}-{other}",
                found.data.labels[other],
            )
        if is_doubts and not found.contradicted:
            st.info("The other bags agree with every bag's labels.")
        if not (is_doubts or found.duplicates):
            st.info("No near-duplicates have different labels.")


def _edits(data: Dataset) -> Edits:
    def parse(text: str) -> Edits:
        try:
            edits = [(str(id_), [int(label) for label in own]) for id_, own in json.loads(text)]
        except (TypeError, OverflowError, RecursionError) as error:
            raise ValueError from error
        known, labels = set(data.bag_ids), range(data.n_labels)
        return [(i, own) for i, own in edits if i in known and all(one in labels for one in own)]

    return state.get("edits", [], parse)


def _store(edits: Edits) -> None:
    state.put({"edits": json.dumps(edits, separators=(",", ":")) if edits else None})


def _change_buttons(data: Dataset, edits: Edits) -> None:
    changed = {
        id_: [data.label_names[label] for label in own]
        for id_, own in dict(edits).items()
        if sorted(own) != np.flatnonzero(data.labels[data.bag_ids.index(id_)]).tolist()
    }

    def keep() -> None:
        try:
            sets.open_own(visitor.shelf().add(data.relabelled(changed), [sets.FILE_PLACEHOLDER]))
        except MIMLError as error:
            display.announce(str(error), is_fault=True)

    st.space("stretch")
    st.button(
        "Undo", icon=":material/undo:", disabled=not edits, on_click=_store, args=(edits[:-1],)
    )
    st.button(
        f"Keep as a new set ({len(changed):,} changed)",
        type="primary",
        disabled=not changed,
        on_click=keep,
    )


def _case(
    found: Audit,
    medium: Medium,
    edits: Edits,
    bag: int,
    near: list[tuple[int, float]],
    key: str,
    suggested: Bools | None = None,
) -> None:
    data, id_ = found.data, found.data.bag_ids[bag]
    given = np.flatnonzero(data.labels[bag]).tolist()
    now = dict(edits).get(id_, given)
    suggested = found.suggested[bag] if suggested is None else suggested
    has, offered = np.isin(np.arange(data.n_labels), now), np.flatnonzero(suggested).tolist()

    def change(labels: list[int]) -> None:
        _store([*edits, (id_, list(labels))])

    cards, choice = st.columns([3, 2], gap="medium")
    with cards:
        others = (
            medium.card(other, f"{gap:.3g}", has, footer=medium.gist(other)) for other, gap in near
        )
        markup.show(
            f'<div class="case" style="--sides:1;--shown:{_NEIGHBORS}fr">'
            f"<div><h4>Given</h4>{medium.card(bag, footer=medium.gist(bag))}</div>"
            f"<div><h4>Nearest</h4>{row(others, _NEIGHBORS)}</div></div>",
            f"doubt-{key}",
        )
    with choice:
        markup.show(f"<h4>Suggested</h4>{medium.chips(suggested, has)}", f"suggested-{key}")
        title = "Its labels" + " (changed)" * (sorted(now) != given)
        binding = controls.showing(f"labels-{key}", now, change)
        st.multiselect(
            title,
            range(data.n_labels),
            now,
            data.shown_labels.__getitem__,
            placeholder="No label",
            wrap=True,
            **binding,
            **controls.explained(title),
        )
        st.button(
            "Accept the suggestion",
            f"accept-{key}",
            disabled=sorted(now) == offered,
            on_click=change,
            args=(offered,),
        )
