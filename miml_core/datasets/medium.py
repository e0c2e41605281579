"""The media: what a set's bags were made from, how that is checked, and how a file stores it.

A `Dataset` holds its pictures, texts and sounds in the fields of those names, and nowhere else.
A `Medium` is a view of one pair of these fields, for code that treats all media alike.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy import ndarray

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.datasets.choices import FIELDS_OF_MEDIUM
from miml_core.datasets.packing import cut_rows, packed, unpacked
from miml_core.datasets.picture_files import stored_picture

_ANY_TEXT = "surrogatepass"
_LONGEST_HEADLINE = 120


@dataclass(frozen=True, eq=False)
class Medium:
    """The medium of plain vectors, and the base of every other.

    Parameters
    ----------
    sources : sequence, optional
        What each bag was made from, such as its picture.
    places : sequence, optional
        For each bag, where its instances lie in its source.
    """

    sources: Sequence | None = None
    places: Sequence | None = None
    name: ClassVar = "vectors"
    holds_words: ClassVar = False

    def fields(self) -> dict:
        """Return the sources and places under the names that `Dataset` has for them."""
        return dict(zip(FIELDS_OF_MEDIUM[self.name], (self.sources, self.places), strict=True))

    def checked(self, bag_ids: Sequence[str], sizes: Indices) -> "Medium":
        """Return this in the form that a set keeps, or raise MIMLError if it does not fit."""
        return self

    def to_arrays(self) -> dict[str, ndarray]:
        """Return what a .miml file keeps of this medium, by name."""
        arrays = {} if self.places is None else self._pack_places(self.places)
        if self.sources is None:
            return arrays
        blobs = self.sources
        if self.holds_words:
            blobs = [text.encode(errors=_ANY_TEXT) for text in blobs]
        return packed(self.name, blobs) | arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, ndarray], sizes: Indices) -> Self:
        """Read back what `to_arrays` gave. A part that the file lacks is None."""
        sources: Sequence | None = unpacked(cls.name, arrays) if cls.name in arrays else None
        if sources and cls.holds_words:
            sources = tuple(blob.decode(errors=_ANY_TEXT) for blob in sources)
        return cls(sources, cls._unpack_places(arrays, sizes))

    def _pack_places(self, places: Sequence) -> dict[str, ndarray]:
        return {FIELDS_OF_MEDIUM[self.name][1]: np.concatenate(places)}

    @classmethod
    def _unpack_places(cls, arrays: Mapping[str, ndarray], sizes: Indices) -> Sequence | None:
        rows = arrays.get(FIELDS_OF_MEDIUM[cls.name][1])
        return None if rows is None else cut_rows(rows, sizes)

    def times(self, bag: int) -> Floats | None:
        """Return each instance's start and end in seconds, if the source runs in time."""
        return None

    def quote(self, bag: int, instance: int) -> str | None:
        """Put an instance in one line of words, if the medium allows it."""
        return None

    def covers_whole_source(self, sizes: Indices) -> Bools:
        """Mark the instances, bag after bag, that describe their whole source and not a part."""
        return np.zeros(sizes.sum(), bool)


@dataclass(frozen=True, eq=False)
class Regions:
    """Says where a bag's instances lie in its picture.

    `boxes` has a row (left, top, right, bottom) an instance, as shares of width and height.
    Regions that are not rectangles add `segments`: a PNG whose gray value is the instance's index.
    """

    boxes: Floats
    segments: bytes | None = None


class Pictures(Medium):
    """A bag's source is an encoded picture, and its places are `Regions`."""

    name = "pictures"

    def checked(self, bag_ids: Sequence[str], sizes: Indices) -> Medium:
        """Read the pictures that are given as paths, and turn plain boxes into `Regions`."""
        return Pictures(
            None if self.sources is None else tuple(map(_as_picture, self.sources)),
            None if self.places is None else tuple(map(_as_regions, self.places, bag_ids, sizes)),
        )

    def _pack_places(self, places: Sequence) -> dict[str, ndarray]:
        return {
            "boxes": np.concatenate([regions.boxes for regions in places]),
            **packed("segments", [regions.segments or b"" for regions in places]),
        }

    @classmethod
    def _unpack_places(cls, arrays: Mapping[str, ndarray], sizes: Indices) -> Sequence | None:
        if "boxes" not in arrays:
            return None
        boxes = cut_rows(arrays["boxes"].astype(float), sizes)
        pairs = zip(boxes, unpacked("segments", arrays), strict=True)
        return [Regions(bag_boxes, segments or None) for bag_boxes, segments in pairs]


