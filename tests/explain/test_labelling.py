from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from miml_core import (
    MIMLRBF,
    BagScaler,
    Calibrated,
    MIMLError,
    MIMLkNN,
    bag_distances,
    predict,
    read_dataset,
    write_dataset,
)
from miml_core.io import template
from tests.brute_force import learnable
from tests.io.samples import document_table, documents, read
from tests.io.test_cases import CASES, CLEAN, FEATURES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WHOLE = learnable(150)
TRAIN, NEW = WHOLE.subset(range(130)), WHOLE.subset(range(130, 150))


def probabilities(table, data=NEW):
    return table.set_index("bag").loc[data.bag_ids, TRAIN.label_names].to_numpy(float)


@pytest.mark.parametrize(
    ("algorithm", "estimator"), [("miml-knn", MIMLkNN()), (MIMLRBF(), MIMLRBF())]
)
def test_it_is_a_calibrated_model_on_the_training_sets_scaling(algorithm, estimator):
    model = make_pipeline(BagScaler("standard"), Calibrated(estimator)).fit(
        TRAIN.bags, TRAIN.labels
    )
    table, expected = predict(TRAIN, NEW, algorithm), model.predict_proba(NEW.bags)
    np.testing.assert_allclose(probabilities(table), expected, atol=1e-6)
    assert table["certainty"].tolist() == pytest.approx(
        sorted(np.maximum(expected, 1 - expected).min(axis=1))
    )
    names = np.array(TRAIN.label_names)
    assert table.set_index("bag")["labels"][NEW.bag_ids].tolist() == [
        "; ".join(names[p > 0.5]) for p in expected
    ]


def test_a_bag_gets_the_same_answer_in_any_company_and_its_own_labels_play_no_part():
    expected = probabilities(predict(TRAIN, NEW, "miml-knn"))
    alone = predict(TRAIN, [NEW.bags[3]], "miml-knn")
    np.testing.assert_allclose(alone[TRAIN.label_names].to_numpy()[0], expected[3])
    known = np.arange(150) < 130
    partly = replace(WHOLE, labels=WHOLE.labels & known[:, None], labelled=known)
    np.testing.assert_allclose(probabilities(predict(partly, None, "miml-knn")), expected)
    with pytest.raises(MIMLError, match="Give new bags"):
        predict(TRAIN)


def test_unusual_means_farther_than_any_training_bag_is_from_its_nearest():
    new = [bag * stretch for bag in NEW.bags for stretch in (1, 3)]
    reach = (bag_distances(TRAIN.bags) + np.diag(np.full(130, np.inf))).min(axis=1).max()
    expected = bag_distances(new, TRAIN.bags).min(axis=1) > reach
    table = predict(TRAIN, new, "miml-knn", scaling="none").astype({"bag": int}).sort_values("bag")
    assert table["unusual"].tolist() == expected.tolist() and 0 < expected.sum() < 40


def new_file(tmp_path, frame, like=CLEAN, **options):
    frame.to_csv(tmp_path / "new.csv", index=False)
    return read_dataset(tmp_path / "new.csv", like=like, **options)


def test_columns_are_matched_by_name(tmp_path):
    shuffled = FEATURES[["tilt", "crown", "bag", "girth", "height"]].rename(columns=str.upper)
    new = new_file(tmp_path, shuffled.assign(extra=1.5, remark="fine"))
    np.testing.assert_array_equal(np.concatenate(new.bags), np.concatenate(CLEAN.bags))
    assert not new.labelled.any() and new.label_names == CLEAN.label_names
    with pytest.raises(MIMLError, match=r"missing: 'crown'\."):
        new_file(tmp_path, FEATURES.drop(columns="crown"))
    assert new_file(tmp_path, template(CLEAN)).bags[0].tolist() == CLEAN.bags[0].tolist()
    gap = new_file(tmp_path, FEATURES[:2].assign(tilt=[None, 9]), missing="fill")
    assert gap.bags[0][0, 3] == FEATURES["tilt"].median()


@pytest.mark.parametrize(
    "case", ["npy-per-bag/features", "blank-flags.csv", "two-class.arff", "headerless.csv"]
)
def test_new_bags_in_other_forms(case):
    new = read_dataset(CASES / case, like=CLEAN)
    np.testing.assert_allclose(np.concatenate(new.bags), np.concatenate(CLEAN.bags), rtol=1e-6)
    assert len(predict(CLEAN, new, "label-prior")) == 12


def test_new_photos_tiles_and_documents_go_through_the_sets_generator(tmp_path):
    photos = read_dataset(CASES / "photos-coco", generator="grid-2")
    one = read_dataset(CASES / "photos-coco" / "plot03.jpg", like=photos)
    np.testing.assert_array_equal(one.bags[0], photos.bags[2])
    tiles = read_dataset(CASES / "tiles-per-bag")
    one = read_dataset(CASES / "tiles-per-bag" / "plot02", like=tiles)
    np.testing.assert_array_equal(one.bags[0], tiles.bags[1])
    with pytest.raises(MIMLError, match="cannot be made from photos"):
        read_dataset(CASES / "photos-coco", like=CLEAN)

    notes = read({"t.csv": document_table()})
    (tmp_path / "one.txt").write_text(documents()["d4"][0] + " Zebra.", "utf-8")
    frame = pd.DataFrame({"id": ["n"], "text": [documents()["d4"][0]]})
    for like in (notes, notes.sample(20)):
        for new in (read_dataset(tmp_path / "one.txt", like=like), new_file(tmp_path, frame, like)):
            np.testing.assert_allclose(new.bags[0], notes.bags[4])
    assert predict(notes, new, "set-kernel")["labels"][0] == "farm; sky"


def test_a_file_never_names_code_to_load(tmp_path):
    (tmp_path / "mine.py").write_text("raise SystemExit('ran')")
    presets = replace(TRAIN.presets, algorithm=f"{tmp_path}/mine.py:Mine")
    [file] = write_dataset(replace(TRAIN, presets=presets), tmp_path / "d.miml")
    with pytest.raises(MIMLError, match="none of ours"):
        predict(read_dataset(file), NEW)


def test_a_label_called_bag_keeps_its_own_column(outfits):
    table = predict(outfits.subset(range(30)), outfits.subset([500]), "label-prior")
    assert table["bag"][0] == "501" and 0 <= table["bag (probability)"][0] <= 1
