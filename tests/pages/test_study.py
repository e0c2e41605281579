"""Ready questions, folds from a file, web pages and pins."""

import shlex
import time
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup

from miml_core import compare, sweep
from miml_core._runtime.files import data_dir
from miml_core.evaluation import Experiment, fold_table
from miml_core.visitors import Storage, VisitorStore, delete_expired
from miml_core.visitors.studies import Study
from pages.server.hosting import Server
from pages.server.web import new_secret
from tests.brute_force import learnable
from tests.pages.reading import (
    button,
    control,
    downloaded_by,
    drawn,
    go,
    means,
    noted,
    texts,
    unexplained,
    url,
)

DATA = learnable()


@pytest.mark.parametrize(
    ("question", "curve", "options"),
    [
        (
            "size",
            "Pooled logistic",
            {"algorithm": "pooled-logistic", "grid": {"training_size": [25, 31, 39, 48, 60]}},
        ),
        (
            "noise",
            "Label prior",
            {"algorithm": "label-prior", "grid": {"label_noise": [0, 0.1, 0.2, 0.4, 0.6]}},
        ),
        (
            "distance",
            "scaling = Unit length",
            {
                "scaling": "unit",
                "grid": {"distance": ["average", "maximal", "minimal", "minmax", "chamfer"]},
            },
        ),
    ],
)
def test_a_ready_question_draws_the_librarys_curves(visit, question, curve, options):
    test = visit("sweep", DATA, folds=3)
    assert control(test, "Question").options[0] == "r and c"
    control(test, "Question").set_value(question).run()
    cells = sweep(DATA, folds=3, **options).groupby(list(options["grid"]), sort=False)[
        "hamming_loss"
    ]
    *bands, line = [
        one for one in drawn(test, "curves") if (one["name"], one["yaxis"]) == (curve, "y")
    ]
    np.testing.assert_allclose(line["y"], cells.mean())
    assert len(bands) == (question != "distance") and not unexplained(test)
    for band in bands:
        np.testing.assert_allclose(band["y"][:5], cells.mean() + cells.std())


def test_uploaded_folds_are_used_and_stay_with_their_browser(visit):
    table = fold_table(Experiment(DATA, folds=4, seed=9)).to_csv(index=False)
    test = visit("compare", DATA, browser=(browser := new_secret()), algorithms="ml-knn")
    test.file_uploader[0].set_value(
        ("bad.csv", table.replace("\n5,", "\nzebra,").encode(), "text/csv")
    ).run()
    assert "zebra" in test.error[0].value and "folds" not in url(test)
    test.file_uploader[0].set_value(("mine.csv", table.encode(), "text/csv")).run()
    again = visit("compare", browser=browser, **url(test))
    expected = compare(DATA, "ml-knn", folds=4, seed=9)["average_precision"].mean()
    assert means(again.dataframe[0].value["Average precision ↑"])[0] == round(expected, 3)
    assert "--folds mine.csv" in again.code[0].value
    assert "only in the browser" in noted(visit("compare", DATA, folds=url(test)["folds"]))
    address = url(again)
    assert not unexplained(again)
    assert "folds" not in url(button(again, "Delete these folds").click().run())
    assert "only in the browser" in noted(visit("compare", browser=browser, **address))


def test_pinned_predictions_go_with_the_set_that_they_label(visit):
    own = VisitorStore.of(browser := new_secret(), Storage(days=30))
    new = own.add(replace(DATA, bag_ids=[f"secret{n}" for n in range(len(DATA))]), [])
    test = visit("predict", DATA, browser=browser, new=new.id, labeller="miml-knn", folds=2)
    button(test, "Pin").click().run()
    delete_expired(own.storage)
    assert len(list((data_dir() / "uploads").glob(f"{new.owner}.pin-*"))) == 1
    assert "#secret" in "".join(texts(visit("study", browser=browser), ".id"))
    new.delete()
    assert not list((data_dir() / "uploads").glob(f"{new.owner}.pin-*"))
    assert not texts(visit("study", browser=browser), ".id")


def test_pins_are_ordered_annotated_downloaded_and_outlast_the_server(visit, monkeypatch):
    test = visit("compare", DATA, browser=(browser := new_secret()), algorithms="ml-knn", folds=2)
    shown, address = test.dataframe[0].value["Average precision ↑"][0], url(test)
    button(test, "Pin").click().run()
    button(visit("sweep", browser=browser, **address), "Pin").click().run()

    test = visit("study", server=Server(), browser=browser, abreast="true")
    assert shown in texts(test, "td") and not unexplained(test)
    test.text_area[1].set_value("<b>Mine</b>").run()
    button(test, "Later").click().run()
    views = Study.parse(downloaded_by(test, "TOML")[1].decode()).views
    assert [(one.note, one.command[0]) for one in views] == [
        ("<b>Mine</b>", "sweep"),
        ("", "compare"),
    ]
    report = BeautifulSoup(downloaded_by(test, "Report")[1], "html.parser")
    assert [shlex.split(one.text)[1:] for one in report.select(".facts pre")] == [
        one.command for one in views
    ]
    assert report.select_one(".remark").text == "<b>Mine</b>"
    assert "Nothing is pinned" in noted(visit("study"))

    store = VisitorStore.of(browser, Storage(days=30))
    store.sets()[address["dataset"]].delete()
    assert shown not in texts(go(test), "td") and len(test.text_area) == 2
    button(test, "Unpin").click().run()
    assert [one.value for one in test.text_area] == [""]
    later = time.time() + 400 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    delete_expired(store.storage)
    assert store.kept("study") is None
