"""Citation-kNN."""

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.models.neighbor_classifier import NeighborClassifier
from miml_core.neighbors.references import NeighborGraph

# Far below one vote's share, so it orders equal votes and nothing else.
_TIE_BREAK = 1e-9


class CitationKNN(NeighborClassifier):
    """References and citers each vote for their labels; a bag that is both votes twice.

    Wang and Zucker (2000), extended to several labels by Jin, Wang and Zhou. The score is a
    label's share of the votes minus one half, and the label is predicted when that is above 0.
    Labels with equal votes rank by training frequency: rarer ones lose up to 1e-9, which never
    changes a prediction. Equal distances go to the lower index.

    Args:
        r: the number of references.
        c: a training bag cites a query that is among its c nearest; 0 means no citers.
        distance: a kind of `bag_distances`.
    """

    count_twice = True

    def __init__(self, r: int = 10, c: int = 10, distance: str = "average") -> None:
        self.r = r
        self.c = c
        self.distance = distance

    def score_graph(self, graph: NeighborGraph) -> Floats:
        shares = self.counts(graph) / np.reshape(self.votes(graph).sum(axis=1), (-1, 1))
        return shares - 0.5 - _TIE_BREAK * (1 - self.labels_.mean(axis=0))
