"""Compiles the distance kernel at install. Without a compiler, NumPy does its work."""

import runpy
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags


class KernelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        script = Path(self.root, "miml_core", "neighbors", "distances", "compiling.py")
        try:
            library = runpy.run_path(str(script))["build_in_place"]()
        except (OSError, CalledProcessError) as error:
            self.app.display_warning(f"The kernel is not compiled, so NumPy is used: {error}")
            return
        build_data["artifacts"].append(library.relative_to(self.root).as_posix())
        # The library is for this machine alone, so it is tagged as pip names this machine.
        machine = next(tag for tag in platform_tags() if not tag.startswith(("many", "musl")))
        build_data.update(pure_python=False, tag=f"py3-none-{machine}")
