"""Work outlives a click, and a visitor's sets outlive the tab and the server."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.harness import MIML, serving, settle
from miml_core import write_dataset
from tests.browser.reading import click, download, go_to, main_text, table
from tests.brute_force import learnable

RUNNING = ".st-key-running"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


def menu(page, title):
    """Without waiting for the work to end."""
    page.get_by_test_id("stTopNavLink").get_by_text(title).click()
    expect(page.locator("h1")).to_have_text(title)


def folds_done(page):
    return int(table(page).query("Algorithm == 'MIMLBoost'")["Folds"].item().split()[0])


def test_a_stopped_run_keeps_its_folds_through_other_work_and_a_restart(open_page, folder):
    address = "/compare?dataset=earth&algorithms=mimlboost&mimlboost.rounds=150"
    with serving() as server:
        page = open_page(server.url + address)
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.locator(RUNNING)).to_contain_text("MIMLBoost on earth")
        menu(page, "Data")
        page.reload()
        expect(page.locator(RUNNING)).to_contain_text("MIMLBoost on earth")
        menu(page, "Compare")
        expect(page.get_by_test_id("stDataFrame").first).to_contain_text("MIMLBoost")
        assert page.get_by_role("button", name="Stop").count() == 1
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_text("Stopped: MIMLBoost on earth")).to_be_visible()
        settle(page)
        done = folds_done(page)
        assert 0 < done < 10
        assert f"MIMLBoost & {done} of 10" in download(page, "LaTeX")[1].read_text()
        rows = pd.read_csv(download(page, "CSV")[1]).query("algorithm == 'mimlboost'")
        assert rows["folds_finished"].tolist() == [f"{done} of 10"] * done
        go_to(page, "Sweep")
        go_to(page, "Compare")
        assert folds_done(page) >= done and page.get_by_role("button", name="Continue").count()
    with serving() as server:
        assert folds_done(open_page(server.url + address)) >= done


def test_the_curves_grow_without_a_blank_moment(open_page, server):
    page = open_page(f"{server.url}/sweep?dataset=outfits&seed=77")
    page.evaluate(
        """() => {
          window.seen = new Set()
          const look = () => {
            const frames = document.querySelectorAll(".st-key-chart-curves")
            const drawn = frames[0]?.querySelector(".scatterlayer .point, .chart-stand-in")
            seen.add(frames.length === 1 && drawn ? "drawn" : `blank, ${frames.length} frames`)
            seen.add(document.body.innerText.match(/So far/)?.[0] ?? "whole")
            requestAnimationFrame(look)
          }
          look()
        }"""
    )
    click(page, "Overlay the learned metric")
    assert page.evaluate("[...seen].sort()") == ["So far", "drawn", "whole"]


def test_a_download_goes_on_through_clicks(open_page, downloaded, folder, monkeypatch):
    mirror, go_on, asked = Path(os.environ["MIML_MIRROR"]), threading.Event(), []

    class Hesitant(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            content = (mirror / self.path.lstrip("/")).read_bytes()
            self.send_response(200)
            self.end_headers()
            for part in np.array_split(np.frombuffer(content, np.uint8), 100):
                self.wfile.write(part.tobytes())
                go_on.wait(1)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hesitant) as source:
        threading.Thread(target=source.serve_forever, daemon=True).start()
        monkeypatch.setenv("MIML_MIRROR", f"http://127.0.0.1:{source.server_port}")
        with serving() as server:
            page = open_page(f"{server.url}/data?dataset=birds")
            page.get_by_role("button", name="Download birds").click()
            menu(page, "Papers")
            menu(page, "Data")
            expect(page.locator(RUNNING)).to_contain_text("Getting birds")
            go_on.set()
            expect(page.get_by_test_id("stSidebar")).to_contain_text("257 bags")
        source.shutdown()
    assert len(asked) == 1


def bring(page, server, path):
    page.goto(f"{server.url}/data?data_view=upload")
    page.locator("input[type=file]").set_input_files(path)
    page.get_by_role("button", name="Use this data set").click()
    page.get_by_test_id("stAlert").first.wait_for()
    settle(page)
    return page.url.partition("?")[2]


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_set_stays_with_its_browser_until_it_is_deleted(open_page, folder, tmp_path, outfits):
    [path] = write_dataset(outfits.sample(40), tmp_path / "mine.miml")
    with serving() as server:
        page = open_page(server.url)
        first, *_ = (bring(page, server, path) for _ in range(4))
    with serving() as server:
        page.goto(f"{server.url}/compare?{first}")
        settle(page)
        assert "40 bags" in page.get_by_test_id("stSidebar").inner_text() and len(table(page)) == 5
        stranger = open_page(page.url)
        assert (
            "There is no data set" in main_text(stranger) and "subsample" not in stranger.content()
        )
        assert "miml_browser" not in page.evaluate("document.cookie")

        go_to(page, "Data")
        click(page, "Bring your own")
        for _ in range(4):
            click(page, "Delete")
            page.get_by_role("button", name="Delete for good").locator("visible=true").click()
            settle(page)
        assert "is deleted" in main_text(page) and "Your sets" not in main_text(page)
    assert {path.parent.name for path in files(folder)} <= {"public"}


def test_the_flags_keep_uploads_off_the_disk_and_set_the_quota(
    open_page, folder, tmp_path, outfits
):
    [path] = write_dataset(outfits.sample(150), tmp_path / "mine.miml")
    assert 0.5e6 > path.stat().st_size > 0.34e6
    with serving([*MIML, "app", "--uploads-in-memory", "--upload-quota", "1"]) as server:
        page = open_page(server.url)
        bring(page, server, path)
        go_to(page, "Sweep")
        page.reload()
        expect(page.get_by_text("The mean of 10 folds.")).to_be_visible()
        bring(page, server, path)
        bring(page, server, path)
        assert "of the 1 MB that a browser may keep" in main_text(page)
        assert page.get_by_role("button", name="Delete").count() == 2
    assert not files(folder)


def test_a_served_file_leaves_no_copy(open_page, folder, tmp_path, monkeypatch):
    [path] = write_dataset(learnable(), tmp_path / "lab.miml")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with serving([*MIML, "app", str(path)]) as server:
        assert "90 bags" in open_page(f"{server.url}/data").get_by_test_id("stSidebar").inner_text()
        server.process.terminate()
        server.process.wait(60)
    assert not files(scratch) and not files(folder)
