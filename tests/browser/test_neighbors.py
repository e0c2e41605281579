"""The atlas, the match, the instances and the two sides, as a visitor reads them."""

import re
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks import harness
from benchmarks.harness import settle
from miml_core import Dataset, compare_neighbors, write_dataset
from miml_core.datasets.catalog import addresses
from miml_core.evaluation import Experiment, make_entry
from miml_core.explain import SideBySide, atlas_of, hubs, shared_words, study_instances
from miml_core.reporting import fixed, instance_note, layout_note, percent
from tests.browser.reading import back, choose, click, go_to, main_text, pop_over
from tests.io.samples import document_table


def tiles(page, selector=".tile"):
    boxes = "all => all.map(one => [one.dataset.id, one.getBoundingClientRect().toJSON()])"
    return dict(page.locator(f".atlas {selector}").evaluate_all(boxes))


def overlap(a, b):
    return (
        a["left"] < b["right"]
        and b["left"] < a["right"]
        and a["top"] < b["bottom"]
        and b["top"] < a["bottom"]
    )


def lines_drawn(page):
    return page.locator(".link").evaluate_all(
        "all => all.filter(one => getComputedStyle(one).display !== 'none').length"
    )


def test_the_atlas(open_page, server, outfits):
    view = SideBySide(Experiment(outfits), 0)
    page = open_page(f"{server.url}/neighbors?dataset=outfits&view=map")
    before = tiles(page)
    assert len(before) > 150 and not any(overlap(*two) for two in combinations(before.values(), 2))
    page.get_by_role("radio", name="Learned").click()
    expect(page.get_by_text(layout_note(atlas_of(view, 2.1).layouts["Learned"]))).to_be_visible()
    page.wait_for_timeout(1200)  # the bags glide to their new cells
    after = tiles(page)
    moved = [after[id_] != before[id_] for id_ in before.keys() & after.keys()]
    assert len(moved) > 50 and sum(moved) > 0.9 * len(moved)
    top = hubs(view, "Learned")[0].iloc[0]
    first_hub = page.locator(".st-key-hubs .card").first.text_content()
    assert f"#{outfits.bag_ids[top['bag']]}{top['citers']} citers" in first_hub

    chosen = list(after)[7]
    page.locator(f".tile[data-id='{chosen}']").click()
    expect(page.locator(".selection")).to_contain_text(f"#{chosen}")
    near = view.explain("Learned", outfits.find(chosen)).neighbors
    for look in ("reference", "citer"):
        ids = {outfits.bag_ids[bag] for bag in near.dropna(subset=f"{look}_rank")["bag"]}
        pins = page.locator(f".pins .{look}").all_text_contents()
        assert sum(int(count or 1) for count in pins) == len(ids)
        assert tiles(page, f".tile.{look}").keys() <= ids
    for _ in range(2):
        page.get_by_label("Zoom in").click()
    assert tiles(page).keys() - after.keys() and chosen in tiles(page)
    page.locator(".tile.selected").click()
    expect(page.locator("h3").first).to_contain_text(f"bag {chosen}")
    back(page)
    assert tiles(page).keys() - after.keys()
    page.locator(".st-key-hubs .card").last.click()
    settle(page)
    expect(page.locator(".selection")).to_be_in_viewport()

    click(page, "Clear")
    page.get_by_role("textbox", name="Search").fill("sandal COAT")
    page.keyboard.press("Enter")
    both = outfits.labels[:, [outfits.label_names.index(n) for n in ("sandal", "coat")]].all(axis=1)
    expect(page.locator(".legend")).to_contain_text(f"Found: {both.sum()}.")
    settle(page)
    lit = tiles(page, ".tile:not(.dimmed)")
    assert lit and all(both[outfits.find(id_)] for id_ in lit)


def test_a_match_draws_few_lines_and_follows_the_pointer(open_page, real_server, downloaded):
    view = SideBySide(Experiment(data := downloaded("scene")), 0)
    bag = view.test[3]
    bags = bag, view.references("Learned", bag)[0][0]
    pairs = view.matching("Learned", *bags).pairs()
    page = open_page(f"{real_server.url}/neighbors?dataset=scene&bag={data.bag_ids[bag]}")
    names = [
        f"{pair.first + 1} {pair.arrow} {pair.second + 1} {pair.distance:.3g}" for pair in pairs
    ]
    assert page.locator(".pair").all_text_contents() == names
    assert lines_drawn(page) == 3
    page.locator(".pair").nth(5).hover()
    assert lines_drawn(page) == 1 and page.locator(".region.lit").count() == 2
    closeup, shares = (
        page.locator(".closeup:visible"),
        view.sides["Learned"].feature_shares(bags, pairs[5]),
    )
    assert f"{percent(pairs[5].share)} of the bag distance" in closeup.inner_text()
    assert closeup.locator("img").count() == 2
    assert closeup.locator("th[title]").first.inner_text() == data.feature_names[shares.argmax()]
    shown = [int(text[:-1]) for text in closeup.locator(".share").all_inner_texts()]
    assert sum(shown) == 100 and shown[0] == pytest.approx(100 * shares.max(), abs=1)


