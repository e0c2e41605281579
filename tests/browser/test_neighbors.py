"""The atlas and the matches under the pointer."""

import re
from itertools import combinations

import numpy as np
from playwright.sync_api import expect

from benchmarks.harness import settle
from miml_core._runtime.wording import percent
from miml_core.evaluation import Experiment
from miml_core.explain import SideBySide, shared_words
from tests.browser.reading import back, click, download, move_to, upload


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


def the_atlas_moves_zooms_and_searches(page, outfits):
    view = SideBySide(Experiment(outfits), 0)
    move_to(page, "neighbors?dataset=outfits&view=map")
    before = tiles(page)
    assert len(before) > 150 and not any(overlap(*two) for two in combinations(before.values(), 2))
    page.get_by_role("radio", name="Learned").click()
    settle(page)
    page.wait_for_timeout(1200)  # the bags glide to their new cells
    after = tiles(page)
    moved = [after[id_] != before[id_] for id_ in before.keys() & after.keys()]
    assert len(moved) > 50 and sum(moved) > 0.9 * len(moved)

    chosen = list(after)[7]
    page.locator(f".tile[data-id='{chosen}']").click()
    expect(page.locator(".selection")).to_contain_text(f"#{chosen}")
    expect(page.locator(".tile.selected")).to_be_visible()
    near = view.explain("Learned", outfits.find(chosen)).neighbors
    for look in ("reference", "citer"):
        ids = {outfits.bag_ids[bag] for bag in near.dropna(subset=f"{look}_rank")["bag"]}
        pins = page.locator(f".pins .{look}").all_text_contents()
        assert sum(int(count or 1) for count in pins) == len(ids)
        assert len(pins) == page.locator(f".tile:not(.dimmed):has(.{look})").count()
    for _ in range(2):
        page.get_by_label("Zoom in").click()
    assert tiles(page).keys() - after.keys() and chosen in tiles(page)
    page.locator(".tile.selected").click()
    expect(page.locator("h3").first).to_contain_text(f"bag {chosen}")
    assert "side=Learned" in page.url
    back(page)
    assert tiles(page).keys() - after.keys()
    page.get_by_label("Show all").click()
    box = page.locator(".tiles").bounding_box()
    page.keyboard.down("Shift")
    page.mouse.move(box["x"] + 300, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 250, steps=3)
    page.mouse.up()
    page.keyboard.up("Shift")
    expect(page.locator(".legend")).to_contain_text("Found")
    settle(page)
    rows = download(page, "The selected bags")[1].decode().splitlines()
    assert {row.split(",")[0] for row in rows} >= tiles(page, ".tile:not(.dimmed)").keys() > set()

    click(page, "Clear")
    page.get_by_role("textbox", name="Search").fill("sandal COAT")
    page.keyboard.press("Enter")
    both = outfits.labels[:, [outfits.label_names.index(n) for n in ("sandal", "coat")]].all(axis=1)
    expect(page.locator(".legend")).to_contain_text(f"Found: {both.sum()}")
    settle(page)
    lit = tiles(page, ".tile:not(.dimmed)")
    assert lit and all(both[outfits.find(id_)] for id_ in lit)


def a_match_follows_the_pointer(page, downloaded):
    view = SideBySide(Experiment(data := downloaded("scene")), 0)
    bag = view.test[3]
    bags = bag, view.references("Learned", bag)[0][0]
    pairs = view.sides["Learned"].matching(bags).pairs()
    move_to(page, f"neighbors?dataset=scene&bag={data.bag_ids[bag]}")
    names = [
        f"{pair.first + 1} {pair.arrow} {pair.second + 1} {pair.distance:.3g}" for pair in pairs
    ]
    assert page.locator(".pair").all_text_contents() == names
    page.get_by_text("The arithmetic").click()
    page.locator(".pair").nth(5).hover()
    assert page.locator(".match .veil:visible").count() == 2
    assert not page.locator(".link:visible").count()
    closeup = page.locator(".closeup:visible")
    assert f"{percent(pairs[5].share)} of the bag distance" in closeup.inner_text()
    assert closeup.locator("img").count() == 2


