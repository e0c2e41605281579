"""The figures on Compare, read off the page, against the library's."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from plotly.graph_objects import Figure

from miml_core import CitationKNN, Dataset, compare, label_report, rank, scale_bags
from miml_core.evaluation import Experiment, fold_table, precision_recall_curve, standings
from miml_core.models import LINEUPS, MEASURES, PAPER_MEASURES, title_of
from miml_core.views.charts import compare as charts
from miml_core.visitors import Storage, VisitorStore
from pages.server.web import new_secret
from pages.ui import work
from tests.brute_force import learnable
from tests.pages.reading import (
    STOPPED,
    as_shown,
    button,
    command,
    control,
    downloaded_by,
    drawn,
    go,
    means,
    noted,
    open_address,
    pick,
    table,
    unexplained,
    url,
)

DATA = learnable(40)


def listed(test):
    return table(test, "Quality")["Algorithm"].tolist()


def precisions(test):
    return means(table(test, "Quality")["Average precision ↑"])


def test_quality_tests_and_labels_are_the_librarys_for_the_chosen_parameters(visit):
    names = ["mimlsvm", "citation-knn", "citation-knn+metric", "label-prior"]
    titles = list(map(title_of, names))
    choices = {"algorithms": ",".join(names[:3]), "measure": "coverage", "mimlsvm.C": 5}
    test = visit("compare", DATA, folds=3, r=4, c=9, **choices)
    rows = compare(DATA, names, folds=3, r=4, c=9, parameters={"mimlsvm": {"C": 5}})
    expected = rows.groupby("algorithm", sort=False).mean()
    assert listed(test) == titles
    for measure in PAPER_MEASURES:
        shown = table(test, "Quality")[MEASURES[measure].heading]
        assert means(shown) == as_shown(expected[measure])

    tests, coverage = table(test, "Significance"), expected["coverage"].to_numpy()
    assert tests["Algorithm"].tolist() == titles[:3]
    assert tests["Against"].tolist() == ["Label prior", "Label prior", "Citation-kNN"]
    difference = "Difference in Coverage ↓"
    assert means(tests[difference]) == as_shown(coverage[:3] - coverage[[3, 3, 1]])
    dots = [trace["x"] for trace in drawn(test, "folds")[-3:]]
    np.testing.assert_allclose(np.ravel(dots), rows["coverage"][:9])
    tests = table(pick(test, "Test against", "Citation-kNN"), "Significance")
    assert means(tests[difference]) == as_shown(coverage[[0, 2, 3]] - coverage[1])

    bags, scores = scale_bags(DATA.bags, DATA.presets.scaling), np.zeros(DATA.labels.shape)
    for split in Experiment(DATA, folds=3).splits:
        model = CitationKNN(r=4, c=9).fit([bags[i] for i in split.train], DATA.labels[split.train])
        scores[split.test] = model.decision_function([bags[i] for i in split.test])
    dots = {each["name"]: each["x"] for each in drawn(go(test, compare_view="labels"), "recall")}
    assert list(dots) == titles[:3]
    recall = label_report(DATA.labels, scores > 0, DATA.label_names)["recall"]
    np.testing.assert_allclose(sorted(dots["Citation-kNN"]), sorted(recall))

    curve = drawn(go(test, compare_view="label", label="label2"), "precision-recall")[1]
    expected_curve = precision_recall_curve(DATA.labels[:, 1], scores[:, 1])
    np.testing.assert_allclose(curve["y"], expected_curve["precision"])
    quality = [each["y"][0] for each in drawn(go(test, compare_view="time"), "time")]
    np.testing.assert_allclose(quality, coverage[:3])


def test_a_small_easy_set_starts_at_settings_that_solve_it(visit):
    labels = np.eye(3, dtype=bool).repeat(5, axis=0)
    bags = 10.0 * labels[:, None] + np.random.default_rng(0).normal(size=(15, 2, 3))
    assert precisions(visit("compare", Dataset(bags, labels), algorithms="miml-knn"))[0] > 0.8


def test_a_senseless_parameter_is_refused_and_a_failing_algorithm_leaves_the_rest(visit):
    choices = {"algorithms": "mimlsvm,miml-knn", "mimlsvm.C": "big", "miml-knn.r": 500}
    test = visit("compare", DATA, folds=2, **choices)
    assert "mimlsvm.C 'big'" in noted(test) and "r = 500" in test.error[0].value
    assert listed(test) == ["MIMLSVM", "Label prior"]
    test.text_input("mimlsvm.gamma").set_value("-2").run()
    assert "gamma" in test.error[0].value and "mimlsvm.gamma" not in url(test)


def test_algorithms_are_added_by_the_list_the_hint_and_the_presets(visit, monkeypatch):
    monkeypatch.setattr(work, "hold_on", lambda _: STOPPED)
    test = visit("compare", DATA, algorithms="miml-knn")
    control(test, "Algorithms").select("miml-knn+nca").run()
    button(test, "Add two").click().run()
    assert url(test)["algorithms"] == "miml-knn,miml-knn+nca,set-kernel,pooled-forest"
    button(test, "The fastest").click().run()
    assert url(test)["algorithms"] == ",".join(LINEUPS["The fastest"])


@pytest.mark.slow
def test_switches_add_one_thing_at_a_time_and_each_row_is_tested_against_the_one_before(visit):
    test = visit("compare", DATA, algorithms="ml-knn", folds=2)
    test.toggle("with-calibrated").set_value(True).run().toggle("with-tuned").set_value(True).run()
    assert url(test)["algorithms"] == "ml-knn,ml-knn+tuned,ml-knn+tuned+calibrated"
    against = table(test, "Significance")["Against"].tolist()
    assert against == ["Label prior", "ML-kNN", "ML-kNN + tuned"]
    picked = go(test, compare_view="tuning").dataframe[1].value["ML-kNN + tuned"]
    expected = compare(DATA, ["ml-knn+tuned"], folds=2)["chosen"]
    assert picked.tolist() == expected.str.replace("=", " = ").tolist()
    _, bins = drawn(go(test, compare_view="label"), "reliability")
    assert np.dot(bins["y"], bins["customdata"]) == pytest.approx(DATA.labels[:, 0].sum())


def test_a_set_with_groups_is_split_by_them_and_random_folds_carry_a_warning(visit):
    data = replace(DATA, groups=np.arange(40) // 10)
    test = visit("compare", data, algorithms="citation-knn")
    assert control(test, "Split").value == "grouped" and "one group into both" not in noted(test)
    expected = compare(data, ["citation-knn"], folds=4)["average_precision"]
    assert precisions(test)[:1] == as_shown([expected.mean()])
    assert "one group into both" in noted(control(test, "Split").select("random").run())


def test_an_algorithm_that_does_no_better_than_the_prior_is_named(visit):
    alike = Dataset([np.ones((2, 3))] * 40, DATA.labels)
    assert "MIML-kNN is no better" in noted(visit("compare", alike, algorithms="miml-knn", folds=2))


def test_a_subsample_is_named_in_exports_and_said_to_cost_the_published_split(visit):
    data = replace(DATA, folds=np.arange(40) // 30 - 1)
    test = visit("compare", data, sample=20, algorithms="ml-knn", folds=2)
    assert "published split" in noted(test)
    name, latex = downloaded_by(test, "LaTeX")
    assert "subsample" in name and b"subsample of 20 of 40 bags" in latex
    rows = pd.read_csv(io.BytesIO(downloaded_by(test, "Every fold as CSV")[1]))
    assert rows["origin"].str.contains("subsample of 20").all()


def test_uploaded_folds_are_used_and_stay_with_their_browser(visit):
    folds = fold_table(Experiment(DATA, folds=3, seed=9)).to_csv(index=False)
    test = visit("compare", DATA, browser=(browser := new_secret()), algorithms="ml-knn", folds=2)
    bad = folds.replace("\n5,", "\nzebra,")
    test.file_uploader[0].set_value(("bad.csv", bad.encode(), "text/csv")).run()
    assert "zebra" in test.error[0].value and url(test)["folds"] == "2"
    address = url(test.file_uploader[0].set_value(("mine.csv", folds.encode(), "text/csv")).run())

    again = visit("compare", browser=browser, **address)
    expected = compare(DATA, "ml-knn", folds=3, seed=9)["average_precision"].mean()
    assert precisions(again)[:1] == as_shown([expected]) and not unexplained(again)
    assert "--folds mine.csv" in " ".join(command(again))
    other = visit("compare", learnable(8), algorithms="ml-knn", folds=address["folds"])
    assert other.warning and "folds" not in url(other)
    assert "folds" not in url(button(again, "Delete these folds").click().run())
    assert go(again, **address).warning and "folds" not in url(again)


def test_across_sets_has_the_librarys_ranks_and_names_the_parameters(visit):
    store = VisitorStore.of(browser := new_secret(), Storage())
    sets = [replace(learnable(16, seed=seed), name=f"set{seed}") for seed in (1, 2)]
    ids = [store.add(data, [f"{data.name}.csv"]).id for data in sets]
    names = ["citation-knn", "ml-knn", "label-prior"]
    choices = {"sets": ",".join(ids), "algorithms": ",".join(names), "measure": "coverage"}
    test = visit("compare", browser=browser, dataset=ids[0], scope="sets", r=2, c=4, **choices)
    expected = standings(rank(sets, names, r=2, c=4, resume=False), "coverage")
    for title, column in expected.means.items():
        assert means(table(test, "Algorithms by sets")[title]) == as_shown(column)
    assert means(table(test, "Ranks")["Mean rank ↓"]) == as_shown(expected.summary["mean_rank"], 2)
    assert "r = 2, c = 4" in noted(test) and not test.sidebar.expander
    assert re.search("r ?= ?2, c ?= ?4", downloaded_by(test, "LaTeX")[1].decode())
    assert b"r = 2" in downloaded_by(test, "Every fold as CSV")[1]
    assert url(control(test, "Data set").select(ids[1]).run())["scope"] == "sets"


def test_two_ranks_bars_overlap_unless_they_are_a_critical_difference_apart():
    ranks = pd.Series({"ml-knn": 1.2, "miml-knn": 1.8, "label-prior": 3.0})
    figure = Figure(charts.mean_ranks(ranks, 1.48).to_dict())
    drawn = [(*dot.x, *dot.error_x.array) for dot in figure.data]
    assert drawn == [(1.2, 0.74), (1.8, 0.74), (3.0, 0.74)]


def test_a_preset_holds_for_its_own_scaling_and_papers_shows_the_same_figure(
    visit, downloaded, monkeypatch
):
    downloaded("scene")
    test = visit("compare", dataset="scene", algorithms="mimlsvm")
    assert control(test, "Kernel gamma").value == "0.2"
    coverage = means(table(test, "Quality")["Coverage ↓"])[0]
    go(test, scaling="standard", sample=100, folds=2)
    assert control(test, "Kernel gamma").value == "scale" and "gamma" not in str(url(test))
    # The table's other algorithms would take a minute.
    monkeypatch.setattr(work, "hold_on", lambda task: None if "MIMLSVM" in task.title else STOPPED)
    papers = open_address(test, "papers?result=scene").dataframe[0].value
    row = papers.query("Algorithm == 'MIMLSVM' and Measure == 'Coverage ↓'")
    assert means(row["Ours"]) == [coverage]
