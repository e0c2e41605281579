"""MIMLfast."""

from dataclasses import dataclass
from math import ceil
from typing import Annotated

import numpy as np
from scipy.special import digamma

from miml_core._runtime import progress
from miml_core._runtime.limits import check_memory
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Bags, Bools, Floats, Indices, bag_sizes
from miml_core.models._solvers.batches import (
    USUAL_LENGTH,
    Batch,
    as_inputs,
    batches,
    generator,
    input_scaler,
)
from miml_core.models._solvers.pooling import bag_maxima, first_maxima
from miml_core.models.instance_scorer import InstanceScorer
from miml_core.models.parameters import Positive, Whole, estimator_fields
from miml_core.models.seeding import Seed

_DRAWS_AT_ONCE = 32
_DIMENSIONS = Whole("Shared dimensions", "The size of the space that all labels share.", 1, 2000)
_SUBCONCEPTS = Whole("Vectors per label", "How many different looks one label can have.", 1, 100)
_DRAWS = Whole("Draws", "How many times a training bag is drawn to learn from.", 1, 10_000_000)
_STEP = Positive(
    "Step size", "How far each draw moves the weights.", 1e-6, 1.0, grid=(0.001, 0.003)
)
_NORM = Positive(
    "Largest norm",
    "Lower keeps the weights small and the fit smooth.",
    0.01,
    1000.0,
    grid=(1.0, 2.0, 10.0),
)


@estimator_fields
class MIMLfast(InstanceScorer):
    """Learns to rank a bag's true labels above the others, each by the instance that suits it best.

    This is MIMLfast [1]_. Instances are mapped linearly to a shared space, where each label has a
    few vectors; its score is the highest product of one of them with an instance. A dummy label
    learns to lie between the true labels and the rest, and its score is subtracted. Unlike in the
    paper, 32 draws step at once, and instances are centered and brought to one length first.

    Parameters
    ----------
    dimensions : int, default=100
        The number of dimensions of the shared space.
    subconcepts : int, default=10
        The number of vectors for each label.
    draws : int, default=40000
        How many bags are drawn. The weights are averaged over the second half.
    step_size : float, default=0.003
        How far one draw moves the weights.
    max_norm : float, default=2.0
        The longest that a label's vector, or the image of one feature, may be.
    random_state : int, RandomState instance or None, default=0
        Seeds the first weights and the draws.

    Attributes
    ----------
    weights_ : Weights
        The map to the shared space, as `shared`, and the labels' `vectors` there.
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
    .. [1] S.-J. Huang, W. Gao and Z.-H. Zhou, "Fast multi-instance multi-label learning", AAAI,
       2014.

    Examples
    --------
    >>> from miml_core import MIMLfast
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = MIMLfast(draws=2000).fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    dimensions: Annotated[int, _DIMENSIONS] = 100
    subconcepts: Annotated[int, _SUBCONCEPTS] = 10
    draws: Annotated[int, _DRAWS] = 40_000
    step_size: Annotated[float, _STEP] = 0.003
    max_norm: Annotated[float, _NORM] = 2.0
    random_state: Seed = 0

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        sizes, random = bag_sizes(bags), generator(self.random_state)
        # With few bags, a batch holds each of them several times.
        largest_batch = int(np.resize(np.sort(sizes)[::-1], _DRAWS_AT_ONCE).sum())
        row_bytes = 16 * (self.subconcepts * (labels.shape[1] + 1) + bags[0].shape[1])
        check_memory(largest_batch * row_bytes, f"A batch of {largest_batch:,} instances")
        self.scaler_ = input_scaler(bags)
        inputs = self._inputs(np.concatenate(bags))
        spread = inputs.shape[1] ** -0.5
        weights = Weights(
            random.normal(0, spread, (inputs.shape[1], self.dimensions)),
            random.normal(0, spread, (self.subconcepts, labels.shape[1] + 1, self.dimensions)),
        )
        steps = ceil(self.draws / _DRAWS_AT_ONCE)
        stream = batches(inputs, sizes, _DRAWS_AT_ONCE, random)
        total = Weights(np.zeros_like(weights.shared), np.zeros_like(weights.vectors))
        with single_blas_thread():
            for step, batch in zip(progress.steps(range(steps), "Learning"), stream, strict=False):
                outputs = weights.outputs(batch.instances)
                scores = bag_maxima(outputs.max(axis=1), batch.sizes)
                pairs = draw_pairs(scores, labels[batch.bags], random)
                weights.descend(batch, outputs, pairs, self.step_size)
                weights.clip(self.max_norm)
                if step >= steps // 2:
                    total.shared += weights.shared
                    total.vectors += weights.vectors
        averaged = steps - steps // 2
        self.weights_ = Weights(total.shared / averaged, total.vectors / averaged)

    def _inputs(self, instances: Floats) -> Floats:
        # All of one length, or an unusually long instance would win the maximum for every label.
        inputs = as_inputs(instances, self.scaler_)
        return inputs * (USUAL_LENGTH / np.linalg.norm(inputs, axis=1, keepdims=True))

    def _instance_outputs(self, instances: Floats) -> Floats:
        return self.weights_.outputs(self._inputs(instances)).max(axis=1)

    def _pool(self, outputs: Floats, sizes: Indices) -> Floats:
        scores = bag_maxima(outputs, sizes)
        return scores[:, :-1] - scores[:, -1:]


@dataclass(frozen=True)
class Pairs:
    """Two labels for each bag of a batch, of which one should score a margin above the other.

    The weight is 0 where no such pair was found.
    """

    higher: Indices
    lower: Indices
    weights: Floats


def draw_pairs(scores: Floats, labels: Bools, random: np.random.Generator) -> Pairs:
    """Draw one of each bag's labels or the dummy, then lower ones until one is within the margin.

    `scores` has the dummy in its last column.
    """
    rows = np.arange(len(labels))
    higher = _any_of(np.column_stack([labels, np.ones(len(labels), bool)]), random)
    below = np.column_stack([~labels, higher < labels.shape[1]])
    too_close = below & (scores > scores[rows, higher, None] - 1)
    n_below, n_close = below.sum(axis=1), too_close.sum(axis=1)
    # The number of tries until the first hit is geometric, so it is drawn in one go.
    tries = random.geometric(np.maximum(n_close, 1) / np.maximum(n_below, 1))
    # A quick hit means that many labels are too close. A search that gives up has rank 0.
    ranks = np.where(n_close > 0, n_below // tries, 0)
    harmonic_numbers = digamma(ranks + 1) - digamma(1)
    return Pairs(higher, _any_of(too_close, random), harmonic_numbers)


def _any_of(allowed: Bools, random: np.random.Generator) -> Indices:
    """Draw one of each row's allowed columns, with equal chance."""
    return (allowed + random.random(allowed.shape)).argmax(axis=1)