def two_articles_with_their_passages_and_shared_terms(page, downloaded):
    view = SideBySide(Experiment(data := downloaded("reuters")), 0)
    other = view.explain("Learned", 1).neighbors["bag"][0]
    pair = view.sides["Learned"].matching((1, other)).pairs()[2]
    move_to(page, "neighbors?dataset=reuters&bag=2")
    expect(page.locator(".query")).to_contain_text(data.texts[1].partition("\n")[0])
    page.locator(".match details").first.evaluate("details => details.open = true")
    page.mouse.move(0, 0)  # or it would light whichever pair is scrolled under it
    page.locator(".pair").nth(2).focus()
    ends = (1, pair.first), (other, pair.second)
    for article, (bag, instance), terms in zip(
        page.locator(".match .article").all(), ends, shared_words(data, *ends), strict=True
    ):
        text, (start, end) = data.texts[bag], data.passages[bag][instance]
        assert article.text_content() == text
        assert "".join(article.locator(".passage.lit").all_text_contents()) == text[start:end]
        assert article.locator(".term.lit").all_text_contents() == [text[a:b] for a, b in terms]


def test_from_a_photo_and_the_atlas_to_matched_instances(
    open_page, real_server, outfits, downloaded
):
    page = open_page(f"{real_server.url}/neighbors?dataset=outfits&view=photo")
    upload(page, "new.jpg", outfits.pictures[3])
    expect(page.locator(".case > .card img")).to_be_visible()
    answer = page.locator(".st-key-photo").text_content()
    click(page, "Atlas")
    click(page, "Your photo")
    page.locator(".case button").first.click()
    click(page, "Back")
    expect(page.locator(".st-key-photo")).to_have_text(answer)

    the_atlas_moves_zooms_and_searches(page, outfits)
    a_match_follows_the_pointer(page, downloaded)
    two_articles_with_their_passages_and_shared_terms(page, downloaded)


def test_a_part_is_pointed_at_by_mouse_key_and_finger_and_in_a_saved_file(
    open_page, server, browser, outfits, tmp_path
):
    sides, bag = SideBySide(Experiment(outfits), 0), outfits.find("8")

    def assert_lit(page, part):
        expected = [
            " ".join(map(str, np.flatnonzero(partners == partners[part])))
            for title, side in sides.sides.items()
            for other, _ in sides.references(title, bag)[:4]
            for partners in [side.instances.partners(bag, other)]
        ]
        veils = page.locator(".side .veil:visible")
        assert veils.evaluate_all("all => all.map(one => one.dataset.part)") == expected
        assert page.locator(".part .lit").all_inner_texts() == [str(part + 1)]

    page = open_page(address := f"{server.url}/neighbors?dataset=outfits&bag=8")
    expect(page.locator(".side > .row > .card").last).to_be_in_viewport(ratio=0.9)
    page.locator(".query .handle[data-lights='1']").hover()
    assert_lit(page, 1)
    page.mouse.move(0, 0)
    page.locator(".switch").nth(2).focus()
    page.keyboard.press("Tab")
    assert_lit(page, 3)
    page.keyboard.press("Enter")
    expect(page.locator(".elsewhere .card")).to_have_count(24)
    expect(page.locator(".part .card").nth(3)).to_be_focused()

    (file := tmp_path / "bag.html").write_bytes(download(page, "Web page")[1])
    with browser.new_context(offline=True) as context:
        saved = context.new_page()
        saved.goto(file.as_uri())
        saved.locator(".query .handle[data-lights='0']").hover()
        assert_lit(saved, 0)

    with browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True) as context:
        phone = context.new_page()
        phone.goto(address)
        settle(phone)
        phone.locator(".query .handle[data-lights='0']").tap()
        settle(phone)
        assert_lit(phone, 0)
        assert "instance" not in phone.url
        expect(phone.locator(".side .card").first).to_be_in_viewport()
        phone.locator(".query .handle[data-lights='0']").tap()
        expect(phone).to_have_url(re.compile("instance=1"))


def test_quick_clicks_switch_off_every_patch_but_the_last(open_page, server):
    page = open_page(f"{server.url}/neighbors?dataset=outfits&bag=8&right=euclidean")
    switches = page.locator(".switch")
    switches.evaluate_all("all => all.forEach(one => one.click())")
    expect(page).to_have_url(re.compile("off=8(:|%3A)1(,|%2C)2(,|%2C)3($|&)"))
    settle(page)
    expect(page.locator(".switch[aria-pressed=true]")).to_have_count(1)
