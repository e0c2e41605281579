"""The real sets, against the figures of an independent implementation of the same definitions."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, KFold

from miml_core import MIMLSVM, compare, rebag
from miml_core.cli import main
from miml_core.models.measures import PAPER_MEASURES
from miml_core.models.registry import ALGORITHMS, parameters_of
from miml_core.papers.reproducer import Reproducer
from miml_core.papers.sections import SECTIONS

MORE_SETS = pytest.mark.more_sets


@pytest.fixture
def miml(downloaded, capsys):
    def run(*words):
        assert main([*words, "--csv"]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    return run


def precision(data, algorithms, **options):
    return compare(data, algorithms, **options).groupby("algorithm")["average_precision"].mean()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["scene"], [0.177, 0.334, 0.965, 0.174, 0.787]),
        (["scene", "--set", "miml-knn.count_twice=true"], [0.174, 0.329, 0.955, 0.171, 0.789]),
        (["scene-repaired"], [0.169, 0.312, 0.880, 0.155, 0.804]),
        (["reuters"], [0.041, 0.065, 0.313, 0.024, 0.958]),
    ],
)
def test_miml_knn(miml, words, expected):
    means = miml("compare", *words, "--algorithms", "miml-knn")[list(PAPER_MEASURES)].mean()
    assert (abs(means - expected) <= [0.003, 0.003, 0.01, 0.003, 0.003]).all(), means


def test_figure_1(miml):
    grid = miml("sweep", "scene").pivot_table("average_precision", "r", "c")
    expected = [
        [0.735, 0.751, 0.777, 0.780],
        [0.774, 0.774, 0.785, 0.781],
        [0.780, 0.778, 0.787, 0.787],
    ]
    np.testing.assert_allclose(grid.loc[[2, 6, 10], [0, 2, 10, 20]], expected, atol=0.003)


@pytest.mark.parametrize(
    ("name", "algorithm", "expected"),
    [
        ("scene", "mimlsvm", 0.769),
        ("scene", "mimlrbf", 0.802),
        ("scene", "miml-knn+metric", 0.804),
        ("reuters", "mimlsvm", 0.952),
        ("reuters", "mimlrbf", 0.968),
        ("reuters", "miml-knn+metric", 0.964),
        ("scene", "mimlboost", 0.808),
        pytest.param("reuters", "mimlboost", 0.961, marks=MORE_SETS),
    ],
)
def test_seeded_models(miml, name, algorithm, expected):
    rows = miml("compare", name, "--algorithms", algorithm)
    assert rows["average_precision"].mean() == pytest.approx(expected, abs=0.015)


TRIALS = {
    "set-kernel": {
        "birds": 0.778,
        "msrc": 0.748,
        "outfits": 0.947,
        "earth": 0.942,
        "scene": 0.820,
        "reuters": 0.972,
    },
    "pooling-net": {
        "birds": 0.734,
        "msrc": 0.772,
        "outfits": 0.960,
        "earth": 0.944,
        "scene": 0.817,
    },
    "pooled-forest": {
        "birds": 0.718,
        "msrc": 0.816,
        "outfits": 0.878,
        "earth": 0.938,
        "scene": 0.796,
    },
    "ensemble": {"birds": 0.790, "msrc": 0.821, "outfits": 0.960, "earth": 0.949, "scene": 0.829},
    "mimlfast": {"birds": 0.662, "msrc": 0.764, "scene": 0.786, "reuters": 0.976},
}
# Ours are about 0.02 above the independent figures here, and within 0.015 everywhere else.
ABOVE_THE_TRIAL = {("set-kernel", "msrc"): 0.03, ("pooling-net", "msrc"): 0.03}


@pytest.mark.parametrize(
    ("algorithm", "name"),
    [
        pytest.param(algorithm, name, marks=[MORE_SETS] * (name != "msrc"))
        for algorithm in TRIALS
        for name in TRIALS[algorithm]
    ],
)
def test_one_set_of_defaults_suits_every_set(downloaded, algorithm, name):
    folds = {"split": "random"} if name == "earth" else {}  # as in the trial
    gap = precision(downloaded(name), [algorithm], **folds).item() - TRIALS[algorithm][name]
    assert -0.015 <= gap <= ABOVE_THE_TRIAL.get((algorithm, name), 0.015), gap


@MORE_SETS
def test_mimlsvms_own_grid_lifts_it_on_msrc(downloaded):
    grid = {name: one.grid for name, one in parameters_of("mimlsvm").items() if one.grid}
    search = GridSearchCV(MIMLSVM(), grid, cv=KFold(3, shuffle=True, random_state=0))
    # Our grid was chosen with this set in view, and reaches 0.724 for the independent 0.700.
    assert 0.700 - 0.015 <= precision(downloaded("msrc"), [search]).item() <= 0.724 + 0.015


@pytest.mark.parametrize("name", ["birds", pytest.param("msrc", marks=MORE_SETS)])
def test_every_algorithm_beats_the_prior_despite_rare_labels(downloaded, name):
    # Those in TRIALS are held to far more than this above.
    others = [n for n in ALGORITHMS if n not in (*TRIALS, "label-prior")]
    names = [n + suffix for n in others for suffix in ("", "+metric")] + ["set-kernel+metric"]
    found = precision(downloaded(name), [*names, "label-prior"], folds=3)
    # The best of all algorithms reaches 0.83, so more than that would be a leak.
    assert found[names].between(found["label-prior"], 0.83, "right").all(), found


def test_corel_has_the_papers_split_and_gains_from_learning(downloaded):
    corel = downloaded("corel")
    assert ((corel.folds == -1).sum(), (corel.folds == 0).sum(), corel.n_labels) == (3947, 444, 20)
    assert corel.sizes.max() <= 10
    reproducer, section = Reproducer({"corel": corel}), SECTIONS["corel"]
    for run in section.runs:
        reproducer.compute(run)
    rows = section.finding(reproducer).table.tail(4)
    without, learned = (
        rows[f"Ours, {run}"].str.split().str[0].astype(float) for run in ("without", "with")
    )
    assert (learned - without).between(0.04, 0.08).all()
    sentence, conditions = section.finding(reproducer).context
    assert "learning loses, 0.625 to 0.591" in sentence and "it loses, 0.617 to 0.540" in sentence
    assert conditions.iloc[-1].tolist()[3:] == ["0.617", "0.540", "-0.077"]


def test_our_sbn_bags_do_as_well_as_the_distributed_ones(downloaded):
    scene = downloaded("scene-repaired")
    ours = precision(rebag(scene, "sbn"), ["miml-knn"])
    assert ours.item() == pytest.approx(precision(scene, ["miml-knn"]).item(), abs=0.02)


@pytest.mark.parametrize(
    ("size", "least", "most", "loss"),
    # The aim is a loss of at most 0.02. On 100 photos it is missed, as docs/results.md says.
    [(100, 0.9, 0.99, 0.04), pytest.param(300, 0.95, 0.98, 0.02, marks=MORE_SETS)],
)
def test_dinov2_bags(downloaded, real_models, size, least, most, loss):
    data = rebag(downloaded("scene-repaired").sample(size), "dinov2")
    plain, learned = precision(data, ["miml-knn", "miml-knn+metric"])
    assert least <= plain <= most and learned >= plain - loss


def test_papers_tables_show_the_published_side_alone_and_then_ours(downloaded):
    for section in SECTIONS.values():
        table = section.finding(Reproducer({})).table
        assert (table.filter(like="Ours") == "–").all(axis=None)
        assert (table.filter(like="Published") != "–").all(axis=None)

    reproducer = Reproducer({name: downloaded(name) for name in ("scene", "reuters")})
    assert set(SECTIONS["data"].finding(reproducer).table["Equal"]) == {"yes"}
    reproducer.compute(*SECTIONS["figure-1"].runs)
    claims = SECTIONS["figure-1"].finding(reproducer).table
    assert claims["Ours"][:3].str.extract(r"(\d+ of \d+)")[0].tolist() == [
        "25 of 25",
        "55 of 55",
        "55 of 55",
    ]
    assert claims["Verdict"][:3].tolist() == ["Holds"] * 3
    reproducer.compute(SECTIONS["scene"].runs[0])
    table = SECTIONS["scene"].finding(Reproducer(reproducer.datasets)).table
    assert table["Within published ±"][4] == "at the edge"
    assert table.iloc[0].tolist() == [
        "MIML-kNN",
        "Hamming loss ↓",
        "0.165 ± 0.007",
        "0.177 ± 0.014",
        "+0.012",
        "no",
    ]
