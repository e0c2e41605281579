"""`make run` says what to do after a failed try, and works once that is done.

The environments are real. The project in them is a tiny one that installs without a network.
"""

import os
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("make"), reason="needs make")]

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = r"""
import zipfile

FILES = {
    "tiny.py": "def main(): print('the app runs')",
    "tiny-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n",
    "tiny-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tiny-1.dist-info/entry_points.txt": "[console_scripts]\nmiml = tiny:main\n",
    "tiny-1.dist-info/RECORD": "",
}

def build_editable(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{folder}/tiny-1-py3-none-any.whl", "w") as wheel:
        for name, text in FILES.items():
            wheel.writestr(name, text)
    return "tiny-1-py3-none-any.whl"
"""
OLD_PYTHON = f'exec "{sys.executable}" -c "import sys; sys.version_info = (3, 10, 9); $2"'
# As on Debian without python3-venv: the environment is made, and then pip is found missing.
PYTHON_WITHOUT_PIP = (
    f'[ "$2" = venv ] && {{ "{sys.executable}" "$@" --without-pip; exit 1; }}\n'
    f'exec "{sys.executable}" "$@"'
)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "Makefile", ".")
    Path("requirements.txt").touch()
    Path("pyproject.toml").write_text(PYPROJECT)
    Path("backend.py").write_text(BACKEND)


def script(path, text):
    Path(path).unlink(missing_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o755)
    return path


def make(*words, python=sys.executable):
    environment = {"PATH": os.environ["PATH"], "PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1"}
    command = ["make", *words, f"PYTHON={python}"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def failure(python=sys.executable):
    run = make("run", python=python)
    assert run.returncode != 0
    return run.stderr


def test_after_a_python_without_pip():
    assert "apt install python3-venv" in failure(script("./python", PYTHON_WITHOUT_PIP))
    assert Path(".venv/bin/python").exists()
    assert "the app runs" in make("run").stdout
    again = make("run").stdout
    assert "the app runs" in again and "Installing" not in again


def test_too_old_a_python_is_named_before_anything_is_made():
    oldest = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    for python in (script("./python", OLD_PYTHON), "./missing"):
        message = failure(python)
        assert f"needs Python {oldest.removeprefix('>=')} or later" in message
        assert "make run PYTHON=" in message
    assert not Path(".venv").exists()


def test_an_environment_with_too_old_a_python_is_set_up_again():
    venv.create(".venv", symlinks=True)
    script(".venv/bin/python", OLD_PYTHON.replace("$2", "${2#import pip; }"))
    assert "the app runs" in make("run").stdout


def test_after_a_failed_install_and_after_the_interpreter_has_gone():
    Path("backend.py").write_text("raise SystemExit(1)")
    assert "then run make again" in failure()
    Path("backend.py").write_text(BACKEND + "\n")
    assert "the app runs" in make("run").stdout
    Path(".venv/bin/python").unlink()
    Path(".venv/bin/python").symlink_to("gone")
    assert "the app runs" in make("run").stdout
