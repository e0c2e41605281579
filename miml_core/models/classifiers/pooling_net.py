"""A multi-instance neural network."""

from collections.abc import Sequence
from math import ceil
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax

from miml_core._runtime import progress
from miml_core._runtime.limits import check_memory
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Bags, Bools, Floats, Indices, bag_sizes, bag_starts
from miml_core.models._solvers.adamw import AdamW
from miml_core.models._solvers.batches import Batch, as_inputs, batches, generator, input_scaler
from miml_core.models._solvers.pooling import bag_maxima
from miml_core.models.instance_scorer import InstanceScorer
from miml_core.models.instance_scores import SCORES_INSTANCES
from miml_core.models.parameters import OneOf, Positive, Whole, estimator_fields
from miml_core.models.seeding import Seed

_BATCH_BAGS = 32
_FEWEST_PASSES = 30
_ATTENTION_UNITS = 64
_POOLING = OneOf(
    "Pooling",
    "A soft maximum of the instances' scores, or their mean under learned weights.",
    ("log-mean-exp", "attention"),
)
_UNITS = Whole("Hidden units", "More can learn finer patterns, and take longer.", 1, 4096)
_STEPS = Whole("Steps", "The fewest learning steps; a large set gets more.", 1, 1_000_000)
_RATE = Positive("Learning rate", "How far the first steps move the weights.", 1e-5, 1.0, most=1)
_DECAY = Positive(
    "Weight decay", "Higher gives a smoother fit.", 1e-6, 10.0, most=10, grid=(0.01, 0.1, 1.0)
)
_KEEP = Positive(
    "Units kept",
    "The share of hidden units that each step uses; 1 turns dropout off.",
    0.05,
    1.0,
    most=1,
    grid=(0.5, 0.8),
)


