"""Compiles the distance kernel at install. Without a compiler, NumPy does its work."""

import runpy
import sysconfig
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KernelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        script = Path(self.root, "miml_core", "neighbors", "distances", "compiling.py")
        try:
            library = runpy.run_path(str(script))["build_in_place"]()
        except (OSError, CalledProcessError) as error:
            self.app.display_warning(f"The kernel is not compiled, so NumPy is used: {error}")
            return
        build_data["artifacts"].append(library.relative_to(self.root).as_posix())
        machine = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{machine}")
