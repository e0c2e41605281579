"""MIML-kNN."""

from functools import cached_property
from typing import Annotated

import numpy as np
from scipy.sparse import csr_array

from miml_core.datasets.bags import Floats, dense
from miml_core.models._solvers.normal_equations import PseudoInverse
from miml_core.models.classifiers.neighbor_classifier import (
    CITERS,
    REFERENCES,
    NeighborClassifier,
    TrainingLabels,
)
from miml_core.models.parameters import CHOSEN_DISTANCE, Switch, estimator_fields
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.references import NeighborGraph

_COUNT_TWICE = Switch(
    "Count a reference that cites twice", "As the author's code does; the paper counts it once."
)


@estimator_fields
class MIMLkNN(NeighborClassifier):
    """Counts labels over a bag's references and citers, then weighs the counts linearly.

    This is MIML-kNN [1]_, Eqs. 4-7. The weights are the least-squares fit, without an intercept,
    from the training bags' own counts to their labels as ±1. A label is predicted when its score
    is above 0; one with a single class in training always scores 1 or -1. If only one label
    occurs, its absence is counted too, as one more label would be. Equal distances go to the
    lower index.

    Parameters
    ----------
    r : int, default=10
        The number of references: the training bags nearest to a query.
    c : int, default=20
        A training bag cites a query that is among its own c nearest. 0 means no citers.
    distance : str or callable, default="average"
        The bag distance, as for `bag_distances`.
    count_twice : bool, default=False
        Whether a bag that is both reference and citer counts twice, as in the author's code.
        The paper counts it once.

    Attributes
    ----------
    weights_ : ndarray of shape (n_counted_labels, n_labels)
        The weight of each label's count in each label's score.
    offsets_ : ndarray of shape (n_labels,)
        Added to the scores. It is 0, except for labels with a constant score.
    search_ : NeighborSearch
        The search among the training bags.
    labels_ : ndarray of shape (n_training_bags, n_labels)
        The training labels.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    References
    ----------
    .. [1] M.-L. Zhang, "A k-nearest neighbor based multi-instance multi-label learning
       algorithm", ICTAI, 2010.

    Examples
    --------
    >>> from miml_core import MIMLkNN
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = MIMLkNN(r=1, c=1).fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    title = "MIML-kNN"
    fits_from_graph = True
    _fits_on_neighbors = True

    r: Annotated[int, REFERENCES] = 10
    c: Annotated[int, CITERS] = 20
    distance: Annotated[Distance, CHOSEN_DISTANCE] = "average"
    count_twice: Annotated[bool, _COUNT_TWICE] = False

    def fit_graph(self, training: NeighborGraph, labels: TrainingLabels) -> None:
        """Fit the weights from neighbors that were already found, as a sweep does.

        Parameters
        ----------
        training : NeighborGraph
            The training bags' own references and citers, perhaps found for a larger r and c.
        labels : TrainingLabels
            Their labels.
        """
        super().fit_graph(training, labels)
        self.__dict__.pop("weights_", None)
        self.offsets_ = np.where(labels.varies, 0, labels.constant)
        # Eq. 7. Counts are whole numbers, so their products are exact.
        self._counts = labels.counted(self.votes(training))
        gram = dense(self._counts.T @ self._counts)
        # It is symmetric, so whichever way round needs no copy will do.
        self._inverse = PseudoInverse(gram.T if gram.flags.c_contiguous else gram)

    def _against_targets(self, columns: Floats | csr_array) -> Floats:
        """Multiply `columns.T` by the training labels as ±1, or as 0 where a label never varies."""
        labels = self._training_labels
        having = dense(columns.T @ labels.countable)[:, : len(labels.varies)]
        return (2 * having - (labels.ones @ columns)[:, None]) * labels.varies

    @cached_property
    def weights_(self) -> Floats:
        """The weight of each label's count in each label's score, solved for when first needed."""
        return self._inverse.times(self._against_targets(self._counts))

    def score_graph(self, graph: NeighborGraph) -> Floats:
        """Score each label by a weighted sum of the counts of all labels.

        Parameters
        ----------
        graph : NeighborGraph
            The references and citers of some queries, from `search_.graph`.

        Returns
        -------
        ndarray of shape (n_queries, n_labels)
            The scores that `decision_function` gives those queries.
        """
        counts = self.counts(graph)
        if "weights_" in vars(self) or len(counts) >= counts.shape[1]:
            return counts @ self.weights_ + self.offsets_
        # With fewer queries than labels, solving for the queries is less work than for the weights.
        return self._against_targets(self._counts @ self._inverse.times(counts.T)) + self.offsets_
