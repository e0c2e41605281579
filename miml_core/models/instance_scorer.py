"""The base of classifiers that score each instance, and then pool those scores over the bag."""

from abc import abstractmethod
from typing import Any

import numpy as np

from miml_core.datasets.bags import Bags, Floats, Indices, bag_sizes
from miml_core.models.varying_labels import VaryingLabelsClassifier

_INSTANCES_AT_ONCE = 4096


class InstanceScorer(VaryingLabelsClassifier):
    @abstractmethod
    def _instance_outputs(self, instances: Floats) -> Floats:
        """One row per instance."""

    @abstractmethod
    def _pool(self, outputs: Floats, sizes: Indices) -> Floats:
        """(bags, labels) scores from the outputs of their instances, bag after bag."""

    def _varying_scores(self, bags: Bags) -> Floats:
        instances = np.concatenate(bags)
        starts = range(0, len(instances), _INSTANCES_AT_ONCE)
        outputs = [self._instance_outputs(instances[i : i + _INSTANCES_AT_ONCE]) for i in starts]
        return self._pool(np.concatenate(outputs), bag_sizes(bags))

    def instance_scores(self, bag: Any) -> Floats:
        """(instances, labels): the scores that are pooled."""
        [instances] = self._known_bags([bag])
        return self._scores(list(instances[:, None]))
