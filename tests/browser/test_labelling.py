"""Labelling by keys, from a table without labels."""

import resource
from functools import partial
from io import BytesIO

import pandas as pd
from playwright.sync_api import expect

from benchmarks import harness
from benchmarks.harness import settle
from miml_core import read_dataset
from tests.browser.reading import bring, click, download, go_to, move_to, pop_over

ROWS = "bag,x,y\n" + "".join(f"b{n},{n % 7}.5,{n // 7}.25\n" for n in range(30))


def on_show(page):
    return page.locator(".desk .bag .id").get_attribute("title")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def ticked(page):
    return page.locator(".tick[aria-pressed=true] span")


def open_desk(open_page, server, *names):
    """Bring a set without labels, and type these in one go."""
    page = open_page(f"{server.url}/data")
    own = bring(page, "plots.csv", ROWS.encode())
    go_to(page, "Predict")
    page.keyboard.type("".join(f"{name}\n" for name in names))
    expect(ticked(page)).to_have_text(list(names))
    press(page, "Escape")
    return page, own


def labelled(page, count):
    expect(page.locator(".desk .count")).to_have_text(f"{count} of 30 labelled. Saved.")
    table = pd.read_csv(BytesIO(download(page, "Labels so far")[1]), keep_default_na=False)
    page.locator(".desk .ask").click()
    return dict(table[table.iloc[:, 2] == "person"].iloc[:, :2].to_numpy())


def test_keys_and_the_grid_label_bags_that_outlast_a_killed_server(open_page, server, tmp_path):
    with harness.serving() as doomed:
        page, own = open_desk(open_page, doomed, "sun", "<b>elm</b>")
        first = on_show(page)
        press(page, "1", "Enter")
        skipped = on_show(page)
        page.keyboard.press("s")
        undone = on_show(page)
        assert len({first, skipped, undone}) == 3
        press(page, "2", "Enter", "u")
        expect(page.locator(".desk .bag .id")).to_have_attribute("title", undone)
        expect(ticked(page)).to_have_text(["<b>elm</b>"])
        beside = page.locator(".others .card").first
        other = beside.get_attribute("title")[1:]
        beside.click()
        press(page, "1", "Enter")
        expect(page.locator(".desk .count")).to_have_text("3 of 30 labelled. Saved.")

    page.goto(f"{server.url}/predict?{own}")
    settle(page)
    expect(page.locator(".desk .count")).to_contain_text("3 of 30 labelled")
    assert on_show(page) not in (first, undone, other)
    move_to(page, f"data?{own}")
    click(page, "New bags and export")
    (tmp_path / "p.miml").write_bytes(download(page, "Download")[1])
    data = read_dataset(tmp_path / "p.miml")
    both = ["sun", "<b>elm</b>"]
    found = {id_: data.labels_of(data.find(id_)) for id_ in data.by_person}
    assert found == {first: both[1:], undone: both, other: both}


def test_no_decision_goes_astray(open_page, server):
    page, _ = open_desk(open_page, server, "oak", "sumac")
    first = on_show(page)
    press(page, "Enter", "u", "1", "Enter")
    assert labelled(page, 1) == {first: "sumac"}

    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    settle(other_tab)
    with pop_over(other_tab, "Rename a label") as renamer:
        renamer.get_by_role("textbox", name="Its name").fill("beech")
        press(other_tab, "Enter")
        settle(other_tab)
    other_tab.close()
    second = on_show(page)
    press(page, "1", "Enter")
    assert labelled(page, 2) == {first: "sumac", second: "beech"}

    page.get_by_placeholder("Search").press_sequentially(f"{first}\n")
    expect(page.locator(".desk .ask")).to_have_text("The labels that it has now")
    settle(page)
    press(page, "1", "2", "Enter")
    assert labelled(page, 2) == {first: "beech", second: "beech"}

    page.get_by_placeholder("Search").fill("")
    press(page, "Enter")
    settle(page)
    page.get_by_label("Add a label").press_sequentially("ulmus\n")
    expect(page.get_by_text("You added “ulmus” after labelling 2 bags")).to_be_visible()
    page.get_by_role("button", name="Show those again").click()
    expect(page.locator(".desk .ask")).to_have_text("The labels that it has now")
    settle(page)
    again = on_show(page)
    press(page, "3", "Enter")
    assert labelled(page, 2) == {first: "beech", second: "beech", again: "beech; ulmus"}

    press(page, "Enter")
    labelled(page, 2)
    press(page, "Enter", "Enter", "Enter", "Enter")
    page.reload()
    labelled(page, 6)


def test_saved_is_said_only_once_the_disk_has_it(open_page, tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    with harness.serving() as server:
        page, _ = open_desk(open_page, server, "oak")
        folder, first = tmp_path / "uploads", on_show(page)
        [log] = folder.glob("*.decisions")
        # A limit on the size of files refuses writes as a full disk does.
        limit = partial(resource.prlimit, server.process.pid, resource.RLIMIT_FSIZE)
        before = limit()
        limit((log.stat().st_size + 9, before[1]))
        press(page, "Enter")
        expect(page.locator(".desk .count")).to_have_text("1 of 30 labelled. Not saved yet.")
        limit(before)
        expect(page.locator(".desk .count")).to_have_text("1 of 30 labelled. Saved.")
        assert f'"{first}"' in log.read_text()
