"""From a visitor's own files to their neighbors, new bags and predictions."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.harness import settle
from miml_core import (
    predict,
    read_dataset,
)
from miml_core._runtime.wording import percent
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
    upload,
)
from tests.brute_force import learnable
from tests.io.samples import document_table

HOSTILE = ["![x](y)", "<b>bold</b>", "=1+1"]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def hostile_table():
    data = learnable(40)
    lines = [",".join(["bag", *data.feature_names, *HOSTILE])]
    for number, (bag, labels) in enumerate(zip(data.bags, data.labels, strict=True)):
        lines += [",".join(map(str, [f"<i>{number}", *row, *labels.astype(int)])) for row in bag]
    return "\n".join(lines).encode()


def hostile_photos(outfits):
    buffer, rows = io.BytesIO(), ["file,labels"]
    with zipfile.ZipFile(buffer, "w") as archive:
        for bag in range(40):
            archive.writestr(f"photos/{bag}.jpg", outfits.pictures[bag])
            rows.append(f"{bag}.jpg,{HOSTILE[bag % 3]}")
        archive.writestr("photos/labels.csv", "\n".join(rows))
    return buffer.getvalue()


def saved(page, button, path, number=-1):
    path.write_bytes(download(page, button, number)[1])
    return path


def test_uploads_reach_every_page_with_their_text_kept_as_text(
    open_page, server, outfits, tmp_path
):
    page = open_page(f"{server.url}/data?dataset=outfits")
    bring(page, "notes.csv", document_table().encode())
    go_to(page, "Neighbors")
    for view, part in (
        ("Atlas", ".tile"),
        ("Instances", ".article"),
        ("Its neighbors", ".article"),
    ):
        click(page, view)
        expect(page.locator(part).first).to_contain_text(re.compile(r'<b>Note</b> \d+, "café"'))
        assert not page.locator(".words b b, .tile b, .article b").count()

    for file in (("mine.csv", hostile_table()), ("photos.zip", hostile_photos(outfits))):
        own = bring(page, *file)
        expect(page.get_by_test_id("stSidebar")).to_contain_text("40 bags")
        expect(page.get_by_text("is open on every page: 40 bags")).to_be_in_viewport()
        for label in HOSTILE:
            expect(page.locator(".ytick").get_by_text(label, exact=True).first).to_be_visible()
        go_to(page, "Sweep")
        expect(page.locator(".st-key-chart-curves .legendtext")).to_have_count(5)
        go_to(page, "Neighbors")
        expect(page.locator(".chip").get_by_text(HOSTILE[1]).first).to_be_visible()
        exported = download(page, "Neighbors of these bags")[1].decode("utf-8-sig")
        assert "=1+1" in exported and not re.search(r'(^|,)"?=', exported, re.MULTILINE)
        page.locator(".case button").first.click()
        expect(page.locator(".answer")).to_contain_text(HOSTILE[0])
        assert not page.locator("img[src='y'], .chip b, h3 i").count()

    for _ in range(3):  # a stale widget shows only in some tries
        move_to(page, f"data?{own.partition('&')[0]}&data_view=export&generator=slic")
        page.get_by_role("button", name="Make new bags from 40 pictures").click()
        expect(page.get_by_text("is open on every page")).to_be_visible()
        click(page, "New bags and export")
        assert read_dataset(saved(page, "Download", tmp_path / "new.miml")).generator == "slic"


def test_from_a_spreadsheet_to_predictions(open_page, server, tmp_path):
    page = open_page(f"{server.url}/data?data_view=upload")
    assert read_dataset(saved(page, "A template", tmp_path / "t.csv")).n_labels == 3
    a_column_left_out_stops_being_a_label_and_no_labels_means_none(page)
    data, new = learnable(130), learnable(12, seed=4)
    page.reload()
    upload(page, "train.csv", export_bytes(data, "csv"))
    page.get_by_role("button", name="Use this data set").wait_for()
    settle(page)
    assert table(page, 1)["Labels"].tolist() == ["; ".join(data.labels_of(bag)) for bag in range(5)]
    click(page, "Use this data set")

    go_to(page, "Predict")
    choose(page, "Algorithm", "MIMLRBF")
    for version in (learnable(12, seed=5), new):  # the second is a correction of the same name
        rows = pd.read_csv(io.BytesIO(export_bytes(version, "csv")))
        rows = rows.filter(regex="^(?!label:)").iloc[:, ::-1]
        choose(page, "Bags to label", "Upload new files…")
        upload(page, "n.csv", rows.drop(columns="f2").to_csv(index=False).encode())
        expect(page.get_by_text("are missing: 'f2'")).to_be_visible()
        upload(page, "n.csv", rows.to_csv(index=False).encode())
        page.get_by_role("button", name="Label these bags").wait_for()
        settle(page)
        click(page, "Label these bags")

    quality = predict(data, new, "mimlrbf", precision=0.5).attrs["model"]
    expect(page.locator(".st-key-quality")).to_contain_text(quality)
    expected = predict(data, new, "mimlrbf")
    page.locator(".prediction").nth(3).click()
    expect(page.get_by_text(f"Bag {expected['bag'][3]}", exact=True)).to_be_visible()
    settle(page)
    excel = pd.read_excel(saved(page, "Excel", tmp_path / "p.xlsx"), engine="openpyxl")
    np.testing.assert_allclose(excel[data.label_names], expected[data.label_names])
    page.reload()
    settle(page)
    shown = [page.locator(f".prediction {part}").all_text_contents() for part in (".id", "b")]
    first = expected[:8]
    assert shown == [[f"#{i}" for i in first["bag"]], list(map(percent, first["certainty"]))]
    chances = sorted(expected.loc[3, data.label_names], reverse=True)[:4]
    assert page.locator(".chances .figure").all_text_contents() == list(map(percent, chances))
    assert page.locator(".st-key-nearest .card").count() == 4
    assert page.locator(".scored svg").count()
    model = read_dataset(saved(page, "Save the model", tmp_path / "m.miml"))
    pd.testing.assert_frame_equal(predict(model, new), expected)


def a_column_left_out_stops_being_a_label_and_no_labels_means_none(page):
    rows = b"bag,x,sky,sea\na,1.5,1,0\na,2,1,0\nb,2.5,0,1\n"
    for content in (rows.replace(b"2.5", b"?!"), rows):  # broken, and then corrected
        upload(page, "t.csv", content)
        page.get_by_text("How we read your files", exact=True).wait_for()
        settle(page)
    expect(page.get_by_text("Labels: sky, sea")).to_be_visible()
    assert table(page)["Bags"].tolist() == ["2"]
    choose(page, "Columns to leave out", "sea")
    page.keyboard.press("Escape")
    expect(page.get_by_text("Labels: sky", exact=True)).to_be_visible()
    page.get_by_role("combobox", name=re.compile("Label columns")).press("Backspace")
    settle(page)
    assert "Labels: none yet" in main_text(page)
