"""ML-kNN."""

from typing import Annotated

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bags, Bools, Floats, Indices
from miml_core.models.parameters import CHOSEN_DISTANCE, Positive, Whole
from miml_core.models.varying_labels import VaryingLabelsClassifier
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.references import NeighborGraph, NeighborSearch

_NEIGHBORS = Whole(
    "Neighbors k",
    "How many of a bag's nearest training bags count.",
    1,
    1000,
    grid=(3, 5, 10, 20),
    counts_bags=True,
)
_SMOOTHING = Positive(
    "Smoothing", "Added to every count, so that rare cases are trusted less.", 0.001, 100.0
)


class MLkNN(VaryingLabelsClassifier):
    """Judges how likely a label is from how many of a bag's nearest neighbors carry it.

    Zhang and Zhou, "ML-kNN: a lazy learning approach to multi-label learning", 2007, on a bag
    distance. The score is the posterior probability minus one half.

    Args:
        k: the number of neighbors.
        smoothing: added to every count; 1 is Laplace's rule.
        distance: as for `bag_distances`.

    Attributes:
        posteriors_: (k + 1, labels with both classes), by the number of neighbors with the label.

    Example:
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> MLkNN(k=1).fit(bags, labels).predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    title = "ML-kNN"

    def __init__(
        self,
        k: Annotated[int, _NEIGHBORS] = 10,
        smoothing: Annotated[float, _SMOOTHING] = 1.0,
        distance: Annotated[Distance, CHOSEN_DISTANCE] = "average",
    ) -> None:
        self.k = k
        self.smoothing = smoothing
        self.distance = distance

    def check_parameters(self, n_bags: int | None) -> None:
        super().check_parameters(n_bags)
        if n_bags is not None and self.k >= n_bags:
            raise MIMLError(
                f"k = {self.k} needs at least {self.k + 1} training bags, and there are "
                f"{n_bags}. Lower k or use more bags."
            )

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        self.search_, self.labels_ = NeighborSearch(bags, self.k, 0, self.distance), labels
        counts = self._counts(self.search_.training_graph())
        present, absent = self._joint(counts, labels), self._joint(counts, ~labels)
        self.posteriors_ = present / (present + absent)

    def _counts(self, graph: NeighborGraph) -> Indices:
        """(queries, labels): how many neighbors carry each label."""
        return self.labels_[graph.references.indices].sum(axis=1)

    def _joint(self, counts: Indices, in_class: Bools) -> Floats:
        """(k + 1, labels): the chance that a bag is in the class and has each count."""
        tally = np.full((self.k + 1, in_class.shape[1]), float(self.smoothing))
        np.add.at(tally, (counts, np.arange(in_class.shape[1])), in_class)
        prior = (self.smoothing + in_class.sum(axis=0)) / (2 * self.smoothing + len(in_class))
        return prior * tally / tally.sum(axis=0)

    def _varying_scores(self, bags: Bags) -> Floats:
        counts = self._counts(self.search_.graph(bags))
        return np.take_along_axis(self.posteriors_, counts, axis=0) - 0.5
