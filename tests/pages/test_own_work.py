"""What a visitor brings and corrects stays theirs, under the right name, and is what pages show."""

from dataclasses import replace

import numpy as np
import pytest

from miml_core import Dataset, predict, suspect_labels
from miml_core._runtime.wording import percent
from miml_core.io import export_bytes
from miml_core.visitors import Storage, VisitorStore
from pages.server.hosting import Server
from pages.server.web import new_secret
from tests.brute_force import learnable
from tests.pages.reading import button, control, ids_in, markup, noted, part, said, unexplained, url

DOUBTFUL = {"dataset": "outfits", "sample": 100, "data_view": "audit"}


@pytest.fixture
def browser():
    return new_secret()


def test_corrections_are_accepted_edited_undone_and_kept_through_another_set(
    visit, browser, outfits
):
    expected = suspect_labels(outfits.sample(100)).query("given != suggested").reset_index()
    test = visit("data", browser=browser, **DOUBTFUL)
    assert ids_in(markup(test))[:20:4] == expected["bag"][:5].tolist()
    for number in (0, 1):
        [each for each in test.button if each.label.startswith("Accept")][number].click().run()
        assert button(test, f"Keep as a new set ({number + 1} changed)")
    button(test, "Undo").click().run()
    test.multiselect[2].set_value([]).run()
    control(test, "Data set").select("earth").run()

    test = visit("data", browser=browser, server=Server(), **DOUBTFUL)
    assert [box.label for box in test.multiselect].count("Its labels (changed)") == 2
    assert button(visit("data", **DOUBTFUL), "Keep as a new set (0 changed)")
    button(test, "Keep as a new set (2 changed)").click().run()
    kept = VisitorStore.of(browser, Storage()).sets()[url(test)["dataset"]].load()
    found = ["; ".join(kept.labels_of(kept.find(bag))) for bag in expected["bag"][:3]]
    assert found == [expected["suggested"][0], expected["given"][1], ""]


def test_sets_of_one_name_are_told_apart_and_can_be_renamed(visit, browser):
    store = VisitorStore.of(browser, Storage())
    for seed, source in enumerate(("old/plots.csv", "new/plots.csv")):
        newer = store.add(replace(learnable(12, seed=seed), name="plots"), [source])
    test = visit("predict", learnable(20), browser=browser, labeller="miml-knn", new="files")
    options = control(test, "Bags to label").options
    assert len(set(options)) == len(options) == 4
    control(test, "Bags to label").select(newer.id).run()
    expected = predict(learnable(20), learnable(12, seed=1), "miml-knn")
    assert ids_in(part(test, "predictions")) == expected["bag"][:8].tolist()

    test = visit("data", browser=browser, dataset=newer.id, data_view="upload")
    assert "from old/plots.csv" in said(test) and "from new/plots.csv" in said(test)
    assert not unexplained(test)
    test.text_input(f"name-{newer.id}").set_value(" plots, corrected ").run()
    assert (
        "plots, corrected" in said(test)
        and store.sets()[newer.id].load().name == "plots, corrected"
    )


def test_new_files_are_labelled_as_the_library_does_and_keep_their_notices(visit):
    data, new = learnable(30), replace(learnable(12, 4, seed=4), name="new")
    new = Dataset([bag[:, :5] for bag in new.bags], new.labels)
    test = visit("predict", data, labeller="mimlrbf", new="files")
    test.file_uploader[0].upload("n.csv", export_bytes(new, "csv")).run()
    button(test, "Label these bags").click().run()
    expected = predict(data, new.bags, "mimlrbf")
    shown = part(test, "predictions")
    assert ids_in(shown) == expected["bag"][:8].tolist()
    assert all(f"<b>{percent(certainty)}</b>" in shown for certainty in expected["certainty"][:8])
    assert "'label4'" in noted(test)


@pytest.mark.parametrize(
    ("page", "view"), [("predict", {"labeller": "miml-knn"}), ("data", {"data_view": "audit"})]
)
def test_a_model_that_is_no_better_than_the_prior_is_said_to_be_so(visit, page, view):
    noise = Dataset(np.random.default_rng(1).normal(size=(36, 3, 4)), learnable(36).labels)
    test = visit(page, noise, **view)
    assert "no better than the label prior" in test.warning[0].value
    assert not test.multiselect and not visit(page, learnable(36), **view).warning


def test_a_set_with_two_groups_gets_its_quality_and_a_trial(visit):
    test = visit("predict", replace(learnable(30), groups=np.arange(30) % 2), labeller="miml-knn")
    assert not test.error and "micro F1 is" in said(test)
    assert test.subheader[0].value.startswith("15 bags")
