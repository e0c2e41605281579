"""What the Neighbors page says and where its clicks lead, against the library."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from miml_core.reporting import instance_note, layout_note

from miml_core import MIMLkNN, MIMLMetricLearner, compare, compare_neighbors, explain_prediction
from miml_core._runtime.wording import fixed, p_value, percent
from miml_core.catalog import addresses
from miml_core.datasets import search_bags
from miml_core.evaluation import Experiment, make_entry
from miml_core.explain import SideBySide, analyze_instances, atlas_of, hubs
from tests.brute_force import learnable
from tests.pages.fitting import CLASSIFIERS, fitted
from tests.pages.reading import (
    as_shown,
    button,
    control,
    follow,
    found,
    go,
    ids_in,
    noted,
    part,
    pick,
    said,
    texts,
    url,
)


def answer_rows(test):
    """By label: its count, the terms of its score, the score and the verdict."""
    rows = {}
    for row in found(test, ".answer tr")[2:]:
        count, score = (cell.get_text() for cell in row.select(".figure"))
        terms = [cell.get_text() for cell in row.select(".weight")]
        rows[row.th.get_text()] = int(count), terms, score, row.contents[-1].get_text()
    return rows


def headings(test):
    return [one.value for one in test.subheader]


def figures(test):
    return [one.value for one in test.metric]


@pytest.mark.parametrize(
    ("name", "bag_id"), [("outfits", "8"), ("msrc", "148"), ("scene", None), ("reuters", None)]
)
def test_a_bags_neighbors_and_answer(visit, named_set, name, bag_id):
    data = named_set(name)
    splits = Experiment(data).splits
    bag = splits[2].test[5] if bag_id is None else data.find(bag_id)
    fold = next(number for number, split in enumerate(splits) if bag in split.test)
    test = visit("neighbors", dataset=name, fold=fold + 1, bag=data.bag_ids[bag])
    for algorithm, estimator in CLASSIFIERS.values():
        go(test, algorithm=algorithm)
        for side in ("Euclidean", "Learned"):
            model, bags, split = fitted(data, estimator, side == "Learned", fold)
            why = explain_prediction(model, bags[bag])
            shown = answer_rows(pick(test, "Distance", side))
            assert f"From neighbors to answer: {side}" in headings(test)
            assert len(shown) == min(10, data.n_labels)
            for label, (count, terms, score, verdict) in shown.items():
                place = data.shown_labels.index(label)
                assert count == why.counts[place] and not re.fullmatch("[-+][0.]+", score)
                assert [float(score)] == as_shown([why.scores[place]], 2)
                assert (verdict[2:] in ("found", "false")) == why.predicted[place]
                assert bool(terms) == (estimator is MIMLkNN)
                assert not terms or sum(map(float, terms)) == pytest.approx(float(score))
            ids = ids_in(part(test, f"neighbors-{side}"))
            assert ids == [data.bag_ids[i] for i in split.train[why.neighbors["bag"]]][: len(ids)]
            distance = float(test.code[-1].value.split("= ")[1])
            assert distance == pytest.approx(why.neighbors["distance"][0], rel=1e-3)


def test_the_headline_covers_every_fold_and_has_compares_verdict(visit, outfits):
    data = outfits.sample(300)
    rows = compare(data, ["miml-knn", "miml-knn+metric"], folds=5)
    means = rows.groupby("algorithm")["average_precision"].mean()
    test = visit("neighbors", data, folds=5)
    for fold in (1, 3):
        assert " → ".join(map(fixed, means)) in figures(go(test, fold=fold))
    verdict = compare_neighbors(data, folds=5).attrs["test"]
    assert verdict["difference"] == pytest.approx(np.diff(means).item())
    told = f"better (average precision +{fixed(verdict['difference'])}, p "
    assert verdict["verdict"] == "Significantly better" and told in noted(test)
    assert p_value(verdict["corrected_p"]) in noted(test)


@pytest.mark.parametrize("side", ["Euclidean", "Learned"])
def test_a_click_on_a_reference_opens_its_query_against_it_on_that_side(visit, outfits, side):
    test = visit("neighbors", dataset="outfits")
    query = texts(test, ".case .id")[0].removeprefix("#")
    card = found(test, f".case [data-side={side}] [data-pick]")[1]
    reference = card.select_one(".id").get_text().removeprefix("#")
    follow(test, card)
    assert headings(test)[0] == f"Test bag {query}" and control(test, "Distance").value == side
    assert f"from bag {query} to bag {reference}" in said(test)
    view = SideBySide(Experiment(outfits), 0)
    matching = view.matching(side, outfits.find(query), outfits.find(reference))
    assert test.code[-1].value == matching.arithmetic()


def test_a_new_photos_references_keep_their_side(visit, outfits):
    test = visit("neighbors", dataset="outfits", view="photo")
    test.file_uploader[0].upload("new.jpg", outfits.pictures[3]).run()
    sides = [json.loads(one["data-pick"])["side"] for one in found(test, ".case [data-pick]")]
    assert sides == ["Euclidean"] * 6 + ["Learned"] * 6


def test_the_euclidean_side_of_a_training_bag(visit):
    test = visit("neighbors", dataset="outfits", side="Euclidean", bag=8)
    count, _, score, verdict = answer_rows(test)["sneaker"]
    assert (count, score, verdict) == (15, "+0.20", "✗ false")


def test_most_harmed_shows_what_it_goes_by(visit, outfits):
    test, mistakes = visit("neighbors", dataset="outfits", order="harmed"), []
    shown = np.reshape([int(text.split()[0]) for text in texts(test, ".verdict > b")], (-1, 2))
    for learned in (False, True):
        model, bags, split = fitted(outfits, MIMLkNN, learned)
        wrong = model.predict([bags[i] for i in split.test]) != outfits.labels[split.test]
        mistakes.append(wrong.sum(axis=1))
    worst = np.sort(mistakes[1] - mistakes[0])[::-1][:5]
    assert (shown[:, 1] - shown[:, 0]).tolist() == worst.tolist() and worst.min() > 0


def test_the_gallerys_choices_survive_shuffle_and_a_look_at_a_query(visit):
    test = visit("neighbors", dataset="outfits", order="wrong", side="Euclidean")
    button(test, "Shuffle").click().run()
    assert "Showing: wrong predictions." in said(test)
    cases = part(test, "cases")
    follow(test, found(test, ".case [data-pick]")[0])
    assert "From neighbors to answer: Euclidean" in headings(test)
    assert "From neighbors to answer: Learned" in headings(pick(test, "Distance", "Learned"))
    button(test, "All test bags").click().run()
    assert control(test, "Under").value == "Euclidean" and part(test, "cases") == cases


def test_an_unknown_id_is_reported_once(visit):
    test = visit("neighbors", dataset="outfits", bag="nobody")
    assert "No bag has the id" in test.warning[0].value and "bag" not in url(test)
    assert not button(test, "Shuffle").click().run().warning


def test_the_atlas_notes_and_hubs(visit, outfits):
    view = SideBySide(Experiment(outfits), 0)
    test = pick(visit("neighbors", dataset="outfits", view="map"), "Layout", "Learned")
    assert layout_note(atlas_of(view, 2.1).layouts["Learned"]) in said(test)
    top = hubs(view, "Learned")[0].iloc[0]
    assert f"#{outfits.bag_ids[top['bag']]}{top['citers']} citers" in texts(test, ".card")[0]
    both = outfits.labels[:, [outfits.label_names.index(n) for n in ("sandal", "coat")]].all(axis=1)
    control(test, "Search").set_value("sandal COAT").run()
    assert f"Found: {both.sum()}." in texts(test, ".legend")[0]


def test_a_number_finds_its_bag_and_the_texts_that_hold_it(visit):
    words = [f"Sales rose in {1987 if bag in (3, 5) else 1986}" for bag in range(40)]
    data = replace(learnable(40), texts=words, bag_ids=[str(1980 + bag) for bag in range(40)])
    test = visit("neighbors", data, view="map", search="1987")
    assert "Found: 3." in texts(test, ".legend")[0]


def test_instances(visit, outfits):
    experiment = Experiment(outfits, folds=3)
    study = analyze_instances(experiment, make_entry(experiment, "mimlrbf"))
    test = visit("neighbors", dataset="outfits", folds=3, bag=8)
    pick(button(test, "Which instance earned").click().run(), "Algorithm", "MIMLRBF")
    scores = sorted(study.by_bag[7][:, study.telling_labels(7, 1)[0]])
    shown = [one.get_text() for one in found(test, ".scored svg")[0].select("text")]
    assert shown == [fixed(score, 2, signed=True) for score in scores]
    top = study.top(outfits.label_names.index("coat"), 24)
    ids = ids_in(part(pick(test, "Label", "coat"), "top-instances"))
    assert ids == [outfits.bag_ids[bag] for bag, _, _ in top]
    assert instance_note(study) in said(test)


def test_other_sides(visit, outfits):
    test = pick(visit("neighbors", dataset="outfits", sample=200), "Right: metric", "Euclidean")
    test = visit("neighbors", **url(pick(test, "Right: bags", "3 × 3 grid: color, texture, shape")))
    rows = compare_neighbors(outfits.sample(200), right="generator=grid-3")
    assert figures(test)[-1] == percent(rows["shared"].mean())
    query, *shown = ids_in(part(test, "cases"))[:7]
    own = rows.set_index("bag").loc[query]
    assert shown == own["left"][:3] + own["right"][:3]
    follow(test, found(test, ".case [data-pick]")[0])
    assert found(test, ".match svg .number")
    assert max(int(text.split()[0]) for text in texts(test, ".pair")) == 9


def test_reuters_without_its_articles_offers_them(visit, downloaded, tmp_path, monkeypatch):
    downloaded("reuters")
    for file in (addresses.REUTERS_BAGS, addresses.TEN_FOLDS):
        (tmp_path / file.name).write_bytes(file.path.read_bytes())
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    test = visit("neighbors", dataset="reuters")
    before = figures(test)
    assert "without the articles" in said(test) and before and found(test, ".case .plot")
    button(test, "Get the articles").click().run()
    assert found(test, ".case .words") and figures(test) == before


def test_the_atlas_learns_no_metric_until_it_is_shown_and_steps_through_what_it_found(
    visit, monkeypatch
):
    fits, fit = [], MIMLMetricLearner._fit
    monkeypatch.setattr(MIMLMetricLearner, "_fit", lambda *a, **k: fits.append(fit(*a, **k)))
    data = learnable(seed=41)
    test = visit("neighbors", data, view="map", search=data.label_names[0])
    having = search_bags(data, data.label_names[0])
    for place in (0, 1):
        follow(test, found(test, ".legend > button")[0])
        assert url(test)["selected"] == data.bag_ids[having[place]]
        assert f"Found: {place + 1} of {len(having)}." in texts(test, ".legend")[0]
    assert not fits
    pick(test, "Layout", "Learned")
    assert fits and not test.exception
