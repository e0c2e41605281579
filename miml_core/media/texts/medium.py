"""Texts as a set's medium."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Indices
from miml_core.datasets.medium import Medium
from miml_core.datasets.packing import cut_rows, packed, unpacked
from miml_core.media.texts.documents import headline, stands_for_all
from miml_core.media.texts.generators import text_bags

_ANY_TEXT = "surrogatepass"


class Texts(Medium):
    """A bag's source is a document, and its places are each passage's start and end in it."""

    name = "texts"
    holds_words = True

    def checked(self, bag_ids: Sequence[str], sizes: Indices) -> Self:
        texts = self.sources
        if texts is None:
            raise MIMLError("Passages are places in texts, and there are no texts.")
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise MIMLError("texts must be a list of strings, one per bag.")
        if self.places is None:
            return self
        passages = tuple(map(np.asarray, self.places))
        for bag_id, size, text, spans in zip(bag_ids, sizes, texts, passages, strict=True):
            is_table = spans.shape == (size, 2) and spans.dtype.kind in "iu"
            if not (is_table and all(0 <= a <= b <= len(text) for a, b in spans.tolist())):
                raise MIMLError(
                    f"Bag {bag_id!r} needs a start and an end in its text per instance."
                )
        return replace(self, places=passages)

    def to_arrays(self) -> dict[str, Any]:
        assert self.sources is not None
        arrays = packed("texts", [text.encode(errors=_ANY_TEXT) for text in self.sources])
        if self.places is not None:
            arrays["passages"] = np.concatenate(self.places).astype(np.int64)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], sizes: Indices) -> Self:
        if "texts" not in arrays:
            return cls()
        texts = tuple(text.decode(errors=_ANY_TEXT) for text in unpacked("texts", arrays))
        return cls(texts, cut_rows(arrays["passages"], sizes) if "passages" in arrays else None)

    @classmethod
    def generate(
        cls, sources: Sequence[Any], generator: str, like: Any, options: Mapping[str, Any]
    ) -> dict[str, Any]:
        return text_bags(sources, generator, like) | {"texts": tuple(sources)}

    def words(self, bag: int) -> str:
        return "" if self.sources is None else str(self.sources[bag])

    def quote(self, bag: int, instance: int) -> str | None:
        if self.places is None:
            return None
        text, (start, end) = self.words(bag), self.places[bag][instance]
        lead = "(the whole text) " * int(stands_for_all(text, self.places[bag])[instance])
        return headline(lead + " ".join(text[start:end].split()))

    def stand_for_all(self, sizes: Indices) -> Bools:
        if self.sources is None or self.places is None:
            return super().stand_for_all(sizes)
        return np.concatenate(list(map(stands_for_all, self.sources, self.places)))
