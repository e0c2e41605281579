import io
import re
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.harness import serving, settle
from tests.browser.reading import (
    back,
    choose,
    click,
    click_in_chart,
    go_to,
    main_text,
    pop_over,
    table,
)
from tests.brute_force import learnable

ROOT = Path(__file__).parents[2]
HOSTILE = ["![x](y)", "<b>bold</b>", "=1+1"]


@pytest.mark.parametrize(
    ("address", "watched", "move"),
    [
        (
            "",
            ".st-key-playground",
            lambda page: page.get_by_role("slider", name="Query bag").press("Home"),
        ),
        ("data", ".st-key-gallery-cards", lambda page: choose(page, "Label", "forest")),
        ("sweep", ".st-key-chart-curves", lambda page: choose(page, "Algorithm", "Citation-kNN")),
        ("compare", ".st-key-chart-folds", lambda page: choose(page, "Measure", "Coverage ↓")),
        (
            "neighbors",
            ".st-key-cases",
            lambda page: page.get_by_role("button", name="Shuffle").click(),
        ),
        (
            "metric",
            ".st-key-chart-projection",
            lambda page: page.get_by_role("slider", name="Iteration (0").press("Home"),
        ),
        (
            "papers",
            "[data-testid=stDataFrame] table",
            lambda page: page.get_by_text("Table II: the sets").click(),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isalpha() else "",
)
def test_a_deep_link_works_on_a_fresh_server_and_a_control_changes_the_picture(
    open_page, address, watched, move, tmp_path, monkeypatch
):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    command = [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py")]
    with serving(command, "--server.port", tmp_path) as fresh:
        page = open_page(f"{fresh.url}/{address}?dataset=earth&folds=3")
        expect(page.get_by_test_id("stSidebar")).to_contain_text("1,057 bags")
        # The text and the drawn geometry, without the ids that change with every drawing.
        read = """selector => [...document.querySelectorAll(selector + ', ' + selector + ' path')]
            .map(e => e.getAttribute('transform') ?? e.getAttribute('d') ?? e.textContent).join()"""
        page.wait_for_function(f"selector => ({read})(selector).length > 50", arg=watched)
        settle(page)
        before = page.evaluate(read, watched)
        move(page)
        changed = f"""([selector, before]) => {{
            const now = ({read})(selector)
            return now.length > 50 && now !== before
        }}"""
        page.wait_for_function(changed, arg=[watched, before])
        settle(page)
        assert "dataset=earth&folds=3&" in page.url


def test_a_followed_neighbor_can_be_shared_as_a_link(open_page, server):
    page = open_page(f"{server.url}/neighbors?distance=maximal")
    page.locator(".case button").first.click()
    expect(page.locator("h3").first).to_contain_text("Test bag")
    query = page.locator("h3").first.inner_text()
    neighbor = page.locator(".st-key-neighbors-Learned button").nth(1)
    followed = neighbor.locator(".id").inner_text().removeprefix("#")
    neighbor.click()
    expect(page.locator("h3").first).to_have_text(f"Training bag {followed}")
    expect(page).to_have_url(re.compile(f"bag={followed}"))
    settle(page)

    copy = open_page(page.url)
    for part in ("query", "neighbors-Euclidean", "neighbors-Learned", "matches", "answer"):
        expect(copy.locator(f".st-key-{part}")).to_have_text(
            page.locator(f".st-key-{part}").text_content()
        )
    page.go_back()
    expect(page.locator("h3").first).to_have_text(query)


def test_a_heat_map_cell_travels_to_the_other_pages(open_page, server):
    page = open_page(f"{server.url}/sweep?folds=3")
    click_in_chart(page, "heat-map", ".barlayer .point", 11 + 3, at=(0.06, 0.9))
    expect(page.get_by_text("r = 4, c = 6", exact=True)).to_be_visible()
    go_to(page, "Neighbors")
    expect(page).to_have_url(re.compile("folds=3&r=4&c=6"))
    expect(page.locator(".st-key-r")).to_contain_text("4")


def test_a_lessons_question_opens_the_page_that_answers_it(open_page, server):
    page = open_page(f"{server.url}/?dataset=earth&distance=minimal")
    page.get_by_text("And which did it harm?").click()
    expect(page).to_have_url(re.compile(r"/neighbors\?dataset=outfits&order=harmed$"))
    expect(page.locator(".case img").first).to_be_visible()


def table_file(_):
    data = learnable(40)
    lines = [",".join(["bag", *data.feature_names, *HOSTILE])]
    for number, (bag, labels) in enumerate(zip(data.bags, data.labels, strict=True)):
        lines += [",".join(map(str, [f"<i>{number}", *row, *labels.astype(int)])) for row in bag]
    return {"name": "mine.csv", "mimeType": "text/csv", "buffer": "\n".join(lines).encode()}


def photo_zip(outfits):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        rows = ["file,labels"]
        for bag in range(40):
            archive.writestr(f"photos/{bag}.jpg", outfits.pictures[bag])
            rows.append(f"{bag}.jpg,{HOSTILE[bag % 3]}")
        archive.writestr("photos/labels.csv", "\n".join(rows))
    return {"name": "photos.zip", "mimeType": "application/zip", "buffer": buffer.getvalue()}


@pytest.mark.parametrize("make", [table_file, photo_zip])
def test_an_upload_reaches_sweep_and_neighbors_with_its_text_kept_as_text(
    open_page, server, outfits, make
):
    page = open_page(f"{server.url}/data?data_view=upload")
    page.locator("input[type=file]").set_input_files(make(outfits))
    page.get_by_role("button", name="Use this data set").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("40 bags")
    expect(page.get_by_text("is open on every page: 40 bags")).to_be_in_viewport()
    for label in HOSTILE:
        expect(page.locator(".ytick").get_by_text(label, exact=True).first).to_be_visible()

    go_to(page, "Sweep")
    expect(page.locator(".st-key-chart-curves .legendtext")).to_have_count(5)
    go_to(page, "Neighbors")
    expect(page.locator(".chip").get_by_text(HOSTILE[1]).first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Neighbors of these bags").click()
    exported = Path(download.value.path()).read_text(encoding="utf-8-sig")
    assert "=1+1" in exported and not re.search(r'(^|,)"?=', exported, re.MULTILINE)
    page.locator(".case button").first.click()
    expect(page.locator(".answer")).to_contain_text(HOSTILE[0])
    assert not page.locator("img[src='y'], .chip b, h3 i").count()

    stranger = open_page(page.url)
    expect(stranger.get_by_text("There is no data set")).to_be_visible()


def test_back_leads_out_of_a_page_that_was_opened_from_the_menu(open_page, server):
    page = open_page(f"{server.url}/data")
    go_to(page, "Neighbors")
    choose(page, "Scaling", "Min-max")
    back(page)
    assert page.url.endswith("/neighbors?dataset=outfits")
    back(page)
    assert page.url.endswith("/data?dataset=outfits") and page.locator("h1").inner_text() == "Data"


def test_the_gallerys_choices_survive_shuffle_and_a_look_at_a_query(open_page, server):
    page = open_page(f"{server.url}/neighbors?dataset=outfits&order=wrong&side=Euclidean")
    click(page, "Shuffle")
    assert page.get_by_text("Showing: wrong predictions.").is_visible()
    cases = page.locator(".st-key-cases").text_content()
    page.locator(".case button").first.click()
    expect(page.get_by_text("From neighbors to answer: Euclidean")).to_be_attached()
    page.get_by_role("radio", name="Learned").click()
    expect(page.get_by_text("From neighbors to answer: Learned")).to_be_attached()
    click(page, "All test bags")
    with pop_over(page, "Filter"):
        assert page.get_by_role("combobox", name="Under").input_value() == "Euclidean"
    assert page.locator(".st-key-cases").text_content() == cases


def test_a_photo_is_still_there_after_the_map_and_a_neighbor(open_page, server, outfits):
    page = open_page(f"{server.url}/neighbors?dataset=outfits&view=photo")
    photo = {"name": "new.jpg", "mimeType": "image/jpeg", "buffer": outfits.pictures[3]}
    page.locator("input[type=file]").set_input_files(photo)
    expect(page.get_by_alt_text("Your photo")).to_be_visible()
    answer = page.locator(".st-key-photo").text_content()
    click(page, "Atlas")
    click(page, "Your photo")
    page.locator(".case button").first.click()
    click(page, "All test bags")
    expect(page.locator(".st-key-photo")).to_have_text(answer)


def test_a_column_left_out_stops_being_a_label_and_no_labels_means_none(open_page, server):
    page = open_page(f"{server.url}/data?data_view=upload")
    rows = b"bag,x,sky,sea\na,1.5,1,0\na,2,1,0\nb,2.5,0,1\n"
    for content in (rows.replace(b"2.5", b"?!"), rows):  # broken, and then corrected
        page.locator("input[type=file]").set_input_files(
            {"name": "t.csv", "mimeType": "text/csv", "buffer": content}
        )
        page.get_by_text("Roles", exact=True).wait_for()
        settle(page)
    expect(page.get_by_text("Labels: sky, sea")).to_be_visible()
    assert table(page)["Bags"].tolist() == ["2"]
    choose(page, "Columns to leave out", "sea")
    page.keyboard.press("Escape")
    expect(page.get_by_text("Labels: sky", exact=True)).to_be_visible()
    page.get_by_role("combobox", name=re.compile("Label columns")).press("Backspace")
    settle(page)
    assert "Labels: " not in main_text(page) and page.get_by_test_id("stAlertContentError").count()
