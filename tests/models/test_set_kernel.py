import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from miml_core import Calibrated, MIMLError, SetKernelRidge, evaluate
from miml_core._runtime.timing import Stopwatch
from miml_core._runtime.workspace import Workspace
from miml_core.models.classifiers import set_kernel_ridge
from miml_core.neighbors import set_kernels as module
from miml_core.neighbors import tiles
from miml_core.neighbors.set_kernels import set_kernels
from miml_core.neighbors.sharing import BagSpace
from tests.brute_force import CASES, awkward_bags, learnable

DATA = learnable()
TRAIN, KNOWN = list(DATA.bags[:60]), DATA.labels[:60]
TEST, TRUTH = list(DATA.bags[60:]), DATA.labels[60:]


def kernel(a, b, gamma):
    def mean(u, v):
        return np.exp(-gamma * cdist(u, v, "sqeuclidean")).mean()

    return np.array([[mean(u, v) / np.sqrt(mean(u, u) * mean(v, v)) for v in b] for u in a])


def ridge_scores(known, labels, asked, ridge):
    targets = 2.0 * labels - 1
    model = KernelRidge(ridge, kernel="precomputed").fit(known, targets - targets.mean(axis=0))
    return model.predict(asked) + targets.mean(axis=0)


def shared_scores(bags, workspace=None, train=range(60)):
    space = BagSpace(bags, "bags")
    with (workspace or Workspace()).active():
        model = SetKernelRidge().fit(space.select(train), DATA.labels[train])
        return model.decision_function(space.select(range(60, 89)))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("block", [5, 10**6])
def test_the_kernel_is_the_normalized_mean_over_instance_pairs(case, block, monkeypatch):
    monkeypatch.setattr(tiles, "_BLOCK_VALUES", block)
    a, b = awkward_bags(case, 15), awkward_bags(case, 9, seed=1)
    for other in (a, b):
        expected = [kernel(a, other, gamma) for gamma in (0.1, 0.2, 0.4)]
        np.testing.assert_allclose(
            set_kernels(a, other, np.array([0.1, 0.2, 0.4])), expected, atol=1e-12
        )


def test_wide_bags_in_single_precision_give_the_kernel_to_five_digits():
    bags = list(np.random.default_rng(0).normal(3, 1, (12, 4, 70)).astype(np.float32))
    gammas = 2.0 ** np.arange(-9, -3)
    expected = [kernel(bags, bags, gamma) for gamma in gammas]
    np.testing.assert_allclose(set_kernels(bags, bags, gammas), expected, atol=1e-5)


def test_calibration_takes_the_left_out_scores_unless_folds_are_grouped(monkeypatch):
    fits, fit = [], SetKernelRidge._fit
    monkeypatch.setattr(SetKernelRidge, "_fit", lambda *given: fits.append(fit(*given)))
    model = Calibrated(SetKernelRidge()).fit(TRAIN, KNOWN)
    assert len(fits) == 1 and model.beats_prior_
    assert model.predict_proba(TEST).mean() == pytest.approx(TRUTH.mean(), abs=0.05)
    Calibrated(SetKernelRidge(), folds=2, split="grouped").fit(TRAIN, KNOWN, np.arange(60) // 5)
    assert len(fits) == 4


def test_scores_are_kernel_ridge_regression_on_centered_targets():
    model = SetKernelRidge(0.07, 0.5).fit(TRAIN, KNOWN)
    expected = ridge_scores(kernel(TRAIN, TRAIN, 0.07), KNOWN, kernel(TEST, TRAIN, 0.07), 0.5)
    np.testing.assert_allclose(model.decision_function(TEST), expected, atol=1e-10)


def test_leave_one_out_scores_equal_those_of_refitting():
    whole, expected = kernel(TRAIN, TRAIN, 0.07), []
    for bag in range(60):
        rest = np.delete(np.arange(60), bag)
        expected += [*ridge_scores(whole[rest][:, rest], KNOWN[rest], whole[[bag]][:, rest], 0.5)]
    found = SetKernelRidge(0.07, 0.5).fit(TRAIN, KNOWN).leave_one_out_scores()
    np.testing.assert_allclose(found, expected, atol=1e-10)


def test_auto_picks_the_best_leave_one_out_precision():
    labels = KNOWN ^ (np.random.default_rng(0).random(KNOWN.shape) < 0.2)

    def precision(model):
        return evaluate(labels, model.fit(TRAIN, labels).leave_one_out_scores())[
            "average_precision"
        ]

    gammas = 2.0 ** (round(np.log2(0.25 / np.vstack(TRAIN).var(axis=0).sum())) + np.arange(6))
    tried = [precision(SetKernelRidge(g, r)) for g in gammas for r in (0.03, 0.1, 0.3, 1, 3)]
    assert precision(SetKernelRidge()) == pytest.approx(max(tried)) != min(tried)


def test_instance_scores_average_to_the_bags_and_find_the_labels_instance():
    model = SetKernelRidge().fit(TRAIN, KNOWN)
    terms = [model.instance_scores(bag) for bag in TEST]
    np.testing.assert_allclose([one.mean(axis=0) for one in terms], model.decision_function(TEST))
    hits = [terms[i][:, j].argmax() == TEST[i][:, j].argmax() for i, j in np.argwhere(TRUTH)]
    assert np.mean(hits) > 0.9


@pytest.mark.parametrize("most_bags", [25, 60])
def test_a_wild_test_bag_changes_nothing_for_the_others(most_bags, monkeypatch):
    monkeypatch.setattr(set_kernel_ridge, "_MOST_BAGS_TO_PICK_GAMMA", most_bags)
    alone = SetKernelRidge().fit(TRAIN, KNOWN).decision_function(TEST[:-1])
    wild = [*DATA.bags[:-1], DATA.bags[-1] * 1e12]
    np.testing.assert_allclose(shared_scores(wild), alone, atol=1e-10)


def test_folds_share_one_pass_unless_it_is_too_large_to_keep(monkeypatch):
    calls, workspace = [], Workspace()
    monkeypatch.setattr(
        module, "set_kernels", lambda *a: calls.append(len(a[0])) or set_kernels(*a)
    )
    expected = shared_scores(DATA.bags, workspace)
    shared_scores(DATA.bags, workspace, range(3, 60))
    assert calls == [90]
    monkeypatch.setattr(module, "WORKING_BUDGET_BYTES", 1000)
    np.testing.assert_allclose(shared_scores(DATA.bags), expected, atol=1e-10)
    assert calls == [90, 60, 29]


def test_a_cached_kernel_still_counts_as_time(monkeypatch):
    monkeypatch.setattr(module, "timed", lambda compute: (compute(), 9000.0))
    with Stopwatch() as stopwatch:
        shared_scores(DATA.bags)
    # All six gammas to pick one, and then that one for the test bags.
    pairs = 60**2 + 2 * 29 * 60 / 6
    assert stopwatch.shared == pytest.approx(9000 * pairs / 90**2, rel=0.05)


def test_a_kernel_past_the_memory_budget_is_refused(monkeypatch):
    monkeypatch.setenv("MIML_MEMORY_GB", "0.0001")
    with pytest.raises(MIMLError, match=r"The set kernel on 60 bags needs .* MIML_MEMORY_GB"):
        SetKernelRidge().fit(TRAIN, KNOWN)
