"""What a fitted metric learner did. `bags` are always the ones that it was fitted to."""

from dataclasses import dataclass

import numpy as np

from miml_core.datasets.bags import Bags, Floats, Indices, bag_sizes, bag_starts
from miml_core.explain.maps import turn_towards, two_columns
from miml_core.models.transformers.metric_learner import Iteration, MIMLMetricLearner

_MOST_INSTANCES = 1500


def stretches(instances: Floats, mapped: Floats) -> Floats:
    """Give the learned length of a unit step along each feature; 0 if the feature never varies.

    The other features follow as they do in `instances`. A map that is not linear counts by its
    trend.
    """
    centered = instances - instances.mean(axis=0)
    lengths, learned = (
        np.linalg.norm(points.T @ centered, axis=0) for points in (centered, mapped)
    )
    return learned / np.where(lengths > 0, lengths, 1.0)


def responsible_instances(
    learner: MIMLMetricLearner, bags: Bags, label: int, number: int = -1
) -> list[tuple[int, int]]:
    """List each bag with the label and its instance held responsible, nearest to a center first.

    `number` is the iteration.
    """
    state, has_label = learner.history_[number], learner.pairs_[:, 1] == label
    centers = state.centers[learner.labels_seen_ == label]

    def gap(pick: tuple[int, int]) -> float:
        steps = (bags[pick[0]][pick[1]] - centers) @ state.weights
        return np.linalg.norm(steps, axis=-1).min()

    picks = zip(learner.pairs_[has_label, 0], state.responsible[has_label], strict=True)
    return sorted(picks, key=gap)


@dataclass(frozen=True)
class Frame:
    """A frame shows one iteration of the learner on a plane.

    `labels` holds the label that each instance is responsible for, or -1.
    """

    instances: Floats
    labels: Indices
    centers: Floats

    def bounds(self) -> tuple[Floats, Floats]:
        """Give the corners of a window that holds the bulk of the responsible instances.

        Those can be a small part of the whole cloud, and a few far ones must not shrink the rest.
        """
        responsible = self.instances[self.labels >= 0]
        low, high = np.quantile(
            responsible if len(responsible) else self.instances, [0.03, 0.97], axis=0
        )
        margin = 0.3 * (high - low).max() or 1.0
        return low - margin, high + margin


def projection_frames(learner: MIMLMetricLearner, bags: Bags) -> list[Frame]:
    """Project some instances and all centers onto the two widest directions of each iteration.

    Each frame is scaled to unit spread and turned to match the next, so what moves is the metric.
    """
    instances = np.concatenate(bags)
    sample = np.random.default_rng(0).permutation(len(instances))[:_MOST_INSTANCES]
    shown, frames = instances[sample] - learner.mean_, list[Frame]()
    for iteration in reversed(learner.history_):
        mapped = shown @ iteration.weights
        widest = np.linalg.eigh(mapped.T @ mapped)[1][:, ::-1]
        projection = iteration.weights @ two_columns(widest)
        projection /= (shown @ projection).std() or 1.0
        if frames:
            projection @= turn_towards(shown @ projection, frames[-1].instances)
        labels = np.full(len(instances), -1)
        labels[_picked_rows(learner, iteration, bags)] = learner.pairs_[:, 1]
        centers = (iteration.centers - learner.mean_) @ projection
        frames.append(Frame(shown @ projection, labels[sample], centers))
    return frames[::-1]


def _picked_rows(learner: MIMLMetricLearner, iteration: Iteration, bags: Bags) -> Indices:
    """Give the responsible instances' rows among all bags' instances."""
    return bag_starts(bag_sizes(bags))[learner.pairs_[:, 0]] + iteration.responsible


def overlooked(learner: MIMLMetricLearner, bags: Bags, number: int = -1) -> tuple[float, float]:
    """Give the share of instances that are responsible for no label, and their relative variance.

    The learner never looks at those. Their variance is over that of the responsible instances,
    under the map of iteration `number`.
    """
    instances = np.concatenate(bags) - learner.mean_
    is_seen = np.isin(range(len(instances)), _picked_rows(learner, learner.history_[-1], bags))
    squares = ((instances @ learner.history_[number].weights) ** 2).sum(axis=1)
    if is_seen.all() or not squares[is_seen].any():
        return 0.0, 1.0
    return float(1 - is_seen.mean()), float(squares[~is_seen].mean() / squares[is_seen].mean())
