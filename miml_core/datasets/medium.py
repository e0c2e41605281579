"""The medium of a set: what its bags were made from, such as pictures or texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np

from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.datasets.choices import MEDIA


@dataclass(frozen=True, eq=False)
class Medium:
    """Plain vectors, and the base of every other medium. `choices.MEDIA` lists those.

    Args:
        sources: what each bag was made from, such as its picture.
        places: for each bag, where its instances lie in its source.
    """

    sources: Sequence[Any] | None = None
    places: Sequence[Any] | None = None
    name: ClassVar[str] = "vectors"
    holds_words: ClassVar[bool] = False

    def checked(self, bag_ids: Sequence[str], sizes: Indices) -> Self:
        """Raise MIMLError unless this suits bags of these sizes."""
        return self

    def check_sources(self) -> None:
        """Decode the sources, to find a damaged one as its file is read."""

    def to_arrays(self) -> dict[str, Any]:
        """What a .miml file keeps of it."""
        return {}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], sizes: Indices) -> Self:
        return cls()

    @classmethod
    def generate(
        cls, sources: Sequence[Any], generator: str, like: Any, options: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Make bags from sources, with the features of the set `like`. Gives a Dataset's fields."""
        raise NotImplementedError

    def words(self, bag: int) -> str:
        """The text that a search finds a bag by."""
        return ""

    def times(self, bag: int) -> Floats | None:
        """Each instance's start and end in seconds, if the source runs in time."""
        return None

    def quote(self, bag: int, instance: int) -> str | None:
        """An instance in one line of words, if it can be put so."""
        return None

    def stand_for_all(self, sizes: Indices) -> Bools:
        """Which instances, bag after bag, describe their whole source and not a part of it."""
        return np.zeros(sizes.sum(), bool)

    def fields(self) -> dict[str, Any]:
        """Its sources and places, under the names that Dataset takes them by."""
        return dict(zip(MEDIA[self.name].fields, (self.sources, self.places), strict=True))


def medium_class(name: str) -> type[Medium]:
    kind: type[Medium] = resolve_name(MEDIA[name].home)
    return kind
