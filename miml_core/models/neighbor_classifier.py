"""What the two classifiers that count their neighbors' labels share."""

from abc import abstractmethod

import numpy as np
from scipy.sparse import coo_array

from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models.base import MIMLClassifier
from miml_core.models.parameters import Whole
from miml_core.neighbors.references import NeighborGraph, NeighborSearch, check_neighbor_counts

REFERENCES = Whole(
    "References r",
    "How many of a bag's nearest training bags count.",
    1,
    1000,
    grid=(2, 5, 10, 20),
    counts_bags=True,
)
CITERS = Whole(
    "Citers c",
    "A training bag also counts if this bag is among its own c nearest.",
    0,
    1000,
    grid=(0, 5, 10, 20),
    counts_bags=True,
)


class NeighborClassifier(MIMLClassifier):
    r: int
    c: int
    distance: str
    count_twice: bool
    _fits_on_neighbors = False

    def check_parameters(self, n_bags: int | None) -> None:
        super().check_parameters(n_bags)
        if n_bags is not None:
            check_neighbor_counts(self.r, self.c, n_bags, own_references=self._fits_on_neighbors)

    def _fit(self, bags: Bags, labels: Bools) -> None:
        self.search_ = NeighborSearch(bags, self.r, self.c, self.distance)
        self.fit_graph(self.search_.training_graph(), labels.astype(np.float64))

    def _scores(self, bags: Bags) -> Floats:
        return self.score_graph(self.search_.graph(bags))

    def fit_graph(self, training: NeighborGraph, labels: Floats) -> None:
        """Fit to 0/1 labels from neighbors already found, perhaps for a larger r and c."""
        self.labels_ = labels

    def votes(self, graph: NeighborGraph) -> coo_array:
        """(queries, training bags): how often each training bag counts."""
        return graph.votes(len(self.labels_), self.r, self.c, self.count_twice)

    def counts(self, graph: NeighborGraph) -> Floats:
        """(queries, labels): the count of each label among a query's neighbors."""
        # The reshape undoes SciPy's squeezing of a product with a single entry.
        return (self.votes(graph) @ self.labels_).reshape(-1, self.labels_.shape[1])

    @abstractmethod
    def score_graph(self, graph: NeighborGraph) -> Floats:
        """The scores of the graph's queries."""
