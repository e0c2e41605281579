"""The manual: its guides can be followed, its links lead somewhere, and its site builds."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from miml_core.cli import main
from miml_core.cli.parser import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]


def run_command(words):
    match words:
        case ["python", script]:
            runpy.run_path(str(ROOT / script), run_name="__main__")
        case ["miml", "app", *_]:  # The browser tests serve.
            assert all(Path(data).exists() for data in build_parser().parse_args(words[1:]).data)
        case ["miml", *arguments]:
            assert main(arguments) == 0, words
        case _:
            pytest.fail(f"A reader could not run {words}")


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    """Do all that a page's code blocks say, in an empty folder. Give the names and the output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(page):
        names = {"__name__": "guide"}
        text = (ROOT / "docs" / page).read_text("utf-8")
        for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
            if language == "sh":
                for line in code.splitlines():
                    run_command(shlex.split(line))
            elif code.startswith("# mine.py"):
                with Path("mine.py").open("a") as file:
                    file.write(code)
            else:
                exec(code, names)
        return names, capsys.readouterr().out

    yield run
    sys.modules.pop("mine", None)


@pytest.mark.slow
def test_from_photos_to_the_three_answers(follow):
    names, output = follow("own-data.md")
    assert len(names["data"]) == 200 and list(names["data"].details) == ["palette"]
    assert output.count("neighbors share") >= 3 and output.count("The bag ") >= 2
    assert "to blame" in Path("mistakes.html").read_text("utf-8")


@pytest.mark.slow
def test_exploring_parameters(follow):
    names, _ = follow("parameters.md")
    means = names["rows"].groupby(["r", "c"])["average_precision"].mean()
    assert means[10, 20] - means[2, 20] < means[10, 0] - means[2, 0], "r = 2 catches up"


@pytest.mark.slow
def test_teaching_a_class(follow):
    follow("teaching.md")
    sizes = [Path(f"lesson{name}.html").stat().st_size for name in ("", "-with-answers")]
    assert sizes[0] < sizes[1] < 8e6


@pytest.mark.slow
def test_testing_an_own_method(follow):
    names, output = follow("own-method.md")
    assert names["rows"].groupby("algorithm")["average_precision"].mean().min() > 0.8
    assert r"\toprule" in output and Path("whitening.html").exists()


@pytest.mark.slow
def test_labelling_a_set(follow):
    follow("labelling.md")
    assert len(pd.read_excel("predictions.xlsx", engine="openpyxl")) == 200
    assert len(pd.read_csv("more.csv")) == 200


def test_the_librarys_examples_say_what_is_true(follow):
    names, output = follow("library.md")
    assert "[[ True False]]" in output
    assert names["moves"].distance == pytest.approx(1)


@pytest.mark.slow
def test_the_site_has_the_reference_and_the_lesson(tmp_path):
    without_installing = ["--assume-old=.venv/.dev", f"BIN={Path(sys.executable).parent}"]
    subprocess.run(["make", "docs", f"SITE={tmp_path}", *without_installing], cwd=ROOT, check=True)
    assert "count_twice" in (tmp_path / "docs/site/library.html").read_text("utf-8")
    assert "--label-columns" in (tmp_path / "docs/site/command.html").read_text("utf-8")
    assert "maxsim" in (tmp_path / "searchindex.js").read_text("utf-8")
    assert (tmp_path / "index.html").exists() and (tmp_path / "lesson.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
