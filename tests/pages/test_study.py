"""Pins, and the study that they make."""

import shlex
import time
from dataclasses import replace

from bs4 import BeautifulSoup

from miml_core._runtime.files import data_dir
from miml_core.visitors import Storage, VisitorStore, delete_expired
from miml_core.visitors.studies import Study
from pages.server.hosting import Server
from pages.server.web import new_secret
from tests.brute_force import learnable
from tests.pages.reading import (
    button,
    downloaded_by,
    go,
    open_address,
    texts,
    unexplained,
    url,
)

DATA = learnable(20)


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
    button(open_address(test, "sweep?folds=2&r_range=2,2"), "Pin").click().run()

    test = visit("study", server=Server(), browser=browser, abreast="true")
    assert shown in texts(test, "td") and not unexplained(test)
    test.text_area[1].set_value("<b>Mine</b>").run()
    button(test, "Move down").click().run()
    views = Study.parse(downloaded_by(test, "Commands as TOML")[1].decode()).views
    assert [(view.note, view.command[0]) for view in views] == [
        ("<b>Mine</b>", "sweep"),
        ("", "compare"),
    ]
    report = BeautifulSoup(downloaded_by(test, "Report")[1], "html.parser")
    assert [shlex.split(line.text)[1:] for line in report.select(".facts pre")] == [
        view.command for view in views
    ]
    assert report.select_one(".remark").text == "<b>Mine</b>"
    assert not visit("study").text_area

    store = VisitorStore.of(browser, Storage(days=30))
    store.sets()[address["dataset"]].delete()
    assert shown not in texts(go(test), "td") and len(test.text_area) == 2
    button(test, "Unpin").click().run()
    assert test.text_area.values == [""]
    later = time.time() + 400 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    delete_expired(store.storage)
    assert store.kept("study") is None
