"""Asking the server for a fold's neighbors."""

from collections.abc import Sequence

import streamlit as st

from miml_core.evaluation import Experiment, Overrides
from miml_core.explain import Agreement, DistanceSpec, FoldAgreement, SideBySide, growing_agreement
from miml_core.models import LEARNERS, check_steps
from miml_core.reporting import describe_parameters
from pages.ui import display, gate, parameters, sidebar, work
from pages.ui.server.jobs import Job, Request
from pages.ui.text import plain


def side_by_side(
    experiment: Experiment, fold: int, algorithm: str, views: Sequence[DistanceSpec]
) -> SideBySide:
    def request_for(classifier: str, chosen: Overrides) -> Request:
        keys = [view.entry(experiment, classifier, chosen).key for view in views]
        # So that an edit to the file of a user's distance is seen.
        distances = [experiment.shared_distance(one.distance) for one in views if one.distance]
        return work.request(
            sidebar.result_key(
                experiment,
                "neighbors",
                fold,
                keys,
                list(map(str, views)),
                distances,
                experiment.settings,
            ),
            f"Finding the neighbors in {experiment.data.name}",
            lambda _: SideBySide(experiment, fold, classifier, chosen, views),
            experiment.workspace,
        )

    chosen = parameters.overrides(algorithm, *LEARNERS)
    check_steps(
        DistanceSpec().entry(experiment, algorithm, chosen).estimator,
        len(experiment.splits[fold].train),
    )
    # The long part is the same at any r and c, so moving those must not start it again.
    least = {**parameters.overrides(*LEARNERS), "citation-knn": {"r": 1, "c": 0}}
    gate.result("distances", request_for("citation-knn", least))
    return gate.result("neighbors", request_for(algorithm, chosen))


def agreement(view: SideBySide) -> Agreement:
    """Give the figures of the folds that are tested so far, which the fold in view always is."""

    def test_each_fold(job: Job) -> None:
        for found in growing_agreement(view):
            job.publish(found.folds)

    sides = [
        (title, one.experiment.key, one.kind, one.entry.key) for title, one in view.sides.items()
    ]
    key = sidebar.result_key(view.experiment, "agreement", sides)
    title = f"Testing every fold of {view.data.name}"
    request = work.request(key, title, test_each_fold, view.experiment.workspace)
    is_needed = len(view.experiment.splits) > 1
    jobs = gate.run("agreement", [request] if is_needed else [], waits=False)
    so_far = next((job.so_far for job in jobs), None)
    return Agreement(view, so_far or [FoldAgreement.of(view)])


def describe(view: SideBySide) -> None:
    """Name the parameters for downloads, and say if a side is missing."""
    in_force = describe_parameters([side.entry for side in view.sides.values()])
    display.add_to_origin(f"Tested on fold {view.fold + 1}. {in_force}")
    if view.fault:
        st.warning(plain(f"Only one side is shown: {next(iter(view.sides))}. {view.fault}"))
    elif len(view.sides) < len(view.views):
        st.info("Both sides measure the same, so one is shown. Change either under Sides.")
