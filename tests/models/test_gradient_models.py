"""The pooling network and MIMLfast."""

from copy import deepcopy
from itertools import islice

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from miml_core import MIMLError, MIMLfast, PoolingNet, instance_scores
from miml_core.datasets.bags import bag_sizes
from miml_core.models._solvers.adamw import AdamW
from miml_core.models._solvers.batches import Batch, as_inputs, batches
from miml_core.models.classifiers.mimlfast import Pairs, Weights, draw_pairs
from miml_core.models.classifiers.pooling_net import _dropout, gradients
from tests.brute_force import learnable

DATA = learnable()
TRAIN, KNOWN = list(DATA.bags[:60]), DATA.labels[:60]
TEST, TRUTH = list(DATA.bags[60:]), DATA.labels[60:]

SIX = TRAIN[:6]
BATCH = Batch(np.arange(6), np.vstack(SIX), bag_sizes(SIX))
LIGHT = [PoolingNet(steps=200), MIMLfast(draws=5000)]


def numerical_gradient(loss, array):
    slopes = np.empty(array.shape)
    for place, value in np.ndenumerate(array.copy()):
        array[place] = value + 1e-6
        above = loss()
        array[place] = value - 1e-6
        slopes[place] = (above - loss()) / 2e-6
        array[place] = value
    return slopes


def test_the_networks_gradients_are_those_of_the_cross_entropy():
    random = np.random.default_rng(0)
    weights = [random.normal(0, 0.4, shape) for shape in ((5, 7), (7, 3), 3)]
    dropout = _dropout((len(BATCH.instances), 7), 0.7, random)

    def loss():
        logits = (np.maximum(BATCH.instances @ weights[0], 0) * dropout) @ weights[1] + weights[2]
        bags = np.split(logits, BATCH.sizes.cumsum()[:-1])
        pooled = np.array([logsumexp(bag, axis=0) - np.log(len(bag)) for bag in bags])
        return np.logaddexp(0, np.where(KNOWN[:6], -pooled, pooled)).sum() / 6

    for array, found in zip(weights, gradients(weights, BATCH, KNOWN[:6], dropout), strict=True):
        np.testing.assert_allclose(found, numerical_gradient(loss, array), atol=1e-7)


def attended(weights, hidden):
    """Give a bag's logits and its attention, as Ilse et al. do: by pooling the hidden layer."""
    _, to_logits, biases, to_keys, to_attention = weights
    attention = softmax(np.tanh(hidden @ to_keys) @ to_attention, axis=0)
    return np.diag(attention.T @ hidden @ to_logits) + biases, attention


def test_attentions_gradients_are_those_of_the_cross_entropy():
    random = np.random.default_rng(0)
    weights = [random.normal(0, 0.4, shape) for shape in ((5, 7), (7, 3), 3, (7, 4), (4, 3))]
    dropout = _dropout((len(BATCH.instances), 7), 0.7, random)

    def loss():
        hidden = np.maximum(BATCH.instances @ weights[0], 0) * dropout
        bags = np.split(hidden, BATCH.sizes.cumsum()[:-1])
        pooled = np.array([attended(weights, bag)[0] for bag in bags])
        return np.logaddexp(0, np.where(KNOWN[:6], -pooled, pooled)).sum() / 6

    for array, found in zip(weights, gradients(weights, BATCH, KNOWN[:6], dropout), strict=True):
        np.testing.assert_allclose(found, numerical_gradient(loss, array), atol=1e-7)


def test_attentions_weights_are_the_instance_scores_and_find_the_labels_own():
    never = np.zeros((len(TRAIN), 1), bool)
    model = PoolingNet(steps=200, pooling="attention").fit(TRAIN, np.hstack([KNOWN, never]))
    hits = []
    for bag, truth, scores in zip(TEST, TRUTH, model.decision_function(TEST), strict=True):
        hidden = np.maximum(as_inputs(bag, model.scaler_) @ model.weights_[0], 0)
        logits, attention = attended(model.weights_, hidden)
        even = np.full(len(bag), 1 / len(bag))
        np.testing.assert_allclose(scores[:3], logits)
        np.testing.assert_allclose(instance_scores(model, bag), np.column_stack([attention, even]))
        hits += (attention.argmax(axis=0) == bag[:, :3].argmax(axis=0))[truth].tolist()
    assert np.mean(hits) > 0.9


@pytest.mark.parametrize("share", [0.3, 1.0])
def test_dropout_keeps_its_share_and_the_mean(share):
    factors = _dropout((301, 201), share, np.random.default_rng(0))
    assert ((factors > 0).mean(), factors.mean()) == pytest.approx((share, 1), rel=0.02)


