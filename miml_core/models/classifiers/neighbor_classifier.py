"""What the two classifiers that count their neighbors' labels share."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array, issparse

from miml_core.datasets.bags import Bags, Bools, Floats, dense
from miml_core.models.base import MIMLClassifier, constant_scores
from miml_core.models.parameters import Whole
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.references import NeighborGraph, NeighborSearch, check_neighbor_counts

_SPARSE_BELOW = 0.01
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


class KnownLabels:
    """The training labels in the forms that every setting of a sweep needs.

    `countable` are the columns that are counted among a bag's neighbors. If a single label occurs,
    its absence is a last column, since nothing else could speak against it.
    """

    def __init__(self, labels: Bools) -> None:
        self.dense = labels.astype(np.float64)
        self.countable: Any = self.dense
        if labels.any(axis=0).sum() == 1:
            self.countable = np.column_stack([self.dense, ~labels.any(axis=1)])
        if labels.mean() < _SPARSE_BELOW:
            self.countable = csr_array(self.countable)
        self.varies, self.constant = constant_scores(self.dense)
        self.ones = np.ones(len(labels))

    def counted(self, votes: coo_array) -> Any:
        """(queries, countable columns), sparse if the labels are."""
        if issparse(self.countable):
            return votes.tocsr() @ self.countable
        # The reshape undoes SciPy's squeezing of a product with a single entry.
        return (votes @ self.countable).reshape(-1, self.countable.shape[1])


class NeighborClassifier(MIMLClassifier):
    r: int
    c: int
    distance: Distance
    count_twice: bool
    _fits_on_neighbors = False

    def check_parameters(self, n_bags: int | None) -> None:
        super().check_parameters(n_bags)
        if n_bags is not None:
            check_neighbor_counts(self.r, self.c, n_bags, own_references=self._fits_on_neighbors)

    def _fit(self, bags: Bags, labels: Bools) -> None:
        self.search_ = NeighborSearch(bags, self.r, self.c, self.distance)
        self.fit_graph(self.search_.training_graph(), KnownLabels(labels))

    def _scores(self, bags: Bags) -> Floats:
        return self.score_graph(self.search_.graph(bags))

    def fit_graph(self, training: NeighborGraph, labels: KnownLabels) -> None:
        """Fit from neighbors already found, perhaps for a larger r and c."""
        self.labels_, self._known = labels.dense, labels

    def votes(self, graph: NeighborGraph) -> coo_array:
        """(queries, training bags): how often each training bag counts."""
        return graph.votes(len(self.labels_), self.r, self.c, self.count_twice)

    def counts(self, graph: NeighborGraph) -> Floats:
        """Count each of `KnownLabels.countable` among each query's neighbors."""
        return dense(self._known.counted(self.votes(graph)))

    @abstractmethod
    def score_graph(self, graph: NeighborGraph) -> Floats:
        """The scores of the graph's queries."""
