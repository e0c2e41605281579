"""What surrounds every page: the address, the choice of a set, downloads, and paused work."""

import sys
import threading
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from miml_core import MIMLSVM, Dataset, compare
from miml_core._runtime.files import project_root
from miml_core._runtime.progress import check
from miml_core.catalog import CATALOG
from miml_core.views.names import told_apart
from pages.server.hosting import Server
from pages.server.jobs import Hold
from pages.ui import address, paused, sets, work
from pages.ui.navigation import script
from pages.ui.text import plain
from tests.brute_force import learnable
from tests.pages.reading import (
    as_shown,
    button,
    command,
    control,
    go,
    means,
    noted,
    open_address,
    pick,
    table,
    unexplained,
    url,
)

DATA = learnable(30)


@pytest.mark.parametrize("page", ["sweep", "compare", "neighbors", "metric"])
def test_a_mangled_address_falls_back_to_the_defaults(visit, page):
    keys = "scaling distance folds seed r c r_range fold page order label sample measure"
    test = visit(page, learnable(8), **dict.fromkeys(keys.split(), "-9x"))
    assert not test.error and control(test, "Scaling").value == "standard"
    assert "scaling '-9x'" in noted(test) and "scaling" not in url(test)


def test_an_address_loads_no_code_and_names_no_file(visit, own_file):
    own_file.write_text("open('ran', 'w')")
    own_file.with_name("folds.csv").write_text("bag,fold\n1,1\n2,2\n")
    test = visit("study", learnable(8))
    for link in (
        "neighbors?distance=mine.py:a&left=mine.py:B&right=distance%3Dmine.py:a",
        "neighbors?view=instances&scorer=mine.py:B",
        "compare?algorithms=mine.py:B,miml-knn%2Bmine.py:B,ml-knn&baseline=mine.py:B",
        "sweep?algorithm=mine.py:B&r_range=2,2",
        "sweep?question=noise&grid.algorithm=mine.py:B,ml-knn",
        "predict?labeller=mine.py:B&new=files",
        "data?data_view=audit&auditor=mine.py:B",
    ):
        assert open_address(test, link, folds=2).warning and not test.error, link
    assert not own_file.with_name("ran").exists()
    open_address(test, "compare?algorithms=ml-knn&folds=folds.csv")
    assert test.warning and "folds" not in url(test) and "--folds" not in command(test)
    assert url(go(test, dataset="folds.csv"))["dataset"] == "outfits"


def test_an_unknown_set_says_so_and_a_link_is_followed_after_it(visit):
    test = visit("study", dataset="own-1")
    assert "own-1" in test.warning[0].value and url(test)["dataset"] == "outfits"
    assert control(go(test, dataset="earth"), "Data set").value == "earth"


def test_choices_hold_across_pages_and_a_new_set_starts_from_its_presets(visit):
    test = visit("compare", DATA, algorithms="ml-knn", folds=2)
    control(test, "Bag distance").select("maximal").run()
    before = url(test)
    test.query_params.clear()
    test.switch_page(str(script("study"))).run()
    assert url(test) == before and before["distance"] == "maximal"
    assert url(pick(test, "Data set", "earth")) == {"dataset": "earth", "algorithms": "ml-knn"}


def test_the_file_that_the_server_was_started_with_opens_first(visit):
    server = Server(start=replace(DATA, name="lab data"))
    assert "30 bags" in visit("study", server=server).sidebar.caption[0].value


def test_a_missing_set_is_offered_with_its_terms_and_fetched_only_on_a_click(
    visit, no_downloads, tmp_path
):
    test = visit("sweep", dataset="scene")
    assert (
        CATALOG["scene"].terms in " ".join(test.caption.values) and not (tmp_path / "data").exists()
    )


def test_a_failed_download_waits_for_a_click_and_names_no_path(
    visit, no_downloads, tmp_path, monkeypatch
):
    test = pick(visit("data"), "Data set", "msrc (download)")
    assert str(tmp_path) not in button(test, "Download msrc").help + noted(test)
    [error] = button(test, "Download msrc").click().run().error.values
    assert "$MIML_MIRROR/MSRC" in error and str(tmp_path) not in error

    fetches = []
    monkeypatch.setattr(sets, "load_with_notice", lambda *given, **_: fetches.append(given))
    assert go(test, measure="coverage").error.values == [error] and not fetches


