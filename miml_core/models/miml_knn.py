"""MIML-kNN."""

from typing import Annotated

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.models.base import Size, constant_scores
from miml_core.models.neighbor_classifier import CITERS, REFERENCES, NeighborClassifier
from miml_core.models.parameters import CHOSEN_DISTANCE, Switch
from miml_core.neighbors.references import NeighborGraph

_SINGULAR_BELOW = 1e-13
_COUNT_TWICE = Switch(
    "Count a reference that cites twice", "As the author's code does; the paper counts it once."
)


class MIMLkNN(NeighborClassifier):
    """Counts labels over a bag's references and citers, then weighs the counts linearly.

    M.-L. Zhang, "A k-nearest neighbor based multi-instance multi-label learning algorithm",
    Eqs. 4-7. Equal distances go to the lower index. A label is predicted when its score is
    above 0; one with a single class in training always scores 1 or -1.

    Args:
        r: the number of references.
        c: a training bag cites a query that is among its c nearest; 0 means no citers.
        distance: a kind of `bag_distances`.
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
    _fits_on_neighbors = True

    def __init__(
        self,
        r: Annotated[int, REFERENCES] = 10,
        c: Annotated[int, CITERS] = 20,
        distance: Annotated[str, CHOSEN_DISTANCE] = "average",
        count_twice: Annotated[bool, _COUNT_TWICE] = False,
    ) -> None:
        self.r = r
        self.c = c
        self.distance = distance
        self.count_twice = count_twice

    def fit_seconds(self, size: Size) -> float:
        return size.bags * (2e-7 * size.labels + 5e-10 * size.labels**2)

    def fit_graph(self, training: NeighborGraph, labels: Floats) -> None:
        super().fit_graph(training, labels)
        varies, constant = constant_scores(labels)
        # Eq. 7, by SVD. Counts are whole numbers, so both products are exact.
        counts, targets = self.counts(training), 2 * labels - 1
        solution = np.linalg.lstsq(counts.T @ counts, counts.T @ targets, rcond=_SINGULAR_BELOW)[0]
        self.weights_ = solution * varies
        self.offsets_ = constant * ~varies

    def score_graph(self, graph: NeighborGraph) -> Floats:
        return self.counts(graph) @ self.weights_ + self.offsets_