def test_two_articles_with_their_passages_and_shared_terms(open_page, real_server, downloaded):
    view = SideBySide(Experiment(data := downloaded("reuters")), 0)
    other = view.explain("Learned", 1).neighbors["bag"][0]
    pair = view.matching("Learned", 1, other).pairs()[2]
    page = open_page(f"{real_server.url}/neighbors?dataset=reuters&bag=2")
    expect(page.locator(".st-key-query")).to_contain_text(data.texts[1].partition("\n")[0])
    page.locator(".pair").nth(2).focus()
    ends = (1, pair.first), (other, pair.second)
    for article, (bag, instance), terms in zip(
        page.locator(".article").all(), ends, shared_words(data, *ends), strict=True
    ):
        text, (start, end) = data.texts[bag], data.passages[bag][instance]
        assert article.text_content() == text
        assert "".join(article.locator(".passage.lit").all_text_contents()) == text[start:end]
        assert article.locator(".term.lit").all_text_contents() == [text[a:b] for a, b in terms]


def test_instances(open_page, server, outfits):
    experiment = Experiment(outfits, folds=3)
    study = study_instances(experiment, make_entry(experiment, "mimlrbf"))
    page = open_page(f"{server.url}/neighbors?dataset=outfits&folds=3&bag=8")
    click(page, "Which instance earned which label?")
    choose(page, "Algorithm", "MIMLRBF")
    label = study.telling_labels(7, 1)[0]
    shown = page.locator(".scored svg").first.locator("text").all_text_contents()
    assert shown == [fixed(score, 2, signed=True) for score in sorted(study.by_bag[7][:, label])]
    choose(page, "Label", "coat")
    top = study.top(outfits.label_names.index("coat"), 24)
    ids = page.locator(".st-key-top-instances .id").all_text_contents()
    assert ids == [f"#{outfits.bag_ids[bag]}" for bag, _, _ in top]
    assert instance_note(study) in main_text(page)


def test_large_bags_number_only_the_pairs_in_view(open_page, tmp_path):
    random = np.random.default_rng(0)
    data = Dataset(random.normal(size=(40, 25, 3)), random.random((40, 3)) < 0.5)
    [file] = write_dataset(data, tmp_path / "large.miml")
    with harness.serving((*harness.MIML, "app", str(file))) as server:
        page = open_page(f"{server.url}/neighbors?bag={data.bag_ids[0]}")
        names = [name.split()[:3:2] for name in page.locator(".pair").all_text_contents()]
        numbers = page.locator(".match .number:visible")
        assert set(numbers.all_text_contents()) == {end for name in names[:3] for end in name}
        page.locator(".pair").nth(9).hover()
        assert numbers.all_text_contents() == names[9]


def test_other_sides(open_page, server, outfits):
    page = open_page(f"{server.url}/neighbors?dataset=outfits&sample=200")
    with pop_over(page, "Sides"):
        choose(page, "Right: metric", "Euclidean")
        choose(page, "Right: bags", "3 × 3 grid: color, texture, shape")
    page.reload()
    settle(page)
    rows = compare_neighbors(outfits.sample(200), right="generator=grid-3")
    assert page.get_by_test_id("stMetricValue").last.inner_text() == percent(rows["shared"].mean())
    query, *shown = (id_[1:] for id_ in page.locator(".case .id").all_text_contents()[:7])
    own = rows.set_index("bag").loc[query]
    assert shown == own["left"][:3] + own["right"][:3]
    page.locator(".case button").first.click()
    expect(page.locator(".match svg .number").last).to_be_visible()
    assert max(int(text.split()[0]) for text in page.locator(".pair").all_text_contents()) == 9


def test_uploaded_documents_stay_text_everywhere(open_page, server):
    page = open_page(f"{server.url}/data?data_view=upload")
    file = {"name": "notes.csv", "mimeType": "text/csv", "buffer": document_table().encode()}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name="Use this data set").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("40 bags")
    go_to(page, "Neighbors")
    for view, part in (
        ("Atlas", ".tile"),
        ("Instances", ".article"),
        ("Its neighbors", ".article"),
    ):
        click(page, view)
        expect(page.locator(part).first).to_contain_text(re.compile(r'<b>Note</b> \d+, "café"'))
        assert not page.locator(".words b b, .tile b, .article b").count()


def test_reuters_without_its_articles_offers_them(open_page, downloaded, tmp_path, monkeypatch):
    downloaded("reuters")
    for file in (addresses.REUTERS_BAGS, addresses.TEN_FOLDS):
        (tmp_path / file.name).write_bytes(file.path.read_bytes())
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    with harness.serving() as server:
        page = open_page(f"{server.url}/neighbors?dataset=reuters")
        expect(page.get_by_test_id("stSidebar")).to_contain_text("without the articles")
        figures = page.get_by_test_id("stMetricValue").all_inner_texts()
        assert figures and page.locator(".case .plot").count()
        page.get_by_role("button", name="Get the articles").click()
        expect(page.locator(".case .words").first).to_be_visible()
        settle(page)
        assert page.get_by_test_id("stMetricValue").all_inner_texts() == figures
