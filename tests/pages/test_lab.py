"""The lesson's steps, and the lab's answers against the views that they point to."""

import re
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from miml_core.cli import main
from miml_core.teaching import EXERCISES
from miml_core.views.glossary import glossary
from tests.pages.reading import button, control, drawn, go, markup, unexplained, url

STEPS = "bags distances neighbors scores metric measures folds lab glossary"
KEYS = "bag query u v kind outlier r c noise angle stretch round turn order line bags draws"


def words(test):
    """All that a page shows, but for the exercise's own question and answer."""
    shown = [
        re.sub("<[^>]*>", " ", markup(test)),
        *(each.value.to_csv() for each in test.dataframe),
    ]
    shown += [text for text in test.markdown.values if "Exercise" not in text]
    if "heat-map" in str([chart.proto.id for chart in test.get("plotly_chart")]):
        shown.append(str(drawn(test, "heat-map")[0]["customdata"]))
    return " ".join(shown)


@pytest.mark.parametrize("step", STEPS.split())
@pytest.mark.slow
def test_a_step_explains_its_controls_and_survives_a_mangled_address(visit, step):
    test = visit("learn", step=step)
    assert not unexplained(test) and not test.error
    for junk in ("-9x", "nan", "1e999"):
        mangled = go(test, **{f"toy_{key}": junk for key in KEYS.split()})
        assert not mangled.error and not re.search(r"\b(nan|inf)\b", markup(mangled))


def test_the_first_drawing_counts_its_bags(visit):
    html = markup(visit("learn"))
    assert 'aria-label="40 bags' in html and html.count('class="bag ') == 40


def test_the_lengths_drawn_give_the_average_shown(visit):
    test = button(visit("learn", step="distances"), "Add an outlier").click().run()
    lengths = re.findall(r'class="length"[^>]*>([\d.]+)( × 2)?<', markup(test))
    matches = [float(length) for length, twice in lengths for _ in range(1 + bool(twice))]
    shown = float(re.search(r"▸ ([\d.]+)", markup(test))[1])
    assert len(matches) == 8 and sum(matches) / 8 == pytest.approx(shown, abs=0.006)
    assert url(test)["toy_v"] == EXERCISES["outlier"].view(solved=True)[1]["toy_v"]


@pytest.mark.parametrize("name", EXERCISES)
@pytest.mark.slow
def test_an_answers_figures_are_on_the_page_that_it_points_to(visit, name, named_set):
    exercise = EXERCISES[name]
    page, choices = exercise.view()
    named_set(choices["dataset"])
    start = visit(page, **choices)
    assert exercise.question in start.markdown[0].value and not start.error and not start.warning
    before = words(start)
    assert exercise.answer() in start.toggle("answer").set_value(True).run().markdown.values

    page, choices = exercise.view(solved=True)
    solved = visit(page, **choices)
    shown = words(solved)
    figures = re.findall(r"\*\*(.*?)\*\*", exercise.answer())
    assert figures and [figure for figure in figures if figure not in shown] == []
    assert shown != before and not solved.error and not solved.warning


def figures_of(name):
    return list(map(float, re.findall(r"\d\.\d+", EXERCISES[name].answer())))


def test_the_answers_about_citers_are_borne_out_by_the_lesson(visit):
    def citers_only(**choices):
        return int(re.search(r"Citer only</span><b>(\d+)", markup(visit("learn", **choices)))[1])

    assert citers_only(**EXERCISES["citer"].view()[1]) == 0
    assert citers_only(**EXERCISES["citer"].view(solved=True)[1]) > 0
    assert "has 0 citers" in EXERCISES["uncited"].answer()


@pytest.mark.slow  # Like the tests above, which have worked out these answers already.
def test_the_answers_bear_out_what_they_claim():
    for name in ("metric", "luck", "groups"):
        assert figures_of(name) == sorted(set(figures_of(name)), reverse=True)
    assert figures_of("hurts")[0] > figures_of("hurts")[1]
    few_before, few_after, many_before, many_after = figures_of("citers")
    assert few_after - few_before > 2 * (many_after - many_before) > 0


def test_the_paper_s_metric_fails_on_birds_for_the_reason_given(downloaded):
    downloaded("birds")
    first, last, plain, learned, unstretched, nca = map(
        float, re.findall(r"\d+\.\d+", EXERCISES["birds"].answer())
    )
    assert last > 3 * first and plain - learned > 3 * (plain - unstretched) and nca > plain


def test_the_manuals_lab_is_what_the_command_prints(capsys, downloaded):
    def steady(text):
        """NCA's steps magnify rounding, so its last digits differ between processors."""
        return re.sub(r"and reaches 0\.7\d\d", "", text)

    downloaded("birds")
    assert main(["lab", "--answers"]) == 0
    manual = (Path(__file__).parents[2] / "docs/lab.md").read_text("utf-8")
    assert steady(capsys.readouterr().out) == steady(manual)
    assert main(["lab", "--server", "http://room:80/"]) == 0
    handout = capsys.readouterr().out
    assert handout.count("](http://room:80/") == len(EXERCISES) and "Answer." not in handout


def test_the_lessons_links_lead_to_choices_that_the_pages_know(visit):
    links = [link.proto for link in visit("learn").get("page_link")]
    [overlay] = (link.query_string for link in links if link.page == "sweep")
    choices = dict(parse_qsl(overlay)) | {"sample": 20, "folds": 2, "r_range": "2,2"}
    assert control(visit("sweep", **choices), "Overlay a learned metric").value == "metric"


def test_the_glossary_has_one_sentence_for_each_term(visit, capsys):
    entries = [entry for part in glossary().values() for entry in part.items()]
    assert len({term.lower() for term, _ in entries}) == len(entries)
    assert [term for term, text in entries if not text.endswith(".") or ". " in text] == []
    assert main(["glossary", "One-Error"]) == 0 and main(["glossary", "zebra"]) == 1
    sentence = glossary()["Measures"]["One-error"]
    assert sentence in capsys.readouterr().out
    assert sentence in markup(visit("learn", step="glossary", word="one-err"))
