"""What a paper's experiments section needs: tests, marked tables, and tuning grids."""

import io
import re
from dataclasses import replace

import pandas as pd
import pytest
from scipy.stats import t

from miml_core import MLkNN, Tuned, compare, rank, write_dataset
from miml_core._runtime.wording import fixed, p_value
from miml_core.evaluation import (
    Comparison,
    Experiment,
    make_entries,
    significance_tests,
    standings,
)
from miml_core.models import PAPER_MEASURES, title_of
from tests.brute_force import learnable

DATA = learnable()
# The second is better than the first, and the prior worse.
NAMES = ["mimlsvm", "set-kernel", "miml-knn", "label-prior"]
TITLES = list(map(title_of, NAMES))
PARAMETERS = {"mimlsvm": {"medoid_share": 0.05}}
FLAGS = "--algorithms", ",".join(NAMES), "--set", "mimlsvm.medoid_share=0.05"
MARKS = {"Significantly worse": "bullet", "Significantly better": "circ", "No clear difference": ""}


def cells_of(latex):
    head, *rows = (line[:-3].split(" & ") for line in latex.splitlines() if line.endswith(r" \\"))
    return pd.DataFrame(rows, columns=head).set_index(head[0])[TITLES].set_axis(NAMES, axis=1)


def mark(cell):
    return "".join(re.findall("bullet|circ", cell))


def total(marks):
    return "/".join(str(list(marks).count(kind)) for kind in ("bullet", "", "circ"))


def test_against_prints_the_measure_and_its_test(miml, file):
    flags = "--algorithms=miml-knn,ml-knn", "--against=ml-knn", "--measure=macro_f1"
    out = miml("compare", file, *flags)[1]
    rows = compare(DATA, ["miml-knn", "ml-knn"])
    ours, theirs = (rows["macro_f1"][rows["algorithm"] == name] for name in ("miml-knn", "ml-knn"))
    assert fixed(ours.mean()) in out and "Difference in Macro F1" in out
    gaps = ours.to_numpy() - theirs.to_numpy()
    difference = fixed(gaps.mean(), signed=True)
    p = 2 * t.sf(abs(gaps.mean()) / gaps.std(ddof=1) / (1 / 10 + 1 / 9) ** 0.5, 9)
    assert re.search(rf"^MIML-kNN +ML-kNN .* {re.escape(difference)} +{p_value(p)}$", out, re.M)


def test_compares_latex_has_the_librarys_verdicts(miml, file):
    cells = cells_of(miml("compare", file, *FLAGS, "--latex")[1])
    experiment = Experiment(DATA)
    results = Comparison(experiment).complete(make_entries(experiment, NAMES, PARAMETERS))
    pairs, marks = dict.fromkeys(NAMES[1:], NAMES[0]), cells[:-1].map(mark)
    for row, measure in enumerate(PAPER_MEASURES):
        verdicts = significance_tests(results, pairs, measure, len(DATA))["verdict"]
        assert marks.iloc[row].tolist() == ["", *verdicts.map(MARKS)]
    assert set(marks[NAMES[1:]].values.flat) == {*MARKS.values()}
    assert cells.iloc[-1].tolist() == ["", *marks[NAMES[1:]].apply(total)]
    means = compare(DATA, NAMES, parameters=PARAMETERS).groupby("algorithm")["hamming_loss"].mean()
    assert rf"\textbf{{{fixed(means.min())} " in cells[means.idxmin()].iloc[0]


def test_ranks_latex_has_the_librarys_wins_ties_and_losses(miml, tmp_path):
    sets = [replace(learnable(size), name=f"set{size}") for size in (60, 90)]
    files = [write_dataset(data, tmp_path / f"{data.name}.miml")[0] for data in sets]
    cells = cells_of(miml("rank", *files, *FLAGS, "--against", "miml-knn", "--latex")[1])
    rows = rank(sets, NAMES, parameters=PARAMETERS)
    assert cells.index.tolist() == ["set60", "set90", "Wins/ties/losses"]
    for rival in {*NAMES} - {"miml-knn"}:
        duel = standings(rows[rows["algorithm"].isin(["miml-knn", rival])]).summary
        expected = "{:.0f}/{:.0f}/{:.0f}".format(*duel.loc["miml-knn", ["wins", "ties", "losses"]])
        assert cells[rival].iloc[-1] == total(cells[rival][:-1].map(mark)) == expected
    assert cells["label-prior"].iloc[-1] == "2/0/0"


def test_a_method_that_failed_gets_no_marks(miml, file):
    flags = "--algorithms=miml-knn,ml-knn", "--r=60", "--folds=2", "--latex"
    status, out, _ = miml("compare", file, *flags)
    assert status == 1 and "ML-kNN" in out and "significantly" not in out


@pytest.mark.parametrize("command", ["compare", "rank"])
def test_grid_replaces_what_a_tuned_algorithm_tries(miml, file, command):
    flags = "--algorithms=ml-knn+tuned", "--grid=k=2,17", "--folds=2", "--csv"
    rows = pd.read_csv(io.StringIO(miml(command, file, *flags)[1]))
    expected = compare(DATA, [Tuned(MLkNN(), {"k": [2, 17]})], folds=2)
    assert rows["hamming_loss"].tolist() == pytest.approx(expected["hamming_loss"].tolist())
    assert {*rows["chosen"].str.extract(r"(\d+)")[0]} <= {"2", "17"}
