"""The compiled kernel: that it is there, safe, and gives NumPy's neighbors."""

import ctypes
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from miml_core import bag_distances
from miml_core._runtime.progress import watching
from miml_core.neighbors.distances import compiled, compiling
from miml_core.neighbors.search import nearest_others
from tests import brute_force

ROOT = Path(__file__).parents[2]
needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")


@needs_compiler
def test_the_install_built_it_and_narrow_bags_go_there(monkeypatch):
    monkeypatch.delenv("MIML_KERNEL", raising=False)
    assert compiled.describe_kernel().startswith("compiled")
    calls, pooled = [], compiled.Kernel.pooled
    monkeypatch.setattr(compiled.Kernel, "pooled", lambda *given: calls.append(1) or pooled(*given))
    bag_distances(np.random.default_rng(0).normal(size=(30, 2, 300)))
    assert not calls
    bag_distances(brute_force.awkward_bags("single"))
    assert calls


@pytest.mark.parametrize("kind", brute_force.KINDS)
@pytest.mark.parametrize("case", brute_force.CASES)
def test_numpy_gives_the_same_neighbors(case, kind, monkeypatch):
    bags = brute_force.awkward_bags(case, 100)
    ours = nearest_others(bags, 20, kind)
    monkeypatch.setenv("MIML_KERNEL", "numpy")
    assert compiled.describe_kernel().startswith("NumPy")
    assert (nearest_others(bags, 20, kind).indices == ours.indices).all()


def checked(path, widths, **environment):
    done = subprocess.run(
        [sys.executable, "-m", "tests.neighbors.kernel_check", path, *map(str, widths)],
        env=os.environ | environment,
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "checked\n", done.stderr[-3000:]


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_both_compilers_build_it_right_for_every_width_that_runs_here(
    compiler, tmp_path, monkeypatch
):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    monkeypatch.setenv("CC", compiler)
    compiling.build(path := tmp_path / "kernel.so", ["-Werror"])
    widest = ctypes.CDLL(path).vector_bytes()
    checked(path, [width for width in (16, 32, 64) if width <= widest])


@pytest.mark.slow
@needs_compiler
@pytest.mark.skipif(sys.platform != "linux", reason="the sanitizer is preloaded as on Linux")
def test_every_width_is_right_under_the_address_sanitizer(tmp_path):
    compiling.build(tmp_path / "kernel.so", ["-O1", "-fsanitize=address"], portable=True)
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    checked(tmp_path / "kernel.so", (16, 32, 64), LD_PRELOAD=runtime, ASAN_OPTIONS="detect_leaks=0")


@pytest.mark.slow
def test_without_a_compiler_the_install_succeeds_and_says_so(tmp_path):
    leave_out = shutil.ignore_patterns(".venv", ".git", "*cache*", "tests", "docs")
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=lambda *at: leave_out(*at) - {"cache.py"}
    )
    build = [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, source]
    subprocess.run(build, env=os.environ | {"CC": "no-such-compiler"}, check=True)
    [wheel] = tmp_path.glob("*-none-any.whl")
    zipfile.ZipFile(wheel).extractall(installed := tmp_path / "installed")
    said = subprocess.check_output([sys.executable, "-m", "miml_core", "--version"], cwd=installed)
    assert b"NumPy, as none was built" in said


def test_progress_comes_in_plain_numbers():
    shares = []
    with watching(lambda task, share: shares.append(share)):
        bag_distances(brute_force.awkward_bags("ragged", 900))
    assert {type(share) for share in shares} == {float}