def test_adamw_takes_the_defined_steps():
    weights, expected, mean, square = np.ones(4), np.ones(4), 0, 0
    optimizer = AdamW([weights], 0.5)
    for t, gradient in enumerate(np.random.default_rng(0).normal(size=(5, 4)), 1):
        optimizer.step([gradient], 0.1)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.1 * (mean / (1 - 0.9**t) / np.sqrt(square / (1 - 0.999**t)) + 0.5 * expected)
    np.testing.assert_allclose(weights, expected, atol=1e-5)


@pytest.mark.parametrize("size", [4, 15])
def test_batches_hold_whole_bags_and_visit_each_equally(size):
    drawn = list(islice(batches(BATCH.instances, BATCH.sizes, size, np.random.default_rng(0)), 6))
    for batch in drawn:
        np.testing.assert_array_equal(batch.instances, np.vstack([SIX[i] for i in batch.bags]))
    assert np.bincount(np.concatenate([batch.bags for batch in drawn])).tolist() == [size] * 6


def test_a_mimlfast_step_goes_down_the_weighted_hinge_loss():
    random = np.random.default_rng(0)
    weights = Weights(random.normal(size=(5, 4)), random.normal(size=(2, 4, 4)))
    pairs = Pairs(np.array([0, 3, 1, 0, 2, 0]), np.array([1, 2, 3, 1, 0, 3]), np.arange(6.0))

    def loss():
        scores = [(weights.vectors @ (bag @ weights.shared).T).max(axis=(0, 2)) for bag in SIX]
        terms = zip(scores, pairs.higher, pairs.lower, pairs.weights, strict=True)
        return sum(weight * (1 + own[low] - own[high]) for own, high, low, weight in terms)

    after = deepcopy(weights)
    after.descend(BATCH, weights.outputs(BATCH.instances), pairs, 0.01)
    for old, new in ((weights.shared, after.shared), (weights.vectors, after.vectors)):
        np.testing.assert_allclose(new, old - 0.01 * numerical_gradient(loss, old), atol=1e-7)


def test_mimlfast_draws_pairs_as_trying_one_label_after_another_would():
    scores, random = np.array([2.0, 5.0, 1.5, 0.8, -3, -3, 1.2]), np.random.default_rng(0)
    expected, found, count = np.zeros((7, 7)), np.zeros((7, 7)), 20_000
    for high in random.choice([0, 1, 6], count):
        below = [2, 3, 4, 5] + [6] * int(high != 6)
        for tries in range(1, len(below) + 1):
            if scores[low := below[random.integers(len(below))]] > scores[high] - 1:
                expected[high, low] += sum(1 / i for i in range(1, len(below) // tries + 1))
                break
    pairs = draw_pairs(np.tile(scores, (count, 1)), np.tile(np.arange(6) < 2, (count, 1)), random)
    np.add.at(found, (pairs.higher, pairs.lower), pairs.weights)
    np.testing.assert_allclose(found, expected, rtol=0.07)


def test_mimlfast_clips_only_what_is_too_long():
    weights = Weights(np.array([[3.0, 4], [0.3, 0.4]]), np.array([[[0.0, 0], [0, -7]]]))
    weights.clip(1)
    np.testing.assert_allclose(weights.shared, [[0.6, 0.8], [0.3, 0.4]])
    np.testing.assert_allclose(weights.vectors, [[[0, 0], [0, -1]]])


@pytest.mark.parametrize("model", LIGHT, ids=repr)
def test_the_top_scored_instance_is_the_labels_own(model):
    model.fit(TRAIN, KNOWN)
    hits = [
        model.instance_scores(TEST[i])[:, j].argmax() == TEST[i][:, j].argmax()
        for i, j in np.argwhere(TRUTH)
    ]
    assert np.mean(hits) > 0.9


@pytest.mark.parametrize("model", LIGHT, ids=repr)
def test_the_unit_and_origin_of_the_features_do_not_matter(model):
    expected = model.fit(TRAIN, KNOWN).decision_function(TEST)
    moved = [1000 * bag + 1e6 for bag in DATA.bags]
    found = model.fit(moved[:60], KNOWN).decision_function(moved[60:])
    np.testing.assert_allclose(found, expected, atol=0.05)


@pytest.mark.parametrize("model", LIGHT, ids=repr)
def test_a_batch_past_the_memory_budget_is_refused(model, monkeypatch):
    monkeypatch.setenv("MIML_MEMORY_GB", "0.00001")
    with pytest.raises(MIMLError, match=r"A batch of \d+ instances needs"):
        model.fit(TRAIN, KNOWN)
