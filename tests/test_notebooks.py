"""The notebooks under docs/ run in a real kernel, and show what their prose says."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "docs").glob("*.ipynb"))
CHART = "application/vnd.plotly.v1+json"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a notebook with this Python and this checkout, and with nothing to download from."""
    for variable in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "MIML_MIRROR"):
        (tmp_path / variable).mkdir()
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.delenv("PLOTLY_RENDERER", raising=False)
    (folder := tmp_path / "notebook").mkdir()

    def outputs_of(name):
        notebook = nbformat.read(ROOT / "docs" / name, 4)
        NotebookClient(notebook, timeout=300).execute(cwd=folder)
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert [output.text for output in outputs if output.get("name") == "stderr"] == []
        assert list(folder.iterdir()) == [], "it leaves files beside itself"
        return outputs

    return outputs_of


def shown(outputs, kind):
    return [output.data[kind] for output in outputs if kind in output.get("data", {})]


def text_of(outputs):
    printed = "".join(output.get("text", "") for output in outputs)
    return "\n".join([printed, *shown(outputs, "text/plain")])


def figures(pattern, text):
    found = re.search(pattern, text, re.M)
    assert found, pattern
    return [float(figure) for figure in found.groups()]


@pytest.mark.slow
def test_the_tour_goes_from_a_picture_to_predictions(run):
    outputs = run("library-tour.ipynb")
    text = text_of(outputs)

    assert len(shown(outputs, "image/png")) == 4
    (chart,) = shown(outputs, CHART)
    assert [curve["name"] for curve in chart["data"]] == ["2", "5", "10"]
    assert figures(r"^At distance (\S+):", text) == figures(r"\) / 8 = (\S+)$", text)
    prior, plain, learned = figures(r"^average_precision +(\S+) +(\S+) +(\S+)$", text)
    assert prior + 0.3 < plain < learned - 0.03
    best, nested = figures(r"^Best of the sweep: (\S+) .*\nNested estimate: (\S+)", text)
    assert nested == pytest.approx(best, abs=0.02)
    assert figures(r"exactly the right labels: (\d) of 5", text)[0] >= 4


@pytest.mark.slow
def test_an_own_algorithm_is_tested_tuned_and_run_by_the_command(run):
    outputs = run("own-algorithm.ipynb")
    text = text_of(outputs)

    assert "Refused: k must be a whole number of at least 1, not 0." in text
    assert "Agrees with brute force on 100 problems." in text
    assert figures(r"planted mistake shows on (\d+) of 100", text)[0] > 50
    assert re.search(r"^instance order +True +False$", text, re.M)
    (chart,) = shown(outputs, CHART)
    assert [float(curve["name"]) for curve in chart["data"]] == [1, 8, 24]
    assert figures(r"^Weighted vote, tuned: (\S+)", text)[0] > 0.8
    assert re.search(r"^Weighted vote \+ metric +0\.\d+ ±", text, re.M)
    assert "Weighted vote: k = 25," in text


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_a_notebook_is_stored_without_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_a_notebooks_links_lead_somewhere(path):
    cells = nbformat.read(path, 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", prose)
    assert links
    for file, anchor in links:
        headings = re.findall(r"^#+ (.*)", (path.parent / file).read_text("utf-8"), re.M)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
