"""Asking the server for a fold's neighbors."""

from collections.abc import Sequence
from dataclasses import replace

from miml_core._runtime import QUICK, Request
from miml_core.evaluation import Experiment, Overrides
from miml_core.explain import SideBySide, View, side_seconds
from pages.ui import gate, parameters, sidebar, work

_WORTH_ITS_OWN_JOB_SECONDS = 2.0


def side_by_side(
    experiment: Experiment, fold: int, algorithm: str, views: Sequence[View]
) -> SideBySide:
    def request_for(classifier: str, chosen: Overrides) -> Request:
        keys = [view.entry(experiment, classifier, chosen).key for view in views]
        return work.request(
            sidebar.result_key(
                experiment, "neighbors", fold, keys, list(map(str, views)), experiment.settings
            ),
            f"Finding the neighbors in {experiment.data.name}",
            lambda job: SideBySide(experiment, fold, classifier, chosen, views, job.report),
            side_seconds(experiment, fold, classifier, chosen, views),
            experiment.workspace,
        )

    chosen = parameters.overrides(algorithm, "metric")
    request = request_for(algorithm, chosen)
    if request.seconds > _WORTH_ITS_OWN_JOB_SECONDS:
        # The long part is the same at any r and c, so moving those must not start it again.
        least = {"metric": chosen["metric"], "citation-knn": {"r": 1, "c": 0}}
        gate.result("distances", request_for("citation-knn", least))
        request = replace(request, lane=QUICK)
    return gate.result("neighbors", request)
