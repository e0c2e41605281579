"""What the two classifiers that count their neighbors' labels share."""

from abc import abstractmethod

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


class TrainingLabels:
    """The training labels in the forms that every setting of a sweep needs.

    `countable` are the columns that are counted among a bag's neighbors. If a single label occurs,
    its absence is a last column, since nothing else could speak against it.
    """

    def __init__(self, labels: Bools) -> None:
        self.dense = labels.astype(np.float64)
        self.countable: Floats | csr_array = self.dense
        if labels.any(axis=0).sum() == 1:
            self.countable = np.column_stack([self.dense, ~labels.any(axis=1)])
        if labels.mean() < _SPARSE_BELOW:
            self.countable = csr_array(self.countable)
        self.varies, self.constant = constant_scores(self.dense)
        self.ones = np.ones(len(labels))

    def counted(self, votes: coo_array) -> Floats | csr_array:
        """Count the labels among each query's votes. Sparse labels give sparse counts."""
        if issparse(self.countable):
            return votes.tocsr() @ self.countable
        # The reshape undoes SciPy's squeezing of a product with a single entry.
        return (votes @ self.countable).reshape(-1, self.countable.shape[1])


class NeighborClassifier(MIMLClassifier):
    """A classifier that scores a bag from the labels of its references and citers."""

    r: int
    c: int
    distance: Distance
    count_twice: bool
    _fits_on_neighbors = False

    def check_parameters(self, n_bags: int | None) -> None:
        """Refuse parameter values, such as an r or a c, that cannot work on so many bags.

        Parameters
        ----------
        n_bags : int or None
            The number of training bags. With None, only what fails on any number is refused.

        Raises
        ------
        MIMLError
            If a value cannot work.
        """
        super().check_parameters(n_bags)
        if n_bags is not None:
            check_neighbor_counts(self.r, self.c, n_bags, own_references=self._fits_on_neighbors)

    def _fit(self, bags: Bags, labels: Bools) -> None:
        self.search_ = NeighborSearch(bags, self.r, self.c, self.distance)
        self.fit_graph(self.search_.training_graph(), TrainingLabels(labels))

    def _scores(self, bags: Bags) -> Floats:
        return self.score_graph(self.search_.graph(bags))

    def fit_graph(self, training: NeighborGraph, labels: TrainingLabels) -> None:
        """Fit from neighbors that were already found, as a sweep does for each r and c.

        Parameters
        ----------
        training : NeighborGraph
            The training bags' own references and citers, perhaps found for a larger r and c.
        labels : TrainingLabels
            Their labels.
        """
        self.labels_, self._training_labels = labels.dense, labels

    def votes(self, graph: NeighborGraph) -> coo_array:
        """Count how often each training bag votes for each query.

        Parameters
        ----------
        graph : NeighborGraph
            The references and citers of some queries, from `search_.graph`.

        Returns
        -------
        sparse array of shape (n_queries, n_training_bags)
            0, 1 or, for a reference that also cites and counts twice, 2.
        """
        return graph.votes(len(self.labels_), self.r, self.c, self.count_twice)

    def counts(self, graph: NeighborGraph) -> Floats:
        """Count each label among each query's references and citers.

        Parameters
        ----------
        graph : NeighborGraph
            The references and citers of some queries, from `search_.graph`.

        Returns
        -------
        ndarray of shape (n_queries, n_labels)
            The counts. If a single label occurs in training, one more column counts its absence.
        """
        return dense(self._training_labels.counted(self.votes(graph)))

    @abstractmethod
    def score_graph(self, graph: NeighborGraph) -> Floats:
        """Score the queries of a graph."""
