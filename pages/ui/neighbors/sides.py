"""Choosing what the left and the right side measure, and asking the server to fit them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from miml_core.datasets import OFFERED_DISTANCES, SCALINGS, Dataset, open_picture
from miml_core.evaluation import Experiment
from miml_core.explain import USUAL_SPECS, DistanceSpec, SideBySide, learner_specs
from miml_core.media import download_notice, generators_for
from miml_core.models import check_steps
from miml_core.views.cards.thumbnails import is_tiny
from miml_core.views.neighbors import fold_of, specs_of
from miml_core.views.requests import NeighborsRequest
from pages.server.jobs import Task
from pages.ui import address, controls, display, parameters, paused, selection, work
from pages.ui.text import plain

_PRETRAINED = "dinov2-regions"
_KEYS = ("left", "right")
_STALE = dict.fromkeys(("side", "under", "pair", "page", "instance"))


def sliders(experiment: Experiment, algorithm: str) -> None:
    for name in "rc":
        parameters.neighbor_slider(experiment, algorithm, name)


def editor(request: NeighborsRequest, experiment: Experiment) -> None:
    """Draw a pop-over for the row of controls."""
    specs = specs_of(request, experiment)
    with st.popover("Distances", icon=":material/compare:", key="sides"):
        st.caption(
            "The page compares two ways of measuring how far apart bags are, one on each side."
        )
        for column, key, spec in zip(st.columns(2, width=560), _KEYS, specs, strict=True):
            with column:
                _side(experiment.data, key, spec)
        usual = _STALE | dict.fromkeys(_KEYS)
        controls.button(
            "Euclidean against learned", address.put, usual, disabled=tuple(specs) == USUAL_SPECS
        )


def _side(data: Dataset, key: str, spec: DistanceSpec) -> None:
    def field(title: str, name: str, options: Mapping[Any, str], term: str = "") -> None:
        def store(picked: Any) -> None:
            address.put(_STALE | {key: replace(spec, **{name: picked})})

        value = getattr(spec, name) or next(iter(options))
        controls.drop_down(
            f"{key.title()}: {title}", f"{key}-{name}", options, value, store, term=term or title
        )

    field("metric", "learned", {other.learned: other.title for other in learner_specs()})
    field("bag distance", "distance", {"": "As in the sidebar", **OFFERED_DISTANCES})
    usual = "The one that suits these bags" if spec.generator else "As in the sidebar"
    field("scaling", "scaling", {"": usual, **SCALINGS})
    if generators := generators_for(data):
        field("bags", "generator", {"": "The set's own", **generators}, "Bag generator")


def offer_pretrained(request: NeighborsRequest, experiment: Experiment) -> None:
    """Offer to set the hand-made features of a set's photos beside a pretrained model's."""
    data, right = experiment.data, str(DistanceSpec(generator=_PRETRAINED))
    if _PRETRAINED not in generators_for(data) or "dinov2" in str(data.generator):
        return
    # A model of photos has little to find in tiny pictures, such as those of Outfits.
    if request.right == right or not data.pictures or is_tiny(open_picture(data.pictures[0])):
        return

    def start() -> None:
        address.put(_STALE | {"left": None, "right": right})
        paused.approve([_distances(replace(request, left="euclidean", right=right), experiment)])

    with st.container(horizontal=True, vertical_alignment="center"):
        controls.button("Hand-made against pretrained", start, icon="compare")
        display.caption(
            f"DINOv2 looks once at each of the {len(data):,} photos, which takes a few minutes "
            f"for a thousand. {download_notice(_PRETRAINED)}"
        )


def _task(request: NeighborsRequest, experiment: Experiment) -> Task[SideBySide]:
    fold, specs = fold_of(request, experiment), specs_of(request, experiment)
    classifier, overrides = request.algorithm, request.overrides
    keys = [(str(spec), spec.entry(experiment, classifier, overrides).key) for spec in specs]
    # So that an edit to the file of a user's distance is seen.
    distances = [experiment.shared_distance(spec.distance) for spec in specs if spec.distance]
    return work.task(
        selection.result_key(experiment, "neighbors", fold, keys, distances),
        f"Finding the neighbors in {experiment.data.name}",
        lambda _: SideBySide(experiment, fold, classifier, overrides, specs),
        experiment.workspace,
    )


def _distances(request: NeighborsRequest, experiment: Experiment) -> Task[SideBySide]:
    """Describe the long part, which is the same at any r and c, so that those do not restart it."""
    counts = ("citation-knn", "r", 1), ("citation-knn", "c", 0)
    plainest = replace(request, algorithm="citation-knn", parameters=request.parameters + counts)
    return _task(plainest, experiment)


def fitted(request: NeighborsRequest, experiment: Experiment) -> SideBySide:
    """Ask the server for both sides, and say if one is missing."""
    plain_entry = DistanceSpec().entry(experiment, request.algorithm, request.overrides)
    check_steps(plain_entry.estimator, len(experiment.splits[fold_of(request, experiment)].train))
    distances = _distances(request, experiment)
    for spec in specs_of(request, experiment):
        notice = download_notice(spec.within(experiment).generator)
        if notice and not paused.is_approved(distances):
            st.info(plain(f"The side “{spec.title}” needs a pretrained model. {notice}"))
            controls.button("Download it", paused.approve, [distances], type="primary")
            raise display.EndOfPage
    work.result("distances", distances)
    sides = work.result("neighbors", _task(request, experiment))
    if sides.fault:
        st.warning(plain(f"Only one side is shown: {next(iter(sides.sides))}. {sides.fault}"))
    elif len(sides.sides) == 1:
        st.info("Both sides measure the same, so one is shown. Change either under Distances.")
    return sides
