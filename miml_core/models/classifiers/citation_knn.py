"""Citation-kNN."""

from typing import Annotated

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.models.classifiers.neighbor_classifier import CITERS, REFERENCES, NeighborClassifier
from miml_core.models.parameters import CHOSEN_DISTANCE
from miml_core.neighbors.distances import Distance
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
        distance: as for `bag_distances`.

    Example:
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> CitationKNN(r=1, c=1).fit(bags, labels).predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    title = "Citation-kNN"
    fits_from_graph = True
    count_twice = True

    def __init__(
        self,
        r: Annotated[int, REFERENCES] = 10,
        c: Annotated[int, CITERS] = 10,
        distance: Annotated[Distance, CHOSEN_DISTANCE] = "average",
    ) -> None:
        self.r = r
        self.c = c
        self.distance = distance

    def score_graph(self, graph: NeighborGraph) -> Floats:
        counts = self.counts(graph)[:, : self.labels_.shape[1]]
        shares = counts / np.reshape(self.votes(graph).sum(axis=1), (-1, 1))
        return shares - 0.5 - _TIE_BREAK * (1 - self.labels_.mean(axis=0))
