"""Citation-kNN."""

from typing import Annotated

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.models.classifiers.neighbor_classifier import CITERS, REFERENCES, NeighborClassifier
from miml_core.models.parameters import CHOSEN_DISTANCE, estimator_fields
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.references import NeighborGraph

# Far below one vote's share, so it orders equal votes and nothing else.
_TIE_BREAK = 1e-9


@estimator_fields
class CitationKNN(NeighborClassifier):
    """References and citers each vote for their labels; a bag that is both votes twice.

    This is the classifier of Wang and Zucker [1]_, as extended to several labels in [2]_. The
    score is a label's share of the votes minus one half, and the label is predicted when that is
    above 0. Labels with equal votes rank by training frequency: rarer ones lose up to 1e-9, which
    never changes a prediction. Equal distances go to the lower index.

    Parameters
    ----------
    r : int, default=10
        The number of references: the training bags nearest to a query.
    c : int, default=10
        A training bag cites a query that is among its own c nearest. 0 means no citers.
    distance : str or callable, default="average"
        The bag distance, as for `bag_distances`.

    Attributes
    ----------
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
    .. [1] J. Wang and J.-D. Zucker, "Solving the multiple-instance problem: a lazy learning
       approach", ICML, 2000.
    .. [2] R. Jin, S. Wang and Z.-H. Zhou, "Learning a distance metric from multi-instance
       multi-label data", CVPR, 2009.

    Examples
    --------
    >>> from miml_core import CitationKNN
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = CitationKNN(r=1, c=1).fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    title = "Citation-kNN"
    fits_from_graph = True
    count_twice = True

    r: Annotated[int, REFERENCES] = 10
    c: Annotated[int, CITERS] = 10
    distance: Annotated[Distance, CHOSEN_DISTANCE] = "average"

    def score_graph(self, graph: NeighborGraph) -> Floats:
        """Score each label by its share of the votes, minus one half.

        Parameters
        ----------
        graph : NeighborGraph
            The references and citers of some queries, from `search_.graph`.

        Returns
        -------
        ndarray of shape (n_queries, n_labels)
            The scores that `decision_function` gives those queries.
        """
        counts = self.counts(graph)[:, : self.labels_.shape[1]]
        shares = counts / np.reshape(self.votes(graph).sum(axis=1), (-1, 1))
        return shares - 0.5 - _TIE_BREAK * (1 - self.labels_.mean(axis=0))
