"""From a set without labels to answers, as the pages tell it."""

import json
import re
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from miml_core import Dataset, predict
from miml_core.evaluation import Experiment
from miml_core.labelling import (
    as_decision,
    labeller_for,
    predict_new_bags,
    unlabelled_part,
    with_decisions,
)
from miml_core.visitors import Storage, VisitorStore
from pages.server.web import new_secret
from pages.ui import display, selection, work
from pages.ui.predict import check
from tests.brute_force import learnable, partly_labelled
from tests.pages.reading import (
    button,
    control,
    downloaded_by,
    go,
    ids_in,
    noted,
    part,
    pick,
    said,
    unexplained,
    url,
)

WHOLE = learnable(60)
BARE = Dataset(WHOLE.bags, np.zeros((60, 1)), ["unknown"], labelled=np.zeros(60, bool))


def decide(browser, name, decisions):
    for decision in decisions:
        VisitorStore.of(browser, Storage()).decide(name, {"on": "desk", **decision})


def desk(test):
    [proto] = (each.proto for each in test.get("bidi_component") if each.proto.id.endswith("-desk"))
    return json.loads(proto.json)


@pytest.mark.parametrize("page", ["sweep", "compare", "metric"])
def test_pages_that_need_labels_say_how_many_and_lead_to_predict(visit, page):
    test = visit(page, partly_labelled(WHOLE, 4))
    assert "56 of the 60 bags" in noted(test) and "6 more" in noted(test)
    assert test.get("page_link")[0].proto.page == "predict" and not test.error


@pytest.mark.parametrize(
    ("page", "choices"),
    [("data", {}), ("neighbors", {}), ("neighbors", {"view": "map"}), ("predict", {})],
)
def test_views_that_need_no_labels_work_at_once(visit, page, choices):
    test = visit(page, BARE, selected="3", **choices)
    assert not test.error and not unexplained(test) and len(test.get("bidi_component")) > 1


def test_stored_decisions_count_on_every_page_and_keep_their_source(visit):
    browser = new_secret()
    name = url(visit("study", BARE, browser=browser))["dataset"]
    made = [{"add": label} for label in WHOLE.label_names]
    made += [{"label": {WHOLE.bag_ids[bag]: WHOLE.labels_of(bag)}} for bag in range(30)]
    decide(browser, name, made)
    test = visit(
        "predict", browser=browser, dataset=name, labeller="miml-knn", predict_view="label"
    )
    expected = predict(with_decisions(BARE, made), None, "miml-knn").set_index("bag")
    assert desk(test)["count"] == "30 of 60 labelled" and not unexplained(test)
    for card in desk(test)["cards"]:
        chances = expected.loc[card["id"], WHOLE.label_names].tolist()
        assert card["chances"] == pytest.approx(chances, abs=0.0051)
    assert "learned from 30 labelled bags" in said(test)
    test = pick(test, "Order", "Least certain first")
    assert [card["id"] for card in desk(test)["cards"]] == expected.index[:6].tolist()
    sources = pd.read_csv(BytesIO(downloaded_by(test, "Labels so far")[1])).iloc[:, 2]
    assert sources.fillna("").tolist() == ["person"] * 30 + [""] * 30
    assert control(test, "Its name").set_value(WHOLE.label_names[1]).run().error
    control(test, "Its name").set_value("Oak").run()
    assert desk(test)["labels"][0]["name"] == "Oak"
    assert visit("compare", browser=browser, dataset=name, algorithms="ml-knn", folds=2).dataframe


def test_the_promise_the_filters_and_the_workbook_are_the_librarys(visit):
    data = partly_labelled(learnable(130), 100)
    expected = predict(data, None, "miml-knn", precision=0.8)
    test = visit("predict", data, labeller="miml-knn", precision=0.8, having="label2")
    accepted = expected["accepted"].str.count("label").sum()
    assert accepted and f"{accepted} labels accepted" in noted(test)
    assert test.dataframe[0].value["Accepted"].sum() == accepted and not unexplained(test)
    having = expected["bag"][expected["labels"].str.contains("label2")]
    assert ids_in(part(test, "predictions")) == having[:8].tolist()
    control(test, "Search").set_value(having.iloc[-1]).run()
    assert ids_in(part(test, "predictions")) == [having.iloc[-1]]
    sheets = pd.read_excel(BytesIO(downloaded_by(test, "Excel")[1]), None, engine="openpyxl")
    answers, about = sheets.values()
    assert answers["bag"].astype(str).tolist() == expected["bag"].tolist()
    assert data.only_labelled().digest in about.to_csv()
    assert not {"Folds", "Split"} & {box.label for box in test.selectbox}


def test_a_model_of_another_release_says_so(visit):
    presets = replace(WHOLE.presets, algorithm="miml-knn+calibrated", release="0.2.9")
    assert "saved by release 0.2.9" in noted(visit("predict", replace(WHOLE, presets=presets)))


def test_after_a_persons_label_a_check_makes_the_promise_and_all_labels_has_both(
    visit, monkeypatch
):
    whole, browser = learnable(250), new_secret()
    name = url(visit("study", partly_labelled(whole, 150), browser=browser))["dataset"]
    decide(browser, name, [{"label": {"151": whole.labels_of(150)}}])
    choices = {"labeller": "miml-knn", "precision": 0.7, "predict_view": "answers"}
    test = visit("predict", browser=browser, dataset=name, **choices)
    assert "before a check" in noted(test) and not test.success
    monkeypatch.setattr(check, "SHORTEST_LOOK_SECONDS", np.inf)
    button(button(test, "Check a sample").click().run(), "Yes").click().run()
    assert not unexplained(test) and "answers checked" not in noted(test)
    monkeypatch.setattr(check, "SHORTEST_LOOK_SECONDS", 0)
    for _ in range(60):
        if test.success:
            break
        label = re.search("“(.*)”", test.subheader[-1].value)[1]
        [bag] = ids_in(part(test, "checked"))
        button(test, "Yes" if label in whole.labels_of(whole.find(bag)) else "No").click().run()
    passed = test.success[0].value

    def first_answers(draw_part):
        data = selection.dataset()
        draw_part(
            predict_new_bags(labeller_for(Experiment(data), "miml-knn"), unlabelled_part(data))
        )
        raise display.EndOfPage

    decide(
        browser,
        name,
        [as_decision([("152", 0)], whole.label_names, "unlabelled", 0) | {"on": "check"}],
    )
    assert not go(test).success and button(test, "Undo").click().run().success[0].value == passed
    with monkeypatch.context() as choosing:  # The page stays at the first answers of a choice.
        choosing.setattr(work, "result", lambda _, task, draw_part, **__: first_answers(draw_part))
        assert go(test).success[0].value == passed
    table = pd.read_csv(BytesIO(downloaded_by(go(test), "All labels")[1]))
    sources, by_model = table.iloc[:, 2], table[table.iloc[:, 2] == "model"]
    assert sources[:151].tolist() == ["file"] * 150 + ["person"]
    assert f"**{by_model['labels'].str.count('label').sum()} labels acc" in test.success[0].value


def test_doubtful_labels_cannot_undo_the_desks_work_and_deleting_says_what_goes(visit):
    browser = new_secret()
    name = url(visit("study", partly_labelled(WHOLE, 30), browser=browser))["dataset"]
    decide(browser, name, [{"label": {"50": ["label1"]}}])
    test = visit("data", browser=browser, dataset=name, data_view="audit")
    assert button(test, "Undo").disabled
    assert "labels that you gave to 1 bag" in said(go(test, data_view="upload"))
