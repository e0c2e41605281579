"""Equally good algorithms are called different no more often than the level allows.

Each simulation runs at the smallest size for which a verdict is given.
"""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, f, friedmanchisquare, t, ttest_1samp

from miml_core import Dataset, MIMLError, evaluate
from miml_core.datasets.splitting import split_indices
from miml_core.evaluation import Comparison, Entry, Experiment, FoldResult, make_entries
from miml_core.evaluation.statistics.friedman import FEWEST_SETS, rank_test
from miml_core.evaluation.statistics.significance import (
    FEWEST_BAGS,
    FEWEST_FOLDS,
    FEWEST_GROUPS,
    natural_baselines,
    significance_tests,
)
from miml_core.evaluation.statistics.t_tests import LEVEL, holm, paired_t_test
from miml_core.models.measures import MEASURES, Answers

RUNS = 400
LABEL_SETS = np.array(list(product([False, True], repeat=3)))[1:-1]


def outcome(name, fold, labels, scores, bags, groups, measure, repeat=None):
    [value] = MEASURES[measure].of(Answers(labels, scores[None], scores[None] > 0))
    found = labels, scores, scores > 0, {measure: value}, 0.0, 0.0
    return FoldResult(Entry(name, name, None, {}), fold, *found, bags, groups, repeat)


def contest(random, measure, groups, n_folds=1, repeats=1, names="ab", grouped=True):
    """Each algorithm fits least squares to features of its own, all equally telling.

    A group's bags share part of their noise. With one fold, thrice as many bags train.
    """
    n_tested = len(groups)
    groups = np.ravel(
        [groups + part * (groups.max() + 1) for part in range(4 if n_folds == 1 else 1)]
    )
    labels = LABEL_SETS[random.integers(6, size=len(groups))]
    splits = [(np.arange(n_tested, len(groups)), np.arange(n_tested))]
    if n_folds > 1:
        seeds = random.integers(10**6, size=repeats)
        splits = [
            s for seed in seeds for s in split_indices(labels, groups, "grouped", n_folds, seed)
        ]
    outcomes = []
    for name in names:
        noise = random.normal(size=(2, *labels.shape))
        features = np.c_[labels + 0.5 * noise[0] + 0.5 * noise[1][groups], np.ones(len(labels))]
        for fold, (train, test) in enumerate(splits):
            scores = features[test] @ np.linalg.lstsq(features[train], 2.0 * labels[train] - 1)[0]
            own = groups[test] if grouped else test
            repeat = fold // n_folds if repeats > 1 else None
            outcomes.append(outcome(name, fold, labels[test], scores, test, own, measure, repeat))
    return significance_tests(outcomes, dict.fromkeys(names[1:], names[0]), measure, len(labels))


SINGLE_BAGS = {"groups": np.arange(FEWEST_BAGS), "grouped": False}
EQUAL_GROUPS = {"groups": np.arange(4 * FEWEST_GROUPS) % FEWEST_GROUPS}
DESIGNS = {
    "one split": SINGLE_BAGS,
    "one split of groups": EQUAL_GROUPS,
    "one split of unequal groups": {"groups": np.repeat(range(6), [1, 2, 4, 8, 15, 30])},
    "folds": SINGLE_BAGS | {"n_folds": FEWEST_FOLDS},
    "ten folds": SINGLE_BAGS | {"n_folds": 10},
    "folds of groups": EQUAL_GROUPS | {"n_folds": FEWEST_FOLDS},
    "a fold for each group": EQUAL_GROUPS | {"n_folds": FEWEST_GROUPS},
    "repeated folds": SINGLE_BAGS | {"n_folds": 2, "repeats": 10},
    "repeated folds of groups": EQUAL_GROUPS | {"n_folds": 3, "repeats": 10},
    "a table of tests": SINGLE_BAGS | {"n_folds": 5, "names": "abcdef"},
}


OTHER_MEASURES = [
    (design, measure)
    for design in ("one split", "one split of unequal groups", "folds")
    for measure in ("one_error", "macro_f1", "macro_auc")
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "measure"), [*product(DESIGNS, ["average_precision"]), *OTHER_MEASURES]
)
def test_a_verdict_holds_its_level(design, measure):
    random = np.random.default_rng(0)
    verdicts = [
        "".join(contest(random, measure, **DESIGNS[design])["verdict"]) for _ in range(RUNS)
    ]
    assert sum("Too few" in verdict for verdict in verdicts) < RUNS / 20
    false_alarms = sum("Significantly" in verdict for verdict in verdicts)
    assert false_alarms <= binom.ppf(0.99, RUNS, LEVEL)


@pytest.mark.parametrize(
    ("design", "lacking"),
    [
        ({"groups": np.arange(FEWEST_BAGS - 1), "grouped": False}, "20 test bags"),
        ({"groups": np.arange(50) % 5}, "6 test groups"),
        ({"groups": np.arange(50) % 5, "n_folds": 5}, "6 test groups"),
        (SINGLE_BAGS | {"n_folds": 2}, "3 folds"),
    ],
)
def test_below_that_size_there_is_no_verdict(design, lacking):
    [row] = contest(np.random.default_rng(0), "coverage", **design).to_dict("records")
    assert row["verdict"] == f"Too few to tell: it takes {lacking}"
    assert list(row) == ["algorithm", "against", "verdict", "difference", "p"]


