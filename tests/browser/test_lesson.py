"""The lesson under the mouse and the keyboard, against the library."""

import re
from urllib.parse import parse_qsl, urlparse

import numpy as np
from playwright.sync_api import expect

from benchmarks.harness import settle
from miml_core import CitationKNN, bag_distances, evaluate, explain_prediction
from miml_core._runtime.wording import fixed
from miml_core.datasets import DISTANCES, landscape
from miml_core.teaching import LANDSCAPE_CORNERS, TRUE_LABELS, parse_points
from tests.browser.reading import back, click, move_to, readout


def address(page):
    return dict(parse_qsl(urlparse(page.url).query))


def hold(page, name, right, down):
    box = page.locator(f"[data-handle={name}] .reach").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=12)


def let_go(page):
    before = page.url
    page.mouse.up()
    expect(page).not_to_have_url(before)
    settle(page)


def press(page, name, *keys):
    before = page.url
    page.locator(f"[data-handle={name}]").focus()
    for key in keys:
        page.keyboard.press(key)
    expect(page).not_to_have_url(before)
    settle(page)


def a_dragged_query_is_answered_as_it_moves_and_is_one_step_back(page, open_page):
    move_to(page, "?dataset=outfits&step=neighbors")
    start, first = page.url, readout(page, "votes")
    hold(page, "query", -260, 140)
    expect(page.locator(".votes .line").nth(1)).to_contain_text("yes")
    assert page.url == start
    let_go(page)

    query = parse_points(address(page)["toy_query"], LANDSCAPE_CORNERS)
    known = landscape().subset(np.delete(np.arange(40), 29))
    why = explain_prediction(CitationKNN(4, 4).fit(known.bags, known.labels), query)
    assert [int(one.split()[0]) for one in readout(page, "votes").values()] == why.counts.tolist()
    assert sum(map(int, readout(page, "roles").values())) == len(why.neighbors)
    nearest = known.bags[why.neighbors["bag"][0]]
    assert [one.removeprefix("▸ ") for one in readout(page, "distances").values()] == [
        fixed(bag_distances([query], [nearest], kind)[0, 0], 2) for kind in DISTANCES
    ]
    assert readout(open_page(page.url), "votes") == readout(page, "votes") != first
    back(page)
    assert (page.url, readout(page, "votes")) == (start, first)


def the_keyboard_moves_an_instance_and_keeps_its_place(page):
    move_to(page, "?dataset=outfits&step=scores")
    press(page, "instance-2-of-query", "ArrowLeft", "ArrowLeft", "Shift+ArrowDown")
    moved = parse_points(address(page)["toy_query"], LANDSCAPE_CORNERS) - landscape().bags[29]
    np.testing.assert_allclose(moved, [[0, 0], [-0.3, -0.6], [0, 0], [0, 0]], atol=0.02)
    expect(page.locator("[data-handle=instance-2-of-query]")).to_be_focused()
    sums = page.locator(".scores small").all_text_contents()
    for line, shown in zip(sums, readout(page, "scores").values(), strict=True):
        products, score = map(str.strip, line.split("="))
        assert fixed(eval(products.replace("×", "*")), 2, signed=True) == score == shown.split()[0]
    click(page, "Add an outlier")
    assert address(page)["toy_query"].count("_") == 4
    click(page, "Start over")
    assert "toy_query" not in address(page)


def a_student_can_beat_the_learner_and_then_watch_it(page):
    move_to(page, "?dataset=outfits&step=metric")
    expect(page.locator(".readout")).to_contain_text("The learner is ahead")
    hold(page, "turn", -26, -82)
    let_go(page)
    press(page, "stretch", *["ArrowRight"] * 10)
    expect(page.locator(".readout")).to_contain_text("You are ahead")
    click(page, "The learner's turn")
    page.get_by_role("slider", name="Iteration").press("Home")
    settle(page)
    scores = readout(page, "contest")
    assert scores["The learner"] == scores["Euclidean"] < scores["You"]


def reordered_labels_are_scored_as_the_library_scores_them(page):
    move_to(page, "?dataset=outfits&step=measures")
    hold(page, "tree", 0, 165)
    let_go(page)
    press(page, "boat", "ArrowUp")
    press(page, "the-line", "ArrowUp")
    order = address(page)["toy_order"].split(",")
    assert order == ["sun", "sea", "road", "boat", "tree", "snow"]
    found = evaluate([np.isin(order, TRUE_LABELS)], [[2, 1, -1, -2, -3, -4]])
    shown = [figure.split()[0] for figure in readout(page, "measures").values()]
    assert shown == [fixed(value, 2) for value in list(found.values())[:5]]


def an_exercise_stays_in_view(page):
    move_to(page, "?dataset=outfits&step=lab")
    click(page, "9. Find where learning hurts")
    expect(page.locator("h1")).to_have_text("Compare")
    click(page, "Show the worked answer")
    click(page, "Open the view that shows it")
    assert address(page)["dataset"] == "earth"
    expect(page.locator(".st-key-exercise")).to_contain_text("No clear difference")
    click(page, "Leave the lab")
    expect(page.get_by_text("Exercise 9")).to_have_count(0)


def test_a_student_goes_through_the_lesson_and_on_to_the_lab(open_page, server):
    page = open_page(f"{server.url}/?dataset=earth&distance=minimal")
    page.get_by_text("And which did it harm?").click()
    expect(page).to_have_url(re.compile(r"/neighbors\?dataset=outfits&order=harmed$"))
    expect(page.locator(".case img").first).to_be_visible()
    settle(page)
    a_dragged_query_is_answered_as_it_moves_and_is_one_step_back(page, open_page)
    the_keyboard_moves_an_instance_and_keeps_its_place(page)
    a_student_can_beat_the_learner_and_then_watch_it(page)
    reordered_labels_are_scored_as_the_library_scores_them(page)
    an_exercise_stays_in_view(page)
    for name in ("", "data", "compare", "neighbors", "metric"):
        move_to(page, f"{name}?dataset=outfits&folds=2")
        for tab in page.get_by_test_id("stMain").get_by_role("radio").all():
            tab.hover()
            assert tab.get_attribute("title").endswith("."), tab.inner_text()
