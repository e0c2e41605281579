"""AudioOptions bags."""

import json
import shutil
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.reading import bring, main_text, move_to, upload
from tests.sounds import chirps, recorded, tone


def test_sounds_are_sent_on_a_click_and_play_one_at_a_time(open_page, server, tmp_path):
    page = open_page(server.url)
    archive = shutil.make_archive(tmp_path / "tones", "zip", chirps(tmp_path / "tones"))
    asked = []
    page.on("response", lambda one: "attachment/" in one.url and asked.append(one.status))
    own = bring(page, "tones.zip", Path(archive).read_bytes())
    move_to(page, f"neighbors?{own}")
    buttons = page.locator(".case .play")
    assert buttons.count() > 10 and not asked
    for number in (0, 1):
        with page.expect_response(lambda one: "attachment/" in one.url):
            buttons.nth(number).click()
        expect(buttons.nth(number)).to_contain_class("playing")
        assert page.locator(".playing").count() == 1
    expect(page.locator(".playing")).to_have_count(0)
    assert asked == [200, 200] and "bag=" not in page.url

    page.locator(".case .card .caption").nth(1).click()
    expect(page.locator(".closeup.lit .play")).to_have_count(2)
    pair = [one.get_attribute("data-sound") for one in page.locator(".closeup.lit .play").all()]
    assert [end - start for [[_, start, end]] in map(json.loads, pair)] == [1, 1]

    move_to(page, f"neighbors?{own}&view=photo")
    upload(page, "mine.flac", recorded(tone(3000, 2), suffix="flac"))
    expect(page.get_by_text("Predicted:").first).to_contain_text("high")
    assert "Your sound" in main_text(page)


def test_enter_after_listening_accepts_and_play_hides_nothing(open_page, server, tmp_path):
    page, folder = open_page(server.url), tmp_path / "unnamed"
    folder.mkdir()
    for number in range(4):
        (folder / f"{number}.flac").write_bytes(
            recorded(tone(500 + 900 * number, 2), suffix="flac")
        )
    own = bring(page, "unnamed.zip", Path(shutil.make_archive(folder, "zip", folder)).read_bytes())
    move_to(page, f"predict?{own}")
    page.get_by_label("Add a label").press_sequentially("whistle\n")
    expect(page.locator(".tick")).to_have_count(1)
    play, picture = page.locator(".desk .bag .play").first, page.locator(".desk .bag img").first
    button = play.bounding_box()
    assert button["y"] + button["height"] <= picture.bounding_box()["y"] + 1
    play.click()
    page.keyboard.press("Enter")
    expect(page.locator(".desk .count")).to_have_text("1 of 4 labelled. Saved.")
