"""Files that each become a bag, and the ways in which a table may name them."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import (
    DEFAULT_GENERATOR,
    DEFAULT_TEXT_GENERATOR,
    PICTURE_GENERATORS,
    TEXT_GENERATORS,
)
from miml_core.datasets.pictures import stored_picture
from miml_core.io.findings import Findings, folded
from miml_core.io.input_files import InputFile
from miml_core.io.tables.spreadsheet import restored_text


@dataclass(frozen=True)
class Kind:
    """What bags are made from. `load` gives a file's content as a set keeps it."""

    noun: str
    suffixes: tuple[str, ...]
    generators: Mapping[str, str]
    default_generator: str
    load: Callable[[InputFile], Any]

    def generator(self, findings: Findings) -> str:
        return findings.settle("generator", list(self.generators), [self.default_generator], "")


def _document(file: InputFile) -> str:
    with file.text() as stream:
        text = stream.read().strip()
    if not text or "\0" in text:
        raise MIMLError("A document must be UTF-8 text, and not empty.")
    return text


PHOTOS = Kind(
    "photo",
    (".jpg", ".jpeg", ".jfif", ".png", ".webp"),
    PICTURE_GENERATORS,
    DEFAULT_GENERATOR,
    lambda file: stored_picture(file.read()),
)
DOCUMENTS = Kind("document", (".txt", ".md"), TEXT_GENERATORS, DEFAULT_TEXT_GENERATOR, _document)


class Album:
    def __init__(self, files: Sequence[InputFile], kind: Kind) -> None:
        self.kind, self.noun = kind, kind.noun
        levels = zip(*(file.path.split("/")[:-1] for file in files), strict=False)
        shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        self.ids = {file: "/".join(file.path.split("/")[shared:]) for file in files}
        self._by_id: dict[str, list[InputFile]] = defaultdict(list)
        self._by_ending: dict[str, list[InputFile]] = defaultdict(list)
        for file, id_ in self.ids.items():
            self._by_id[folded(id_)].append(file)
            for ending in _endings(file.path):
                self._by_ending[ending].append(file)
                self._by_ending[ending.removesuffix(file.suffix)].append(file)

    def named(self, cell: str) -> list[InputFile]:
        """A cell may omit folders and the suffix, or give a longer path from another computer."""
        whole, *shorter = _endings(restored_text(cell))
        matches = self._by_id.get(whole) or self._by_ending.get(whole)
        matches = matches or next(filter(None, map(self._by_id.get, shorter)), [])
        return [file for file in matches if self.ids[file] == cell] or matches


def _endings(path: str) -> list[str]:
    parts = re.split(r"[/\\]+", folded(path))[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]
