"""Doubtful labels, and the user's changes to them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from miml_core import MIMLError
from miml_core.datasets import Bools, Dataset
from miml_core.labelling import Audit, audit, changed_ids
from miml_core.models import AUDITOR, owners_in
from miml_core.views.audit import planned
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.medium import Medium, case, row
from miml_core.views.requests import AuditRequest
from pages.ui import (
    controls,
    decisions,
    display,
    markup,
    parameters,
    selection,
    session,
    sets,
    sidebar,
    work,
)
from pages.ui.text import plain

_PAGE, _NEIGHBORS = 5, 3
_AUDIT = "audit"


def show() -> None:
    data = selection.dataset()
    # The usual auditor leaves out one bag at a time, and needs folds only for groups.
    request = selection.request(AuditRequest)
    sidebar.draw_protocol(folds=bool(data.groups) or request.algorithm != AUDITOR)
    request = replace(request, parameters=parameters.assignments(*owners_in(request.algorithm)))
    experiment, entry = planned(request, sidebar.open_experiment())
    above, top = (
        st.container(key="caution"),
        st.container(horizontal=True, vertical_alignment="bottom"),
    )
    with top:
        parameters.algorithm_choice(request.key("algorithm"), request.algorithm, width=200)
    task = work.task(
        selection.result_key(experiment, "audit", entry.key),
        f"Checking the labels of {data.name}",
        lambda _: audit(experiment, entry),
        experiment.workspace,
    )
    found = work.result("audit", task)
    if found.caution:
        above.warning(found.caution, icon=":material/warning:")
    with top:
        lists = {
            "doubts": "Contradicted",
            "duplicates": f"Near-duplicates ({len(found.duplicates):,})",
        }
        is_doubts = (
            controls.segments("List", "audit_list", lists, label_visibility="collapsed") == "doubts"
        )
        decided = selection.dataset(decided=True)
        changes = {
            id_: decided.labels_of(decided.bag_ids.index(id_))
            for id_ in changed_ids(selection.dataset(decided=False), decided)
        }
        _change_buttons(decided, changes)
    st.caption(
        f"Bags whose labels a model that never saw them contradicts most ({plain(found.method)}). "
        "Many are only hard cases, so look before you accept. A tick marks a label that the "
        "bag has now."
        if is_doubts
        else "Bags that are nearly equal but have different labels, the closest first."
    )
    medium = medium_of(found.data, experiment.workspace, thumbnails.SMALL)
    if medium.legend:
        st.caption(f"{medium.legend} Under it: the distance, and the means of the first features.")
    place, key = st.container(key="doubts"), "page" if is_doubts else "pair_page"
    with controls.row_under("doubts"):
        visible = controls.pager(
            key, len(found.contradicted) if is_doubts else len(found.duplicates), _PAGE
        )
        display.csv_button("The whole list", found.table, "doubtful labels.csv")
    with place:
        if is_doubts:
            for bag in found.contradicted[visible]:
                near = zip(
                    found.nearest.indices[bag].tolist(), found.nearest.distances[bag], strict=True
                )
                _case(found, medium, changes, bag, list(near)[:_NEIGHBORS], f"{bag}")
        for first, second, gap in [] if is_doubts else found.duplicates[visible]:
            bag, other = sorted((first, second), key=lambda one: -found.doubt[one])
            _case(
                found,
                medium,
                changes,
                bag,
                [(other, gap)],
                f"{bag}-{other}",
                found.data.labels[other],
            )
        if is_doubts and not (found.contradicted or found.caution):
            st.info("The other bags agree with every bag's labels.")
        if not (is_doubts or found.duplicates):
            st.info("No near-duplicates have different labels.")


def _correct(bag_id: str, labels: Sequence[str]) -> None:
    decisions.add({"label": {bag_id: list(labels)}}, _AUDIT)


def _change_buttons(decided: Dataset, changed: Collection[str]) -> None:
    def keep() -> None:
        kept = replace(decided, name=f"{decided.name} (relabelled)")
        try:
            sets.open_own(session.store().add(kept, [sets.FILE_PLACEHOLDER]))
        except MIMLError as error:
            display.announce(str(error), is_fault=True)

    st.space("stretch")
    last = decisions.last_on(_AUDIT)
    controls.button("Undo", decisions.undo, last, icon="undo", disabled=not last)
    controls.button(
        f"Keep as a new set ({len(changed):,} changed)", keep, type="primary", disabled=not changed
    )


def _case(
    found: Audit,
    medium: Medium,
    changes: Mapping[str, list[str]],
    bag: int,
    near: list[tuple[int, float]],
    key: str,
    suggested: Bools | None = None,
) -> None:
    data, id_ = found.data, found.data.bag_ids[bag]
    now, change = changes.get(id_, data.labels_of(bag)), partial(_correct, id_)
    suggested = found.suggested[bag] if suggested is None else suggested
    has, offered = np.isin(data.label_names, now), np.compress(suggested, data.label_names).tolist()
    cards, choice = st.columns([3, 2], gap="medium")
    with cards:
        others = (
            medium.card(other, f"{gap:.3g}", has, footer=medium.gist(other)) for other, gap in near
        )
        given = f"<div><h4>Given</h4>{medium.card(bag, footer=medium.gist(bag))}</div>"
        nearest = f"<div><h4>Nearest</h4>{row(others, _NEIGHBORS)}</div>"
        markup.show(case(given + nearest, 1, _NEIGHBORS), f"doubt-{key}")
    with choice:
        markup.show(f"<h4>Suggested</h4>{medium.chips(suggested, has)}", f"suggested-{key}")
        title = "Its labels (changed)" if id_ in changes else "Its labels"
        titles = dict(zip(data.label_names, data.shown_labels, strict=True))
        controls.check_list(
            title, f"labels-{key}", titles, now, change, placeholder="No label", wrap=True
        )
        controls.button(
            "Accept the suggestion",
            change,
            offered,
            key=f"accept-{key}",
            disabled=set(now) == set(offered),
        )
