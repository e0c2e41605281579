"""The choice of a model, the promised precision, and whose labels are whose."""

from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from miml_core import Dataset, predict, read_dataset, write_dataset
from miml_core.cli import main
from miml_core.evaluation import Experiment
from miml_core.io import label_table, spreadsheet_csv
from miml_core.labelling import Check, History, labeller_for, with_decisions
from miml_core.labelling.held_out_bound import HeldOutAnswers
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
    chances = expit(population)
    for _ in range(400):
        scores = random.choice(population, 400)
        answers = scores, random.random(400) < expit(scores), np.zeros(400, int), np.arange(400)
        threshold = HeldOutAnswers.ranked(*answers).threshold(precision)
        made += threshold < np.inf
        kept += (
            threshold == np.inf or chances[population.searchsorted(threshold) :].mean() >= precision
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
        data = herds(seed, 450)
        table = predict(
            partly_labelled(data, 1200), None, "pooled-logistic", precision=0.8, folds=3
        )
        accepted, true = as_matrix("accepted", data, table)
        made += accepted.any()
        kept += not accepted.any() or true[accepted].mean() >= 0.8
    assert made >= 10 and kept >= 18


def test_the_bound_is_one_on_answers_where_a_few_large_groups_are_harder():
    random, broken, made = np.random.default_rng(0), 0, 0
    for error_of_large in np.repeat([0.01, 0.1, 0.25], 100):
        sizes = np.where(random.random(600) < 0.1, 40, 1)
        groups = np.repeat(np.arange(600), sizes)
        is_wrong = random.random(600) < np.where(sizes > 1, error_of_large, 0.002)
        answers = random.random(len(groups)), ~is_wrong[groups], 0 * groups, groups
        is_made = HeldOutAnswers.ranked(*answers).threshold(0.95) < np.inf
        made += is_made
        broken += is_made and error_of_large * 4 / 4.9 > 0.05
    assert made > 30 and broken <= 20


def test_too_few_groups_accept_nothing_and_name_a_precision_that_works():
    data = partly_labelled(herds(2, 60), 180)
    with pytest.warns(UserWarning, match="30 labelled groups do not prove 95%") as told:
        assert not predict(data, None, "pooled-logistic", precision=0.95)["accepted"].any()
    offered = int(str(told[-1].message).split()[-1].strip("%.")) / 100
    assert predict(data, None, "pooled-logistic", precision=offered)["accepted"].any()


def test_a_label_that_is_clearly_less_precise_is_never_accepted():
    folder = Path(__file__).parents[1] / "fixtures" / "habits" / "precision-per-label"
    data = read_dataset(folder / "train.csv")
    table = predict(
        data, read_dataset(folder / "new.csv", like=data), "miml-knn", precision=0.9, folds=3
    )
    assert table["labels"].str.contains("reed").sum() > 50
    accepted = [table["accepted"].str.contains(name).sum() for name in ("heron", "otter", "reed")]
    assert min(accepted[:2]) > 250 and accepted[2] == 0


CLAIMS = [(str(number), 0) for number in range(5000)]


def verdicts_until_proof(true_precision, asked, seed, number=1):
    """Look after every verdict, and give up only after 400."""
    check, verdicts = Check(CLAIMS, seed, number), {}
    for claim in islice(check._draws(), 400):
        verdicts[claim] = int(claim[0]) < true_precision * len(CLAIMS)
        # Only a yes can add to the evidence.
        if verdicts[claim] and replace(check, verdicts=verdicts).evidence(asked) >= 1:
            return len(verdicts)
        if len(verdicts) - sum(verdicts.values()) > 12:
            break
    return None


def test_a_check_that_is_looked_at_after_every_verdict_and_tried_again_seldom_proves_too_much():
    tries = (
        any(verdicts_until_proof(0.895, 0.9, 10 * run + number, number) for number in (1, 2, 3))
        for run in range(60)
    )
    assert sum(tries) <= 6
    assert 22 <= verdicts_until_proof(1, 0.9, 0) < verdicts_until_proof(1, 0.9, 0, 2) < 50
    assert sum(bool(verdicts_until_proof(0.97, 0.9, seed)) for seed in range(20)) >= 18


def test_one_label_of_a_persons_puts_the_promise_on_a_check():
    whole, asked = learnable(400), []
    data = partly_labelled(whole, 150).relabelled({"151": whole.labels_of(150)})
    promised = partial(predict, data, None, "miml-knn", precision=0.9, folds=2)

    def truly(bag_id, label):
        asked.append((bag_id, label))
        return label in whole.labels_of(whole.find(bag_id))

    with pytest.warns(UserWarning, match="before a check"):
        assert not promised()["accepted"].any()
    table = promised(check=truly)
    accepted, true = as_matrix("accepted", whole, table)
    assert accepted.sum() > 200 and true[accepted].mean() >= 0.9
    assert 22 <= len(asked) == len(set(asked)) < 100
    denied = promised(check=lambda *_: False)
    assert not denied["accepted"].any()


def test_unusual_bags_are_never_accepted():
    data = learnable(200)
    new = [bag * stretch for bag in data.bags[:30] for stretch in (1, 9)]
    table = predict(data, new, "miml-knn", precision=0.9, folds=3)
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
    table = predict(read_dataset(tmp_path, generator="grid-3"))
    found, true = as_matrix("labels", outfits, table.assign(bag=table["bag"].str[:-4]))
    assert 2 * (found & true).sum() / (found.sum() + true.sum()) >= 0.6
    assert len(table) == 540 and (~found.any(axis=1)).mean() < 0.1


def test_a_folds_choice_never_sees_the_folds_labels():
    data = learnable(60)

    def first_choice(labels):
        experiment = Experiment(replace(data, labels=labels), split="random")
        chosen, entry = labeller_for(experiment, fixed=["distance"]).on_folds[0]
        return chosen.splits[0].test, (chosen.settings.scaling, entry.name)

    test, expected = first_choice(data.labels)
    is_tested = np.isin(np.arange(60), test)[:, None]
    assert first_choice(data.labels ^ is_tested)[1] == expected


def test_auto_chooses_a_model_and_tells_its_quality():
    data = partly_labelled(learnable(50), 40)
    table = predict(data, scaling="standard")
    predicted, true = as_matrix("labels", learnable(50), table)
    assert (predicted == true).mean() > 0.9 and "chosen among 3" in table.attrs["model"]


def test_decisions_add_rename_and_label_in_their_order():
    data = partly_labelled(learnable(5), 2)
    made = [{"add": "elm"}, {"label": {"3": ["elm"], "gone": []}}, {"rename": ["elm", "ash"]}]
    after = with_decisions(data, [*made, {"skip": "4"}, {"label": {"5": []}}])
    assert label_table(after).iloc[2:, 1].tolist() == ["ash", "NA", ""]
    assert after.label_sources == ["file", "file", "person", "", "person"]
    assert data.n_labelled == 2 and data.n_labels == 3


def test_a_label_is_kept_under_a_former_name_or_after_its_adding_is_undone():
    data = partly_labelled(learnable(5), 2)
    made = [{"rename": ["label1", "oak"]}, {"label": {"3": ["label1"], "4": ["elm"]}}]
    after = with_decisions(data, made)
    assert [after.labels_of(bag) for bag in (2, 3)] == [["oak"], ["elm"]]


def test_bags_from_before_a_label_wait_until_labelled_again():
    data = partly_labelled(learnable(6), 1)
    made = [{"label": {"2": ["label1"]}}, {"add": "elm"}, {"label": {"3": ["elm"]}}]

    def waiting(*more):
        history, after = History(data.label_names, [*made, *more]), with_decisions(data, made)
        return history.labelled_before(after, history.added_at)

    assert waiting() == [0, 1] and waiting({"label": {"1": ["elm"]}}) == [1]
    assert History(data.label_names, made[:1]).labelled_before(data, -1) == []


@pytest.mark.parametrize(
    "names",
    [
        ["NA", "oak, elm"],
        ["1", "0"],
        ["a;b", "c|d"],
        ["[x]", "?"],
        ["sea sun", "sun"],
        ["=1+1", "yes"],
    ],
)
def test_the_table_of_labels_reads_back_whatever_they_are_called(names, tmp_path):
    labels = np.array([[1, 0], [0, 1], [1, 1], [0, 0], [0, 0], [0, 0]])
    data = Dataset(learnable(6).bags, labels, names, labelled=np.arange(6) < 4, by_person=["2"])
    data = data.relabelled({"5": names[:1]}, "model")
    (tmp_path / "labels.csv").write_text(spreadsheet_csv(label_table(data)), "utf-8")
    rows = (f"{bag},{bag / 2},0.5" for bag in range(1, 7))
    (tmp_path / "features.csv").write_text("\n".join(["bag,x,y", *rows]))
    back = read_dataset(tmp_path)
    assert [{*back.labels_of(bag)} for bag in range(6)] == [
        {*data.labels_of(bag)} for bag in range(6)
    ]
    assert back.label_sources == ["file", "person", "file", "file", "", ""]
    assert not main(
        [
            "audit",
            str(tmp_path),
            "--apply",
            str(tmp_path / "labels.csv"),
            "--save",
            str(tmp_path / "out.miml"),
        ]
    )
    assert read_dataset(tmp_path / "out.miml").by_model == {"5": names[:1]}


def test_applied_predictions_stay_a_models_and_are_never_learned_from(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(data := partly_labelled(learnable(60), 40), "d.miml")
    assert not main(["predict", "d.miml", "--algorithm", "miml-knn", "--output", "p.xlsx"])
    assert not main(["audit", "d.miml", "--apply", "p.xlsx", "--save", "e.miml"])
    after = read_dataset("e.miml")
    assert after.label_sources == ["file"] * 40 + ["model"] * 20 and after.digest == data.digest
    write_dataset(after, "e.csv")
    assert read_dataset("e.csv").n_labelled == 40
