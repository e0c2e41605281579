"""The figures on Data, Sweep, Compare and Metric, read off the page, against the library's."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from pages.ui.compare import charts

from miml_core import CitationKNN, MIMLkNN, compare, evaluate, label_report, scale_bags, sweep
from miml_core._runtime.wording import fixed
from miml_core.evaluation import MEASURES, Experiment, RankTest, Sweep, summarize_sweep
from miml_core.evaluation.measures import PAPER_MEASURES
from miml_core.explain import feature_stretch, responsible_instances
from pages.ui.sweep import charts as sweep_charts
from pages.ui.sweep.picking import Picking
from tests.brute_force import learnable
from tests.pages.fitting import CLASSIFIERS, fitted
from tests.pages.reading import (
    as_shown,
    control,
    downloaded_by,
    drawn,
    found,
    go,
    ids_in,
    means,
    noted,
    part,
    pick,
    said,
    url,
)


@pytest.fixture(params=["earth", "scene", "reuters"])
def name(request):
    return request.param


def heat_map(test):
    return np.ravel(drawn(test, "heat-map")[0]["z"]).tolist()


def test_sweep(visit, named_set, name):
    data = named_set(name)
    test = visit("sweep", dataset=name, r_range="2,4", c_range="0,4", learned="true", folds=3)
    for title, (algorithm, _) in CLASSIFIERS.items():
        pick(test, "Algorithm", title)
        for side, suffix in (("Euclidean", ""), ("Learned", "+metric")):
            rows = sweep(data, [2, 4], [0, 2, 4], algorithm=algorithm + suffix, folds=3)
            cells, curve = rows.groupby(["r", "c"]).mean(), "r = 4" + ", Learned" * bool(suffix)
            curves = [one["y"] for one in drawn(test, "curves") if one.get("name") == curve]
            expected = cells.loc[4].assign(average_precision=1 - cells.loc[4, "average_precision"])
            np.testing.assert_allclose(curves[:5], expected[list(PAPER_MEASURES)].T)
            next(one for one in test.segmented_control if side in one.options).set_value(side).run()
            precision = cells["average_precision"]
            assert heat_map(test) == as_shown(precision)
            best = "{} at r = {}, c = {}.".format(fixed(precision.max()), *precision.idxmax())
            assert f"Best: {best}" in said(test).replace("*", "")
    for key in MEASURES:
        control(test, "Measure").select(key).run()
        assert heat_map(test) == as_shown(cells[key])


def test_compare(visit, named_set, name):
    data, names = named_set(name), ["mimlrbf", "citation-knn", "citation-knn+metric", "label-prior"]
    titles = ["MIMLRBF", "Citation-kNN", "Citation-kNN + metric", "Label prior"]
    test = visit("compare", dataset=name, folds=3, algorithms=",".join(names[:3]))
    rows = compare(data, names, folds=3)
    expected, quality = rows.groupby("algorithm", sort=False).mean(), test.dataframe[0].value
    assert quality["Algorithm"].tolist() == titles
    for key in PAPER_MEASURES:
        assert means(quality[MEASURES[key].heading]) == as_shown(expected[key])

    def differences(measure):
        [column] = (one for one in test.dataframe[1].value if one.startswith("Difference"))
        assert measure.title.lower() in column.lower()
        return means(test.dataframe[1].value[column])

    for key, measure in MEASURES.items():
        control(test, "Measure").select(key).run()
        tests, own = test.dataframe[1].value, expected[key].to_numpy()
        assert tests["Algorithm"].tolist() == titles[:3]
        assert tests["Against"].tolist() == ["Label prior", "Label prior", "Citation-kNN"]
        assert differences(measure) == as_shown(own[:3] - own[[3, 3, 1]])
        dots = [trace["x"] for trace in drawn(test, "folds")[-3:]]
        np.testing.assert_allclose(np.ravel(dots), rows[key][:9])
    pick(test, "Against", "Citation-kNN")
    assert differences(measure) == as_shown(own[[0, 2, 3]] - own[1])
    assert f"Significance tests of {measure.title}" in downloaded_by(test, "LaTeX", 1)[1].decode()

    test.segmented_control("compare_view").set_value("labels").run()
    bags, predicted = scale_bags(data.bags, data.presets.scaling), np.zeros_like(data.labels)
    for split in Experiment(data, folds=3).splits:
        model = CitationKNN().fit([bags[i] for i in split.train], data.labels[split.train])
        predicted[split.test] = model.predict([bags[i] for i in split.test])
    recall = label_report(data.labels, predicted, data.label_names)["recall"]
    first, second = drawn(test, "recall")
    assert (first["name"], second["name"]) == ("Citation-kNN", "MIMLRBF")
    np.testing.assert_allclose(sorted(first["x"]), sorted(recall))
    pick(test, "First", "MIMLRBF")
    assert [trace["name"] for trace in drawn(test, "recall")] == ["MIMLRBF", "Citation-kNN"]


def test_a_preset_holds_for_its_own_scaling_and_papers_shows_the_same_figure(visit, downloaded):
    downloaded("scene")
    test = visit("compare", dataset="scene", algorithms="mimlsvm,miml-knn")
    assert control(test, "Kernel gamma").value == "0.2"
    coverage = means(test.dataframe[0].value["Coverage ↓"])[0]
    pick(test, "Scaling", "Standardized").segmented_control("compare_view").set_value("time").run()
    assert means(test.dataframe[0].value["Average precision ↑"])[0] == 0.756
    assert control(test, "Kernel gamma").value == "scale" and "gamma" not in str(url(test))
    papers = visit("papers", dataset="scene", result="scene").dataframe[0].value
    row = papers.query("Algorithm == 'MIMLSVM' and Measure == 'Coverage ↓'")
    assert means(row["Ours"]) == [coverage]


def test_compare_says_who_does_no_better_than_the_prior(visit, downloaded):
    downloaded("birds")
    test = visit("compare", dataset="birds", algorithms="miml-knn")
    assert "which ignores the bags: MIML-kNN on Hamming loss." in noted(test)


def test_across_sets_names_the_parameters_that_replace_the_presets(visit):
    choices = {"scope": "sets", "sets": "earth", "algorithms": "citation-knn"}
    assert "In place of the presets" not in said(visit("compare", **choices))
    test = visit("compare", r=2, c=4, **choices)
    assert re.search("In place of the presets.*r = 2, c = 4", said(test))
    assert re.search("r ?= ?2, c ?= ?4", downloaded_by(test, "LaTeX")[1].decode())
    rows = pd.read_csv(io.BytesIO(downloaded_by(test, "Every fold as CSV")[1]))
    assert rows.query("algorithm == 'citation-knn'")["parameters"].str.contains("r ?= ?2").all()


@pytest.mark.parametrize(("narrow", "on_the_right"), [(False, 1), (True, 0)])
def test_each_name_hangs_from_its_mean_rank(monkeypatch, narrow, on_the_right):
    monkeypatch.setattr(charts, "is_narrow", lambda: narrow)
    ranks = pd.Series({"ml-knn": 1.2, "miml-knn": 1.8, "label-prior": 3.0})
    figure = charts.mean_ranks(ranks, RankTest(8.4, 0.001, 1.48, ()))
    sides = figure.layout.yaxis, figure.layout.yaxis2
    left, right = (dict(zip(one.tickvals, one.ticktext, strict=True)) for one in sides)
    hung = {(left if one.x[-1] < 1 else right)[one.y[-1]]: one.x[0] for one in figure.data[:3]}
    assert hung == {"ML-kNN (1.20)": 1.2, "MIML-kNN (1.80)": 1.8, "Label prior (3.00)": 3.0}
    assert len(right) == on_the_right and "Critical difference: 1.48" in left.values()


def test_any_algorithms_heat_map(visit, downloaded):
    rows = sweep(downloaded("birds"), algorithm="mimlrbf", folds=3)
    test = pick(visit("sweep", dataset="birds", folds=3), "Algorithm", "MIMLRBF")
    cells = rows.groupby(["medoid_share", "width"])["average_precision"].mean()
    assert heat_map(test) == as_shown(cells)


def test_metric(visit, downloaded):
    data = downloaded("scene")
    model, bags, split = fitted(data, MIMLkNN, True)
    learner, train, held = model[0], [bags[i] for i in split.train], [bags[i] for i in split.test]
    test = visit("metric", dataset="scene")
    objective = [step.objective for step in learner.history_]
    assert drawn(test, "objective-metric")[2]["y"] == pytest.approx(objective)
    measures = evaluate(data.labels[split.test], model.decision_function(held))
    shown = test.dataframe[0].value.iloc[2, 1:]
    assert means(shown) == as_shown(measures[key] for key in PAPER_MEASURES)
    for number in (10, 9):
        go(test, shows="features", iteration=number)
        stretch = feature_stretch(learner.history_[number].weights, train, data.feature_names)
        ends = stretch["stretch"].drop(7).tolist()  # of Scene's 15, seven at each end
        assert drawn(test, "stretch-metric")[0]["x"] == pytest.approx(ends)
        nearest = responsible_instances(learner, train, 0, number).iloc[0]
        bag_id = data.bag_ids[split.train[int(nearest["bag"])]]
        alt = f"Instance {nearest['instance'] + 1:.0f} of bag {bag_id}"
        assert found(go(test, shows="patches"), "img")[0]["alt"] == alt


def test_several_centers_leave_the_instances_in_view_and_blank_picks_are_explained(visit):
    test = visit("metric", dataset="outfits", shows="centers", **{"metric.n_centers": 3})
    [chart] = (one for one in test.get("plotly_chart") if "plot-projection-" in one.proto.id)
    layout = json.loads(chart.proto.spec)["layout"]
    widths = np.ptp([layout["xaxis"]["range"], layout["yaxis"]["range"]], axis=1)
    responsible = np.hstack([[one["x"], one["y"]] for one in drawn(test, "projection")[1:9]])
    assert (np.ptp(np.quantile(responsible, [0.25, 0.75], axis=1), axis=0) / widths).max() > 0.1
    assert re.search(r"\d+ of 24 centers have no instance", said(test))
    test = visit("metric", dataset="outfits", shows="patches", color="sandal")
    assert "picks for sandal are blank" in noted(test)


def test_data(visit, outfits):
    test = visit("data", dataset="outfits", label="dress")
    assert list(map(str, test.dataframe[1].value.iloc[0, :3])) == ["1,000", "4,000", "8"]
    frequencies = sorted(outfits.labels.sum(axis=0), reverse=True)
    assert drawn(test, "Label frequencies")[0]["x"] == frequencies
    dresses = np.flatnonzero(outfits.labels[:, outfits.label_names.index("dress")])
    assert ids_in(part(test, "gallery-cards")) == [outfits.bag_ids[i] for i in dresses[:16]]


def test_exports_say_that_they_are_of_a_subsample(visit):
    test = visit("compare", dataset="outfits", sample=100, algorithms="miml-knn")
    name, latex = downloaded_by(test, "LaTeX")
    assert "subsample" in name and b"subsample of 100 of 1,000 bags" in latex
    rows = pd.read_csv(io.BytesIO(downloaded_by(test, "CSV")[1]))
    assert rows["dataset"].str.contains("subsample of 100").all()
    test = visit("data", dataset="outfits", sample=100, data_view="export")
    assert "subsample of 100" in said(test) and "subsample" in downloaded_by(test, "Download")[0]


def test_figure_1_has_its_six_panels_on_the_page_and_in_the_saved_file(visit, downloaded):
    downloaded("scene")
    test = visit("sweep", dataset="scene")
    panels = [one for one in drawn(test, "curves") if one["name"] == "r = 10"]
    assert len(panels) == 6 and all(len(one["y"]) == 11 for one in panels)
    rows = pd.read_csv(io.BytesIO(downloaded_by(test, "Every fold as CSV")[1])).query("r == 10")
    seconds = rows.groupby("c")[["seconds", "shared_seconds"]].quantile(0.25).sum(axis=1)
    np.testing.assert_allclose(panels[5]["y"], 1000 * seconds, rtol=1e-3)
    assert b"Time per fold" in downloaded_by(test, "Web page")[1]


def test_more_data_is_tried_with_the_r_and_c_in_use_and_says_them(visit):
    test = visit("sweep", dataset="outfits", question="size", r=18, c=38, folds=2)
    assert not test.error and "r = 18, c = 38" in said(test)
    assert min(drawn(test, "curves")[0]["x"]) > 38


def test_unfinished_points_are_faded():
    plan = Sweep.plan(Experiment(learnable(), folds=2), grid={"r": [2], "c": [0, 4]})
    rows = pd.concat(plan.folds()).sort_values(["c", "fold"])
    figure = sweep_charts.curves(summarize_sweep(rows[:3], 2), sweep_charts.Axes.of(plan), False)
    finished, unfinished = figure.data[0].marker.opacity
    assert finished == 1 > 2 * unfinished


@pytest.mark.parametrize(
    ("grid", "cell"),
    [
        (
            {"scaling": ["unit"], "distance": ["chamfer"]},
            {"scaling": "unit", "distance": "chamfer"},
        ),
        (
            {"algorithm": ["mimlsvm", "pooled-logistic"], "C": [0.01]},
            {"algorithm": "pooled-logistic", "C": 0.01},
        ),
    ],
)
def test_compare_shows_the_figure_of_the_cell_that_was_picked(visit, grid, cell):
    plan = Sweep.plan(Experiment(data := learnable(), folds=2), "mimlsvm", grid)
    expected = summarize_sweep(pd.concat(plan.folds()))["average_precision"].iloc[-1]
    stored = {key: one for key, one in Picking(plan).storing(cell).items() if one is not None}
    algorithm = cell.get("algorithm", "mimlsvm")
    test = visit("compare", data, folds=2, algorithms=algorithm, **stored)
    assert means(test.dataframe[0].value["Average precision ↑"])[:1] == as_shown([expected])
    assert "mimlsvm.C" not in stored
