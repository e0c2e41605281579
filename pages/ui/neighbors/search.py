"""Asking the server for a fold's neighbors."""

from dataclasses import replace

from miml_core._runtime import QUICK, Request, key_of
from miml_core.evaluation import Experiment, Overrides, shared_seconds
from miml_core.explain import SideBySide, both_distances
from pages.ui import gate, parameters, sidebar, work

_WORTH_ITS_OWN_JOB_SECONDS = 2.0


def side_by_side(experiment: Experiment, fold: int, algorithm: str) -> SideBySide:
    chosen = parameters.overrides(algorithm, "metric")
    request = _request(experiment, fold, algorithm, chosen)
    if request.seconds > _WORTH_ITS_OWN_JOB_SECONDS:
        # The long part is the same at any r and c, so moving those must not start it again.
        least = {"metric": chosen["metric"], "citation-knn": {"r": 1, "c": 0}}
        gate.result("distances", _request(experiment, fold, "citation-knn", least))
        request = replace(request, lane=QUICK)
    return gate.result("neighbors", request)


def _request(experiment: Experiment, fold: int, algorithm: str, chosen: Overrides) -> Request:
    entries = both_distances(experiment, algorithm, chosen)
    return work.request(
        # The view holds the set's names and pictures too, which the experiment's key leaves out.
        key_of(
            sidebar.dataset_name(),
            experiment.key,
            "neighbors",
            fold,
            [e.key for e in entries.values()],
            experiment.settings,
        ),
        f"Finding the neighbors in {experiment.data.name}",
        lambda job: SideBySide(experiment, fold, entries, job.report),
        shared_seconds(experiment, [(entry, fold) for entry in entries.values()]),
        experiment.workspace,
    )
