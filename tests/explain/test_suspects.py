from dataclasses import replace

import numpy as np
import pytest

from miml_core import Dataset, MIMLError, suspect_labels
from tests.brute_force import learnable


def with_swapped_labels(data, count, seed):
    random, labels = np.random.default_rng(seed), data.labels.copy()
    swapped = random.permutation(len(data))[:count]
    for bag in swapped:
        while (labels[bag] == data.labels[bag]).all():
            labels[bag] = data.labels[random.integers(len(data))]
    return replace(data, labels=labels), {data.bag_ids[bag] for bag in swapped}


@pytest.mark.slow
def test_swapped_outfits_come_first(outfits):
    hits = []
    for seed in range(4):
        data, swapped = with_swapped_labels(outfits, 50, seed)
        hits.append(suspect_labels(data)["bag"][:50].isin(swapped).sum())
    assert np.mean(hits) >= 35


def test_scenes_mismatched_bags_are_found_unaided(downloaded):
    scene = downloaded("scene")
    top = suspect_labels(replace(scene, bag_notes={}))["bag"][:100]
    assert sum(scene.find(id_) in scene.bag_notes for id_ in top) >= 41


@pytest.mark.parametrize(
    "arguments",
    [{}, {"algorithm": "mimlrbf", "folds": "holdout"}, {"algorithm": "citation-knn", "repeats": 2}],
)
def test_every_bag_is_judged_and_the_wrong_one_leads(arguments):
    random = np.random.default_rng(0)
    kinds = np.arange(90) % 3
    clean = Dataset(
        random.normal(size=(90, 2, 3)) + 6 * np.eye(3)[kinds, None], np.eye(3)[kinds], list("abc")
    )
    table = suspect_labels(clean.relabelled({"8": ["a", "c"]}), **arguments)
    assert table.iloc[0, :3].tolist() == ["8", "a; c", "b"]
    assert len(table) == 90 and table["doubt"].is_monotonic_decreasing


def test_a_group_cannot_vouch_for_its_own_wrong_label():
    random = np.random.default_rng(0)
    sites, kinds = np.arange(120) // 6, np.arange(120) // 6 % 2
    centers = random.normal(size=(20, 8))[sites] + 4 * kinds[:, None]
    labels = np.eye(2)[kinds ^ (sites == 3)]
    data = Dataset(centers[:, None] + random.normal(0, 0.05, (120, 1, 8)), labels, groups=sites)
    assert sorted(suspect_labels(data)["bag"][:6].astype(int)) == list(range(19, 25))


def test_near_duplicates_are_listed_only_if_their_labels_differ():
    data = learnable(40)
    twins = [data.bags[0] + 1e-4, data.bags[1]]
    both = Dataset([*data.bags, *twins], np.vstack([data.labels, ~data.labels[0], data.labels[1]]))
    with pytest.warns(UserWarning, match="copies"):
        listed = suspect_labels(both).set_index("bag")["duplicates"]
    assert listed[listed != ""].to_dict() == {"1": "41", "41": "1"}


def test_relabelling_makes_a_copy():
    data = learnable()
    before, changed = data.labels.copy(), data.relabelled({"2": [], "3": data.label_names[1]})
    assert (data.labels == before).all() and changed.name.endswith("(relabelled)")
    assert (changed.labels_of(1), changed.labels_of(2)) == ([], [data.label_names[1]])
    for wrong in ({"nope": []}, {"2": ["nope"]}):
        with pytest.raises(MIMLError, match="nope"):
            data.relabelled(wrong)
