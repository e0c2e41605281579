"""Whatever was clicked before, a page shows what a fresh load of its address shows."""

import json
import os
import re
from random import Random

import pytest

from pages.server.hosting import Server, Tab
from pages.ui import controls
from pages.ui.session import Session
from tests.pages.reading import control, follow, found, go, markup, said, url

STEPS, STEPS_BETWEEN_CHECKS = 12, 4
# Each of these would start minutes of work, or shows times, which differ from run to run.
LEFT_ALONE = re.compile(
    r"tuned|Ensemble|Boost|fast|[Nn]etwork|forest|Across|Time|DINO|Nested|Repeats"
)
BUNDLED = "earth", "outfits"
KINDS = ("selectbox", "segmented_control", "slider", "number_input", "toggle", "checkbox")


def shown(test):
    assert not test.exception
    kinds = (*KINDS, "multiselect", "text_input", "metric")
    charts = (json.loads(each.proto.spec)["data"] for each in test.get("plotly_chart"))
    return {
        "words": [
            said(test),
            markup(test),
            *(each.value for each in (*test.subheader, *test.code)),
        ],
        "tables": [each.value.to_csv() for each in test.dataframe],
        "charts": [
            [(each.get("x"), each.get("y"), each.get("z")) for each in traces] for traces in charts
        ],
        "controls": [
            (each.label, str(each.value)) for kind in kinds for each in getattr(test, kind)
        ],
    }


def use_a_control(test, chance):
    buttons = [each for each in test.main.button if re.match("Next|Shuffle|All test", each.label)]
    widgets = [each for kind in KINDS for each in getattr(test.main, kind)] + buttons
    widgets = [each for each in widgets if not (each.disabled or LEFT_ALONE.search(each.label))]
    if (cards := found(test, "button.card[data-pick]")) and chance.random() < 0.25:
        return follow(test, chance.choice(cards))
    widget = chance.choice(widgets)
    if hasattr(widget, "options") and widget.options:
        titles = [each for each in widget.options[:5] if not LEFT_ALONE.search(each)]
        title = chance.choice(titles or widget.options)
        if widget.type == "selectbox":
            widget.select_index(widget.options.index(title))
        else:
            widget.set_value(title)
    elif widget.type == "button":
        widget.click()
    elif isinstance(widget.value, bool):
        widget.set_value(not widget.value)
    elif isinstance(widget.value, tuple):
        widget.set_value((widget.value[0], widget.value[0]))
    else:
        widget.set_value(max(type(widget.value)(widget.min), widget.value - 1))
    return test.run()


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["data", "sweep", "compare", "neighbors", "metric", "predict", "papers"]
)
def test_a_walk_ends_where_its_address_leads(visit, page, no_downloads):
    chance = Random(f"{page}{os.environ.get('MIML_WALK_SEED', '')}")
    small = {"folds": 2, "sample": 60}
    test = visit(page, dataset="earth", **small)
    history = [url(test)]
    for number in range(1, STEPS + 1):
        roll = chance.random()
        if roll < 0.15 and len(history) > 1:
            go(test, **dict.fromkeys(history.pop()) | history.pop())
        elif roll < 0.25:
            go(test, **dict.fromkeys(url(test)) | small | {"dataset": chance.choice(BUNDLED)})
        elif roll < 0.35 and any(each.label == "Scaling" for each in test.selectbox):
            control(test, "Scaling").select(chance.choice(["minmax", "standard"])).run()
        else:
            use_a_control(test, chance)
        history.append(url(test))
        if number % STEPS_BETWEEN_CHECKS == 0:
            assert shown(test) == shown(visit(page, **url(test))), history


def test_a_widget_that_resends_an_old_value_changes_nothing(monkeypatch):
    sent = {"session": Session(Server(), Tab("browser", "tab"))}
    monkeypatch.setattr(controls.st, "session_state", sent)
    picks = []
    old = controls.showing("Data set", "set", "photos", picks.append)
    sent[old["key"]] = "photos"
    old["on_change"]()
    new = controls.showing("Data set", "set", "re-bagged", picks.append)
    sent[old["key"]] = "another"
    old["on_change"]()
    assert new["key"] != old["key"] and not picks
    sent[new["key"]] = "photos"
    new["on_change"]()
    assert picks == ["photos"]
