"""Details as classes and groups, and what neighbors share of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from miml_core import Dataset, MIMLError, compare_neighbors, what_neighbors_share
from miml_core.datasets import bags_by_detail, detail_classes, detail_groups
from tests.brute_force import learnable


def test_numbers_and_dates_are_binned_and_useless_details_left_out():
    days = pd.date_range("2023-12-20", periods=60)
    details = {
        "age": [*range(57), "", "", "n/a"],
        "day": days.strftime("%d/%m/%Y"),
        "site": ["north", "south", ""] * 20,
        "file": [f"file{number}.png" for number in range(60)],
        "lab": "ours",
    }
    data = replace(learnable(60), details=details)
    classes, bags = detail_classes(data), bags_by_detail(data)
    assert list(classes) == ["age", "day", "site"] and classes["age"].isna().sum() == 3
    assert bags["age: 0 to 9"].tolist() == list(range(10))
    assert bags["day: 30/12/2023 to 08/01/2024"].tolist() == list(range(10, 20))
    assert bags["site: south"].tolist() == list(range(1, 60, 3))
    assert detail_groups(data, "site")[:3] == ["north", "south", "unknown"]
    # One patient was seen at both sites.
    patients = replace(data, groups=[0, *range(59)])
    assert len(set(detail_groups(patients, "site"))) == 2
    with pytest.raises(MIMLError, match="age, day, site"):
        detail_groups(data, "file")


def test_the_palette_stands_out_under_euclidean_and_fades_under_the_learned_metric(outfits):
    data = outfits.sample(300)
    extra = {
        "random": np.random.default_rng(0).integers(6, size=300),
        "first": data.labels.argmax(1),
    }
    rows = what_neighbors_share(replace(data, details=data.details.assign(**extra)), folds=2)
    assert rows[rows["stands_out"]][["side", "name"]].values.tolist() == [["Euclidean", "palette"]]
    palette = rows[rows["name"] == "palette"].set_index("side")["excess"]
    assert palette["Euclidean"] > 0.35 and palette["Learned"] < 0.1


def test_the_shares_are_those_of_the_references_and_of_bags_with_their_labels():
    random, data = np.random.default_rng(0), learnable(80)
    labels = np.eye(3, dtype=bool)[np.arange(80) % 3]
    sites = random.choice(["north", "south", "east", ""], 80)
    data = Dataset(data.bags, labels, details={"site": sites})
    folds = [(range(20, 80), range(20))]
    references = compare_neighbors(data, right="euclidean", folds=folds, r=4)["left"]
    pairs = [(bag, data.find(other)) for bag in range(20) for other in references[bag]]
    known = [(bag, other) for bag, other in pairs if sites[bag] and sites[other]]
    chance = [
        np.mean(
            [
                sites[one] == sites[bag]
                for one in range(20, 80)
                if one != other and one % 3 == other % 3 and sites[one]
            ]
        )
        for bag, other in known
    ]
    rows = what_neighbors_share(data, right="euclidean", folds=folds, r=4).set_index("name")
    assert rows.loc["site", "shared"] == pytest.approx(
        np.mean([sites[a] == sites[b] for a, b in known])
    )
    assert rows.loc["site", "chance"] == pytest.approx(np.mean(chance))
    first = [other % 3 == 0 for bag, other in pairs if bag % 3 == 0]
    assert rows.loc["label1", ["shared", "chance"]].tolist() == pytest.approx(
        [np.mean(first), 1 / 3]
    )


def simulated(kind, seed):
    """Make a set whose features see its labels and its site, and none of its 19 other details."""
    random, n_labels = np.random.default_rng(seed), 200 if kind == "many labels" else 5
    size = {"copies": 3, "groups": 6, "parted groups": 6}.get(kind, 1)
    n = 240 // size
    labels = random.random((n, n_labels)) < 1 / n_labels
    labels[np.arange(n), random.integers(min(n_labels, 20), size=n)] = True
    sites = random.integers(3, size=n)
    centers = labels @ random.normal(size=(n_labels, 8)) + 5 * np.eye(3, 8)[sites]
    details = {
        "site": sites,
        "first label": labels.argmax(axis=1).astype(str).astype(object) + "th",
        "label count": labels.sum(axis=1),
        "follows a label": labels[:, 0] ^ (random.random(n) < 0.1),
        "follows all labels": labels @ random.normal(size=n_labels),
        "half known": np.where(random.random(n) < 0.5, "", random.choice(["a", "b"], n)),
        **{f"rare {number}": random.random(n) < 0.08 for number in range(7)},
        **{f"random {number}": random.integers(number + 2, size=n) for number in range(7)},
    }
    units = np.arange(n).repeat(size)
    bags = (centers + random.normal(0, 0.5, (n, 8)))[units, None]
    bags = bags + random.normal(0, 0.4, bags.shape) * (kind != "copies")
    details = pd.DataFrame(details).iloc[units].reset_index(drop=True)
    return Dataset(bags, labels[units], details=details, groups=units if "groups" in kind else None)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("runs", [4, pytest.param(100, marks=pytest.mark.more_sets)])
@pytest.mark.parametrize("kind", ["plain", "many labels", "copies", "groups", "parted groups"])
def test_only_a_detail_that_the_distance_sees_stands_out(kind, runs):
    split, found, false = "random" if kind == "parted groups" else None, 0, 0
    for seed in range(runs):
        rows = what_neighbors_share(simulated(kind, seed), right="euclidean", folds=3, split=split)
        names = set(rows["name"][rows["stands_out"]])
        found, false = found + ("site" in names), false + bool(names - {"site"})
    assert found >= 0.75 * runs and false <= 1 + 0.05 * runs
