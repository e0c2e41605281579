"""Doubtful labels, and the user's changes to them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import streamlit as st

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

_PAGE = 5
_NEIGHBORS = 3
_PANEL = "audit"


class _Doubt(NamedTuple):
    """A bag, the labels suggested for it, and the bags and distances that speak for those."""

    bag: int
    suggested: Bools
    near: Sequence[tuple[int, float]]


def show() -> None:
    data = selection.dataset()
    request = selection.request(AuditRequest)
    # The usual auditor leaves out one bag at a time, and needs folds only for groups.
    sidebar.draw_protocol(folds=bool(data.groups) or request.algorithm != AUDITOR)
    request = replace(request, parameters=parameters.assignments(*owners_in(request.algorithm)))
    experiment, entry = planned(request, sidebar.open_experiment())
    above = st.container(key="caution")
    top = st.container(horizontal=True, vertical_alignment="bottom")
    with top:
        parameters.algorithm_choice(request.key("algorithm"), request.algorithm, width=200)
    task = work.task(
        selection.result_key(experiment, "audit", entry.key),
        f"Checking the labels of {data.name}",
        lambda _: audit(experiment, entry),
        experiment.workspace,
    )
    result = work.result("audit", task)
    if result.caution:
        above.warning(result.caution, icon=":material/warning:")
    decided = selection.dataset(decided=True)
    changed = changed_ids(selection.dataset(decided=False), decided)
    with top:
        lists = {
            "doubts": "Doubted by the model",
            "duplicates": f"Near-duplicates ({len(result.duplicates):,})",
        }
        kind = controls.segments("List", "audit_list", lists, None, ["page"], **controls.UNTITLED)
        st.space("stretch")
        last = decisions.last_on(_PANEL)
        controls.button("Undo", decisions.undo, last, icon="undo", disabled=not last)
        label = f"Keep as a new set ({len(changed):,} changed)"
        controls.button(label, _keep, decided, type="primary", disabled=not changed)
    doubts = _contradicted(result) if kind == "doubts" else _duplicates(result)
    medium = medium_of(result.data, experiment.workspace, thumbnails.SMALL)
    if medium.legend:
        st.caption(
            f"{medium.legend} Under each card are its distance and the means of its first features."
        )
    place = st.container(key="doubts")
    with controls.row_under("doubts"):
        visible = controls.pager("page", len(doubts), _PAGE)
        display.csv_button("The whole list", result.table, "doubtful labels.csv")
    with place:
        for doubt in doubts[visible]:
            _case(doubt, medium, decided, changed)


def _contradicted(result: Audit) -> list[_Doubt]:
    """Introduce the bags whose labels the model contradicts, and list them."""
    display.caption(
        f"Each bag was labelled by a model that never saw it ({result.method}). These are the bags "
        "where it disagrees most with the given labels. Many are only hard cases, so look before "
        "you accept. A tick marks a label that the bag has now."
    )
    if not (result.contradicted or result.caution):
        st.info("The other bags agree with every bag's labels.")
    indices = result.nearest.indices[:, :_NEIGHBORS]
    distances = result.nearest.distances
    return [
        _Doubt(bag, result.suggested[bag], list(zip(indices[bag], distances[bag], strict=False)))
        for bag in result.contradicted
    ]


def _duplicates(result: Audit) -> list[_Doubt]:
    """Introduce the near-duplicates, and list the more doubtful bag of each pair."""
    st.caption("Bags that are nearly equal but have different labels, the closest first.")
    if not result.duplicates:
        st.info("No near-duplicates have different labels.")
    doubts = []
    for *pair, distance in result.duplicates:
        bag, other = sorted(pair, key=lambda member: -result.doubt[member])
        doubts.append(_Doubt(bag, result.data.labels[other], [(other, distance)]))
    return doubts


def _keep(decided: Dataset) -> None:
    kept = replace(decided, name=f"{decided.name} (relabelled)")
    sets.open_own(session.store().add(kept, [sets.FILE_PLACEHOLDER]))


def _case(doubt: _Doubt, medium: Medium, decided: Dataset, changed: Sequence[str]) -> None:
    bag, suggested, near = doubt
    data = medium.data
    key = f"{bag}-{near[0][0]}"
    bag_id = data.bag_ids[bag]
    now = data.labels_of(bag)
    if bag_id in changed:
        now = decided.labels_of(decided.bag_ids.index(bag_id))
    has = np.isin(data.label_names, now)
    offered = np.compress(suggested, data.label_names).tolist()

    def correct(labels: list[str]) -> None:
        decisions.add({"label": {bag_id: labels}}, _PANEL)

    cards, choice = st.columns([3, 2], gap="medium")
    with cards:
        others = (
            medium.card(other, f"{distance:.3g}", has, footer=medium.gist(other))
            for other, distance in near
        )
        given = f"<div><h4>Given</h4>{medium.card(bag, footer=medium.gist(bag))}</div>"
        nearest = f"<div><h4>Nearest</h4>{row(others, _NEIGHBORS)}</div>"
        markup.show(case(given + nearest, 1, _NEIGHBORS), f"doubt-{key}")
    with choice:
        markup.show(f"<h4>Suggested</h4>{medium.chips(suggested, has)}", f"suggested-{key}")
        title = "Its labels (changed)" if bag_id in changed else "Its labels"
        titles = dict(zip(data.label_names, data.shown_labels, strict=True))
        controls.check_list(
            title, f"labels-{key}", titles, now, correct, placeholder="No label", wrap=True
        )
        controls.button(
            "Accept the suggestion",
            correct,
            offered,
            key=f"accept-{key}",
            disabled=set(now) == set(offered),
        )
