"""Saved web pages, opened from disk without a network."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from miml_core.cli import main
from miml_core.views.writers.document import Part, web_page
from tests.browser.reading import click, download, move_to
from tests.sounds import chirps


@pytest.fixture
def from_disk(browser):
    context, faults = browser.new_context(offline=True), []

    def opened(path):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert not faults


def test_a_pinned_study_has_live_charts_and_neighbors_that_open(
    server, open_page, from_disk, tmp_path
):
    page = open_page(f"{server.url}/sweep?dataset=outfits&sample=200&folds=3")
    click(page, "Pin")
    move_to(page, "neighbors?dataset=outfits&sample=200")
    queries = page.locator(".case > .card .id").all_inner_texts()
    click(page, "Pin")
    move_to(page, "neighbors?dataset=outfits&sample=200&view=map")
    click(page, "Pin")
    click(page, "Pinned: open your study")
    page.reload()
    expect(page.locator(".case > .card .id")).to_have_text(queries)
    # The click that follows the typing at once must not be lost, nor leave the note out.
    page.get_by_role("textbox", name="Note").first.press_sequentially("Typed just now")
    (file := tmp_path / "report.html").write_bytes(download(page, "Report")[1])
    assert file.stat().st_size < 10e6
    click(page, "Reopen")
    assert "/sweep" in page.url and "folds=3" in page.url

    saved = from_disk(file)
    expect(saved.locator(".remark").first).to_have_text("Typed just now")
    expect(saved.locator(".atlas .tile").first).to_have_css("background-image", re.compile("blob:"))
    lines = saved.locator(".chart").first.locator(".scatterlayer .js-line")
    expect(lines).to_have_count(30)
    saved.locator(".legendtoggle").first.click()
    expect(lines).to_have_count(24)
    expect(saved.locator(".case > .card .id")).to_have_text(queries)
    card = saved.locator(".case .row .card").nth(1)
    card.click()
    match = saved.locator("[data-neighbor][open]").first
    assert f"#{match.get_attribute('data-neighbor')}" == card.locator(".id").inner_text()
    match.get_by_text("The arithmetic").click()
    match.locator(".pair").last.hover()
    expect(match.locator(".pair").last).to_have_class("pair lit")
    saved.locator(".opens[open]").get_by_text("From neighbors to answer").first.click()
    expect(saved.locator(".opens[open] .answer").first).to_be_visible()
    assert saved.evaluate("[...document.images].every(one => one.naturalWidth)")
    saved.emulate_media(media="print")
    assert saved.evaluate("document.querySelector('main').getBoundingClientRect().width") < 700


def test_sounds_play_from_the_file(from_disk, tmp_path):
    chirps(file := tmp_path / "chirps")
    assert (
        main(
            ["neighbors", str(file), "--folds=2", "--r=2", "--c=2", f"--html={tmp_path / 'a.html'}"]
        )
        == 0
    )
    saved = from_disk(tmp_path / "a.html")
    listening = "start = function () { window.heard = this.buffer.duration }"
    saved.evaluate(f"() => {{ AudioBufferSourceNode.prototype.{listening} }}")
    saved.locator(".play").first.click()
    saved.wait_for_timeout(1000)
    assert saved.evaluate("window.heard") > 0.1 and not saved.locator(".opens[open]").count()


def test_a_match_that_the_last_release_pinned_keeps_its_lines(from_disk, tmp_path):
    pin = json.loads(
        (Path(__file__).parents[1] / "released/7ec52f9/neighbors-pin.json").read_text()
    )
    (file := tmp_path / "old.html").write_text(web_page("", [Part("", ["neighbors"], pin)]))
    saved = from_disk(file)
    saved.locator(".invitation").first.click()
    match = saved.locator("[data-neighbor][open] .match")
    assert match.locator(".link:visible").count() >= 3
    match.locator(".pair").last.hover()
    line = match.locator(".link:visible path").last
    expect(match.locator(".link:visible, .closeup:visible")).to_have_count(2)
    expect(line).not_to_have_css("stroke", "none")
    expect(line).to_have_css("stroke-width", "2.5px")