def _as_picture(picture: bytes | str | Path) -> bytes:
    if isinstance(picture, bytes):
        return picture
    try:
        return stored_picture(Path(picture).expanduser().read_bytes())
    except TypeError as error:
        raise MIMLError("A picture must be a file's path, or its bytes.") from error
    except (OSError, MIMLError) as error:
        raise MIMLError(f"{picture}: {getattr(error, 'strerror', error)}") from error


def _as_regions(given: object, bag_id: str, size: int) -> Regions:
    regions = given if isinstance(given, Regions) else Regions(np.asarray(given, float))
    if np.shape(regions.boxes) != (size, 4):
        raise MIMLError(f"Bag {bag_id!r} needs one region an instance.")
    if regions is not given and not (abs(regions.boxes - 0.5) < 0.51).all():
        raise MIMLError(
            f"The boxes of bag {bag_id!r} must lie between 0 and 1. Divide pixels by the "
            "picture's width and height."
        )
    return regions


class Texts(Medium):
    """A bag's source is a document, and its places are each passage's start and end in it."""

    name = "texts"
    holds_words = True

    def checked(self, bag_ids: Sequence[str], sizes: Indices) -> Medium:
        texts = self.sources
        if texts is None:
            raise MIMLError("Passages are places in texts, and there are no texts.")
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise MIMLError("texts must be a list of strings, one per bag.")
        if self.places is None:
            return self
        return Texts(texts, tuple(map(_as_passages, self.places, bag_ids, sizes, texts)))

    def quote(self, bag: int, instance: int) -> str | None:
        if self.sources is None or self.places is None:
            return None
        text, passages = self.sources[bag], self.places[bag]
        start, end = passages[instance]
        line = " ".join(text[start:end].split())
        is_whole = covers_whole_text(text, passages)[instance]
        return headline(f"(the whole text) {line}" if is_whole else line)

    def covers_whole_source(self, sizes: Indices) -> Bools:
        if self.sources is None or self.places is None:
            return super().covers_whole_source(sizes)
        return np.concatenate(list(map(covers_whole_text, self.sources, self.places)))


def _as_passages(given: object, bag_id: str, size: int, text: str) -> Indices:
    spans = np.asarray(given)
    is_table = spans.shape == (size, 2) and spans.dtype.kind in "iu"
    if not (is_table and all(0 <= start <= end <= len(text) for start, end in spans.tolist())):
        raise MIMLError(f"Bag {bag_id!r} needs a start and an end in its text per instance.")
    return spans.astype(np.int64)


def headline(text: str) -> str:
    """Return a text's first line, shortened if it is long."""
    line = " ".join(text.lstrip()[: 4 * _LONGEST_HEADLINE].partition("\n")[0].split())
    return line if len(line) <= _LONGEST_HEADLINE else f"{line[: _LONGEST_HEADLINE - 1]}…"


def covers_whole_text(text: str, passages: Indices) -> Bools:
    """Mark the passages that are the whole text, beside others that are parts of it."""
    is_whole = (passages == [0, len(text)]).all(axis=1)
    return is_whole & ~is_whole.all()


class Sounds(Medium):
    """A bag's source is an encoded sound, and its places are each window's start and end."""

    name = "sounds"

    def checked(self, bag_ids: Sequence[str], sizes: Indices) -> Medium:
        if self.places is None:
            return self
        return Sounds(self.sources, tuple(map(_as_windows, self.places, bag_ids, sizes)))

    def times(self, bag: int) -> Floats | None:
        return None if self.places is None else self.places[bag]

    def quote(self, bag: int, instance: int) -> str | None:
        times = self.times(bag)
        return None if times is None else "{:.4g} to {:.4g} s".format(*times[instance])


def _as_windows(given: object, bag_id: str, size: int) -> Floats:
    spans = np.asarray(given, float)
    if spans.shape != (size, 2) or not all(0 <= start < end < np.inf for start, end in spans):
        raise MIMLError(f"Bag {bag_id!r} needs a start and an end in seconds per instance.")
    return spans


def medium_class(name: str) -> type[Medium]:
    """Return the class of one of the media in `choices.MEDIA`."""
    return {"pictures": Pictures, "texts": Texts, "sounds": Sounds}[name]
