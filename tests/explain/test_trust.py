"""The choice of a model, the promised precision, and whose labels are whose."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from miml_core import Dataset, predict, read_dataset, write_dataset
from miml_core.cli import main
from miml_core.labelling import label_table, labeller_for, promise, with_decisions
from miml_core.labelling.predictions import labelling_experiment
from miml_core.labelling.trust import safe_threshold
from tests.brute_force import learnable, partly_labelled

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def as_matrix(column, data, table):
    rows = table.set_index("bag")[column]
    bags = [data.bag_ids.index(one) for one in rows.index]
    found = [[name in own.split("; ") for name in data.label_names] for own in rows]
    return np.array(found), data.labels[bags]


@pytest.mark.parametrize("precision", [0.8, 0.95])
def test_the_threshold_keeps_its_promise_in_nine_runs_of_ten(precision):
    random, kept, made = np.random.default_rng(0), 0, 0
    population = np.sort(random.normal(1.5, 2, 100_000))
    for _ in range(400):
        scores = random.choice(population, 400)
        threshold, _ = safe_threshold(scores, random.random(400) < expit(scores), precision)
        made += threshold < np.inf
        kept += (
            threshold == np.inf or expit(population[population >= threshold]).mean() >= precision
        )
    assert made > 200 and kept >= 360


def herds(seed, n_groups):
    """Groups of six nearly equal bags, with labels that the features only hint at."""
    random = np.random.default_rng(seed)
    centers = random.normal(size=(n_groups, 1, 6)).repeat(6, axis=0)
    labels = centers[:, 0, :2] + random.normal(0, 0.7, (n_groups, 2)).repeat(6, axis=0) > 0
    bags = centers + random.normal(0, 0.02, (6 * n_groups, 2, 6))
    return Dataset(bags, labels, groups=np.arange(6 * n_groups) // 6)


@pytest.mark.slow
def test_the_promise_holds_on_new_groups():
    kept = made = 0
    for seed in range(20):
        data = herds(seed, 400)
        table = predict(partly_labelled(data, 720), None, "pooled-logistic", precision=0.8, folds=3)
        accepted, true = as_matrix("accepted", data, table)
        made += accepted.any()
        kept += not accepted.any() or true[accepted].mean() >= 0.8
    assert made >= 10 and kept >= 18


def test_groups_count_once_and_too_few_accept_nothing():
    made = promise(labeller_for(labelling_experiment(herds(0, 12)), "pooled-logistic"), 0.95)
    assert (made.count, made.unit, made.threshold) == (12, "group", np.inf)
    assert f"It needs about {made.more} more" in made.sentence and made.more > 12


def test_unusual_bags_are_never_accepted():
    data = learnable(200)
    table = predict(data, [bag * n for bag in data.bags[:30] for n in (1, 9)], precision=0.9)
    assert table["unusual"].any() and not table["accepted"][table["unusual"]].any()
    assert table["accepted"].any()


@pytest.mark.slow
def test_300_labelled_outfits_accept_a_quarter_of_the_true_labels(outfits):
    table = predict(partly_labelled(outfits, 300), precision=0.95)
    accepted, true = as_matrix("accepted", outfits, table)
    assert true[accepted].mean() >= 0.95 and (accepted & true).sum() >= true.sum() / 4


@pytest.mark.slow
def test_sixty_labelled_photos_label_the_other_540(outfits, tmp_path):
    for id_, picture in zip(outfits.bag_ids[:600], outfits.pictures, strict=False):
        (tmp_path / f"{id_}.jpg").write_bytes(picture)
    rows = (f"{outfits.bag_ids[bag]}.jpg,{';'.join(outfits.labels_of(bag))}" for bag in range(60))
    (tmp_path / "labels.csv").write_text("\n".join(["file,labels", *rows]))
    assert len(read_dataset(tmp_path)) == 60
    table = predict(read_dataset(tmp_path, unlisted="keep"))
    found, true = as_matrix("labels", outfits, table.assign(bag=table["bag"].str[:-4]))
    assert 2 * (found & true).sum() / (found.sum() + true.sum()) >= 0.6
    assert len(table) == 540 and (~found.any(axis=1)).mean() < 0.1


def test_a_folds_choice_never_sees_the_folds_labels():
    data = learnable(60)

    def first_choice(labels):
        experiment = labelling_experiment(replace(data, labels=labels), split="random")
        chosen, entry = labeller_for(experiment).on_folds[0]
        return chosen.splits[0].test, (chosen.settings.scaling, entry.name)

    test, expected = first_choice(data.labels)
    is_tested = np.isin(np.arange(60), test)[:, None]
    assert first_choice(data.labels ^ is_tested)[1] == expected


def test_decisions_add_rename_and_label_in_their_order():
    data = partly_labelled(learnable(5), 2)
    made = [{"add": "elm"}, {"label": {"3": ["elm"], "gone": []}}, {"rename": ["elm", "ash"]}]
    after = with_decisions(data, [*made, {"skip": "4"}, {"label": {"5": []}}])
    assert label_table(after).iloc[2:, 1].tolist() == ["ash", "NA", ""]
    assert after.label_sources == ["file", "file", "person", "", "person"]
    assert data.n_labelled == 2 and data.n_labels == 3


def test_applied_predictions_stay_a_models_and_are_never_learned_from(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(data := partly_labelled(learnable(60), 40), "d.miml")
    assert not main(["predict", "d.miml", "--algorithm", "miml-knn", "--output", "p.xlsx"])
    assert not main(["audit", "d.miml", "--apply", "p.xlsx", "--save", "e.miml"])
    after = read_dataset("e.miml")
    assert after.label_sources == ["file"] * 40 + ["model"] * 20 and after.digest == data.digest
    write_dataset(after, "e.csv")
    assert read_dataset("e.csv").n_labelled == 40
