"""The Papers page, with its sets and without them."""

from functools import cache
from urllib.parse import parse_qsl

from miml_core._runtime import workspace
from miml_core.papers import SECTIONS
from tests.pages.reading import (
    button,
    drawn,
    go,
    noted,
    unexplained,
)


def test_every_result_opens_with_its_claim_even_without_its_sets(visit, no_downloads):
    test = visit("papers")
    figures = test.dataframe[0].value
    assert (figures["Published"][0], figures["Ours"][0]) == ("0.165 ± 0.007", "–")
    assert button(test, "Download scene")
    for name, section in SECTIONS.items():
        assert section.claim in noted(go(test, result=name)) and not unexplained(test)
        assert "Not known yet" in noted(test)
    assert not test.sidebar.selectbox


def test_one_click_downloads_scene_whose_figures_come_even_if_they_cannot_be_saved(
    visit, downloaded, tmp_path, monkeypatch
):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(workspace, "_process_memory", cache(workspace.Memory))
    (tmp_path / "results").write_text("in the way")
    test = button(visit("papers", result="figure-1"), "Download scene").click().run()
    assert "cannot be saved" in test.warning[0].value
    assert test.dataframe[0].value["Verdict"][0] == "Holds"
    assert len(drawn(test, "curves")) == 6 * 5


def test_the_repair_of_scene_has_its_figures_and_all_its_bags(visit, downloaded):
    downloaded("scene")
    test = visit("papers", result="repair")
    assert test.dataframe[0].value["Ours, repaired"].iloc[-1].startswith("0.804")
    assert "0.787 to 0.804" in noted(test)
    [link] = test.get("page_link")
    assert "217 bags" in noted(visit(link.proto.page, **dict(parse_qsl(link.proto.query_string))))
