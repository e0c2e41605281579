"""The figures on Sweep, read off the page, against the library's."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from miml_core import MIMLSVM, Tuned, compare, compare_settings, sweep, write_dataset
from miml_core._runtime.wording import fixed, plus_minus
from miml_core.cli import main
from miml_core.evaluation import Experiment, Sweep, summarize_sweep
from miml_core.models import ALGORITHMS, PAPER_MEASURES, REFERENCE
from miml_core.views.charts import sweep as charts
from pages.ui import address, display, session, work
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
    table,
    unexplained,
    url,
)

DATA = learnable(40)


def heat_map(test):
    return drawn(test, "heat-map")[0]["marker"]["color"]


def test_an_overlay_has_both_curves_and_the_sentence_has_the_best_and_the_worst(visit):
    test = visit("sweep", DATA, algorithm="citation-knn", c_range="0,4", learned="metric", folds=2)
    control(test, "References r").set_range(2, 4).run()
    assert url(test)["r_range"] == "2,4"
    sides = {}
    for side, suffix in (("Euclidean", ""), ("Learned", "+metric")):
        rows = sweep(DATA, [2, 4], [0, 2, 4], algorithm=f"citation-knn{suffix}", folds=2)
        cells = sides[side] = rows.groupby(["r", "c"]).mean()
        panels = [each["y"] for each in drawn(test, "curves") if each["name"] == f"{side}, r = 4"]
        expected = cells.loc[4].assign(average_precision=1 - cells.loc[4, "average_precision"])
        assert len(panels) == 6
        np.testing.assert_allclose(panels[:5], expected[list(PAPER_MEASURES)].T)
    precision = pd.concat(sides)["average_precision"]
    assert heat_map(test) == as_shown(precision)
    for cell in (precision.idxmax(), precision.idxmin()):
        assert "{}, r = {}, c = {}, with {}".format(*cell, fixed(precision[cell])) in noted(test)
    control(test, "Measure").select("coverage").run()
    assert heat_map(test) == as_shown(pd.concat(sides)["coverage"])


def test_the_last_question_has_the_librarys_verdicts_as_dots(visit):
    test = visit("sweep", DATA, folds=3, question="distance")
    expected = compare_settings(DATA, folds=3)
    assert f"{expected.answer} {expected.reason}" in noted(test) and not unexplained(test)
    shown = table(test, "Each setting against the baseline")
    assert shown["Verdict"].tolist() == expected.table["verdict"].tolist()
    for trace in drawn(test, "dots"):
        rows = expected.table.iloc[trace["y"]]
        assert trace["mode"] == "markers" and set(rows["verdict"]) == {trace["name"]}
        assert trace["x"] == pytest.approx(rows["average_precision"].tolist())
        margins = (rows["high"] - rows["difference"]).fillna(0)
        assert trace["error_x"]["array"] == pytest.approx(margins.tolist())


def test_generators_are_swept_but_no_code_is_loaded_and_no_model_fetched_unasked(
    visit, photos, no_model
):
    choices = {"along": "generator", "curves": "none", "folds": 2}
    test = visit("sweep", photos, **choices, **{"grid.generator": "grid-2,sbn,os:getcwd"})
    rows = sweep(photos, grid={"generator": ["own", "sbn"]}, folds=2)
    shown = table(test, "Each setting against the baseline")["Average precision ↑"]
    assert means(shown) == as_shown(rows.groupby("generator")["average_precision"].mean())
    assert "os:getcwd" in test.warning[0].value
    go(test, **{"grid.generator": "grid-2,dinov2"})
    assert "88 MB" in noted(test) and button(test, "Download it") and not test.error


def test_the_times_drawn_are_those_of_the_rows(visit):
    test = visit("sweep", DATA, folds=2, r_range="4,4")
    rows = pd.read_csv(io.BytesIO(downloaded_by(test, "Every fold as CSV")[1]))
    seconds = rows.groupby("c")[["seconds", "shared_seconds"]].quantile(0.25).sum(axis=1)
    np.testing.assert_allclose(drawn(test, "curves")[5]["y"], 1000 * seconds, rtol=1e-3)


def test_typed_values_are_swept_and_the_nested_estimate_is_the_librarys(visit):
    test = visit("sweep", DATA, algorithm="mimlsvm", folds=2, curves="none", along="C", nested=True)
    test.text_input("grid.mimlsvm.C").set_value("5; 0.1").run()
    assert drawn(test, "curves")[0]["x"] == [0.1, 5] and url(test)["grid.mimlsvm.C"] == "5.0,0.1"
    rows = sweep(DATA, algorithm="mimlsvm", grid={"C": [0.1, 5]}, folds=2)
    assert f"with {fixed(rows.groupby('C')['average_precision'].mean().max())}" in noted(test)
    nested = compare(DATA, [Tuned(MIMLSVM(), {"C": [0.1, 5]})], folds=2)["average_precision"]
    assert f"estimate: {plus_minus(nested.mean(), nested.std())}" in noted(test)


@pytest.mark.parametrize(
    ("question", "curve", "options"),
    [
        ("size", "Pooled logistic", {"algorithm": "pooled-logistic"}),
        ("noise", "Label prior", {"algorithm": "label-prior"}),
    ],
)
def test_a_ready_question_draws_the_librarys_curves(visit, question, curve, options):
    few = {"grid.algorithm": "pooled-logistic,label-prior"}
    test = visit("sweep", DATA, folds=2, question=question, **few)
    along, _, typed = [word for word in command(test) if "=" in word][-1].partition("=")
    values = json.loads(f"[{typed}]")
    rows = sweep(DATA, folds=2, grid={along: values}, **options)
    cells = rows.groupby(along, sort=False)["hamming_loss"]
    *bands, line = [
        trace for trace in drawn(test, "curves") if (trace["name"], trace["yaxis"]) == (curve, "y")
    ]
    np.testing.assert_allclose(line["y"], cells.mean())
    assert len(values) > 2 and len(bands) == 1 and not unexplained(test)
    for band in bands:
        np.testing.assert_allclose(band["y"][: len(values)], cells.mean() + cells.std())


def test_picking_the_curves_name_for_the_axis_swaps_the_two(visit, monkeypatch):
    monkeypatch.setattr(work, "hold_on", lambda _: STOPPED)
    test = visit("sweep", DATA, question="noise")
    control(test, "Along the axis").select("algorithm").run()
    assert (url(test)["curves"], url(test)["along"]) == ("label_noise", "algorithm")
    swept = [word.partition("=")[0] for word in command(test) if "=" in word]
    assert swept == ["label_noise", "algorithm"] and "question" not in url(test)


def test_more_data_is_tried_with_the_r_and_c_in_use_and_says_them(visit):
    test = visit(
        "sweep", DATA, question="size", r=3, c=12, folds=2, **{"grid.algorithm": "miml-knn"}
    )
    assert "r = 3, c = 12" in noted(test) and min(drawn(test, "curves")[0]["x"]) > 12


@pytest.mark.parametrize(
    ("choices", "algorithm"),
    [
        (
            {"question": "distance", "grid.distance": "minimal,chamfer"},
            "mimlsvm",
        ),
        (
            {"curves": "algorithm", "along": "C", "grid.mimlsvm.C": "9,0.01"}
            | {"grid.algorithm": "mimlsvm,pooled-logistic"},
            "pooled-logistic",
        ),
    ],
    ids=["settings", "algorithms"],
)
def test_compare_shows_the_figure_of_the_cell_that_was_clicked(
    visit, monkeypatch, choices, algorithm
):
    clicked = []

    def chart_that_is_clicked(figure, key, alt, on_click=None):
        if on_click and not clicked and not session.current().awaited:
            clicked.append(figure.to_dict()["data"][0]["customdata"][-1])
            on_click(clicked[0])
            address.rerun()

    monkeypatch.setattr(display, "chart", chart_that_is_clicked)  # AppTest cannot click a chart.
    test = visit("sweep", DATA, algorithm="mimlsvm", folds=2, **choices)
    assert "mimlsvm.C" not in url(test)
    open_address(test, "compare", **url(test), algorithms=algorithm)
    shown = means(table(test, "Quality")["Average precision ↑"])[0]
    assert shown == float(clicked[0][1].rpartition(" ")[2])


def test_unfinished_curves_are_faded():
    plan = Sweep.plan(Experiment(DATA, folds=2), grid={"r": [2], "c": [0, 4]})
    rows = pd.concat(plan.folds()).sort_values(["c", "fold"])
    for count, opacity in ((3, 0.3), (4, 1)):
        figure = charts.curves(plan, summarize_sweep(rows[:count], 2))
        assert figure.to_dict()["data"][0]["opacity"] == opacity


def test_of_many_curves_the_legend_has_a_few(visit):
    traces = drawn(visit("sweep", DATA, folds=2, r_range="1,9", r_step=1, c_range="0,2"), "curves")
    assert len(traces) == 6 * 9
    assert [each["name"][-1] for each in traces if each["showlegend"]] == list("13579")


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != REFERENCE])
def test_every_algorithm_opens_on_a_sweep_whose_command_gives_the_same(
    visit, algorithm, tmp_path, capsys
):
    data = learnable(16)
    test = visit("sweep", data, algorithm=algorithm, folds="holdout")
    assert not test.error and not test.warning
    best = re.search(r"Average precision is (.*?)\. ", noted(test))[1]
    write_dataset(data, tmp_path / "mine.miml")
    assert main(["sweep", str(tmp_path / "mine.miml"), *command(test)[2:]]) == 0
    assert best in " ".join(capsys.readouterr().out.split())
