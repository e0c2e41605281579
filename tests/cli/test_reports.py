"""Web pages, studies, and their check."""

import csv
import shlex
from base64 import b64decode
from dataclasses import replace
from hashlib import sha256
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from miml_core import compare, sweep, write_dataset
from miml_core._runtime.wording import fixed
from miml_core.cli import report
from miml_core.evaluation import comparison
from miml_core.views.writers import document
from miml_core.visitors.studies import Study, StudyView
from tests.brute_force import learnable, partly_labelled

HOSTILE = '</script><img src=x onerror="alert(1)">'
VIEWS = [
    "sweep --grid training_size=30,45",
    "compare --algorithms ml-knn --against ml-knn --measure hamming_loss",
    "rank --algorithms miml-knn,ml-knn",
    "neighbors --bag 3 --without 1 --r 2",
    "neighbors --atlas --right euclidean,distance=maximal",
    "instances --bag 3",
    "predict --trial --algorithm miml-knn --precision 0.8",
    "audit",
]


@pytest.fixture(autouse=True)
def without_the_chart_library(monkeypatch):
    """Spare writing and parsing its 5 MB. The browser tests draw the charts."""
    monkeypatch.setattr(document, "get_plotlyjs", str)


def soup(path):
    return BeautifulSoup(Path(path).read_text("utf-8"), "html.parser")


def study(folder, *commands):
    views = [StudyView(HOSTILE, one.split()) for one in commands]
    write_dataset(learnable(), folder / "set.miml")
    (path := folder / "study.toml").write_text(Study(HOSTILE, views).as_toml())
    return path


@pytest.mark.parametrize("command", VIEWS)
def test_a_view_says_what_made_it_keeps_text_as_text_and_checks(miml, tmp_path, command):
    data = replace(learnable(), label_names=[HOSTILE, "b", "c"], name=HOSTILE, terms="For tests.")
    [file], page = write_dataset(data, tmp_path / "set.miml"), tmp_path / "view.html"
    name, *flags = command.split()
    words = [name, file, "--folds", 2, *flags]
    status, _, errors = miml(*words, "--html", page, "--csv")
    assert status == 0, errors
    found = soup(page)
    facts = found.select_one(".facts").text
    assert name == "predict" or data.digest in facts  # a trial has the digests of its two parts
    assert all(one in facts for one in ("For tests.", "seed 0", "numpy", HOSTILE))
    assert sorted(found.select_one(".facts pre").text.split()) == sorted(map(str, ["miml", *words]))
    assert not found.select("[onerror], script[src], link")
    assert miml("report", page, "--check")[0] == 0


def test_the_figures_are_the_librarys_and_a_changed_one_is_listed(miml, file, tmp_path):
    page, place = tmp_path / "view.html", "Quality, MIML-kNN, Average precision ↑"
    miml("compare", file, "--algorithms", "miml-knn", "--folds", 3, "--html", page)
    cell = soup(page).find(attrs={"data-place": place}).text
    assert cell.startswith(
        fixed(compare(learnable(), "miml-knn", folds=3)["average_precision"].mean())
    )
    page.write_text(page.read_text("utf-8").replace(f">{cell}<", ">0.999<"), "utf-8")
    status, out, _ = miml("report", page, "--check")
    assert (status, out) == (1, f"View 1, {place}: 0.999 in the report, {cell} now\n")
    write_dataset(learnable(seed=1), file)
    assert "Data, digest" in miml("report", page, "--check")[1]


def test_the_neighbors_of_unlabelled_bags_can_be_saved(miml, tmp_path):
    [file] = write_dataset(partly_labelled(learnable(30), 0), tmp_path / "set.miml")
    assert miml("neighbors", file, "--html", tmp_path / "view.html")[0] == 0
    assert soup(tmp_path / "view.html").find(attrs={"data-place": "Bag 1"})
    assert miml("report", tmp_path / "view.html", "--check")[0] == 0


def test_a_table_downloads_and_the_grid_is_named(miml, file, tmp_path):
    words = "compare", file, "--algorithms", "ml-knn+tuned", "--grid", "k=3,7", "--folds", 2
    latex = miml(*words, "--latex", "--html", tmp_path / "view.html")[1]
    page = soup(tmp_path / "view.html")

    def download(name):
        return b64decode(page.find(download=name)["href"].partition(",")[2]).decode("utf-8-sig")

    shown = [[cell.text for cell in row] for row in page.find("table").find_all("tr")]
    assert list(csv.reader(StringIO(download("Quality.csv")))) == shown
    assert download("Quality.tex") == latex and "k = 3, 7" in page.select_one(".facts").text


def test_settings_get_a_column_each_and_saved_folds_are_read_back(miml, file, tmp_path):
    flags = "--grid", "training_size=30,60", "--grid", "Label-Noise=0,20%", "--csv"
    miml("compare", file, "--algorithms=ml-knn", "--folds=3", "--save-folds", tmp_path / "F.csv")
    rows = pd.read_csv(StringIO(miml("sweep", file, *flags, "--folds", tmp_path / "F.csv")[1]))
    grid = {"training_size": [30, 60], "label_noise": [0, 0.2]}
    expected = sweep(learnable(), grid=grid, folds=3).sort_values([*grid, "fold"])
    columns = [*grid, "fold", "average_precision"]
    assert rows[columns].to_numpy() == pytest.approx(expected[columns].to_numpy())
    status, _, errors = miml(
        "compare", file, "--folds", tmp_path / "F.csv", "--save-folds", tmp_path / "F.csv"
    )
    assert status == 1 and "is being read" in errors


