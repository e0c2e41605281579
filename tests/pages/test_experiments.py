"""Any algorithm, any parameter and any protocol, on the pages."""

import re
import shlex
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from miml_core.reporting.ranks import across_sets_table

from miml_core import MIMLSVM, Tuned, compare, rank, sweep, write_dataset
from miml_core._runtime.wording import fixed, plus_minus
from miml_core.cli import main
from miml_core.evaluation.statistics.ranks import standings
from miml_core.models import registry
from miml_core.models.registry import ALGORITHMS, LINEUPS, title_of
from pages.ui import work
from tests.brute_force import learnable
from tests.cli.test_own_algorithms import MINE
from tests.pages.reading import button, drawn, said, traces, url

DATA = learnable(200)


@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != "label-prior"])
@pytest.mark.slow
def test_every_algorithm_opens_on_a_sweep_whose_command_gives_the_same(
    visit, algorithm, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(work, "INTERACTIVE_SECONDS", np.inf)
    test = visit("sweep", learnable(30), algorithm=algorithm, folds="holdout")
    assert not test.error and not test.warning
    best = re.search(r"Best: (.*?)\. That", said(test))[1]
    [path] = write_dataset(learnable(30), tmp_path / "mine.miml")
    assert main(["sweep", str(path), *shlex.split(test.code[0].value)[3:]]) == 0
    assert (
        f"Best average precision: {best.replace('` ', '').replace(' `', '')}."
        in capsys.readouterr().out
    )


def test_typed_values_are_swept_and_the_nested_estimate_is_the_librarys(visit):
    test = visit("sweep", DATA, algorithm="mimlsvm", folds=3, curves="none", along="C")
    test.text_input("grid.mimlsvm.C").set_value("5; 0.1").run()
    rows = sweep(DATA, algorithm="mimlsvm", grid={"C": [0.1, 5]}, folds=3)
    assert traces(test)[0]["x"] == [0.1, 5] and url(test)["grid.mimlsvm.C"] == "5.0,0.1"
    assert f"Best: {fixed(rows.groupby('C')['average_precision'].mean().max())}" in said(test)
    test.toggle("nested").set_value(True).run()
    nested = compare(DATA, [Tuned(MIMLSVM(), {"C": [0.1, 5]})], folds=3)["average_precision"]
    assert f"Nested estimate: {plus_minus(nested.mean(), nested.std())}" in said(test)


@pytest.mark.slow
def test_switches_add_one_thing_at_a_time_and_each_row_is_tested_against_the_one_before(visit):
    test = visit("compare", DATA, algorithms="mimlrbf", folds=2)
    test.toggle("with-calibrated").set_value(True).run().toggle("with-tuned").set_value(True).run()
    names = ["mimlrbf", "mimlrbf+tuned", "mimlrbf+tuned+calibrated"]
    assert url(test)["algorithms"] == ",".join(names)
    assert test.dataframe[1].value["Against"].tolist() == [
        "Label prior",
        "MIMLRBF",
        "MIMLRBF + tuned",
    ]
    test.segmented_control("compare_view").set_value("tuning").run()
    picked = test.dataframe[1].value["MIMLRBF + tuned"].str.replace(" = ", "=")
    assert picked.tolist() == compare(DATA, names[1:2], folds=2)["chosen"].tolist()
    button(test, "The fastest").click().run()
    assert test.dataframe[0].value["Algorithm"].tolist()[:-1] == list(
        map(title_of, LINEUPS["The fastest"])
    )


def test_a_set_with_groups_is_split_by_them_and_random_folds_carry_a_warning(visit):
    data = replace(DATA, groups=np.arange(200) // 40)
    test = visit("compare", data, algorithms="citation-knn")
    assert test.selectbox("split").value == "grouped" and "one group into both" not in said(test)
    expected = compare(data, ["citation-knn"], folds=5)["average_precision"]
    assert (
        test.dataframe[0].value.iloc[0, -1].startswith(plus_minus(expected.mean(), expected.std()))
    )
    assert "one group into both" in said(test.selectbox("split").select("random").run())


@pytest.mark.slow
def test_across_sets_shows_the_librarys_ranks(visit):
    names = ["citation-knn", "ml-knn", "label-prior"]
    test = visit(
        "compare",
        scope="sets",
        sets="earth,outfits",
        algorithms=",".join(names),
        measure="coverage",
    )
    found = standings(rank(["earth", "outfits"], names, resume=False), "coverage")
    pd.testing.assert_frame_equal(
        test.dataframe[0].value, across_sets_table(found), check_column_type=False
    )
    assert test.dataframe[1].value["Mean rank ↓"].tolist() == [
        fixed(r, 2) for r in found.summary["mean_rank"]
    ]
    assert "Too few to tell" in said(test) and "these are 3 on 2" in said(test)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (file := tmp_path / "mine.py").write_text(MINE)
    return file


@pytest.mark.slow
def test_an_own_algorithm_gets_controls_and_follows_its_file(visit, mine, monkeypatch):
    name = f"{mine}:Mine"
    monkeypatch.setitem(registry.ALGORITHMS, name, name)
    test = visit("compare", DATA, algorithms=f"{name},citation-knn", folds=2)
    assert test.toggle(f"{name}.flip").value is False
    test.text_input(f"{name}.lift").set_value("9").run()
    assert test.dataframe[0].value.iloc[0, 1].startswith(fixed(1 - DATA.labels.mean()))
    mine.write_text(MINE.replace("axis=0", "axis=7"))
    assert "line 13" in test.run().error[0].value
    assert test.dataframe[0].value["Algorithm"].tolist() == ["Citation-kNN", "Label prior"]


@pytest.mark.parametrize("own", ["scaling", "metric"])
def test_an_own_parameter_may_have_the_name_of_a_setting(visit, mine, monkeypatch, own):
    mine.write_text(MINE.replace("lift", own))
    name = f"{mine}:Mine"
    monkeypatch.setitem(registry.ALGORITHMS, name, name)
    grid = {f"grid.{name}.{own}": "0 9"}
    test = visit("sweep", DATA, algorithm=name, folds=2, curves=own, along="flip", **grid)
    rows = sweep(DATA, algorithm=name, grid={own: [0.0, 9.0], "flip": [False, True]}, folds=2)
    for value, losses in rows.groupby(own)["hamming_loss"]:
        curve = next(one for one in drawn(test, "curves") if one.get("name") == f"{own} = {value}")
        assert curve["y"] == pytest.approx([losses.mean()] * 2)


def test_an_address_never_loads_code(visit, mine, tmp_path):
    mine.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for page, key in (("compare", "algorithms"), ("sweep", "algorithm")):
        assert "mine.py" in visit(page, DATA, folds=2, **{key: f"{mine}:Mine"}).warning[0].value
    assert not (tmp_path / "ran").exists()
