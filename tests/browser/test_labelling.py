"""Labelling by keys, from a table without labels."""

from playwright.sync_api import expect

from benchmarks import harness
from benchmarks.harness import settle
from miml_core import read_dataset
from tests.browser.reading import bring, click, download, go_to, move_to

ROWS = "bag,x,y\n" + "".join(f"b{n},{n % 7}.5,{n // 7}.25\n" for n in range(30))


def on_show(page):
    return page.locator(".desk .bag .id").get_attribute("title")


def add_label(page, name):
    page.get_by_label("Add a label").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator(".tick[aria-pressed=true]").last).to_contain_text(name)


def test_keys_and_the_grid_label_bags_that_outlast_a_killed_server(open_page, server, tmp_path):
    with harness.serving() as doomed:
        page = open_page(f"{doomed.url}/data")
        own = bring(page, "plots.csv", ROWS.encode())
        go_to(page, "Predict")
        first = on_show(page)
        for name in ("oak", "<b>elm</b>"):
            add_label(page, name)
        page.keyboard.press("1")
        page.keyboard.press("Enter")
        skipped = on_show(page)
        page.keyboard.press("s")
        undone = on_show(page)
        assert len({first, skipped, undone}) == 3
        for key in ("2", "Enter", "u"):
            page.keyboard.press(key)
        expect(page.locator(".desk .bag .id")).to_have_attribute("title", undone)
        expect(page.locator(".tick[aria-pressed=true] span")).to_have_text(["<b>elm</b>"])
        beside = page.locator(".others .card").first
        other = beside.get_attribute("title")[1:]
        beside.click()
        for key in ("1", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".desk .count")).to_have_text("3 of 30 labelled. Saved.")

    page.goto(f"{server.url}/predict?{own}")
    settle(page)
    expect(page.locator(".desk .count")).to_contain_text("3 of 30 labelled")
    assert on_show(page) not in (first, undone, other)
    move_to(page, f"data?{own}")
    click(page, "Re-bag and export")
    (tmp_path / "p.miml").write_bytes(download(page, "Download")[1])
    data = read_dataset(tmp_path / "p.miml")
    both = ["oak", "<b>elm</b>"]
    found = {id_: data.labels_of(data.find(id_)) for id_ in data.by_person}
    assert found == {first: both[1:], undone: both, other: both}
