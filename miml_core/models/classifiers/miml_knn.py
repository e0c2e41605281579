"""MIML-kNN."""

from functools import cached_property
from typing import Annotated, Any

from miml_core.datasets.bags import Floats, dense
from miml_core.models._solvers.normal_equations import PseudoInverse
from miml_core.models.classifiers.neighbor_classifier import (
    CITERS,
    REFERENCES,
    KnownLabels,
    NeighborClassifier,
)
from miml_core.models.parameters import CHOSEN_DISTANCE, Switch
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.references import NeighborGraph

_COUNT_TWICE = Switch(
    "Count a reference that cites twice", "As the author's code does; the paper counts it once."
)


class MIMLkNN(NeighborClassifier):
    """Counts labels over a bag's references and citers, then weighs the counts linearly.

    M.-L. Zhang, "A k-nearest neighbor based multi-instance multi-label learning algorithm",
    Eqs. 4-7. Equal distances go to the lower index. A label is predicted when its score is
    above 0; one with a single class in training always scores 1 or -1. If only one label occurs,
    its absence is counted too, as one more label would be.

    Args:
        r: the number of references.
        c: a training bag cites a query that is among its c nearest; 0 means no citers.
        distance: as for `bag_distances`.
        count_twice: count a bag that is both reference and citer twice, as the author's code
            does. The paper counts it once.

    Attributes:
        weights_: (counted labels, scored labels).
        offsets_: zero, except for labels with a constant score.

    Example:
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> MIMLkNN(r=1, c=1).fit(bags, labels).predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    title = "MIML-kNN"
    fits_from_graph = True
    _fits_on_neighbors = True

    def __init__(
        self,
        r: Annotated[int, REFERENCES] = 10,
        c: Annotated[int, CITERS] = 20,
        distance: Annotated[Distance, CHOSEN_DISTANCE] = "average",
        count_twice: Annotated[bool, _COUNT_TWICE] = False,
    ) -> None:
        self.r = r
        self.c = c
        self.distance = distance
        self.count_twice = count_twice

    def fit_graph(self, training: NeighborGraph, labels: KnownLabels) -> None:
        super().fit_graph(training, labels)
        self.__dict__.pop("weights_", None)
        self.offsets_ = labels.constant * ~labels.varies
        # Eq. 7. Counts are whole numbers, so their products are exact.
        self._counts = labels.counted(self.votes(training))
        gram = dense(self._counts.T @ self._counts)
        # It is symmetric, so whichever way round needs no copy will do.
        self._inverse = PseudoInverse.of(gram.T if gram.flags.c_contiguous else gram)

    def _against_targets(self, columns: Any) -> Floats:
        """`columns.T` times the training labels as ±1, or as 0 where a label never varies."""
        known = self._known
        having = dense(columns.T @ known.countable)[:, : len(known.varies)]
        return (2 * having - (known.ones @ columns)[:, None]) * known.varies

    @cached_property
    def weights_(self) -> Floats:
        return self._inverse.times(self._against_targets(self._counts))

    def score_graph(self, graph: NeighborGraph) -> Floats:
        counts = self.counts(graph)
        if "weights_" in vars(self) or len(counts) >= counts.shape[1]:
            return counts @ self.weights_ + self.offsets_
        # With fewer queries than labels, solving for the queries is less work than for the weights.
        return self._against_targets(self._counts @ self._inverse.times(counts.T)) + self.offsets_