@dataclass
class Weights:
    """The map to the shared space, and the labels' vectors there.

    `shared` is (inputs, dimensions), and `vectors` is (subconcepts, labels + 1, dimensions).
    """

    shared: Floats
    vectors: Floats

    def outputs(self, inputs: Floats) -> Floats:
        """Compute the (instances, subconcepts, labels + 1) products of instances and vectors."""
        direct = self.shared @ self.vectors.reshape(-1, self.shared.shape[1]).T
        return (inputs @ direct).reshape(len(inputs), *self.vectors.shape[:2])

    def descend(self, batch: Batch, outputs: Floats, pairs: Pairs, step_size: float) -> None:
        """Take one step down the weighted sum of the pairs' hinge losses."""
        n_subconcepts, n_labels, _ = self.vectors.shape
        bags, rows = np.arange(len(batch.sizes)), np.arange(len(outputs))
        pulls = np.zeros((n_subconcepts * n_labels, self.shared.shape[0]))
        for label, sign in ((pairs.higher, 1), (pairs.lower, -1)):
            label_outputs = outputs[rows, :, label.repeat(batch.sizes)]
            # Only the instance and the vector that gave the label its score have a gradient.
            key_rows = first_maxima(label_outputs.max(axis=1), batch.sizes)
            pulled = np.zeros((len(pulls), len(bags)))
            pulled[label_outputs[key_rows].argmax(axis=1) * n_labels + label, bags] = pairs.weights
            pulls += (sign * step_size * pulled) @ batch.instances[key_rows]
        shared_change = pulls.T @ self.vectors.reshape(len(pulls), -1)
        self.vectors += (pulls @ self.shared).reshape(self.vectors.shape)
        self.shared += shared_change

    def clip(self, max_norm: float) -> None:
        for array in (self.shared, self.vectors):
            norms = np.sqrt(np.einsum("...i,...i", array, array))
            array *= (max_norm / np.maximum(norms, max_norm))[..., None]
