"""What the files of a folder can be, and how one is loaded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import (
    DEFAULT_GENERATOR,
    DEFAULT_TEXT_GENERATOR,
    PICTURE_GENERATORS,
    TEXT_GENERATORS,
    TILE_GENERATORS,
)
from miml_core.io.findings import Findings
from miml_core.io.folders.arrays import load_array
from miml_core.io.input_files import InputFile
from miml_core.media.pictures.decoding import stored_picture


@dataclass(frozen=True)
class Kind:
    """`load` gives a file's content as a set keeps it. Features need no `generators`."""

    noun: str
    suffixes: tuple[str, ...]
    load: Callable[[InputFile, Findings], Any]
    generators: Mapping[str, str] = field(default_factory=dict)
    usual_generator: str = ""

    def generator(self, findings: Findings) -> str | None:
        if not self.generators:
            return None
        if (like := findings.like) is None:
            return findings.settle("generator", list(self.generators), [self.usual_generator], "")
        if like.generator not in self.generators:
            made = f"by {like.generator}" if like.generator else "elsewhere"
            raise MIMLError(
                f"The bags of {like.name} were made {made}, so new ones cannot be made from "
                f"{self.noun}s. Give them in the form that it came in, or re-bag it first."
            )
        return like.generator


def _document(file: InputFile, _: Findings) -> str:
    text = "".join(file.text_blocks()).strip()
    if not text or "\0" in text:
        raise MIMLError("A document must be UTF-8 text, and not empty.")
    return text


def _picture(file: InputFile, _: Findings) -> bytes:
    return stored_picture(file.read())


_PICTURES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff")
PHOTOS = Kind("photo", _PICTURES, _picture, PICTURE_GENERATORS, DEFAULT_GENERATOR)
TILES = Kind("tile folder", _PICTURES, _picture, TILE_GENERATORS, "tiles")
DOCUMENTS = Kind("document", (".txt", ".md"), _document, TEXT_GENERATORS, DEFAULT_TEXT_GENERATOR)
ARRAYS = Kind("feature file", (".npy", ".npz", ".h5", ".hdf5"), load_array)