@estimator_fields
class PoolingNet(InstanceScorer):
    """A small neural network scores each instance, and a bag's best instances decide its labels.

    This is the multi-instance network of Wang et al. [1]_, with one output for each label. An
    instance goes through one layer of ReLU units to a logit for each label. A bag's score is the
    log of the mean of their exponentials. AdamW minimizes the cross-entropy.

    With attention [2]_, a second head of 64 tanh units weighs a bag's instances, for each label
    apart. The bag's score is then the weighted mean of their logits.

    Parameters
    ----------
    units : int, default=256
        The size of the hidden layer.
    steps : int, default=1500
        The fewest steps, each on 32 bags. There are always enough for 30 passes over the bags.
    learning_rate : float, default=0.01
        AdamW's rate at the start. It falls evenly to 0.
    weight_decay : float, default=0.1
        AdamW's weight decay.
    keep_share : float, default=0.5
        One minus the dropout rate.
    random_state : int, RandomState instance or None, default=0
        Seeds the first weights, the batches and the dropout.
    pooling : {"log-mean-exp", "attention"}, default="log-mean-exp"
        How the instances' logits become the bag's.

    Attributes
    ----------
    weights_ : list of ndarray
        The weights into the hidden layer, those into the logits, and the logits' biases.
        With attention, the two layers of its head follow.
    varies_ : ndarray of shape (n_labels,)
        Which labels some training bags have and some lack. The others get a constant score.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    References
    ----------
    .. [1] X. Wang, Y. Yan, P. Tang, X. Bai and W. Liu, "Revisiting multiple instance neural
       networks", Pattern Recognition, 2018.
    .. [2] M. Ilse, J. Tomczak and M. Welling, "Attention-based deep multiple instance learning",
       ICML, 2018.

    Examples
    --------
    >>> from miml_core import PoolingNet
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = PoolingNet(steps=100).fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    title = "Pooling network"

    units: Annotated[int, _UNITS] = 256
    steps: Annotated[int, _STEPS] = 1500
    learning_rate: Annotated[float, _RATE] = 0.01
    weight_decay: Annotated[float, _DECAY] = 0.1
    keep_share: Annotated[float, _KEEP] = 0.5
    random_state: Seed = 0
    pooling: Annotated[str, _POOLING] = "log-mean-exp"

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        sizes, random = bag_sizes(bags), generator(self.random_state)
        largest_batch = int(np.sort(sizes)[-_BATCH_BAGS:].sum())
        check_memory(20 * largest_batch * self.units, f"A batch of {largest_batch:,} instances")
        self.scaler_ = input_scaler(bags)
        # Single precision halves the time, and its error is far below the noise of the steps.
        inputs: np.ndarray = as_inputs(np.concatenate(bags), self.scaler_).astype(np.float32)
        self.weights_ = _first_weights(inputs.shape[1], self.units, labels, random)
        if self.pooling == "attention":
            for shape in ((self.units, _ATTENTION_UNITS), (_ATTENTION_UNITS, labels.shape[1])):
                self.weights_.append(random.normal(0, shape[0] ** -0.5, shape).astype(np.float32))
        optimizer = AdamW(self.weights_, self.weight_decay)
        steps = max(self.steps, ceil(_FEWEST_PASSES * len(bags) / _BATCH_BAGS))
        stream = batches(inputs, sizes, min(_BATCH_BAGS, len(bags)), random)
        with single_blas_thread():
            for step, batch in zip(progress.steps(range(steps), "Learning"), stream, strict=False):
                dropout = _dropout((len(batch.instances), self.units), self.keep_share, random)
                slopes = gradients(self.weights_, batch, labels[batch.bags], dropout)
                optimizer.step(slopes, self.learning_rate * (1 - step / steps))

    def _instance_outputs(self, instances: Floats) -> Floats:
        """Compute the logits, and beside them those of the attention, if there is any."""
        to_hidden, to_logits, biases, *attention = self.weights_
        hidden = np.maximum(as_inputs(instances, self.scaler_) @ to_hidden, 0)
        logits = hidden @ to_logits + biases
        if not attention:
            return logits
        return np.hstack([logits, np.tanh(hidden @ attention[0]) @ attention[1]])

    def _pool(self, outputs: Floats, sizes: Indices) -> Floats:
        if self.pooling != "attention":
            return _log_mean_exp(outputs, sizes)[0]
        logits, attention_logits = np.hsplit(outputs, 2)
        return _attended(logits, attention_logits, sizes)[0]

    @property
    def instance_rule(self) -> str:
        """Where its instance scores come from, as the pages say it."""
        if self.pooling == "attention":
            return "An instance's score is its attention: its share of the weight in its bag."
        return SCORES_INSTANCES

    def instance_scores(self, bag: ArrayLike) -> Floats:
        """Give each instance's logits, or with attention its weights.

        Parameters
        ----------
        bag : array-like of shape (n_instances, n_features)
            One bag.

        Returns
        -------
        ndarray of shape (n_instances, n_labels)
            Attention's weights add up to 1 for each label, even one that the bag lacks. They are
            equal for a label that did not vary in training.
        """
        if self.pooling != "attention":
            return super().instance_scores(bag)
        [instances] = self._known_bags([bag])
        weights = np.full((len(instances), self.n_labels_), 1 / len(instances))
        if self.varies_.any():
            attention_logits = np.hsplit(self._instance_outputs(instances), 2)[1]
            weights[:, self.varies_] = softmax(attention_logits, axis=0)
        return weights


def gradients(
    weights: Sequence[Floats], batch: Batch, labels: Bools, dropout: Floats
) -> list[Floats]:
    """Differentiate the cross-entropy, summed over the labels and averaged over the batch's bags.

    `dropout` has a factor for each instance and hidden unit.
    """
    to_hidden, to_logits, biases, *attention = weights
    hidden = batch.instances @ to_hidden
    gates = dropout * (hidden > 0)
    hidden *= gates
    logits = hidden @ to_logits + biases
    if attention:
        keys = np.tanh(hidden @ attention[0])
        bag_logits, shares = _attended(logits, keys @ attention[1], batch.sizes)
    else:
        bag_logits, shares = _log_mean_exp(logits, batch.sizes)
    at_bags = (expit(bag_logits) - labels) / len(labels)
    at_logits = shares * at_bags.repeat(batch.sizes, axis=0)
    at_hidden = at_logits @ to_logits.T
    slopes = [hidden.T @ at_logits, at_bags.sum(axis=0)]
    if attention:
        # More attention to an instance draws the bag's logit toward its own.
        at_attention = at_logits * (logits - bag_logits.repeat(batch.sizes, axis=0))
        at_keys = at_attention @ attention[1].T * (1 - keys**2)
        at_hidden += at_keys @ attention[0].T
        slopes += [hidden.T @ at_keys, keys.T @ at_attention]
    at_hidden *= gates
    return [batch.instances.T @ at_hidden, *slopes]


def _attended(logits: Floats, attention_logits: Floats, sizes: Indices) -> tuple[Floats, Floats]:
    """Average each bag's logits under the softmax of its attention, and give those weights too."""
    shares = _log_mean_exp(attention_logits, sizes)[1]
    return np.add.reduceat(shares * logits, bag_starts(sizes)), shares


def _log_mean_exp(logits: Floats, sizes: Indices) -> tuple[Floats, Floats]:
    """Pool each bag's logits, and say how much each instance's logit moves its bag's."""
    highest = bag_maxima(logits, sizes)
    powers = np.exp(logits - highest.repeat(sizes, axis=0))
    totals = np.add.reduceat(powers, bag_starts(sizes))
    means = totals / sizes[:, None].astype(totals.dtype)
    return highest + np.log(means), powers / totals.repeat(sizes, axis=0)


def _first_weights(
    n_inputs: int, units: int, labels: Bools, random: np.random.Generator
) -> list[np.ndarray]:
    """Draw small random weights, with biases that give each label its training frequency."""
    frequencies = labels.mean(axis=0)
    weights = (
        random.normal(0, n_inputs**-0.5, (n_inputs, units)),
        random.normal(0, 0.1 * units**-0.5, (units, labels.shape[1])),
        np.log(frequencies / (1 - frequencies)),
    )
    return [array.astype(np.float32) for array in weights]


def _dropout(shape: tuple[int, int], keep_share: float, random: np.random.Generator) -> np.ndarray:
    """Draw factors that are 0 for a dropped unit, and raise the others so that the mean stays 1."""
    # Cutting 64 random bits into four draws is several times faster than drawing floats.
    count = shape[0] * shape[1]
    draws = random.bit_generator.random_raw(ceil(count / 4)).view(np.uint16)[:count]
    return (draws.reshape(shape) < round(keep_share * 2**16)) * np.float32(1 / keep_share)
