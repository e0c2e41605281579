"""The README's ways to start the product, other than `make run`."""

import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.harness import serving

ROOT = Path(__file__).parents[2]


def assert_shows_neighbors(page):
    expect(page.locator(".case img").nth(20)).to_be_attached()
    assert page.evaluate("getComputedStyle(document.documentElement).fontSize") == "15px"


def test_streamlit_runs_a_clone_that_is_not_installed(open_page, tmp_path):
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path], check=True)
    streamlit = [sys.executable, "-m", "streamlit", "run", "app.py"]
    with serving(streamlit, "--server.port", cwd=tmp_path) as server:
        assert_shows_neighbors(open_page(f"{server.url}/neighbors"))
    assert (tmp_path / "miml_core" / "__pycache__").exists(), "it ran another copy"


def test_an_installed_wheel_serves_from_any_folder(open_page, tmp_path, monkeypatch):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
    [source] = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, source], check=True)
    installed = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert installed == {"bin", "miml_core", "miml_explorer"}

    monkeypatch.setenv("PYTHONPATH", str(site))
    where = "from miml_core._runtime.files import project_root; print(project_root())"
    root = subprocess.check_output([sys.executable, "-c", where], cwd=tmp_path, text=True)
    assert Path(root.strip()) == site / "miml_explorer"
    with serving([str(site / "bin" / "miml"), "app"], cwd=tmp_path) as server:
        assert_shows_neighbors(open_page(f"{server.url}/neighbors"))
