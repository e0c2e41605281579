"""What the server adds to the lesson. The lesson itself is tested in a browser."""

import json
from functools import partial
from html import escape

import pytest

from miml_core.teaching.exercises import EXERCISES
from pages.server.hosting import Server
from tests.pages.reading import go


def lesson_of(test):
    elements = (element.proto for element in test.get("bidi_component"))
    return next(proto for proto in elements if proto.component_name == "miml_lesson")


def test_a_step_is_computed_only_once_it_is_opened(visit, photos):
    test = visit("learn", photos, folds=2)
    first = json.loads(lesson_of(test).json)
    assert len(first["landscape"]) == 40 and first["figure"] is first["pictures"] is None
    figure = json.loads(lesson_of(go(test, step="figure")).json)["figure"]
    assert figure["about"].startswith(photos.name) and len(figure["panels"]) == 6


@pytest.mark.parametrize("shows_answers", [True, False])
def test_a_server_can_keep_the_answers_back(visit, monkeypatch, shows_answers):
    monkeypatch.setattr("pages.ui.session.server", partial(Server, shows_answers=shows_answers))
    sent = lesson_of(visit("learn", step="lab", answer="true")).html_content
    assert {escape(exercise.answer) in sent for exercise in EXERCISES} == {shows_answers}