def test_no_fault_shows_a_path_of_the_servers(visit, no_downloads, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "results").write_text("in the way")
    test = visit("compare", DATA, algorithms="ml-knn", folds=2)
    assert "cannot be saved in $MIML_DATA_DIR/results" in noted(test)
    monkeypatch.setenv("MIML_MIRROR", "https://teacher:secret@school.example/sets/")
    places = Path.home(), sys.prefix, project_root(), "https://teacher:secret@school.example/sets"
    for place in places:
        assert str(place) not in plain(f"No such file: '{place}/file'.")
    assert plain("and/or 1/2") == "and/or 1/2"
    config = tomllib.loads((project_root() / ".streamlit" / "config.toml").read_text())
    assert config["client"]["showErrorDetails"] == "none"


def test_slow_choices_wait_for_a_click_while_quick_ones_run(visit, monkeypatch):
    may_finish = threading.Event()

    def held_back(*arguments, fit=MIMLSVM._fit):
        while not may_finish.is_set():
            check()
        fit(*arguments)

    test = visit("compare", DATA, algorithms="ml-knn", folds=2)
    monkeypatch.setattr(paused, "INTERACTIVE_SECONDS", 0.3)
    monkeypatch.setattr(MIMLSVM, "_fit", held_back)
    assert "paused: MIMLSVM" in noted(go(test, algorithms="mimlsvm,ml-knn"))
    assert table(test, "Quality")["Algorithm"].tolist() == ["ML-kNN", "Label prior"]
    may_finish.set()
    button(test, "Run").click().run()
    assert table(test, "Quality")["Algorithm"].tolist() == ["MIMLSVM", "ML-kNN", "Label prior"]


def test_long_work_is_offered_a_subsample_and_a_summary(visit, monkeypatch):
    def hold_on(task):
        return None if address.text("summarize") else Hold(20.0, was_stopped=False)

    monkeypatch.setattr(paused, "INTERACTIVE_SECONDS", 20.0)
    monkeypatch.setattr(work, "hold_on", hold_on)
    random = np.random.default_rng(0)
    data = Dataset(random.normal(size=(200, 9, 5)), random.random((200, 3)) < 0.4)
    test = visit("compare", data, algorithms="ml-knn", folds=2)
    for offer in ("Use only 100", "Summarize each bag by 3"):
        assert not test.dataframe and not unexplained(test) and command(test)[0] == "compare"
        button(test, offer).click().run()
    rows = compare(data.sample(100), ["ml-knn"], folds=2, summarize=3)
    shown = means(table(test, "Quality")["Average precision ↑"])
    assert shown[:1] == as_shown([rows["average_precision"].mean()])
    assert "--sample 100" in " ".join(command(test))


def test_stopped_jobs_leave_the_others_in_view_and_many_are_counted(visit, monkeypatch):
    def stop(word):
        hold = Hold(0.0, was_stopped=True)
        monkeypatch.setattr(work, "hold_on", lambda task: hold if word in task.title else None)

    stop("Citation")
    test = visit("compare", DATA, algorithms="ml-knn,citation-knn", folds=2)
    assert "Stopped: Citation-kNN" in noted(test)
    assert table(test, "Quality")["Algorithm"].tolist() == ["ML-kNN", "Label prior"]
    stop("")
    assert "and 2 more" in noted(open_address(test, "compare"))


def test_long_names_keep_the_part_that_tells_them_apart():
    names = [f"northern forest survey of {year} with corrections" for year in (2019, 2024)]
    names += ["a set with a very long name, first", "a set with a very long name, second", "earth"]
    short = told_apart(names, 21)
    parts = "2019", "2024", "first", "second", "earth"
    assert all(part in name and len(name) <= 21 for part, name in zip(parts, short, strict=True))


@pytest.mark.parametrize(
    "word",
    ["![x](y)", "<b>", "$x$", "**x**", ":smile:", "www.a.example", "a@b.example", "->", "_x_"],
)
def test_words_that_markdown_would_read_become_code(word):
    assert plain(f"The label {word} is fine.") == f"The label ` {word} ` is fine."


def test_a_plus_sign_is_plain_unless_it_would_start_a_list():
    assert (plain("kNN + metric"), plain("+ more")) == ("kNN + metric", "` + ` more")
