import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare, rankdata

from miml_core import compare, rank, write_dataset
from miml_core.evaluation import standings
from miml_core.models import MEASURES
from tests.brute_force import learnable

SETS = [replace(learnable(n), name=f"set{n}") for n in (40, 80)]
NAMES = ["miml-knn", "pooled-logistic", "label-prior"]


def rows_of(values):
    return pd.DataFrame(
        {"algorithm": f"a{a}", "dataset": f"s{s}", "fold": 1, "coverage": value}
        for (a, s), value in np.ndenumerate(values)
    ).assign(train_seconds=1.0, test_seconds=0.5)


@pytest.fixture
def words(tmp_path):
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
    assert (found.unranked_algorithms or found.unranked_sets) and found.test is None
    assert standings(rows, "coverage", {"s0": 2, "s1": 2}).summary.empty


def test_a_failure_leaves_the_rest(miml, words):
    status, out, err = miml(*words, "--r", 30, "--markdown")
    assert status == 1
    assert "| MIML-kNN | – | 0." in out and "results are missing: MIML-kNN." in out
    assert "miml: error: miml-knn on set40: r = 30" in err
    with pytest.warns(UserWarning, match="miml-knn on set40"):
        assert len(rank(SETS, NAMES, folds=2, r=30)) == 10


def test_the_rows_are_those_of_each_sets_comparison(miml, words, tmp_path):
    out = miml(*words, "--csv", "--save-folds", tmp_path / "folds.csv")[1]
    rows, expected = pd.read_csv(io.StringIO(out)), compare(SETS[1], NAMES, folds=2)
    assert list(rows) == [*expected, "dataset"]
    np.testing.assert_allclose(rows[list(MEASURES)][6:], expected[list(MEASURES)])
    assert pd.read_csv(tmp_path / "folds.csv")["dataset"].value_counts().tolist() == [80, 40]


def test_a_catalog_set_passes_over_the_options_for_files(miml, tmp_path):
    [table] = write_dataset(SETS[0], tmp_path / "set.csv")
    flags = "--separator=comma", "--algorithms=label-prior", "--folds=2", "--sample=30", "--csv"
    out = miml("rank", "outfits", table, *flags)[1]
    assert pd.read_csv(io.StringIO(out))["dataset"].nunique() == 2
