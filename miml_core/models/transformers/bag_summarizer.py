"""Summarizing large bags as a step of a pipeline."""

from typing import Annotated

from numpy.typing import ArrayLike

from miml_core.datasets.bags import Bags, Indices, as_bags
from miml_core.datasets.summarizing import Projection, representatives, summarized
from miml_core.models.parameters import Whole, estimator_fields
from miml_core.models.transformers.base import UnsupervisedTransformer

_INSTANCES = Whole("Instances per bag", "The most that are kept of each bag.", 1, 10_000)
_DIMENSIONS = Whole("Dimensions", "How many principal directions are kept.", 1, 10_000, ("all",))


@estimator_fields
class BagSummarizer(UnsupervisedTransformer):
    """Keeps a few typical instances of each bag, so that large bags are quick to compare.

    A bag's instances are clustered by k-means, and of each cluster the one nearest to its center
    stays. A summary of one instance is the mean of the bag instead, which is what pooling gives.
    Nothing in it is random, and it sees no labels. Scale the features first.

    Parameters
    ----------
    n_instances : int, default=16
        The most instances that a bag keeps.
    n_dimensions : int or "all", default="all"
        How many principal directions of the training bags' kept instances to project onto.
        "all" leaves the features as they are.

    Attributes
    ----------
    projection_ : Projection
        The `mean` and the principal `directions`, if there is a projection.
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> from miml_core import BagSummarizer
    >>> bag = [[0.0], [0.1], [0.2], [9.0]]
    >>> summarizer = BagSummarizer(2).fit([bag])
    >>> summarizer.transform([bag])[0].tolist()
    [[0.1], [9.0]]
    >>> summarizer.kept(bag).tolist()
    [1, 3]
    """

    title = "Summary"

    n_instances: Annotated[int, _INSTANCES] = 16
    n_dimensions: Annotated[int | str, _DIMENSIONS] = "all"

    def kept(self, bag: ArrayLike) -> Indices:
        """Find which of a bag's instances its summary consists of.

        Parameters
        ----------
        bag : array-like of shape (n_instances, n_features)
            One bag.

        Returns
        -------
        ndarray of shape (n_kept,)
            The instances' indices in the bag, in ascending order.
        """
        return representatives(as_bags([bag])[0], self.n_instances)

    def _fit(self, bags: Bags) -> None:
        self.projection_ = Projection()
        if self.n_dimensions != "all":
            self.projection_ = Projection.fit(self._transform(bags), int(self.n_dimensions))

    def _transform(self, bags: Bags) -> Bags:
        return self.projection_.transform(summarized(bags, self.n_instances)[0])