def test_eight_bags_of_noise_give_no_verdict():
    data = Dataset(np.random.default_rng(0).normal(size=(8, 3, 4)), LABEL_SETS[np.arange(8) % 6])
    experiment = Experiment(data, folds="holdout")
    outcomes = Comparison(experiment).complete(make_entries(experiment, ["mimlnn", "label-prior"]))
    tests = significance_tests(outcomes, {"mimlnn": "label-prior"}, "hamming_loss", 8)
    assert tests["verdict"][0].startswith("Too few to tell")
    with pytest.raises(MIMLError, match="Unknown measure 'f2'"):
        significance_tests(outcomes, {"mimlnn": "label-prior"}, "f2", 8)


def test_equal_gaps_count_only_by_their_signs_and_rounding_counts_for_nothing():
    assert paired_t_test(np.array([0.1, 0.1])) == 0.5
    assert paired_t_test(np.array([0.3 - 0.2, 0.1, 0.1])) == 0.25
    assert paired_t_test(np.full(10, 3e-17)) == paired_t_test(np.zeros(5)) == 1


def test_both_t_tests_are_the_textbooks():
    gaps = np.random.default_rng(0).normal(size=10)
    assert paired_t_test(gaps) == pytest.approx(ttest_1samp(gaps, 0).pvalue)
    corrected = gaps.mean() / np.sqrt((1 / 10 + 1 / 9) * gaps.var(ddof=1))
    assert paired_t_test(gaps, 1 / 9) == pytest.approx(2 * t.sf(abs(corrected), 9))


def test_for_a_mean_over_bags_the_jackknife_is_the_t_test_of_the_bags():
    random, bags = np.random.default_rng(0), np.arange(40)
    labels, scores = LABEL_SETS[bags % 6], random.normal(size=(2, 40, 3))
    pair = [
        outcome(n, 0, labels, own, bags, bags, "coverage")
        for n, own in zip("ab", scores, strict=True)
    ]
    found = significance_tests(pair, {"a": "b"}, "coverage", 80).iloc[0]
    by_bag = [[evaluate(labels[[b]], own[[b]])["coverage"] for b in bags] for own in scores]
    gaps = np.subtract(*by_bag)
    # Half of the bags are tested, which doubles the variance.
    expected = ttest_1samp(gaps.mean() + np.sqrt(2) * (gaps - gaps.mean()), 0)
    assert found[["jackknife_p", "low", "high"]].tolist() == pytest.approx(
        [expected.pvalue, *expected.confidence_interval()]
    )


def test_the_label_prior_is_tested_but_does_not_enter_holms_count():
    def tests(names):
        design = SINGLE_BAGS | {"n_folds": 5, "names": names}
        return contest(np.random.default_rng(0), "coverage", **design)

    without, with_prior = tests(["a", "b", "c"]), tests(["a", "b", "c", "label-prior"])
    np.testing.assert_array_equal(with_prior["holm_p"], [*without["holm_p"], np.nan])
    assert without["holm_p"].min() == min(1, 2 * without["corrected_p"].min())
    assert with_prior["corrected_p"].notna().all()
    assert "holm_p" not in tests(["a", "b", "label-prior"])


def test_an_own_method_is_tested_against_each_of_the_others():
    ours = ["miml-knn", "miml-knn+metric", "label-prior"]
    assert natural_baselines([*ours, "mine.py:Mine", "Forest"]) == {
        "miml-knn": ["label-prior"],
        "miml-knn+metric": ["miml-knn"],
        "mine.py:Mine": ours[:2],
        "Forest": [*ours[:2], "mine.py:Mine"],
    }
    assert natural_baselines(["mine.py:Mine", "label-prior"]) == {"mine.py:Mine": ["label-prior"]}
    bags, random = np.arange(40), np.random.default_rng(0)
    results = [
        outcome(name, 0, LABEL_SETS[bags % 6], random.normal(size=(40, 3)), bags, bags, "coverage")
        for name in "abc"
    ]
    table = significance_tests(results, {"a": ["b", "c"]}, "coverage", 80)
    assert table["against"].tolist() == ["b", "c"] and "holm_p" in table


def test_holms_method():
    raised = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    np.testing.assert_allclose(raised, [0.09, np.nan, 0.04, 0.09, 0.6])


def test_friedmans_test_holds_its_level_over_all_rankings_of_the_fewest_sets():
    orders, found = list(permutations([1.0, 2.0, 3.0])), {}
    tables = [np.transpose([orders[0], *rest]) for rest in product(orders, repeat=FEWEST_SETS - 1)]
    for ranks in tables:  # the test depends on the sums of the ranks alone
        found.setdefault(tuple(np.sort(ranks.sum(axis=1))), []).append(ranks)
    alarms = (len(own) * rank_test(pd.DataFrame(own[0])).is_significant for own in found.values())
    assert 0.02 < sum(alarms) / len(tables) <= LEVEL
    assert rank_test(pd.DataFrame(tables[0])).p == pytest.approx(1 / len(tables))
    assert rank_test(pd.DataFrame(tables[0][:, 1:])) is None


def test_friedmans_test_takes_iman_and_davenports_form():
    values = np.random.default_rng(0).integers(4, size=(4, 7))
    chi = friedmanchisquare(*values).statistic
    found = rank_test(pd.DataFrame(values).rank())
    assert found.p == pytest.approx(f.sf(6 * chi / (7 * 3 - chi), 3, 18))
    assert rank_test(pd.DataFrame(np.full((3, 5), 2.0))).p == 1
