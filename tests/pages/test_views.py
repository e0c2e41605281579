"""A page, its pin, its web page and its command show one view, and so cannot disagree."""

import json
import shlex
from base64 import b64decode
from dataclasses import replace
from urllib.parse import parse_qsl

import pytest
from bs4 import BeautifulSoup

from miml_core import write_dataset
from miml_core._runtime.user_code import OwnCode, using_own_code
from miml_core.cli import main
from miml_core.views.requests import REQUESTS
from pages.server.web import new_secret
from tests.brute_force import learnable, partly_labelled
from tests.pages.reading import button, control, downloaded_by, go, markup, url

DATA = replace(learnable(36), details={"site": ["north", "south"] * 18})
# By address: words that tell the view from the one that the page opens on.
VIEWS = {
    "sweep?learned=nca&nca.max_iter=3&r_range=2,4&c_range=0,2&nested=true": "estimate for NCA",
    "sweep?question=size&grid.algorithm=ml-knn&grid.training_size=12,24": "part of the next larger",
    "sweep?question=distance&grid.distance=mean,minimal,maximal": "The bag",
    "compare?algorithms=miml-knn,ml-knn&baseline=ml-knn&measure=micro_f1": "Difference in Micro F1",
    "compare?algorithms=miml-knn,ml-knn&compare_view=label&label=label2": "recall for label2",
    "compare?algorithms=miml-knn,ml-knn&scope=sets&sets={own}": "Mean rank",
    "neighbors?order=helped&left=distance=maximal&right=euclidean&fold=2": "Better on the right",
    "neighbors?bag=3&off=3:1&flip=label1&algorithm=citation-knn": "with every instance it was",
    "neighbors?bag=3&side=Euclidean&pair={last}": "to bag {last}.",
    "neighbors?bag=3&instance=2&right=euclidean": "nearest to no. 2",
    "neighbors?view=map&color=detail:site&selected=3&area=1,1,4,4": "Citers:",
    "neighbors?view=mistakes&under=Euclidean&detail=site: north": "to blame",
    "neighbors?view=instances&for=label2&scored=5&off=5:1": "For label2",
    "neighbors?all=true&page=1": "#6",
    "predict?labeller=miml-knn&precision=0.7&having=label1": "Only: label1",
}


def words_of(html):
    return BeautifulSoup(html, "html.parser").get_text(" ").split()


def is_within(shown, saved):
    """Whether all the words that are shown come in the saved ones, in their order."""
    rest = iter(saved)
    return all(word in rest for word in shown)


def charts_of(test):
    return [json.loads(chart.proto.spec)["data"] for chart in test.get("plotly_chart")]


def test_every_command_of_a_view_is_tried_here():
    pages = {address.partition("?")[0] for address in VIEWS}
    # Instances and ranks are tabs. The audit and the papers' tables have no pin.
    assert pages | {"instances", "rank", "audit", "reproduce"} == set(REQUESTS)


@pytest.mark.parametrize("address", VIEWS)
def test_page_pin_file_and_command_agree(visit, tmp_path, capsys, address):
    data, browser = partly_labelled(DATA, 24) if "all=" in address else DATA, new_secret()
    page, query = address.split("?")
    choices = dict(parse_qsl(query)) | ({} if "scope" in query else {"folds": "3"})
    late = {key: value for key, value in choices.items() if "{" in value}
    test = visit(page, data, browser=browser, **choices | dict.fromkeys(late, ""))
    known = {"own": url(test)["dataset"]}
    if "pair" in late:
        known["last"] = control(test, "Neighbor").options[3].partition(":")[0].lstrip("#")
    go(test, **{key: value.format(**known) for key, value in late.items()})
    assert not test.error and not test.warning

    cards, charts = words_of(markup(test)), charts_of(test)
    cells = [cell for table in test.dataframe for cell in table.value.astype(str).to_numpy().flat]
    file = downloaded_by(test, "Web page")[1].decode()
    button(test, "Pin").click().run()
    study = visit("study", browser=browser)
    saved = BeautifulSoup(file, "html.parser")
    saved_charts = [
        json.loads(chart.text)["wide"]["data"] for chart in saved.select(".chart script")
    ]

    for html, drawn in ((str(saved.main), saved_charts), (markup(study), charts_of(study))):
        assert VIEWS[address].format(**known) in " ".join(words_of(html))
        assert is_within(cards, words_of(html))
        assert all(chart in drawn for chart in charts)
    assert set(cells) <= {cell.text for cell in saved.select("td, th")}
    if "view=map" in address:
        assert len(json.loads(saved.select_one("[data-atlas] script").text)["cells"]) == len(data)

    write_dataset(data, tmp_path / "mine.miml")
    (tmp_path / "view.html").write_text(file.replace("mine.csv", "mine.miml"))
    assert main(["report", str(tmp_path / "view.html"), "--check"]) == 0, capsys.readouterr()


def test_a_grid_typed_in_the_moment_of_the_click_is_in_the_file(visit):
    test = visit("sweep", DATA, folds=2, question="noise", **{"grid.algorithm": "ml-knn"})
    control(test, "Share of wrong labels: values to try").set_value("0, 0.35")
    assert b",0.35," in downloaded_by(test, "Every fold as CSV")[1]


def test_a_reports_tables_can_be_downloaded_and_its_tuning_is_named(tmp_path):
    write_dataset(DATA, data := tmp_path / "mine.miml")
    words = "--algorithms", "ml-knn+tuned,miml-knn", "--grid", "k=2,7", "--folds", "3"
    assert main(["compare", str(data), *words, "--html", str(tmp_path / "view.html")]) == 0
    saved = BeautifulSoup((tmp_path / "view.html").read_text(), "html.parser")
    files = {link["download"]: b64decode(link["href"].split(",")[1]) for link in saved.select("a")}
    assert saved.select_one("td").text.encode() in files["Quality.csv"]
    assert b"Wins/ties/losses" in files["Quality.tex"]
    assert "picks from k = 2, 7" in saved.select_one(".facts").text
    picked = saved.select("[aria-label='The setting that each fold picked'] td")
    assert {cell.text for cell in picked} <= {"k = 2", "k = 7", "k = 4"}


def test_own_code_is_named_by_its_digest_and_an_edit_makes_a_new_pin(visit, own_file, capsys):
    write_dataset(DATA, "mine.miml")
    with using_own_code(OwnCode(distances=("mine.py:between_means",))):
        test = visit(
            "compare", DATA, algorithms="miml-knn", folds=2, distance="mine.py:between_means"
        )
        file = downloaded_by(test, "Web page")[1].decode().replace("mine.csv", "mine.miml")
        assert "Pin" not in [each.label for each in button(test, "Pin").click().run().button]
        original = own_file.read_text()
        own_file.write_text(f"{original}\n# edited\n")
        assert button(test.run(), "Pin")
    own_file.with_name("THIS_FILE.html").write_text(file)
    footer = shlex.split(BeautifulSoup(file, "html.parser").select_one("footer code").text)[1:]
    assert main(footer) == 1 and "SHA-256" in capsys.readouterr().out
    own_file.write_text(original)
    assert main(footer) == 0
