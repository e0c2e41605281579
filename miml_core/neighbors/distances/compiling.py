"""Compiling matching.c. The install runs this file on its own, so it imports nothing of ours."""

import os
import platform
import shlex
import subprocess
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCE = Path(__file__).with_name("matching.c")
_FLAGS = ("-O3", "-fPIC", "-fno-math-errno", "-fno-strict-aliasing", "-ffp-contract=fast")
_BY_VECTOR_BYTES = {16: [], 32: ["-mavx2", "-mfma"], 64: ["-mavx512f"]}


def library_path() -> Path:
    """Name the library after its source, so that one built from an older source is never used.

    With the suffix .so, tools would take it for a Python module.
    """
    return SOURCE.with_name(f"matching-{sha256(SOURCE.read_bytes()).hexdigest()[:12]}.kernel")


def build(target: Path, flags: Sequence[str] = (), portable: bool = False) -> None:
    """Compile matching.c into the shared library `target`.

    This raises OSError without a compiler, and CalledProcessError if the compiler fails.
    With `portable`, vectors of every width run on any processor, which is for tests.
    """
    compiler = [*shlex.split(os.environ.get("CC", "cc")), *_FLAGS, *flags]
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    widths = list(_BY_VECTOR_BYTES) if is_x86 or portable else [16]
    with TemporaryDirectory() as folder:
        parts = [Path(folder, f"{width}.o") for width in widths]
        for width, part in zip(widths, parts, strict=True):
            options = [f"-DMEASURE=measure_{width}", f"-DVECTOR_BYTES={width}"]
            if not portable:
                options += _BY_VECTOR_BYTES[width]
            subprocess.run([*compiler, *options, "-c", SOURCE, "-o", part], check=True)
        subprocess.run([*compiler, "-shared", *parts, "-lm", "-o", target], check=True)


def build_in_place() -> Path:
    """Replace any older library beside the source with a new one, and return its path."""
    for old in SOURCE.parent.glob("matching-*.kernel"):
        old.unlink()
    build(library_path())
    return library_path()
