"""The product as `pip install` delivers it, run from a folder outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.harness import serving

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_miml_app_serves_the_bundled_data(open_page, tmp_path, monkeypatch, origin):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if origin == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        [source] = tmp_path.glob("*.whl")
    else:
        source = f"git+{ROOT.as_uri()}"
    site = tmp_path / "site"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, source], check=True)
    installed = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert installed == {"bin", "miml_core", "miml_explorer"}

    monkeypatch.setenv("PYTHONPATH", str(site))
    where = "from miml_core._runtime.files import project_root; print(project_root())"
    root = subprocess.check_output([sys.executable, "-c", where], cwd=tmp_path, text=True)
    assert Path(root.strip()) == site / "miml_explorer"
    with serving([str(site / "bin" / "miml"), "app"], cwd=tmp_path) as server:
        page = open_page(f"{server.url}/neighbors")
        expect(page.locator(".case img")).to_have_count(35)
        assert page.evaluate("getComputedStyle(document.documentElement).fontSize") == "15px"
