"""From an upload to predictions, and to corrected labels."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.harness import settle
from miml_core import compare, predict, read_dataset, suspect_labels, write_dataset
from miml_core.reporting import fixed, percent
from tests.browser.reading import choose, click, go_to, table
from tests.brute_force import learnable

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def as_upload(rows):
    return {"name": "n.csv", "mimeType": "text/csv", "buffer": rows.to_csv(index=False).encode()}


def give(page, file, button):
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name=button).wait_for()
    settle(page)


def test_from_a_spreadsheet_to_predictions(open_page, server, tmp_path):
    data, new = learnable(130), learnable(12, seed=4)
    [train_file], [new_file] = (
        write_dataset(data, tmp_path / "train.csv"),
        write_dataset(new, tmp_path / "n.csv"),
    )
    rows = pd.read_csv(new_file).filter(regex="^(?!label:)").iloc[:, ::-1]
    page = open_page(f"{server.url}/data?data_view=upload")
    assert read_dataset(download_to(page, "A template", tmp_path / "t.csv")).n_labels == 3
    give(page, train_file, "Use this data set")
    assert table(page, 1)["Labels"].tolist() == ["; ".join(data.labels_of(bag)) for bag in range(5)]
    click(page, "Use this data set")

    go_to(page, "Predict")
    choose(page, "Algorithm", "MIMLRBF")
    quality = compare(data, ["mimlrbf+calibrated"])["average_precision"].mean()
    expect(page.locator(".st-key-quality")).to_contain_text(f"average precision {fixed(quality)}")
    click(page, "Label new files")
    page.locator("input[type=file]").set_input_files(as_upload(rows.drop(columns="f2")))
    expect(page.get_by_text("are missing: 'f2'")).to_be_visible()
    give(page, as_upload(rows), "Label these bags")
    click(page, "Label these bags")
    page.reload()
    settle(page)

    expected = predict(data, new, "mimlrbf")
    assert page.locator(".prediction .id").all_text_contents() == [
        f"#{i}" for i in expected["bag"][:8]
    ]
    assert page.locator(".prediction b").all_text_contents() == list(
        map(percent, expected["certainty"][:8])
    )
    page.locator(".prediction").nth(3).click()
    expect(page.get_by_text(f"Bag {expected['bag'][3]}", exact=True)).to_be_visible()
    settle(page)
    chances = sorted(expected.loc[3, data.label_names], reverse=True)[:4]
    assert page.locator(".chances .figure").all_text_contents() == list(map(percent, chances))
    assert (
        page.locator(".st-key-nearest .card").count() == 4 and page.locator(".scored svg").count()
    )
    excel = pd.read_excel(download_to(page, "Excel", tmp_path / "p.xlsx"))
    np.testing.assert_allclose(excel[data.label_names], expected[data.label_names])
    saved = read_dataset(download_to(page, "Save", tmp_path / "m.miml"))
    pd.testing.assert_frame_equal(predict(saved, new), expected)


def download_to(page, button, path):
    with page.expect_download() as started:
        page.get_by_test_id("stDownloadButton").get_by_text(button, exact=True).locator(
            "visible=true"
        ).last.click()
    started.value.save_as(path)
    return path


def test_doubtful_labels_are_accepted_edited_undone_and_kept(open_page, server, outfits):
    data = outfits.sample(200)
    expected = suspect_labels(data).query("given != suggested").reset_index(drop=True)
    page = open_page(f"{server.url}/data?dataset=outfits&sample=200&data_view=audit")
    shown = page.locator(".case > div:first-child .id").all_text_contents()
    assert shown == [f"#{id_}" for id_ in expected["bag"][:5]]
    keep = page.get_by_role("button", name="Keep as a new set")
    for number in (0, 1):
        page.get_by_role("button", name="Accept the suggestion").nth(number).click()
        expect(keep).to_contain_text(f"({number + 1} changed)")
        settle(page)
    click(page, "Undo")
    page.locator(".stMultiSelect input").nth(2).press("Backspace")
    expect(keep).to_contain_text("(2 changed)")
    settle(page)
    page.reload()
    settle(page)
    assert page.get_by_text("Its labels (changed)").count() == 2
    keep.click()
    expect(page.get_by_text("is open on every page: 200 bags")).to_be_visible()
    settle(page)
    neighbors = page.url.partition("&")[0].replace("/data", "/neighbors")
    for row, labels in enumerate(
        (expected["suggested"][0], expected["given"][1], expected["given"][2].rpartition("; ")[0])
    ):
        page.goto(f"{neighbors}&bag={expected['bag'][row]}")
        settle(page)
        assert (
            "; ".join(page.locator(".answers > div").first.locator(".chip").all_text_contents())
            == labels
        )
