"""Training bags as the models that learn by gradient steps take them: a few at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from miml_core.datasets.bags import Bags, Floats, Indices, bag_starts
from miml_core.datasets.scaling import Scaler
from miml_core.models.seeding import seeds_from

USUAL_LENGTH = 5.0


@dataclass(frozen=True)
class Batch:
    """`instances` holds those of the bags numbered `bags`, bag after bag."""

    bags: Indices
    instances: Floats
    sizes: Indices


def generator(random_state: Any) -> np.random.Generator:
    """NumPy's faster kind of generator, from any seed that scikit-learn accepts."""
    return np.random.default_rng(seeds_from(random_state)())


def batches(
    instances: Floats, sizes: Indices, batch_size: int, random: np.random.Generator
) -> Iterator[Batch]:
    """Pass over the bags without end, in a new order each time."""
    starts, waiting = bag_starts(sizes), np.empty(0, np.intp)
    while True:
        while len(waiting) < batch_size:
            waiting = np.concatenate([waiting, random.permutation(len(sizes))])
        bags, waiting = waiting[:batch_size], waiting[batch_size:]
        own = sizes[bags]
        shifts = (starts[bags] - bag_starts(own)).repeat(own)
        yield Batch(bags, instances[np.arange(len(shifts)) + shifts], own)


def input_scaler(bags: Bags) -> Scaler:
    """Centers the instances and gives them a usual length, so that one step size suits any set.

    All features get the same factor: how they weigh against each other is the scaling's choice.
    """
    instances = np.concatenate(bags)
    varies = np.ptp(instances, axis=0) > 0
    length = float(np.sqrt(instances.var(axis=0) @ varies))
    return Scaler(instances.mean(axis=0), length / USUAL_LENGTH or 1.0)


def as_inputs(instances: Floats, scaler: Scaler) -> Floats:
    """Scaled, with a constant 1 appended whose weight is the bias."""
    return np.column_stack([*scaler.transform([instances]), np.ones(len(instances))])
