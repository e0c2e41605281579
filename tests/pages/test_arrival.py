"""Every view opens on a result, on sets of each kind, and gives a message on hopeless ones."""

import re

import numpy as np
import pytest

from miml_core import Dataset
from tests.brute_force import learnable
from tests.io.samples import document_table, read
from tests.pages.reading import command, control, found, markup, open_address, said, unexplained

CHART, TABLE = "plotly_chart", "dataframe"
CARDS, ATLAS = "cards", "atlas"
# By address: the element that holds the result, and the sets whose kind the view depends on.
VIEWS = {
    "data": (CHART, "pictures documents many_labels tiny"),
    "data?data_view=audit": ("button", "documents tiny"),
    "data?data_view=audit&audit_list=duplicates": ("button", "tiny"),
    "data?data_view=catalog": ("button", "tiny"),
    "data?data_view=upload": ("file_uploader", "tiny"),
    "data?data_view=export": ("selectbox", "documents tiny"),
    "predict": (CARDS, "tiny"),
    "predict?labeller=miml-knn": (TABLE, "pictures documents many_labels"),
    "predict?labeller=set-kernel&new=files": ("file_uploader", "documents"),
    "sweep?learned=metric&bands=true&r_range=2,2": (CHART, "tiny"),
    "sweep?algorithm=citation-knn&folds=holdout": (CHART, "tiny"),
    "sweep?algorithm=mimlsvm&curves=none&along=distance": (CHART, "tiny"),
    "sweep?along=metric.max_iter&grid.metric.max_iter=1,2&r_range=1,2": (CHART, "tiny"),
    "compare?compare_view=time": (TABLE, "tiny"),
    "compare?algorithms=miml-knn&compare_view=labels": (CHART, "many_labels"),
    "compare?algorithms=miml-knn&folds=holdout&more=true": (TABLE, "tiny"),
    "compare?split=stratified&repeats=2&algorithms=mimlrbf%2Bcalibrated&compare_view=labels": (
        CHART,
        "tiny",
    ),
    "neighbors": (CARDS, "documents tiny"),
    "neighbors?view=map&selected={bag}&c=0": (ATLAS, "pictures documents tiny"),
    "neighbors?view=mistakes": (CARDS, "documents many_labels"),
    "neighbors?view=instances&scorer=miml-knn%2Bmetric": (CARDS, "documents tiny"),
    "neighbors?right=euclidean,distance=minmax&order=different": (CARDS, "tiny"),
    "neighbors?bag={bag}&distance=minmax": (CARDS, "documents many_labels"),
    "neighbors?bag={bag}&algorithm=citation-knn&c=0": (CARDS, "tiny"),
    "metric": (CHART, "documents tiny"),
    "metric?shows=features": (CHART, "tiny"),
    "metric?shows=centers": (CHART, "many_labels"),
    "metric?shows=patches": (CARDS, "documents"),
    "metric?metric.n_centers=2&metric.n_components=1&iteration=0": (CHART, "tiny"),
}


@pytest.fixture
def sets(photos):
    return {
        "pictures": photos,
        "documents": read({"notes.csv": document_table()}),
        "many_labels": Dataset(learnable(30).bags, np.random.default_rng(0).random((30, 40)) < 0.1),
        "tiny": learnable(7),
    }


def assert_is_well(test, address):
    # So few bags, or labels drawn by chance, rightly get this one.
    warnings = [each.value for each in test.warning if "the label prior" not in each.value]
    assert not [*(error.value for error in test.error), *warnings, *unexplained(test)], address
    words = re.sub("<[^>]*>", " ", markup(test)) + said(test)
    words += " ".join(frame.value.to_csv() for frame in test.dataframe)
    wrong_plural = r"(?<![\d.,\w#-])1 (bag|label|feature|neighbor|reference|citer|vote)s\b"
    assert not re.search(rf"{wrong_plural}|\b(nan|inf|None)\b|-0\.0+\b", words), address


@pytest.mark.parametrize("kind", ["pictures", "documents", "many_labels", "tiny"])
def test_every_view_shows_a_result_on_arrival(visit, sets, kind):
    test = visit("study", sets[kind])
    for address, (result, kinds) in VIEWS.items():
        if kind in kinds:
            open_address(
                test, address.format(bag=sets[kind].bag_ids[0]), folds=3 if kind == "tiny" else 2
            )
            assert_is_well(test, address)
            ours = {
                CARDS: found(test, ".card"),
                ATLAS: any(each.proto.id.endswith("-atlas") for each in test.get("bidi_component")),
            }
            assert ours[result] if result in ours else test.get(result), address


ODD = {
    "one bag": Dataset([[[1.0]]], [[1]]),
    "two bags": Dataset([[[1.0]], [[2.0]]], [[1, 0], [0, 1]]),
    "equal bags": Dataset([np.ones((2, 3))] * 12, np.eye(3, dtype=bool).repeat(4, axis=0)),
    "empty labels": Dataset(learnable(12).bags, np.zeros((12, 2), bool)),
    "unlabelled": Dataset(learnable(12).bags, np.zeros((12, 2), bool), labelled=np.zeros(12, bool)),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ODD)
def test_sets_too_odd_to_learn_from_give_messages_and_no_traceback(visit, name):
    test = visit("learn", ODD[name])
    for page in ("data", "sweep", "compare", "neighbors", "metric", "predict"):
        open_address(test, page, folds=2)
        is_desk = any(each.proto.id.endswith("-desk") for each in test.get("bidi_component"))
        assert test.get(CHART) or markup(test) or is_desk or test.error or test.info, page
        assert all(re.search("bags|labels", error.value) for error in test.error), page


@pytest.mark.slow
def test_pages_work_on_summaries_and_on_tiny_values(visit, photos):
    data = learnable(30)
    summarized = visit("study", photos)
    tiny = visit("study", Dataset([bag * 1e-200 for bag in data.bags], data.labels))
    for address in (
        *("neighbors?bag=1", "neighbors?view=instances", "metric?shows=features"),
        *("metric?shows=patches", "predict?labeller=miml-knn", "sweep", "compare"),
    ):
        open_address(summarized, address, folds=2, summarize=2, dimensions=5)
        assert_is_well(summarized, address)
        assert control(summarized, "Instances per bag").value == 2
        assert not open_address(tiny, address, folds=2).error and "nan" not in markup(tiny), address
    assert "--summarize 2 --dimensions 5" in " ".join(command(summarized))
