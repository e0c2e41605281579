"""A metric learned on one fold, and what it is worth there."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass

from sklearn.base import clone

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.explain.learned_metric import Frame, projection_frames
from miml_core.explain.views import EUCLIDEAN, LEARNED, both_distances
from miml_core.models.pipelines import check_steps
from miml_core.models.transformers.metric_learner import Iteration, MIMLMetricLearner


@dataclass(frozen=True)
class MetricStudy:
    """`bags` are the fold's scaled training bags, and `frames` has one for each iteration.

    `held_out` has the classifier's measures on the fold's test bags, by side and scaling: under
    the Euclidean distance without and with standardizing, and under the learned one.
    """

    learner: MIMLMetricLearner
    bags: Bags
    frames: list[Frame]
    held_out: dict[tuple[str, str], dict[str, float]]


def study_metric(
    experiment: Experiment,
    fold: int,
    algorithm: str,
    parameters: Overrides,
    callback: Callable[[Iteration], None] | None = None,
) -> MetricStudy:
    """`callback` sees each iteration as it ends, unless the workspace has this metric already."""
    entries, train = (
        both_distances(experiment, algorithm, parameters),
        experiment.splits[fold].train,
    )
    check_steps(entries[LEARNED].estimator, len(train))
    bags, learner = experiment.space().select(train), clone(entries[LEARNED].estimator[0])
    with experiment.running():
        learner.fit(bags, experiment.data.labels[train], callback)
    frames = projection_frames(learner, bags, experiment.settings.seed)

    scaling = experiment.settings.scaling
    unstandardized = "none" if scaling == "standard" else scaling
    runs = (EUCLIDEAN, unstandardized), (EUCLIDEAN, "standard"), (LEARNED, scaling)
    held_out = {}
    for side, scaled in steps(runs, "Testing"):
        comparison = Comparison(experiment.changed(scaling=scaled))
        # Values may be too small to measure unscaled, and then that row is left out.
        with suppress(MIMLError) if scaled != scaling else nullcontext():
            held_out[side, scaled] = comparison.outcome(entries[side], fold).measures
    return MetricStudy(learner, bags, frames, held_out)
