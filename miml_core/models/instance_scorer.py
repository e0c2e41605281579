"""The base of classifiers that score each instance, and then pool those scores over the bag."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from miml_core.datasets.bags import Bags, Floats, Indices, bag_sizes
from miml_core.models.varying_labels import VaryingLabelsClassifier

_INSTANCES_AT_ONCE = 4096


class InstanceScorer(VaryingLabelsClassifier):
    """A classifier whose score for a bag is pooled from outputs for each of its instances."""

    @abstractmethod
    def _instance_outputs(self, instances: Floats) -> Floats:
        """Compute one row of outputs for each instance."""

    @abstractmethod
    def _pool(self, outputs: Floats, sizes: Indices) -> Floats:
        """Compute (bags, labels) scores from the outputs of their instances, bag after bag."""

    def _varying_scores(self, bags: Bags) -> Floats:
        instances = np.concatenate(bags)
        parts = np.array_split(instances, 1 + len(instances) // _INSTANCES_AT_ONCE)
        return self._pool(np.vstack([*map(self._instance_outputs, parts)]), bag_sizes(bags))

    def instance_scores(self, bag: ArrayLike) -> Floats:
        """Score each instance of a bag, as the model does before it pools them.

        Parameters
        ----------
        bag : array-like of shape (n_instances, n_features)
            One bag.

        Returns
        -------
        ndarray of shape (n_instances, n_labels)
            Higher where an instance speaks more for a label.
        """
        [instances] = self._known_bags([bag])
        return self._scores(list(instances[:, None]))