def test_a_study_is_one_page_and_goes_on_where_it_stopped(miml, tmp_path, monkeypatch):
    path = study(
        tmp_path,
        "miml rank set.miml --algorithms ml-knn --folds 3 --seed 77 --jobs 1",
        "audit set.miml",
    )
    calls, score = [], comparison.fit_and_score

    def interrupted_once(*given):
        calls.append(given)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return score(*given)

    monkeypatch.setattr(comparison, "fit_and_score", interrupted_once)
    assert miml("report", path)[0] == 130 and not (tmp_path / "study.html").exists()
    assert miml("report", path)[0] == 0 and len(calls) == 3 + 1
    found = soup(tmp_path / "study.html")
    assert [one.text for one in found.select("h1, section > .remark")] == [HOSTILE] * 3
    assert miml("report", tmp_path / "study.html", "--check")[0] == 0 and len(calls) == 4 + 3


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("convert set.miml out.csv", "invalid choice: 'convert'"),
        ("compare set.miml --save-folds out.csv", "cannot have --save-folds"),
        ("predict set.miml --output=out.csv", "cannot have --output"),
        ("compare set.miml --html out.html", "cannot have --html"),
        ("neighbors set.miml --save-atlas out.csv", "cannot have --save-atlas"),
        ("predict set.miml --save out.miml", "cannot have --save"),
        ("audit set.miml --apply set.miml", "cannot have --apply"),
        ("compare set.miml --jobs 0", "--jobs must be"),
        ("compare set.miml --scheduler 127.0.0.1:1", "cannot have --scheduler"),
        ("compare set.miml --help", "cannot have --help"),
        ("compare set.miml --folds 2 ; touch out.csv", "cannot have ;"),
        ("compare set.miml --algorithms out.py:Mine", "never loads code"),
        ("compare set.miml --set out.py:Mine.k=1", "out.py:Mine"),
        ("compare set.miml --against out.py:Mine", "out.py:Mine"),
        ("compare set.miml --set mimlsvm.distance=out.py:far", "never loads code"),
        ("sweep set.miml --grid metric=out.py:Mine", "never loads code"),
        ("sweep set.miml --grid distance=out.py:far", "never loads code"),
        ("compare set.miml --generator out.py:embed", "never loads code"),
        ("neighbors set.miml --left out.py:Mine", "never loads code"),
    ],
)
def test_a_study_only_computes_views(miml, tmp_path, monkeypatch, command, words):
    monkeypatch.chdir(tmp_path)
    Path("out.py").write_text("open('out.csv', 'w')")
    status, _, errors = miml("report", study(tmp_path, "sweep set.miml", command))
    assert status == 1 and errors.startswith("miml: error: View 2") and words in errors
    assert {one.name for one in tmp_path.iterdir()} == {"out.py", "set.miml", "study.toml"}


def test_a_check_loads_only_the_code_that_it_is_given(miml, file, own_file):
    own = "--distance", "mine.py:between_means"
    assert (
        miml(
            "audit", file, "--algorithm=ml-knn", "--sample=30", "--folds=2", *own, "--html=a.html"
        )[0]
        == 0
    )
    status, _, errors = miml("report", "a.html", "--check")
    assert status == 1 and "never loads code" in errors
    page = soup("a.html")
    assert sha256(own_file.read_bytes()).hexdigest() in page.select_one(".facts").text
    offered = shlex.split(page.select_one("footer code").text.replace("THIS_FILE", "a"))[1:]
    assert miml(*offered)[0] == 0
    own_file.write_text(own_file.read_text() + "# An edit.\n")
    status, out, _ = miml(*offered)
    assert status == 1 and "mine.py:between_means, SHA-256 digest" in out


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("title = oops", "not TOML"),
        ('title = "x"', "[[view]]"),
        ('[view]\ncommand = "sweep outfits"', "[[view]]"),
        ('[[view]]\ncomand = "sweep outfits"', "'comand'"),
        ('[[view]]\ncommand = "sweep \'outfits"', "cannot be read"),
    ],
)
def test_a_faulty_study_is_explained(miml, tmp_path, text, words):
    (tmp_path / "study.toml").write_text(text)
    status, _, errors = miml("report", tmp_path / "study.toml")
    assert status == 1 and words in errors


def test_any_note_and_word_survives_the_toml():
    own = Study('"a"\\', [StudyView("é\n\x7f😀\t", ["sweep", "my 'set'\\.csv", "--r=2,4"])])
    assert Study.parse(own.as_toml()) == own


def test_the_example_study_has_commands_that_parse():
    views = Study.parse((Path(__file__).parents[2] / "docs/papers.toml").read_text()).views
    sets = {report.parsed_view(view.command, Path())[0].data[0] for view in views}
    assert sets == {"scene", "reuters", "corel"}
