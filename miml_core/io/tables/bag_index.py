"""The ways in which a label table may name bags that lie elsewhere."""

import re
from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix
from pathlib import PurePosixPath

from miml_core.io.iterables import first
from miml_core.io.names import folded


class BagIndex:
    """Finds the bags that a cell names.

    `paths` are those of files with `suffixes`, of folders, or the ids of bags or groups. With
    `any_suffix`, a cell may name the file that a bag was made from, such as a slide.
    """

    def __init__(
        self,
        paths: Sequence[str],
        noun: str = "bag",
        suffixes: tuple[str, ...] = (),
        *,
        any_suffix: bool = False,
    ) -> None:
        self.noun = noun
        self.suffixes = suffixes
        self._any_suffix = any_suffix
        # The folders that all files share are no part of an id.
        folders = [path.split("/")[:-1] for path in paths if noun not in ("bag", "group")]
        n_shared = len(commonprefix(folders))  # noqa: RUF071
        self.paths = {path.split("/", n_shared)[-1]: path for path in paths}
        self.ids = [*self.paths]
        self._by_id = defaultdict(list)
        self._by_ending = defaultdict(list)
        for id_, path in self.paths.items():
            suffix = PurePosixPath(path).suffix.lower() if suffixes else ""
            for form in {folded(id_), folded(id_).removesuffix(suffix if any_suffix else "")}:
                self._by_id[form].append(id_)
            for ending in _endings(path):
                for form in {ending, ending.removesuffix(suffix)}:
                    self._by_ending[form].append(id_)

    def fits(self, cell: str) -> bool:
        """Tell whether all of a cell is the end of some bag's path."""
        return _endings(cell)[0] in self._by_ending

    def named(self, cell: str) -> list[str]:
        """List the bags that a cell names. It may omit folders and the suffix, or add folders."""
        whole, *shorter = _endings(cell)
        matches = self._by_id.get(whole) or self._by_ending.get(whole)
        matches = matches or first(map(self._by_id.get, shorter)) or []
        stem = re.sub(r"\.[a-zA-Z]\w{1,4}$", "", cell)
        if not matches and self._any_suffix and stem != cell:
            return self.named(stem)
        return [cell] if cell in matches else matches


def _endings(path: str) -> list[str]:
    parts = re.split(r"[/\\]+", folded(path))[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]
