"""Asking the server for a fold's neighbors."""

from collections.abc import Sequence

from miml_core.evaluation import Experiment, Overrides
from miml_core.explain import SideBySide, View
from miml_core.models import LEARNERS, check_steps
from pages.ui import gate, parameters, sidebar, work
from pages.ui.server.jobs import Request


def side_by_side(
    experiment: Experiment, fold: int, algorithm: str, views: Sequence[View]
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
        View().entry(experiment, algorithm, chosen).estimator, len(experiment.splits[fold].train)
    )
    # The long part is the same at any r and c, so moving those must not start it again.
    least = {**parameters.overrides(*LEARNERS), "citation-knn": {"r": 1, "c": 0}}
    gate.result("distances", request_for("citation-knn", least))
    return gate.result("neighbors", request_for(algorithm, chosen))
