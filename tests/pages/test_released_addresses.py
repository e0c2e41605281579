"""The addresses in the docs of the last release, and its pins, open what they opened there."""

import shutil
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from tests.pages.reading import command, markup, noted, open_address, url

# The lesson's addresses are tried in tests/browser/test_lesson.py. These are the others.
ADDRESSES = {
    "sweep?r_range=2,10&r_step=8&c_range=0,20&c_step=10": ["--r 2,10 --c 0,10,20"],
    "sweep?r_range=2,2&nested=true": ["Nested estimate"],
    "compare?algorithms=miml-knn,miml-knn%2Bmetric&split=grouped&dataset=earth": [
        "MIML-kNN + metric",
        "Split=grouped",
    ],
    "neighbors?order=harmed": ["Show=harmed"],
    "neighbors?bag={bag}&side=Euclidean": ["Distance=Euclidean"],
    "neighbors?view=photo": ["View=photo"],
    "metric?iteration=0": ["Iteration=0"],
    "metric?shows=centers&exercise=birds": ["View=centers"],
    "papers?result=repair": ["Result=repair"],
}


def test_the_addresses_that_the_docs_showed(visit, no_downloads, outfits):
    test, bag = visit("study"), outfits.sample(60).bag_ids[0]
    for address, expected in ADDRESSES.items():
        open_address(test, address.format(bag=bag), dataset="outfits", sample=60, folds=2)
        assert not test.warning and not test.error, address
        assert url(test).items() >= dict(parse_qsl(address.format(bag=bag).split("?")[1])).items()
        controls = (*test.selectbox, *test.slider, *test.toggle, *test.segmented_control)
        shown = [f"{control.label}={control.value}" for control in controls]
        shown += [noted(test), *test.code.values, *(each.value.to_csv() for each in test.dataframe)]
        assert not [part for part in expected if part not in "\n".join(shown)], address


def test_a_stored_pin_is_shown_and_reopens(visit, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "released/7ec52f9/uploads", tmp_path / "uploads")
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    test = visit("study", browser="0" * 64)
    assert "A pinned finding." in markup(test) and test.text_area.values == ["My note"]
    [link] = (link.proto for link in test.get("page_link") if "Reopen" in link.proto.label)
    assert (link.page, link.query_string) == ("sweep", "dataset=outfits")


@pytest.mark.parametrize(
    ("address", "words"),
    [
        (
            "sweep?algorithm=citation-knn&r_range=3,9&c_range=1,5&r_step=3&c_step=4&learned=metric"
            "&bands=True&measure=coverage&heat=1&r=6&c=5",
            "--r 3,6,9 --c 1,5 --grid metric=euclidean,learned --measure coverage --bands",
        ),
        (
            "compare?algorithms=mimlsvm,citation-knn&mimlsvm.C=5&editing=mimlsvm&more=True"
            "&compare_view=labels&baseline=mimlsvm&rival=citation-knn",
            "--set mimlsvm.C=5.0 --algorithms mimlsvm,citation-knn --against mimlsvm --more",
        ),
        (
            "neighbors?algorithm=citation-knn&fold=2&order=missed&under=Euclidean&shuffle=2&page=0",
            "--algorithm citation-knn --fold 2 --order missed --under Euclidean --shuffle 2",
        ),
    ],
    ids=["sweep", "compare", "neighbors"],
)
def test_the_choices_that_pins_stored_still_say_the_same(visit, photos, address, words):
    test = open_address(visit("study", photos), address, folds=2)
    assert not test.warning and not test.error and words in " ".join(command(test))
