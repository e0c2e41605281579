"""From a set without labels to answers, as the pages tell it."""

import json
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from miml_core import Dataset, predict
from miml_core.labelling import with_decisions
from pages.ui.server.shelf import Shelf
from pages.ui.server.web import new_secret
from tests.brute_force import learnable, partly_labelled
from tests.pages.reading import control, downloaded_by, ids_in, noted, part, pick, unexplained, url

WHOLE = learnable(150)
BARE = Dataset(WHOLE.bags, np.zeros((150, 1)), ["unknown"], labelled=np.zeros(150, bool))


def desk(test):
    [found] = (one.proto for one in test.get("bidi_component") if one.proto.id.endswith("-desk"))
    return json.loads(found.json)


@pytest.mark.parametrize("page", ["sweep", "compare", "metric"])
def test_pages_that_need_labels_say_how_many_and_lead_to_predict(visit, page):
    test = visit(page, partly_labelled(WHOLE, 4))
    assert "146 of the 150 bags have no labels yet. Learning starts once 6 more" in noted(test)
    assert "Label them on Predict" in test.get("page_link")[0].proto.label and not test.error


@pytest.mark.parametrize(
    ("page", "choices"),
    [("data", {}), ("neighbors", {}), ("neighbors", {"view": "map"}), ("predict", {})],
)
def test_views_that_need_no_labels_work_at_once(visit, page, choices):
    test = visit(page, BARE, selected="3", **choices)
    assert not test.error and not unexplained(test) and len(test.get("bidi_component")) > 1


def test_stored_decisions_count_on_every_page_and_keep_their_source(visit):
    browser = new_secret()
    name = url(visit("predict", BARE, browser=browser))["dataset"]
    made = [{"add": label} for label in WHOLE.label_names]
    made += [{"label": {WHOLE.bag_ids[bag]: WHOLE.labels_of(bag)}} for bag in range(30)]
    Shelf(browser).change_decisions(name, lambda _: made)
    test = visit("predict", browser=browser, dataset=name)
    expected = predict(with_decisions(BARE, made)).set_index("bag")
    assert desk(test)["count"] == "30 of 150 labelled" and not unexplained(test)
    for card in desk(test)["cards"]:
        chances = expected.loc[card["id"], WHOLE.label_names].tolist()
        assert card["chances"] == pytest.approx(chances, abs=0.0051)
    assert "the held-out average precision changes by" in noted(test)
    test = pick(test, "Order", "Least certain first")
    assert [card["id"] for card in desk(test)["cards"]] == expected.index[:6].tolist()
    sources = pd.read_csv(BytesIO(downloaded_by(test, "All labels")[1])).iloc[:, 2]
    assert sources.fillna("").tolist() == ["person"] * 30 + [""] * 120
    control(test, "Its name").set_value("Oak").run()
    assert desk(test)["labels"][0]["name"] == "Oak"
    assert visit("sweep", browser=browser, dataset=name).get("plotly_chart")


def test_the_promise_the_filters_and_the_workbook_are_the_librarys(visit):
    data = partly_labelled(WHOLE, 100)
    expected = predict(data, None, "set-kernel", precision=0.9)
    test = visit("predict", data, labeller="set-kernel", precision=0.9, having="label2")
    accepted = expected["accepted"].str.count("label").sum()
    assert accepted and f"**{accepted} labels accepted" in test.success[0].value
    assert test.dataframe[0].value["Accepted"].sum() == accepted and not unexplained(test)
    having = expected["bag"][expected["labels"].str.contains("label2")]
    assert ids_in(part(test, "predictions")) == having[:8].tolist()
    control(test, "Search").set_value(having.iloc[-1]).run()
    assert ids_in(part(test, "predictions")) == [having.iloc[-1]]
    sheets = pd.read_excel(BytesIO(downloaded_by(test, "Excel")[1]), None, engine="calamine")
    answers, about = sheets.values()
    assert answers["bag"].astype(str).tolist() == expected["bag"].tolist()
    assert data.only_labelled().digest in about.to_csv()
    assert not {"Folds", "Split"} & {one.label for one in test.selectbox}


def test_a_model_of_another_release_says_so(visit):
    presets = replace(WHOLE.presets, algorithm="miml-knn+calibrated", release="0.2.9")
    assert "saved by release 0.2.9" in noted(visit("predict", replace(WHOLE, presets=presets)))
