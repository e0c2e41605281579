"""From a set's bags to those that algorithms get. No step of it sees labels."""

from dataclasses import dataclass

import numpy as np

from miml_core.datasets.bags import Bags, Floats, Indices
from miml_core.datasets.scaling import Scaler
from miml_core.datasets.summarizing import Projection, representatives, summarized


@dataclass(frozen=True)
class Prepared:
    """`bags` are scaled, summarized by `most` instances unless that is 0, and projected.

    `unprojected` are the same before the last step, and `places` their instances' own numbers.
    """

    scaler: Scaler
    most: int
    projection: Projection
    bags: Bags
    unprojected: Bags
    places: list[Indices] | None

    @classmethod
    def of(cls, bags: Bags, scaling: str, most: int, dimensions: int) -> "Prepared":
        scaler = Scaler.fit(bags, scaling)
        kept, places = _kept(bags, scaler, most)
        projection = Projection.fit(kept, dimensions)
        return cls(scaler, most, projection, projection.transform(kept), kept, places)

    def transform(self, bags: Bags) -> Bags:
        """New bags, as the set's own were."""
        return self.projection.transform(_kept(bags, self.scaler, self.most)[0])

    def whole(self, bags: Bags) -> Bags:
        """The same, but with all their instances."""
        return self.projection.transform(self.scaler.transform(bags))

    def numbers(self, bag: int) -> Indices:
        """Which instances of the set's bag its prepared ones are."""
        return np.arange(len(self.bags[bag])) if self.places is None else self.places[bag]

    def numbers_in(self, bag: Floats) -> Indices:
        """The same for a new bag."""
        return representatives(self.scaler.transform([bag])[0], self.most)


def _kept(bags: Bags, scaler: Scaler, most: int) -> tuple[Bags, list[Indices] | None]:
    return summarized(bags, most, scaler.transform) if most else (scaler.transform(bags), None)
