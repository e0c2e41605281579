"""Summarizing large bags as a step of a pipeline."""

from typing import Annotated, Any

from miml_core.datasets.bags import Bags, Indices, as_bags
from miml_core.datasets.summarizing import Projection, representatives, summarized
from miml_core.models.parameters import Whole
from miml_core.models.transformers.base import BagTransformer

_INSTANCES = Whole("Instances per bag", "The most that are kept of each bag.", 1, 10_000)
_DIMENSIONS = Whole("Dimensions", "How many principal directions are kept.", 1, 10_000, ("all",))


class BagSummarizer(BagTransformer):
    """Keeps a few typical instances of each bag, so that large bags are quick to compare.

    A bag's instances are clustered by k-means, and of each cluster the one nearest to its center
    stays. Nothing in it is random, and it sees no labels. Scale the features first.

    Args:
        n_instances: the most instances that a bag keeps.
        n_dimensions: how many principal directions of the training bags' kept instances to project
            onto, or "all" to leave the features as they are.

    Example:
        >>> bag = [[0.0], [0.1], [0.2], [9.0]]
        >>> summarizer = BagSummarizer(2).fit([bag])
        >>> summarizer.transform([bag])[0].tolist(), summarizer.kept(bag).tolist()
        ([[0.1], [9.0]], [1, 3])
    """

    title = "Summary"

    def __init__(
        self,
        n_instances: Annotated[int, _INSTANCES] = 16,
        n_dimensions: Annotated[int | str, _DIMENSIONS] = "all",
    ) -> None:
        self.n_instances = n_instances
        self.n_dimensions = n_dimensions

    def kept(self, bag: Any) -> Indices:
        """Which of a bag's instances its summary consists of."""
        return representatives(as_bags([bag])[0], self.n_instances)

    def _fit(self, bags: Bags, labels: None, **options: Any) -> None:
        self.projection_ = Projection()
        if self.n_dimensions != "all":
            self.projection_ = Projection.fit(self._transform(bags), int(self.n_dimensions))

    def _transform(self, bags: Bags) -> Bags:
        return self.projection_.transform(summarized(bags, self.n_instances)[0])
