"""The Data page: the overview, uploads, other bags, and exports."""

from dataclasses import replace

import numpy as np
import pytest

from miml_core import Dataset
from miml_core.catalog import CATALOG
from tests.brute_force import learnable, partly_labelled
from tests.io.samples import zipped
from tests.pages.reading import (
    button,
    control,
    downloaded_by,
    drawn,
    go,
    ids_in,
    markup,
    noted,
    open_address,
    part,
    pick,
)
from tests.tiny_model import WIDTH


def test_the_overview_has_the_sets_figures_and_finds_a_label_under_either_name(visit, outfits):
    test = visit("data", dataset="outfits", label="bag")
    assert list(map(str, test.dataframe[1].value.iloc[0, :3])) == ["1,000", "4,000", "8"]
    frequencies = sorted(outfits.labels.sum(axis=0), reverse=True)
    assert drawn(test, "Label frequencies")[0]["x"] == frequencies
    having = np.flatnonzero(outfits.labels[:, outfits.label_names.index("bag")])
    cards = part(test, "gallery-cards")
    assert ids_in(cards) == [outfits.bag_ids[bag] for bag in having[:16]]
    assert cards.count(">handbag<") == 16 and ">bag<" not in cards
    assert part(go(test, label="handbag"), "gallery-cards") == cards


def test_a_detail_narrows_the_gallery(visit):
    data = replace(learnable(8), details={"site": list("nsnsnsnn")})
    assert ids_in(part(visit("data", data, detail="site: s"), "gallery-cards")) == list("246")


def test_marked_bags_are_hidden_until_asked_for(visit):
    data = replace(learnable(8), bag_notes={2: "Mismatched: it shows another picture."})
    test = visit("data", data)
    for marked, expected in ((None, "1245678"), ("show", "12345678"), ("only", "3")):
        assert ids_in(part(go(test, marked=marked), "gallery-cards")) == list(expected)


def test_unlabelled_bags_are_shown_as_such_and_left_out_with_a_word(visit):
    test = visit("data", partly_labelled(learnable(15), 12))
    assert markup(test).count("<small>unlabelled</small>") == 3
    assert "left out: 3" in noted(open_address(test, "compare?algorithms=ml-knn&folds=2"))


def test_a_bad_upload_names_its_fault_and_the_loaded_set_stays(visit):
    test = visit("data", dataset="earth", data_view="upload")
    test.file_uploader[0].upload("mine.csv", b"bag,x,sky,sea\na,1.5,1,0\na,,1,0\nb,2.5,0,1\n").run()
    message = test.error[0].value
    assert "mine.csv" in message and "Row 3" in message and "--ignore-columns" not in message
    assert control(test, "Data set").value == "earth"


def test_an_uploads_roles_can_be_corrected_and_it_stays_private(visit):
    def left_out():
        return next(box for box in test.multiselect if "ignore_columns" in box.key)

    test = visit("data", data_view="upload")
    content = b"bag,x,y,sky,sea\na,1.5,3,1,0\na,2,4,1,0\nb,2.5,5,0,1\n"
    test.file_uploader[0].upload("mine.csv", content).run()
    assert test.text.values == ["Labels: sky, sea", "Features: x, y"]
    left_out().select("y").run()
    button(test, "Use this data set").click().run()
    assert "2 bags, 1 feature," in test.sidebar.caption[0].value and test.success
    go(test, data_view="upload")
    assert left_out().value == ["y"]
    assert any(caption.endswith("from mine.csv.") for caption in test.caption.values)
    assert len(control(visit("study"), "Data set").options) == len(CATALOG)


def test_an_export_says_that_it_is_a_subsample_and_rebagging_opens_a_new_set(visit, photos):
    test = visit("data", photos, sample=12, data_view="export", generator="sbn")
    assert "subsample of 12" in noted(test) and "subsample" in downloaded_by(test, "Download")[0]
    button(test, "Make new bags").click().run()
    assert "12 bags, 15 features" in test.sidebar.caption[-1].value and test.success


def test_a_near_duplicate_can_be_given_its_twins_labels(visit):
    data = learnable(20)
    twins = Dataset([*data.bags, data.bags[0]], [*data.labels, ~data.labels[0]])
    test = visit("data", twins, data_view="audit", audit_list="duplicates")
    assert ids_in(markup(test)) == ["21", "1"]
    button(test, "Accept").click().run()
    assert control(test, "Its labels (changed)").value == data.labels_of(0)


def test_the_audit_offers_folds_only_where_it_uses_them(visit):
    test = visit("data", learnable(20), data_view="audit")
    assert "Folds" not in [box.label for box in test.selectbox]
    assert "Folds" in [box.label for box in pick(test, "Algorithm", "ML-kNN").selectbox]


def upload_photos(visit, photos):
    files = {f"{'ab'[bag % 2]}/{bag}.jpg": photos.pictures[bag] for bag in range(4)}
    test = visit("data", data_view="upload")
    return test.file_uploader[0].upload("mine.zip", zipped(files)).run()


def test_photos_are_compared_by_content_unless_color_is_chosen(visit, photos):
    test = upload_photos(visit, photos)
    button(test, "Use this data set").click().run()
    assert f"4 bags, {WIDTH} features" in test.sidebar.caption[0].value
    go(test, data_view="upload")
    control(test, "Compare photos").set_value("grid-3").run()
    button(test, "Use this data set").click().run()
    assert "4 bags, 36 features" in test.sidebar.caption[-1].value


@pytest.mark.filterwarnings("ignore:Downloading")
def test_a_download_is_announced_and_color_is_offered_if_it_fails(visit, photos, no_model):
    test = upload_photos(visit, photos)
    assert any("88 MB" in caption for caption in test.caption.values) and not test.error
    button(test, "Use this data set").click().run()
    assert "cannot be reached" in test.error[0].value
    control(test, "Compare photos").set_value("grid-3").run()
    button(test, "Use this data set").click().run()
    assert "4 bags, 36 features" in test.sidebar.caption[-1].value
