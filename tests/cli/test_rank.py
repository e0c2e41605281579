import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare, rankdata

from miml_core import compare, rank, write_dataset
from miml_core._runtime import workspace
from miml_core.cli import main
from miml_core.evaluation import comparison, standings
from miml_core.models import MEASURES
from miml_core.reporting import across_sets_table, standings_notes, standings_table
from tests.brute_force import learnable

SETS = [replace(learnable(n), name=f"set{n}") for n in (40, 80)]
NAMES = ["miml-knn", "pooled-logistic", "label-prior"]


def rows_of(values):
    return pd.DataFrame(
        {"algorithm": f"a{a}", "dataset": f"s{s}", "fold": 1, "coverage": value}
        for (a, s), value in np.ndenumerate(values)
    ).assign(train_seconds=1.0, test_seconds=0.5)


@pytest.fixture
def words(tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(workspace, "_process_memory", workspace.Memory)
    files = [str(write_dataset(data, tmp_path / f"{data.name}.miml")[0]) for data in SETS]
    return ["rank", *files, "--algorithms", ",".join(NAMES), "--folds", "2"]


def test_ranks_and_tests_agree_with_scipy_and_counting():
    values = np.random.default_rng(0).integers(3, size=(4, 14)) + np.arange(4)[:, None]
    found = standings(rows_of(values), "coverage")
    summary, test = found.summary.sort_index(), found.test
    np.testing.assert_allclose(summary["mean_rank"], rankdata(values, axis=0).mean(axis=1))
    assert (summary["ties"] == 3 * 14).all() and len(found.untested_sets) == 14
    assert test.statistic == pytest.approx(friedmanchisquare(*values).statistic)
    assert test.critical_difference == pytest.approx(2.569 * (20 / 84) ** 0.5, abs=1e-3)
    for a, b in np.ndindex(4, 4):
        gap = abs(summary["mean_rank"].iloc[a] - summary["mean_rank"].iloc[b])
        together = a == b or any({f"a{a}", f"a{b}"} <= set(run) for run in test.alike)
        assert together == (gap < test.critical_difference)


def test_only_a_significant_difference_is_a_win():
    noise = np.random.default_rng(0).normal(0, 0.05, (3, 10))
    values = noise - noise.mean(axis=1, keepdims=True) + [[0.687], [0.685], [0.4]]
    rows = pd.DataFrame(
        {"algorithm": f"a{a}", "dataset": "s", "fold": fold, "average_precision": value}
        for (a, fold), value in np.ndenumerate(values)
    ).assign(train_seconds=1.0, test_seconds=0.5)
    duels = standings(rows).summary[["wins", "ties", "losses"]]
    assert duels.to_numpy().tolist() == [[1, 1, 0], [1, 1, 0], [0, 0, 2]]


@pytest.mark.parametrize("count", [0, 1, 3, 5])
def test_partial_rows_are_ranked_only_where_whole(count):
    rows = rows_of(np.arange(6).reshape(3, 2))[:count]
    found = standings(rows, "coverage", {"s0": 1, "s1": 1})
    assert found.ranks.notna().all(axis=None) and found.means.count().sum() == count
    assert len(across_sets_table(found)) == len(standings_table(found)) + (count == 5)
    notes = standings_notes(found)
    assert "Left out" in notes[0] and "Too few" in notes[1]
    assert standings(rows, "coverage", {"s0": 2, "s1": 2}).summary.empty


def test_a_failure_leaves_the_rest(words, capsys):
    assert main([*words, "--r", "30", "--markdown"]) == 1
    out, err = capsys.readouterr()
    assert "| MIML-kNN | – | 0." in out and "results are missing: MIML-kNN." in out
    assert "miml: error: miml-knn on set40: r = 30" in err
    with pytest.warns(UserWarning, match="miml-knn on set40"):
        assert len(rank(SETS, NAMES, folds=2, r=30)) == 10


@pytest.mark.slow
def test_results_from_a_cluster_are_compares_and_resume(words, capsys, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        assert main([*words, "--csv", "--scheduler", cluster.scheduler_address]) == 0
        assert cluster.scheduler.n_tasks > 0
    out = capsys.readouterr().out
    rows, expected = pd.read_csv(io.StringIO(out)), compare(SETS[1], NAMES, folds=2)
    assert list(rows) == [*expected, "dataset"]
    np.testing.assert_allclose(rows[list(MEASURES)][6:], expected[list(MEASURES)])
    monkeypatch.setattr(comparison, "fit_and_score", lambda *_: pytest.fail("fitted again"))
    assert main([*words, "--csv", "--save-folds", str(tmp_path / "folds.csv")]) == 0
    assert capsys.readouterr().out == out
    assert pd.read_csv(tmp_path / "folds.csv")["dataset"].value_counts().tolist() == [80, 40]
