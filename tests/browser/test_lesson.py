"""The lesson in its file and on the Learn page, against the library."""

from urllib.parse import parse_qsl, urlparse

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.harness import settle
from miml_core import (
    CitationKNN,
    Dataset,
    MIMLkNN,
    MIMLMetricLearner,
    bag_distances,
    evaluate,
    explain_prediction,
    sweep,
)
from miml_core.cli import main
from miml_core.models import PAPER_MEASURES
from miml_core.teaching.exercises import EXERCISES
from miml_core.teaching.experiments import contests, pool
from miml_core.teaching.toys import landscape
from tests.browser.reading import choose

KINDS = "average", "maximal", "minimal", "minmax", "chamfer"
HOMES = np.array([[6, 5.5], [2.5, 1], [9.5, 1]])
LAB = {exercise.name: exercise for exercise in EXERCISES}
SEARCH = """([toys, kind, r, c]) => {
  const known = asBags(toys), query = known.pop(), search = neighborSearch(known, kind)
  const scores = [mimlKnn, citationKnn].map(model => model(known, search, r, c)(query).scores)
  return [...search(query, r, c).map(bags => bags.map(bag => bag.id)), ...scores]
}"""


@pytest.fixture(scope="module")
def file(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("lesson") / "lesson.html"
    assert main(["lesson", "--answers", "--html", str(path)]) == 0
    assert path.stat().st_size <= 8_000_000
    return path.as_uri()


@pytest.fixture
def page(browser, file):
    """The file, opened from disk. It may ask for nothing else, and raise no error."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 720}, has_touch=True, reduced_motion="reduce"
    )
    opened, faults = context.new_page(), []
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("console", lambda message: faults.append(message.text))
    opened.on("request", lambda one: one.url.startswith((file, "data:")) or faults.append(one.url))
    opened.goto(file)
    yield opened
    context.close()
    assert not faults


def go(page, query):
    move = "query => { history.pushState({}, '', query); dispatchEvent(new Event('popstate')) }"
    page.evaluate(move, f"?{query}")


def address(page):
    return dict(parse_qsl(urlparse(page.url).query))


def figures(page):
    """The number that each line of the readout starts with."""
    texts = page.locator(".scene .line b").all_text_contents()
    return [float(text.split()[0].rstrip(":")) for text in texts]


def shown(values, digits):
    return pytest.approx(list(values), abs=0.5001 * 10**-digits)


def click(page, title):
    page.locator(".lesson").get_by_role("button", name=title).first.click()


def points_in(text):
    return np.array([pair.split(",") for pair in text.split("_")], float)


def bags_and_labels(toys):
    labels = np.array([np.isin(range(3), toy["earned"]) for toy in toys])
    return [np.array(toy["points"]) for toy in toys], labels


def around(query, model):
    """Explain a query that stands in for the landscape's thirtieth bag."""
    known = [np.array(bag) for place, bag in enumerate(landscape()) if place != 29]
    earned = (np.linalg.norm(bag[:, None] - HOMES, axis=2).argmin(axis=1) for bag in known)
    model.fit(known, [np.isin(range(3), own) for own in earned])
    return explain_prediction(model, query)


def test_neighbors_scores_and_measures_are_the_librarys_also_with_ties(page):
    random, n_tied = np.random.default_rng(0), 0
    for number in range(60):
        # Few places on a lattice, so that equal distances and equal bags abound.
        toys = [
            {"points": random.integers(0, 4, (size, 2)).tolist(), "earned": [place % 3, extra]}
            for place, (size, extra) in enumerate(random.integers([1, 0], [4, 3], (16, 2)).tolist())
        ]
        kind, r, c = KINDS[number % 5], int(random.integers(1, 9)), int(random.integers(0, 9))
        (*known, query), labels = bags_and_labels(toys)
        references, citers, scores, votes = page.evaluate(SEARCH, [toys, kind, r, c])
        why = explain_prediction(MIMLkNN(r, c, kind).fit(known, labels[:-1]), query)
        assert references == why.neighbors.sort_values("reference_rank")["bag"][:r].tolist()
        assert citers == sorted(why.neighbors.dropna(subset="citer_rank")["bag"])
        assert scores == pytest.approx(why.scores, abs=1e-5)
        [voted] = CitationKNN(r, c, kind).fit(known, labels[:-1]).decision_function([query])
        precision = "pair => averagePrecision(trueRanks(...pair))"
        assert page.evaluate(precision, [labels[-1].tolist(), votes]) == pytest.approx(
            evaluate(labels[-1:], [voted])["average_precision"]
        )
        n_tied += np.ptp(np.sort(bag_distances([query], known, kind)[0])[r - 1 : r + 1]) < 1e-12
    assert n_tied > 10

    for _ in range(8):
        order = random.permutation(["sun", "sea", "boat", "tree", "road", "snow"])
        line = random.integers(7)
        go(page, f"step=measures&toy_order={','.join(order)}&toy_line={line}")
        found = evaluate([np.isin(order, ["sun", "sea", "boat"])], [line - 0.5 - np.arange(6)])
        assert figures(page) == shown(map(found.get, PAPER_MEASURES), 2)
        first, second = random.integers(0, 4, (2, 3, 2))
        u, v = ("_".join(f"{x},{y}" for x, y in bag) for bag in (first, second))
        go(page, f"step=distances&toy_u={u}&toy_v={v}")
        assert figures(page) == shown((bag_distances([first], [second], k)[0, 0] for k in KINDS), 2)


def test_the_contest_the_sweep_and_figure_one_are_the_librarys(page, outfits, monkeypatch):
    bags, labels = bags_and_labels(contests()["stripes"]["bags"])
    learner = MIMLMetricLearner("all", ridge=0.001).fit(bags[:40], labels[:40])
    go(page, "step=learner&toy_round=10")
    assert figures(page) == shown(
        (
            CitationKNN(5, 5).fit(space[:40], labels[:40]).score(space[40:], labels[40:])
            for space in (bags, learner.transform(bags))
        ),
        3,
    )

    def swept(members):
        data = Dataset(*bags_and_labels([toys[bag] for bag in members]))
        tests = (members % 5 == fold for fold in np.unique(members % 5))
        folds = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
        rows = sweep(data, [1, 2, 4, 8], [0, 2, 4, 8], scaling="none", folds=folds)
        return rows.pivot(index="fold", columns=["r", "c"], values="average_precision")

    # On so few bags two scores can be equal, and the library's last digit would decide their order.
    exact = MIMLkNN.score_graph
    monkeypatch.setattr(MIMLkNN, "score_graph", lambda *given: exact(*given).round(9))
    toys, everyone = pool(), np.arange(20)
    outer = swept(everyone)
    picks = [swept(everyone[everyone % 5 != fold]).mean().round(9).idxmax() for fold in range(5)]
    nested = np.mean([outer[pick].iloc[fold] for fold, pick in enumerate(picks)])
    go(page, "step=folds")
    cells = page.locator(".cells td[style]").all_text_contents()
    assert [float(cell.split()[0]) for cell in cells] == shown(outer.mean(), 3)
    assert figures(page)[:2] == shown([outer.mean().max(), nested], 3)

    go(page, "step=figure&toy_references=6&toy_citers=4")
    *measures, _ = map(float, page.locator("figcaption b").all_text_contents())
    assert measures == shown(sweep(outfits, [6], [4])[list(PAPER_MEASURES)].mean(), 3)


def test_a_student_goes_through_it_by_mouse_keys_and_touch(page):
    for _ in range(14):
        drawing = page.locator(".plane:visible, .cells, .panels, .strip").first.bounding_box()
        assert drawing["y"] + drawing["height"] <= 720, page.url
        click(page, "Next")
    expect(page.locator("h2:visible")).to_have_text("The lab")

    go(page, "step=neighbors")
    start, first = page.url, figures(page)
    page.locator("[data-handle=Query] circle").hover(force=True)
    page.mouse.down()
    page.mouse.move(250, 450, steps=5)
    assert figures(page) != first and page.url == start
    page.mouse.up()
    expect(page).not_to_have_url(start)
    moved, dragged = points_in(address(page)["toy_query"]), figures(page)
    why = around(moved, CitationKNN(4, 4))
    assert sum(dragged[:3]) == len(why.neighbors) and dragged[3:] == why.counts.tolist()
    page.reload()
    assert figures(page) == dragged
    page.go_back()
    assert (page.url, figures(page)) == (start, first)

    click(page, "Next")
    held = page.locator("[data-handle='Instance 2 of Query']")
    for key in ("ArrowLeft", "ArrowLeft", "Shift+ArrowDown"):
        held.press(key)
    expect(held).to_be_focused()
    moved = points_in(address(page)["toy_query"])
    steps = [[0, 0], [-0.3, -0.6], [0, 0], [0, 0]]
    np.testing.assert_allclose(moved - landscape()[29], steps, atol=0.02)
    assert figures(page)[3:] == shown(around(moved, MIMLkNN(4, 4)).scores, 2)
    page.touchscreen.tap(250, 450)
    expect(page.locator(".scene .label")).to_have_text("sea")
    finger = page.context.new_cdp_session(page)
    for phase, places in (("Start", [400]), ("Move", [500]), ("Move", [650]), ("End", [])):
        touches = [{"x": x, "y": 450} for x in places]
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{phase}", "touchPoints": touches})
    expect(page.locator(".scene .label")).to_have_text("tree")
    page.wait_for_function("() => /toy_query=(9|1\\d)\\./.test(location.search)")

    go(page, "step=learner&toy_round=8")
    click(page, "Play")
    expect(page.get_by_role("slider", name="Iteration")).to_have_value("10")
    go(page, "step=pictures")
    page.locator(".strip .card").nth(19).click()
    assert address(page)["toy_case"] == "20"
    lit = set()
    for part in range(4):
        page.locator(f".parts [data-lights='{part}']").focus()
        lights = page.locator(".around .lit").evaluate_all("all => all.map(one => one.outerHTML)")
        assert len(lights) == 12
        lit.add(tuple(lights))
    assert len(lit) > 1

    keys = "bag query u v kind r c angle stretch round set order line bags draws case tiles split"
    steps = "bags distances scores measures metric learner folds figure pictures earth"
    for step in steps.split():
        go(page, "&".join([f"step={step}", *(f"toy_{key}=-9x" for key in keys.split())]))
        assert not {"NaN", "undefined"} & set(page.locator(".scene").inner_text().split())


def test_the_labs_answers_hold_and_start_over_keeps_the_exercise(page):
    def before_and_after(name):
        go(page, "step=lab")
        click(page, LAB[name].title)
        before = figures(page)
        page.locator("summary:visible").click()
        click(page, "Set it up for me")
        return before, figures(page)

    before_and_after("labels")
    expect(page.locator(".scene .label")).to_have_count(3)
    average, maximal, minimal, minmax, chamfer = np.diff(before_and_after("outlier"), axis=0)[0]
    assert min(maximal, minmax) > 4 > 1 > max(average, chamfer) > minimal == 0
    before, after = before_and_after("citer")
    assert before[1] == 0 < after[1]
    click(page, "Start over")
    assert figures(page) == before
    assert before_and_after("uncited")[1][:3] == [4, 0, 0]
    (plain, learned, _), (*_, own) = before_and_after("metric")
    assert own > learned > plain
    assert before_and_after("measures")[1][1:3] == [0, 5]
    best, nested, fresh = before_and_after("luck")[1]
    assert best - fresh > abs(nested - fresh)
    go(page, "step=folds&toy_bags=60&toy_draws=10")
    assert best - fresh > figures(page)[0] - figures(page)[2] > 0
    (plain, learned, *_), (few_plain, few_learned, _, p) = before_and_after("hurts")
    assert abs(plain - learned) < 0.01 < few_plain - few_learned and p > 0.2
    plain, learned = before_and_after("birds")[1]
    page.locator("[name=toy_set]").select_option("cleaned")
    assert plain - learned > 0.1 > 0.01 > abs(np.ptp(figures(page)))
    before, after = before_and_after("groups")
    assert before[0] > after[0]

    def precision(r, c):
        go(page, f"step=figure&toy_references={r}&toy_citers={c}")
        return float(page.locator("figcaption b").nth(4).text_content())

    assert precision(10, 0) - precision(2, 0) > 0.03 > 0.01 > precision(10, 20) - precision(2, 20)


def test_the_learn_page_keeps_released_links_and_follows_the_open_set(open_page, server):
    page = open_page(f"{server.url}/?dataset=outfits&exercise=uncited&{LAB['uncited'].solution}")
    expect(page.locator("aside:visible")).to_contain_text("Exercise 4")
    assert figures(page)[:3] == [4, 0, 0]
    for _ in range(3):  # faster than the server answers
        click(page, "Next")
    expect(page.locator(".panels figure")).to_have_count(6)
    settle(page)
    assert address(page)["exercise"] == "citers"
    choose(page, "Data set", "earth")
    expect(page.locator(".scene")).to_contain_text("NASA")
    page.go_back()
    page.go_back()
    expect(page.locator("aside:visible")).to_contain_text("Exercise 6")
