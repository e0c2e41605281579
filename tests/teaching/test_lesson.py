"""The lesson's handouts, and what the library computes for it."""

import json
from dataclasses import replace
from html import escape

import numpy as np
import pytest
from bs4 import BeautifulSoup

from miml_core import Dataset, write_dataset
from miml_core.cli import main
from miml_core.teaching.exercises import EXERCISES
from miml_core.views.glossary import glossary


def test_the_printed_lab_has_answers_only_on_request(capsys):
    assert main(["lab", "--server", "http://room:80/"]) == 0
    handout = capsys.readouterr().out
    assert handout.count("](http://room:80/?") == len(EXERCISES) == 11
    assert not [one for one in EXERCISES if one.answer in handout or one.solution in handout]
    assert main(["lab", "--answers"]) == 0
    solved = capsys.readouterr().out
    assert all(one.answer in solved and one.solution in solved for one in EXERCISES)


def test_a_teachers_set_of_vectors_goes_into_the_file_without_any_answer(tmp_path, monkeypatch):
    # The trials on Earth take ten seconds, and the browser's test computes them.
    monkeypatch.setattr("miml_core.teaching.experiments.earth", dict)
    random = np.random.default_rng(0)
    bags = [random.normal(size=(3, 4)) for _ in range(14)]
    data = Dataset(bags, [bag.max(axis=0)[:2] > 0.8 for bag in bags], ["</script>", "<b>"])
    write_dataset(replace(data, terms="For this class only."), tmp_path / "mine.miml")
    assert main(["lesson", str(tmp_path / "mine.miml"), "--html", str(tmp_path / "l.html")]) == 0
    source = (tmp_path / "l.html").read_text("utf-8")
    for exercise in EXERCISES:
        assert escape(exercise.question) in source
        assert escape(exercise.answer) not in source and escape(exercise.solution) not in source
    saved = json.loads(BeautifulSoup(source, "html.parser").find(id="lesson-data").string)
    assert "For this class only." in saved["figure"]["about"]
    assert "For this class only." in saved["pictures"]["facts"]
    assert "&lt;/script&gt;" in saved["pictures"]["blocks"][1]["html"]


@pytest.mark.parametrize("words", [[], ["--html", "lesson.pdf"]])
def test_the_lesson_needs_the_name_of_a_web_page(words, capsys):
    assert main(["lesson", *words]) and "html" in capsys.readouterr().err


def test_the_glossary_has_one_sentence_for_each_term(capsys):
    entries = [entry for part in glossary().values() for entry in part.items()]
    assert len({term.lower() for term, _ in entries}) == len(entries)
    assert [term for term, text in entries if not text.endswith(".") or ". " in text] == []
    assert main(["glossary", "One-Error"]) == 0 and main(["glossary", "zebra"]) == 1
    assert glossary()["Measures"]["One-error"] in capsys.readouterr().out
