"""From a set's bags to those that algorithms get. No step of it sees labels."""

import numpy as np

from miml_core.datasets.bags import Bags, Floats, Indices
from miml_core.datasets.scaling import Scaler
from miml_core.datasets.summarizing import Projection, representatives, summarized


class Prepared:
    """A set's bags, scaled, summarized and projected, with the steps that did so.

    Parameters
    ----------
    bags : sequence of ndarray
        The bags as the set has them.
    scaling : str
        One of `SCALINGS`.
    max_instances, dimensions : int
        The most instances per bag and the most dimensions to keep. 0 keeps all.

    Attributes
    ----------
    bags, unprojected : sequence of ndarray
        The bags after all steps, and before the last one.
    """

    def __init__(self, bags: Bags, scaling: str, max_instances: int, dimensions: int) -> None:
        self.max_instances = max_instances
        self.scaler = Scaler.fit(bags, scaling)
        self.unprojected, self.places = self._summarize(bags)
        self.projection = Projection.fit(self.unprojected, dimensions)
        self.bags = self.projection.transform(self.unprojected)

    def transform(self, bags: Bags) -> Bags:
        """Prepare new bags as the set's own were."""
        return self.projection.transform(self._summarize(bags)[0])

    def whole(self, bags: Bags) -> Bags:
        """Scale and project bags, but keep all their instances."""
        return self.projection.transform(self.scaler.transform(bags))

    def numbers(self, bag: int) -> Indices:
        """Return the indices of the instances that one of the set's bags has kept."""
        return np.arange(len(self.bags[bag])) if self.places is None else self.places[bag]

    def numbers_in(self, bag: Floats) -> Indices:
        """Return the indices of the instances that a new bag would keep."""
        return representatives(self.scaler.transform([bag])[0], self.max_instances)

    def _summarize(self, bags: Bags) -> tuple[Bags, list[Indices] | None]:
        if self.max_instances:
            return summarized(bags, self.max_instances, self.scaler.transform)
        return self.scaler.transform(bags), None
