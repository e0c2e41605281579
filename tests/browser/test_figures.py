"""The figures on each page, read off it and compared with the library's."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.pipeline import make_pipeline

from benchmarks.harness import settle
from miml_core import (
    CitationKNN,
    MIMLkNN,
    MIMLMetricLearner,
    compare,
    evaluate,
    explain_prediction,
    label_report,
    scale_bags,
    sweep,
)
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.measures import MEASURES, PAPER_MEASURES
from miml_core.explain.learned_metric import feature_stretch, responsible_instances
from miml_core.reporting.numbers import fixed
from tests.browser.reading import (
    answer_rows,
    back,
    choose,
    click,
    click_in_chart,
    download,
    main_text,
    pop_over,
    table,
    traces,
)

SETS = ["scene", "reuters"]
CLASSIFIERS = {"MIML-kNN": ("miml-knn", MIMLkNN), "Citation-kNN": ("citation-knn", CitationKNN)}


def means(column):
    return column.str.split().str[0].astype(float).tolist()


def as_shown(values, digits=3):
    return pytest.approx(list(values), abs=0.5001 * 10**-digits)


def fitted(data, estimator, learned, fold=0):
    """A model on one fold, made with the public interface alone; the scaled bags; the split."""
    split = Experiment(data).splits[fold]
    bags = scale_bags(data.bags, data.presets.scaling)
    front = [MIMLMetricLearner(**data.presets.parameters.get("metric", {}))] * learned
    model = make_pipeline(*front, estimator())
    return model.fit([bags[i] for i in split.train], data.labels[split.train]), bags, split


@pytest.mark.parametrize("name", SETS)
def test_sweep(open_page, real_server, downloaded, name):
    page = open_page(
        f"{real_server.url}/sweep?dataset={name}&r_range=2,4&c_range=0,4&learned=true&folds=3"
    )
    for title, (algorithm, _) in CLASSIFIERS.items():
        choose(page, "Algorithm", title)
        for side, suffix in (("Euclidean", ""), ("Learned", "+metric")):
            rows = sweep(downloaded(name), [2, 4], [0, 2, 4], algorithm=algorithm + suffix, folds=3)
            cells = rows.groupby(["r", "c"]).mean()
            curves = [
                t
                for t in traces(page, "curves")
                if t["name"] == "r = 4" + ", learned" * bool(suffix)
            ]
            expected = cells.loc[4].assign(average_precision=1 - cells.loc[4, "average_precision"])
            np.testing.assert_allclose(
                [t["y"] for t in curves[:5]], expected[list(PAPER_MEASURES)].T
            )
            click(page, side)
            precision = cells["average_precision"]
            assert np.ravel(traces(page, "heat-map")[0]["z"]).tolist() == as_shown(precision)
            best = "Best: {} at r = {}, c = {}.".format(fixed(precision.max()), *precision.idxmax())
            assert best in main_text(page)
    for key, measure in MEASURES.items():
        choose(page, "Measure", measure.axis_title)
        assert np.ravel(traces(page, "heat-map")[0]["z"]).tolist() == as_shown(cells[key])


@pytest.mark.parametrize("name", SETS)
def test_compare(open_page, real_server, downloaded, name):
    data = downloaded(name)
    names = ["mimlrbf", "citation-knn", "citation-knn+metric", "label-prior"]
    titles = ["MIMLRBF", "Citation-kNN", "Citation-kNN + metric", "Label prior"]
    page = open_page(
        f"{real_server.url}/compare?dataset={name}&folds=3&algorithms={','.join(names[:3])}"
    )
    rows = compare(data, names, folds=3)
    expected = rows.groupby("algorithm", sort=False).mean()
    quality = table(page)
    assert quality["Algorithm"].tolist() == titles
    for key in PAPER_MEASURES:
        assert means(quality[MEASURES[key].heading]) == as_shown(expected[key])

    for key, measure in MEASURES.items():
        choose(page, "Measure", measure.heading)
        tests, own = table(page, 1), expected[key].to_numpy()
        assert tests["Algorithm"].tolist() == titles[:3]
        assert tests["Against"].tolist() == ["Label prior", "Label prior", "Citation-kNN"]
        assert means(tests["Difference"]) == as_shown(own[:3] - own[[3, 3, 1]])
        dots = [trace["x"] for trace in traces(page, "folds")[-3:]]
        np.testing.assert_allclose(np.ravel(dots), rows[key][:9])
    choose(page, "Against", "Citation-kNN")
    assert means(table(page, 1)["Difference"]) == as_shown(own[[0, 2, 3]] - own[1])

    click(page, "By label")
    splits, bags = Experiment(data, folds=3).splits, scale_bags(data.bags, data.presets.scaling)
    predicted = np.zeros_like(data.labels)
    for split in splits:
        model = CitationKNN().fit([bags[i] for i in split.train], data.labels[split.train])
        predicted[split.test] = model.predict([bags[i] for i in split.test])
    recall = label_report(data.labels, predicted, data.label_names)["recall"]
    first, second = traces(page, "recall")
    assert (first["name"], second["name"]) == ("Citation-kNN", "MIMLRBF")
    np.testing.assert_allclose(sorted(first["x"]), sorted(recall))
    choose(page, "First", "MIMLRBF")
    assert [trace["name"] for trace in traces(page, "recall")] == ["MIMLRBF", "Citation-kNN"]


def test_a_closed_pop_over_writes_nothing_back(open_page, real_server):
    page = open_page(f"{real_server.url}/compare?dataset=scene&algorithms=mimlsvm,miml-knn")
    click(page, "Parameters")
    expect(page.get_by_role("textbox", name="Kernel gamma")).to_have_value("0.2")
    page.keyboard.press("Escape")
    # The same figure as on Papers, where the mean is summed in another order.
    coverage = means(table(page)["Coverage ↓"])[0]
    choose(page, "Scaling", "Standardized")
    click(page, "Time")
    assert means(table(page)["Average precision ↑"])[0] == 0.756 and "gamma" not in page.url
    click(page, "Parameters")
    expect(page.get_by_role("textbox", name="Kernel gamma")).to_have_value("scale")
    papers = table(open_page(f"{real_server.url}/papers?dataset=scene&result=scene"))
    assert means(papers.query("Algorithm == 'MIMLSVM' and Measure == 'Coverage ↓'")["Ours"]) == [
        coverage
    ]


def test_steps_stay_undone_after_back(open_page, server):
    page = open_page(f"{server.url}/sweep?dataset=earth&folds=3")
    click(page, "Steps")
    page.get_by_role("slider", name="Step of r").press("ArrowRight")
    expect(page).to_have_url(re.compile("r_step=3"))
    page.keyboard.press("Escape")
    back(page)
    click(page, "Show the spread over folds")
    assert {t["name"] for t in traces(page, "curves")} == {f"r = {r}" for r in (2, 4, 6, 8, 10)}


def test_compare_says_who_does_no_better_than_the_prior(open_page, real_server):
    page = open_page(f"{real_server.url}/compare?dataset=birds&algorithms=miml-knn")
    assert "which ignores the bags: MIML-kNN on Hamming loss." in main_text(page)


@pytest.mark.parametrize(
    ("name", "bag_id"), [("outfits", "8"), ("msrc", "148"), ("scene", None), ("reuters", None)]
)
def test_neighbors(open_page, real_server, downloaded, name, bag_id):
    data, splits = downloaded(name), Experiment(downloaded(name)).splits
    bag = splits[2].test[5] if bag_id is None else data.find(bag_id)
    fold = next(number for number, split in enumerate(splits) if bag in split.test)
    page = open_page(
        f"{real_server.url}/neighbors?dataset={name}&fold={fold + 1}&bag={data.bag_ids[bag]}"
    )
    precision = []
    for title, (_, estimator) in CLASSIFIERS.items():
        with pop_over(page, "Model") as choices:
            choices.get_by_text(title, exact=True).click()
        for side in ("Euclidean", "Learned"):
            model, bags, split = fitted(data, estimator, side == "Learned", fold)
            why = explain_prediction(model, bags[bag])
            precision.append(model.score([bags[i] for i in split.test], data.labels[split.test]))
            page.get_by_role("radio", name=side).click()
            expect(page.get_by_text(f"From neighbors to answer: {side}")).to_be_attached()
            settle(page)
            shown = answer_rows(page)
            assert len(shown) == min(10, data.n_labels)
            for label, (count, terms, score, verdict) in shown.items():
                place = data.shown_labels.index(label)
                assert count == why.counts[place]
                assert [float(score)] == as_shown([why.scores[place]], 2) and not re.fullmatch(
                    "[-+][0.]+", score
                )
                assert (verdict[2:] in ("found", "false")) == why.predicted[place]
                assert bool(terms) == (estimator is MIMLkNN)
                assert not terms or sum(map(float, terms)) == pytest.approx(float(score))
            ids = page.locator(f".st-key-neighbors-{side} .id").all_text_contents()
            assert (
                ids
                == [f"#{data.bag_ids[i]}" for i in split.train[why.neighbors["bag"]]][: len(ids)]
            )
            distance = float(page.locator("code").last.inner_text().split("= ")[1])
            assert distance == pytest.approx(why.neighbors["distance"][0], rel=1e-3)
    click(page, "All test bags")
    assert " → ".join(map(fixed, precision[2:])) in main_text(page)


def test_the_euclidean_side_of_a_training_bag(open_page, server):
    page = open_page(f"{server.url}/neighbors?dataset=outfits&side=Euclidean&bag=8")
    count, _, score, verdict = answer_rows(page)["sneaker"]
    assert (count, score, verdict) == (15, "+0.20", "✗ false")


def test_most_harmed_shows_what_it_goes_by(open_page, server, outfits):
    page = open_page(f"{server.url}/neighbors?dataset=outfits&order=harmed")
    shown = np.reshape(
        [int(text.split()[0]) for text in page.locator(".verdict b").all_inner_texts()], (-1, 2)
    )
    mistakes = []
    for learned in (False, True):
        model, bags, split = fitted(outfits, MIMLkNN, learned)
        wrong = model.predict([bags[i] for i in split.test]) != outfits.labels[split.test]
        mistakes.append(wrong.sum(axis=1))
    worst = np.sort(mistakes[1] - mistakes[0])[::-1][:5]
    assert (shown[:, 1] - shown[:, 0]).tolist() == worst.tolist() and worst.min() > 0


def test_metric(open_page, real_server, downloaded):
    data = downloaded("scene")
    model, bags, split = fitted(data, MIMLkNN, True)
    learner, train, test = model[0], [bags[i] for i in split.train], [bags[i] for i in split.test]
    page = open_page(f"{real_server.url}/metric?dataset=scene")
    assert traces(page, "objective")[2]["y"] == pytest.approx(
        [step.objective for step in learner.history_]
    )
    measures = evaluate(data.labels[split.test], model.decision_function(test))
    assert means(table(page).iloc[2, 1:]) == as_shown(measures[key] for key in PAPER_MEASURES)
    for number in (10, 9):
        click(page, "Features")
        stretch = feature_stretch(learner.history_[number].weights, train, data.feature_names)[
            "stretch"
        ]
        [kept], [ignored] = traces(page, "Kept-or-stretched"), traces(page, "Closest-to-ignored")
        assert kept["x"] + ignored["x"][::-1] == pytest.approx(stretch.tolist())
        click(page, "Responsible instances")
        nearest = responsible_instances(learner, train, 0, number).iloc[0]
        bag_id = data.bag_ids[split.train[int(nearest["bag"])]]
        alt = f"Instance {nearest['instance'] + 1:.0f} of bag {bag_id}"
        assert page.locator(".st-key-responsible img").first.get_attribute("alt") == alt
        page.get_by_role("slider", name="Iteration (0").press("ArrowLeft")
        expect(page).to_have_url(re.compile(f"iteration={number - 1}"))
        settle(page)


def test_several_centers_leave_the_instances_in_view_and_blank_picks_are_explained(
    open_page, server
):
    page = open_page(f"{server.url}/metric?dataset=outfits&metric.n_centers=3")
    ranges = "plot => [plot._fullLayout.xaxis.range, plot._fullLayout.yaxis.range]"
    widths = np.ptp(
        page.locator(".st-key-chart-projection .js-plotly-plot").evaluate(ranges), axis=1
    )
    responsible = np.hstack([[one["x"], one["y"]] for one in traces(page, "projection")[1:9]])
    assert (np.ptp(np.quantile(responsible, [0.25, 0.75], axis=1), axis=0) / widths).max() > 0.1
    assert re.search(r"\d+ of 24 centers have no instance", main_text(page))
    page = open_page(f"{server.url}/metric?dataset=outfits&shows=patches&color=sandal")
    assert "picks for sandal are blank" in main_text(page)


def test_data(open_page, server, outfits):
    page = open_page(f"{server.url}/data?dataset=outfits&label=dress")
    assert table(page).iloc[0, :3].tolist() == ["1,000", "8", "36"]
    assert traces(page, "Label-frequencies")[0]["x"] == sorted(
        outfits.labels.sum(axis=0), reverse=True
    )
    dresses = np.flatnonzero(outfits.labels[:, outfits.label_names.index("dress")])
    assert page.locator(".st-key-gallery-cards .id").all_text_contents() == [
        f"#{outfits.bag_ids[i]}" for i in dresses[:16]
    ]


def test_exports_say_that_they_are_of_a_subsample(open_page, server):
    page = open_page(f"{server.url}/compare?dataset=outfits&sample=100&algorithms=miml-knn")
    name, latex = download(page, "LaTeX")
    assert "subsample" in name and "subsample of 100 of 1,000 bags" in latex.read_text()
    assert pd.read_csv(download(page, "CSV")[1])["dataset"].str.contains("subsample of 100").all()
    page = open_page(f"{server.url}/data?dataset=outfits&sample=100&data_view=export")
    assert "subsample of 100" in main_text(page) and "subsample" in download(page, "Download")[0]


def test_any_sweep_and_its_cell_reach_compare(open_page, real_server, downloaded):
    page = open_page(f"{real_server.url}/sweep?dataset=birds&folds=3")
    choose(page, "Algorithm", "MIMLRBF")
    cells = sweep(downloaded("birds"), algorithm="mimlrbf", folds=3).groupby(
        ["medoid_share", "width"]
    )
    precision = cells["average_precision"].mean()
    assert np.ravel(traces(page, "heat-map")[0]["z"]).tolist() == as_shown(precision)
    click_in_chart(page, "heat-map", ".barlayer .point", 2, at=(0.9, 0.2))
    page.get_by_test_id("stMain").get_by_role("link", name="Compare").click()
    expect(page.locator("h1")).to_have_text("Compare")
    settle(page)
    assert means(table(page).query("Algorithm == 'MIMLRBF'")["Average precision ↑"]) == as_shown(
        [precision.iloc[2]]
    )


def test_charts_download_as_svg_on_white_and_tables_as_latex_in_the_dark_theme(open_page, server):
    page = open_page(
        f"{server.url}/compare?dataset=earth&algorithms=miml-knn,citation-knn&folds=3", wait=False
    )
    page.emulate_media(color_scheme="dark")
    page.reload()
    settle(page)
    assert (
        page.locator(".stApp").evaluate("app => getComputedStyle(app).backgroundColor")
        == "rgb(16, 21, 28)"
    )
    page.locator(".st-key-chart-folds").hover()
    name, file = download(page, "Download plot")
    svg = file.read_text()
    assert name == "earth-folds.svg" and "Citation-kNN" in svg
    assert re.search(r'<rect x="0" y="0"[^>]*fill: rgb\(255, 255, 255\); fill-opacity: 1', svg)
    assert set(re.findall(r"<text[^>]*fill: (rgb\([^)]*\))", svg)) == {"rgb(27, 37, 48)"}
    with page.expect_download() as started:
        page.get_by_role("button", name="LaTeX").last.click()
    latex = Path(started.value.path()).read_text()
    assert (
        "Significance tests. earth: scaling none" in latex
        and table(page, 1)["Difference"][0] in latex
    )
