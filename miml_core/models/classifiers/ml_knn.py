"""ML-kNN."""

from typing import Annotated

import numpy as np

from miml_core.datasets.bags import Bags, Bools, Floats, Indices
from miml_core.models.parameters import CHOSEN_DISTANCE, Positive, Whole, estimator_fields
from miml_core.models.varying_labels import VaryingLabelsClassifier
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.references import NeighborGraph, NeighborSearch, require_training_bags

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


@estimator_fields
class MLkNN(VaryingLabelsClassifier):
    """Judges how likely a label is from how many of a bag's nearest neighbors carry it.

    This is ML-kNN [1]_ on a bag distance. The score is the label's posterior probability, given
    that count, minus one half.

    Parameters
    ----------
    k : int, default=10
        The number of neighbors.
    smoothing : float, default=1.0
        Added to every count. 1 is Laplace's rule.
    distance : str or callable, default="average"
        The bag distance, as for `bag_distances`.

    Attributes
    ----------
    posteriors_ : ndarray of shape (k + 1, n_varying_labels)
        The probability of each label, by the number of neighbors that carry it.
    search_ : NeighborSearch
        The search among the training bags.
    varies_ : ndarray of shape (n_labels,)
        Which labels some training bags have and some lack. The others get a constant score.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    References
    ----------
    .. [1] M.-L. Zhang and Z.-H. Zhou, "ML-KNN: a lazy learning approach to multi-label learning",
       Pattern Recognition, 2007.

    Examples
    --------
    >>> from miml_core import MLkNN
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = MLkNN(k=1).fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    title = "ML-kNN"

    k: Annotated[int, _NEIGHBORS] = 10
    smoothing: Annotated[float, _SMOOTHING] = 1.0
    distance: Annotated[Distance, CHOSEN_DISTANCE] = "average"

    def check_parameters(self, n_bags: int | None) -> None:
        """Refuse parameter values, such as a k, that cannot work on so many training bags.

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
            require_training_bags("k", self.k, self.k + 1, n_bags)

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        self.search_, self.labels_ = NeighborSearch(bags, self.k, 0, self.distance), labels
        counts = self._counts(self.search_.training_graph())
        present, absent = self._joint(counts, labels), self._joint(counts, ~labels)
        self.posteriors_ = present / (present + absent)

    def _counts(self, graph: NeighborGraph) -> Indices:
        """Count how many of each query's neighbors carry each label."""
        return self.labels_[graph.references.indices].sum(axis=1)

    def _joint(self, counts: Indices, in_class: Bools) -> Floats:
        """Estimate the chance that a bag is in the class and has each count: (k + 1, labels)."""
        tally = np.full((self.k + 1, in_class.shape[1]), float(self.smoothing))
        np.add.at(tally, (counts, np.arange(in_class.shape[1])), in_class)
        prior = (self.smoothing + in_class.sum(axis=0)) / (2 * self.smoothing + len(in_class))
        return prior * tally / tally.sum(axis=0)

    def _varying_scores(self, bags: Bags) -> Floats:
        counts = self._counts(self.search_.graph(bags))
        return np.take_along_axis(self.posteriors_, counts, axis=0) - 0.5
