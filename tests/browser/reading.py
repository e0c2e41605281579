"""Using a page, and reading it, as a visitor would."""

import re
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

from benchmarks.harness import settle

expect.set_options(timeout=60_000)


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").get_by_text(title).click()
    expect(page.locator("h1")).to_contain_text(title)
    settle(page)


def move_to(page, address):
    """Reach an address as Back and Forward do, which is much quicker than loading the page."""
    page.evaluate(
        "url => { history.pushState({}, '', url); dispatchEvent(new PopStateEvent('popstate')) }",
        f"/{address}",
    )
    settle(page)


def open_list(page, box):
    box.focus()
    page.wait_for_timeout(300)  # the scroll that focusing causes would close the list
    box.click()
    page.get_by_role("option").first.wait_for()


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label).first
    if label in ("Scaling", "Bag distance") and not box.is_visible():
        page.locator(".st-key-protocol summary").click()
        settle(page)
    open_list(page, box)
    if not page.get_by_role("option", name=option, exact=True).count():
        page.keyboard.press("Control+a")
        page.keyboard.type(option)
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def click(page, text):
    page.get_by_test_id("stMain").get_by_text(text, exact=True).locator(
        "visible=true"
    ).first.click()
    settle(page)


@contextmanager
def pop_over(page, title):
    page.get_by_test_id("stPopoverButton").filter(has_text=title).locator("visible=true").click()
    settle(page)
    yield page.get_by_test_id("stPopoverBody").locator("visible=true")
    page.locator("h1").click()
    settle(page)


def back(page):
    page.go_back()
    settle(page)


def click_in_chart(page, chart, mark, number, at=(0.5, 0.5)):
    """Plotly listens on a layer above its marks, so the mouse goes to where the mark is."""
    target = page.locator(f".st-key-chart-{chart} {mark}").nth(number)
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.move(box["x"] + at[0] * box["width"], box["y"] + at[1] * box["height"], steps=3)
    page.locator(f".st-key-chart-{chart} .hovertext").wait_for()
    page.wait_for_timeout(200)  # a click goes to the hovered mark, which lags behind the mouse
    page.mouse.down()
    page.mouse.up()
    settle(page)


def table(page, number=0):
    """The heading and the rows of a data frame, from the copy that screen readers get."""
    frame = page.get_by_test_id("stDataFrame").nth(number)
    frame.scroll_into_view_if_needed()
    frame.locator("tbody tr").first.wait_for(state="attached")
    page.wait_for_timeout(300)  # the copy follows the canvas after a pause
    cells = "rows => rows.map(row => [...row.children].map(cell => cell.textContent))"
    head, *rows = frame.locator("tr").evaluate_all(cells)
    return pd.DataFrame(rows, columns=head)


def traces(page, chart):
    """The names of what Plotly has drawn."""
    plot = page.locator(f".st-key-chart-{chart} .js-plotly-plot")
    return plot.evaluate("plot => plot.data.map(trace => trace.name)")


def upload(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_test_id("stMain").locator("input[type=file]").set_input_files(file)


def bring(page, name, content):
    """Upload a file as a set of one's own, and give its part of the address."""
    move_to(page, "data?dataset=outfits&data_view=upload")
    upload(page, name, content)
    expect(page.get_by_text("Your last upload")).to_have_count(0)
    page.get_by_role("button", name="Use this data set").wait_for()
    settle(page)
    click(page, "Use this data set")
    page.get_by_test_id("stAlert").first.wait_for()
    return page.url.partition("?")[2]


def main_text(page):
    return page.get_by_test_id("stMain").inner_text()


def download(page, button, number=0):
    with page.expect_download() as started:
        buttons = page.get_by_role("button", name=re.compile(f"(^| ){button}$"))
        buttons.locator("visible=true").nth(number).click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()
