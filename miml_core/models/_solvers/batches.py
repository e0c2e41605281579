"""Training bags as the models that learn by gradient steps take them: a few at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from miml_core.datasets.bags import Bags, Floats, Indices, bag_starts
from miml_core.datasets.scaling import Scaler
from miml_core.models.seeding import Seed, seeds_from

USUAL_LENGTH = 5.0


@dataclass(frozen=True)
class Batch:
    """A few training bags: their numbers, their stacked instances and their sizes."""

    bags: Indices
    instances: Floats
    sizes: Indices


def generator(random_state: Seed) -> np.random.Generator:
    """Make NumPy's faster kind of generator from any seed that scikit-learn accepts."""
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
        batch_sizes = sizes[bags]
        shifts = (starts[bags] - bag_starts(batch_sizes)).repeat(batch_sizes)
        yield Batch(bags, instances[np.arange(len(shifts)) + shifts], batch_sizes)


def input_scaler(bags: Bags) -> Scaler:
    """Fit a scaling that centers the instances and gives them a usual length.

    Then one step size suits any set. All features get the same factor, since how they weigh
    against each other is the user's choice of scaling.
    """
    instances = np.concatenate(bags)
    varies = np.ptp(instances, axis=0) > 0
    length = float(np.sqrt(instances.var(axis=0) @ varies))
    return Scaler(instances.mean(axis=0), length / USUAL_LENGTH or 1.0)


def as_inputs(instances: Floats, scaler: Scaler) -> Floats:
    """Scale instances, and append a constant 1 whose weight is the bias."""
    return np.column_stack([*scaler.transform([instances]), np.ones(len(instances))])
