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
PRECISIONS = {"float64": "double", "float32": "float"}
_FLAGS = ("-O3", "-fPIC", "-fno-math-errno", "-fno-strict-aliasing", "-ffp-contract=fast")
_BY_VECTOR_BYTES = {16: [], 32: ["-mavx2", "-mfma"], 64: ["-mavx512f"]}


def library_path() -> Path:
    """It is named for its source, so that one built from an older source is never used.

    With the suffix .so, tools would take it for a Python module.
    """
    return SOURCE.with_name(f"matching-{sha256(SOURCE.read_bytes()).hexdigest()[:12]}.kernel")


def build(target: Path, flags: Sequence[str] = (), portable: bool = False) -> None:
    """Raises OSError without a compiler, and CalledProcessError if it fails.

    With `portable`, vectors of every width run on any processor, which is for tests.
    """
    compiler = [*shlex.split(os.environ.get("CC", "cc")), *_FLAGS, *flags]
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    with TemporaryDirectory() as folder:
        parts: list[str] = []
        for width, own in _BY_VECTOR_BYTES.items():
            for precision, real in PRECISIONS.items():
                if width == 16 or is_x86 or portable:
                    name = f"measure_{precision}_{width}"
                    words = [f"-DREAL={real}", f"-DMEASURE={name}", f"-DVECTOR_BYTES={width}"]
                    words += own * (not portable) + ["-DCHOOSES"] * (not parts)
                    parts.append(str(Path(folder, f"{name}.o")))
                    subprocess.run([*compiler, *words, "-c", SOURCE, "-o", parts[-1]], check=True)
        subprocess.run([*compiler, "-shared", *parts, "-lm", "-o", target], check=True)


def build_in_place() -> Path:
    for old in SOURCE.parent.glob("matching-*.kernel"):
        old.unlink()
    build(library_path())
    return library_path()
