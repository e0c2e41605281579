"""Work outlives a click, and a visitor's sets outlive the tab and the server."""

import io
import os
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.harness import MIML, serving, settle
from miml_core import (
    write_dataset,
)
from miml_core.io import export_bytes
from tests.browser.reading import (
    bring,
    choose,
    click,
    download,
    go_to,
    main_text,
    move_to,
    table,
)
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


def the_curves_grow_without_a_blank_moment(page):
    move_to(page, "sweep?dataset=outfits&seed=77")
    page.evaluate(
        """() => {
          window.seen = new Set()
          const look = () => {
            const frames = document.querySelectorAll(".st-key-chart-curves")
            const parts = frames[0]?.querySelectorAll(".scatterlayer .point, .chart-stand-in")
            const drawn = [...parts ?? []].some(one => one.getBoundingClientRect().width)
            seen.add(frames.length === 1 && drawn ? "drawn" : `blank, ${frames.length} frames`)
            seen.add(document.body.innerText.match(/So far/)?.[0] ?? "whole")
            requestAnimationFrame(look)
          }
          look()
        }"""
    )
    choose(page, "Overlay a learned metric", "Learned")
    assert page.evaluate("[...seen].sort()") == ["So far", "drawn", "whole"]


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
        for _ in range(3):  # while the job redraws the page
            assert b"MIMLBoost" in download(page, "LaTeX")[1]
        assert page.get_by_role("button", name="Stop").count() == 1
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_text("Stopped: MIMLBoost on earth")).to_be_visible()
        settle(page)
        done = folds_done(page)
        assert 0 < done < 10
        assert f"MIMLBoost & {done} of 10" in download(page, "LaTeX")[1].decode()
        rows = pd.read_csv(io.BytesIO(download(page, "Every fold as CSV")[1])).query(
            "algorithm == 'mimlboost'"
        )
        assert len(rows) == done
        go_to(page, "Sweep")
        go_to(page, "Compare")
        assert folds_done(page) >= done and page.get_by_role("button", name="Continue").count()
    with serving() as server:
        page = open_page(server.url + address)
        assert folds_done(page) >= done
        the_curves_grow_without_a_blank_moment(page)


@contextmanager
def hesitant_mirror(go_on, asked):
    """A copy of the mirror on loopback, which sends a part each second until `go_on` is set."""
    mirror = Path(os.environ["MIML_MIRROR"])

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
        yield f"http://127.0.0.1:{source.server_port}"
        source.shutdown()


def a_download_goes_on_through_clicks(page, go_on):
    move_to(page, "data?dataset=birds")
    page.get_by_role("button", name="Download birds").click()
    menu(page, "Papers")
    menu(page, "Data")
    expect(page.locator(RUNNING)).to_contain_text("Getting birds")
    go_on.set()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("257 bags")


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.name != ".lock"]


def test_a_set_stays_with_its_browser_until_it_is_deleted(
    open_page, downloaded, folder, outfits, monkeypatch
):
    mine, go_on, asked = export_bytes(outfits.sample(40), "miml"), threading.Event(), []
    with serving() as server:
        page = open_page(server.url)
        first, *_ = (bring(page, "mine.miml", mine) for _ in range(4))
    with hesitant_mirror(go_on, asked) as mirror:
        monkeypatch.setenv("MIML_MIRROR", mirror)
        with serving() as server:
            page.goto(f"{server.url}/compare?{first}")
            settle(page)
            assert "40 bags" in page.get_by_test_id("stSidebar").inner_text()
            assert len(table(page)) == 5 and "miml_browser" not in page.evaluate("document.cookie")
            stranger = open_page(page.url)
            assert "There is no data set" in main_text(stranger)
            assert "subsample" not in stranger.content()

            go_to(page, "Data")
            click(page, "Bring your own")
            assert len(re.findall(r"Added .*\d\d:\d\d:\d\d from mine.miml", main_text(page))) == 4
            for _ in range(4):
                click(page, "Delete")
                page.get_by_role("button", name="Delete for good").locator("visible=true").click()
                settle(page)
            assert "is deleted" in main_text(page) and "Your sets" not in main_text(page)
            assert {path.parent.name for path in files(folder)} <= {"public"}
            a_download_goes_on_through_clicks(page, go_on)
    assert len(asked) == 1


def test_a_server_that_is_told_to_keep_nothing_leaves_no_file(
    open_page, folder, tmp_path, outfits, monkeypatch
):
    [served] = write_dataset(learnable(), tmp_path / "lab.miml")
    mine = export_bytes(outfits.sample(150), "miml")
    assert 0.5e6 > len(mine) > 0.34e6
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with serving([*MIML, "app", served, "--uploads-in-memory", "--upload-quota", "1"]) as server:
        page = open_page(f"{server.url}/data")
        assert "90 bags" in page.get_by_test_id("stSidebar").inner_text()
        bring(page, "mine.miml", mine)
        go_to(page, "Sweep")
        page.reload()
        expect(page.get_by_text("The mean of 10 folds.")).to_be_visible()
        for _ in range(2):
            bring(page, "mine.miml", mine)
        assert "of the 1 MB that a browser may keep" in main_text(page)
        assert page.get_by_role("button", name="Delete").count() == 2
        server.process.terminate()
        server.process.wait(60)
    assert not files(scratch) and not files(folder)
