"""The figures on Sweep, read off the page, against the library's."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from miml_core import MIMLSVM, Tuned, compare, sweep, write_dataset
from miml_core._runtime.progress import Estimate
from miml_core._runtime.wording import fixed, plus_minus
from miml_core.cli import main
from miml_core.evaluation import Experiment, Sweep, summarize_sweep
from miml_core.models import ALGORITHMS, PAPER_MEASURES, REFERENCE
from miml_core.views.charts import sweep as charts
from pages.server.jobs import Hold
from pages.ui import address, display, work
from tests.brute_force import learnable
from tests.pages.reading import (
    as_shown,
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


def heat_map(test, title=""):
    return np.ravel(drawn(test, f"heat-map {title}".strip())[0]["z"]).tolist()


def test_an_overlay_has_both_curves_heat_maps_and_best_settings(visit):
    test = visit("sweep", DATA, algorithm="citation-knn", c_range="0,4", learned="metric", folds=2)
    control(test, "References r").set_range(2, 4).run()
    assert url(test)["r_range"] == "2,4"
    for side, suffix, curve in (
        ("Euclidean", "", "r = 4"),
        ("Learned", "+metric", "r = 4, Learned"),
    ):
        rows = sweep(DATA, [2, 4], [0, 2, 4], algorithm=f"citation-knn{suffix}", folds=2)
        cells = rows.groupby(["r", "c"]).mean()
        panels = [trace["y"] for trace in drawn(test, "curves") if trace["name"] == curve]
        expected = cells.loc[4].assign(average_precision=1 - cells.loc[4, "average_precision"])
        assert len(panels) == 6
        np.testing.assert_allclose(panels[:5], expected[list(PAPER_MEASURES)].T)
        precision = cells["average_precision"]
        assert heat_map(test, side) == as_shown(precision)
        best = "{}: {} at r = {}, c = {}".format(side, fixed(precision.max()), *precision.idxmax())
        assert best in noted(test)
    control(test, "Measure").select("coverage").run()
    assert heat_map(test, "Learned") == as_shown(cells["coverage"])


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
    assert f"Best: {fixed(rows.groupby('C')['average_precision'].mean().max())}" in noted(test)
    nested = compare(DATA, [Tuned(MIMLSVM(), {"C": [0.1, 5]})], folds=2)["average_precision"]
    assert f"estimate: {plus_minus(nested.mean(), nested.std())}" in noted(test)


@pytest.mark.parametrize(
    ("question", "curve", "options"),
    [
        ("size", "Pooled logistic", {"algorithm": "pooled-logistic"}),
        ("noise", "Label prior", {"algorithm": "label-prior"}),
        ("distance", "scaling = Unit length", {"scaling": "unit"}),
    ],
)
def test_a_ready_question_draws_the_librarys_curves(visit, question, curve, options):
    few = {"grid.algorithm": "pooled-logistic,label-prior", "grid.scaling": "unit,none"}
    test = visit("sweep", DATA, folds=2, question=question, **few)
    along, _, typed = [word for word in command(test) if "=" in word][-1].partition("=")
    values = typed.split(",") if question == "distance" else json.loads(f"[{typed}]")
    rows = sweep(DATA, folds=2, grid={along: values}, **options)
    cells = rows.groupby(along, sort=False)["hamming_loss"]
    *bands, line = [
        trace for trace in drawn(test, "curves") if (trace["name"], trace["yaxis"]) == (curve, "y")
    ]
    np.testing.assert_allclose(line["y"], cells.mean())
    assert len(values) > 2 and len(bands) == (question != "distance") and not unexplained(test)
    for band in bands:
        np.testing.assert_allclose(band["y"][: len(values)], cells.mean() + cells.std())


def test_picking_the_curves_name_for_the_axis_swaps_the_two(visit, monkeypatch):
    monkeypatch.setattr(work, "hold_on", lambda _: Hold(Estimate(0.0), was_stopped=True))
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
            {"question": "distance", "grid.scaling": "unit", "grid.distance": "minimal,chamfer"},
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
        if on_click and not clicked:
            clicked.append(figure.data[1].customdata[-1])
            on_click(clicked[0])
            address.rerun()

    monkeypatch.setattr(display, "chart", chart_that_is_clicked)  # AppTest cannot click a chart.
    test = visit("sweep", DATA, algorithm="mimlsvm", folds=2, **choices)
    assert "mimlsvm.C" not in url(test)
    open_address(test, "compare", **url(test), algorithms=algorithm)
    shown = means(table(test, "Quality")["Average precision ↑"])[0]
    assert shown == float(clicked[0][1].rpartition(" ")[2])


def test_unfinished_points_are_faded():
    plan = Sweep.plan(Experiment(DATA, folds=2), grid={"r": [2], "c": [0, 4]})
    rows = pd.concat(plan.folds()).sort_values(["c", "fold"])
    figure = charts.curves(summarize_sweep(rows[:3], 2), charts.Axes.of(plan), False)
    finished, unfinished = figure.data[0].marker.opacity
    assert finished == 1 > 2 * unfinished


def test_many_curves_get_a_color_scale_in_place_of_a_legend(visit):
    test = visit("sweep", DATA, folds=2, r_range="1,9", r_step=1, c_range="0,2")
    traces = drawn(test, "curves")
    assert len(traces) == 6 * 9 + 1 and not any(trace["showlegend"] for trace in traces)
    assert traces[-1]["marker"]["colorbar"]["ticktext"][::4] == ["r = 1", "9"]
    assert len(drawn(go(test, r_step=2), "curves")) == 6 * 5


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != REFERENCE])
def test_every_algorithm_opens_on_a_sweep_whose_command_gives_the_same(
    visit, algorithm, tmp_path, capsys
):
    data = learnable(16)
    test = visit("sweep", data, algorithm=algorithm, folds="holdout")
    assert not test.error and not test.warning
    best = re.search(r"Best: (.*?)\. ", noted(test))[1]
    write_dataset(data, tmp_path / "mine.miml")
    assert main(["sweep", str(tmp_path / "mine.miml"), *command(test)[2:]]) == 0
    assert best in " ".join(capsys.readouterr().out.split())
