from collections import Counter

import numpy as np
from sklearn.model_selection import KFold, cross_val_predict

from miml_core import CitationKNN, Dataset, confusions
from miml_core.explain import HeldOut, Mistakes, blame
from tests.brute_force import learnable, some_labels


def test_confusions_are_those_of_the_held_out_predictions():
    data, model = Dataset(learnable(45).bags, some_labels(45)), CitationKNN(2, 1)
    names, expected = np.array(data.label_names), Counter()
    predicted = cross_val_predict(model, list(data.bags), data.labels, cv=KFold(3)).astype(bool)
    for truth, given in zip(data.labels, predicted, strict=True):
        for missed in list(names[truth & ~given]) or [""]:
            for false in list(names[given & ~truth]) or [""]:
                expected[missed, false] += 1
    del expected["", ""]
    twice = list(KFold(3).split(data.labels)) * 2
    rows = confusions(data, model, folds=twice, scaling="none")
    assert {(missed, false): count for missed, false, count in rows.values} == expected
    assert rows["bags"].is_monotonic_decreasing


def test_a_model_without_mistakes_has_no_confusions():
    data = Dataset([[[n % 2 + n / 999]] for n in range(20)], np.eye(2)[np.arange(20) % 2])
    rows = confusions(data, CitationKNN(1, 0), folds=2)
    assert list(rows) == ["missed", "predicted", "bags"] and rows.empty
    assert "0 of 20" in rows.attrs["answer"]


def test_the_blame_falls_on_the_missed_garment_and_a_neighbor_with_the_false_label(
    outfits, outfits_sides
):
    cases = Mistakes(outfits, HeldOut.of(outfits_sides, [0]).results).cases
    hits = []
    for side, bag, _, missed, false in cases[
        (cases["missed"] != "") & (cases["predicted"] != "")
    ].values:
        instance, neighbor = blame(outfits_sides, side, bag, (missed, false))
        hits.append(outfits.instance_labels[bag][instance, outfits.label_names.index(missed)])
        assert false in outfits.labels_of(neighbor)
    assert np.mean(hits) > 0.7  # Chance gives 0.35.
